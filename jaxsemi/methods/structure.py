"""The Gaussian process alone."""

import numpy as np

from jaxsemi.methods.task import Fit, Task
from jaxsemi.progress import Callbacks
from jaxsemi.structure.block import take
from jaxsemi.targets.prediction import Prediction
from jaxsemi.training.settings import Settings


def structure(task: Task, s: Settings, callbacks: Callbacks) -> Fit:
    (model, fittings, _), features = task.structure, task.collection.features
    left_out = tuple(fitting.outputs for fitting in fittings)
    labelled = np.flatnonzero(np.any([one.sample.place >= 0 for one in fittings], axis=0))
    outputs = tuple(one.copy() for one in left_out)
    for fitting, one, fitted in zip(
        fittings, outputs, model.outputs(take(features, labelled))[0], strict=True
    ):
        one[fitting.sample.place >= 0] = fitted[fitting.sample.place[labelled] >= 0]
    said = Prediction(outputs, {"structure": outputs}, task.unfamiliar, model.embed(features))
    return Fit(model, said, left_out=left_out)
