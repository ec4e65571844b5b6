"""The baselines whose vectors are learnt without labels."""

from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from jaxsemi.baselines.assignment import WLAssignment
from jaxsemi.baselines.rgm import Rgm
from jaxsemi.baselines.words import WordSum
from jaxsemi.data.graphset import GraphSet
from jaxsemi.methods.svm import with_svm
from jaxsemi.methods.task import Fit, Task
from jaxsemi.records import stored
from jaxsemi.targets.prediction import Prediction


@stored("embedder", "embedder")
class Embedder(NamedTuple):
    """A model that has embeddings, and no outputs."""

    embedder: WordSum | Rgm | WLAssignment

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        return Prediction((), embeddings=self.embedder.embed(graphs))


def _fit(embedder: Any, vectors: Any) -> Fit:
    return Fit(Embedder(embedder), Prediction((), embeddings=vectors))


def _by_gensim(module: str, task: Task, *_: Any) -> Fit:
    """Imported late, as a saved model predicts without gensim."""
    return _fit(*import_module(f"jaxsemi.baselines.{module}").fit(task.graphs, task.seed))


def rgm(task: Task, *_: Any) -> Fit:
    return _fit(*Rgm.fit(task.graphs, task.seed))


def wl(task: Task, *_: Any) -> Fit:
    return _fit(*task.shared(WLAssignment.fit))


graph2vec, skipgram = partial(_by_gensim, "graph2vec"), partial(_by_gensim, "skipgram")
graph2vec_svm, skipgram_svm = with_svm(graph2vec), with_svm(skipgram)
rgm_svm, wl_svm = with_svm(rgm), with_svm(wl)
