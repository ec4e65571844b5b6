"""The Gaussian process alone."""

from jaxsemi.methods.task import Fit, Task
from jaxsemi.progress import Callbacks
from jaxsemi.structure.block import take
from jaxsemi.targets.prediction import Prediction
from jaxsemi.training.settings import Settings


def structure(task: Task, s: Settings, callbacks: Callbacks) -> Fit:
    (model, left_out), collection = task.structure, task.collection
    outputs = tuple(one.copy() for one in left_out)
    for head, target, one in zip(model.heads, task.targets, outputs, strict=True):
        one[target.known] = head(take(collection.features, target.known.nonzero()[0]))
    embeddings = model.embed(collection.features)
    return Fit(
        model, Prediction(outputs, {"structure": outputs}, collection.unfamiliar, embeddings)
    )
