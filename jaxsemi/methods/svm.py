"""An SVM on the embeddings of another method."""

from typing import NamedTuple

from jaxsemi.baselines.svm import Svm, fit_svm
from jaxsemi.data.graphset import GraphSet
from jaxsemi.methods.task import Fit, Fitter, Task
from jaxsemi.progress import Callbacks
from jaxsemi.records import stored
from jaxsemi.targets.prediction import Fitted, Prediction
from jaxsemi.training.settings import Settings


@stored("svm_on_embeddings", "source svms")
class WithSvm(NamedTuple):
    source: Fitted
    svms: tuple[Svm, ...]  # for each target

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        return self.complete(self.source.predict(graphs, embed=True))

    def complete(self, said: Prediction) -> Prediction:
        return said._replace(outputs=tuple(one.predict_proba(said.embeddings) for one in self.svms))


def with_svm(method: Fitter, task: Task, s: Settings, callbacks: Callbacks) -> Fit:
    source, said, history = method(task, s, callbacks)
    model = WithSvm(source, tuple(fit_svm(said.embeddings, one, task.seed) for one in task.targets))
    return Fit(model, model.complete(said), history)
