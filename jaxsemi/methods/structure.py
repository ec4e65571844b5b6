"""The Gaussian process alone."""

from jaxsemi.methods.task import Fit, Task
from jaxsemi.progress import Callbacks
from jaxsemi.structure.block import take
from jaxsemi.targets.prediction import Prediction
from jaxsemi.training.settings import Settings


def structure(task: Task, s: Settings, callbacks: Callbacks) -> Fit:
    model, fittings, features, _ = task.structure
    left_out = tuple(fitting.outputs for fitting in fittings)
    outputs = tuple(one.copy() for one in left_out)
    for head, fitting, own, one in zip(model.heads, fittings, features, outputs, strict=True):
        place = fitting.sample.place
        one[place >= 0] = head(take(own, fitting.sample.rows))[0][place[place >= 0]]
    said = Prediction(outputs, {"structure": outputs}, task.unfamiliar, model.embed(features[0]))
    return Fit(model, said, left_out=left_out)
