"""Honest confidence for methods that cannot leave a label out."""

from typing import Any, NamedTuple

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.methods.task import Fit, Fitter, Task
from jaxsemi.progress import Callbacks
from jaxsemi.records import stored
from jaxsemi.targets.prediction import Fitted, Prediction
from jaxsemi.training.settings import Settings


@stored("calibrated", "model calibrators")
class Calibrated(NamedTuple):
    model: Fitted
    calibrators: tuple[Any, ...]  # for each target

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        return self.adjusted(self.model.predict(graphs, embed))

    def adjusted(self, said: Prediction) -> Prediction:
        pairs = zip(self.calibrators, said.outputs, strict=True)
        return said._replace(outputs=tuple(calibrator(outputs) for calibrator, outputs in pairs))

    def explain(self, graphs: GraphSet, column: int, aims: np.ndarray) -> np.ndarray:
        scale = getattr(self.calibrators[column], "temperature", 1)
        return self.model.explain(graphs, column, aims / scale)


def calibrated(method: Fitter) -> Fitter:
    """The structure view, which is calibrated, judges the method on the unlabelled graphs.

    That spends no label, and changes no predicted class or value.
    """

    def fit(task: Task, s: Settings, callbacks: Callbacks) -> Fit:
        found, calibrators = method(task, s, callbacks), []
        parts = zip(task.targets, found.prediction.outputs, task.structure.fittings, strict=True)
        for target, outputs, judge in parts:
            rows = judge.sample.pool if len(judge.sample.pool) else judge.sample.rows
            calibrators.append(target.kind.calibrator(outputs[rows], judge.outputs[rows]))
        model = Calibrated(found.model, tuple(calibrators))
        return found._replace(model=model, prediction=model.adjusted(found.prediction))

    return fit
