"""An SVM on the embeddings of another method."""

from typing import Any, NamedTuple

import numpy as np

from jaxsemi.baselines.svm import Svm, fit_svm
from jaxsemi.data.graphset import GraphSet
from jaxsemi.errors import InputError
from jaxsemi.methods.calibrated import calibrated
from jaxsemi.methods.task import Fit, Fitter, Task
from jaxsemi.progress import Callbacks
from jaxsemi.records import stored
from jaxsemi.targets.prediction import Prediction
from jaxsemi.training.settings import Settings


@stored("svm_on_embeddings", "source svms")
class WithSvm(NamedTuple):
    source: Any  # a model that gives embeddings
    svms: tuple[Svm, ...]  # for each target

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        return self.complete(self.source.predict(graphs, embed=True))

    def explain(self, graphs: GraphSet, column: int, aims: np.ndarray) -> np.ndarray:
        raise InputError("An SVM baseline cannot be explained. Fit with another --method.")

    def complete(self, said: Prediction) -> Prediction:
        return said._replace(outputs=tuple(one.predict_proba(said.embeddings) for one in self.svms))


def with_svm(method: Fitter) -> Fitter:
    def fit(task: Task, s: Settings, callbacks: Callbacks) -> Fit:
        source, said, history, _ = method(task, s, callbacks)
        model = WithSvm(source, tuple(fit_svm(said.embeddings, t, task.seed) for t in task.targets))
        return Fit(model, model.complete(said), history)

    return calibrated(fit)
