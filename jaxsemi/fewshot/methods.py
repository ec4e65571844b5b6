"""Each few-shot method: from a task whose graphs all have labels, to a `Learner`."""

from dataclasses import replace
from functools import partial
from typing import Any

from sklearn.preprocessing import normalize

from jaxsemi.fewshot.learner import Joined, Learner, Sketched
from jaxsemi.fewshot.prototypes import ClassMeans, CoRefinement, SoftKMeans
from jaxsemi.fewshot.settings import FewShotSettings
from jaxsemi.fewshot.structure import StructureVectors, unit_scale
from jaxsemi.fewshot.training import train_on_episodes
from jaxsemi.methods import embedders
from jaxsemi.methods.task import Fitter, Task
from jaxsemi.progress import Callbacks

NETWORK_VARIANCE = 0.03  # of each network's embeddings, where the structure view's is 3


def three_view(task: Task, s: FewShotSettings, callbacks: Callbacks) -> Learner:
    """The distances of the structure view and of the paper's networks, added up."""
    networks = task.together(s, partial(train_on_episodes, s, callbacks))
    scales = (NETWORK_VARIANCE**0.5 * unit_scale(normalize(x)) for x in networks(task.graphs))
    return Learner(Joined(_vectors(task), networks, tuple(scales)), SoftKMeans())


def structure(task: Task, s: FewShotSettings, callbacks: Callbacks) -> Learner:
    return Learner(Joined(_vectors(task)), SoftKMeans())


def paper(task: Task, s: FewShotSettings, callbacks: Callbacks) -> Learner:
    """Two networks refine each other's prototypes (Xie et al., 2023)."""
    return Learner(
        task.together(s, partial(train_on_episodes, s, callbacks)), CoRefinement(s.top_k)
    )


def _prototypical(view: str, task: Task, s: FewShotSettings, callbacks: Callbacks) -> Learner:
    """One network, which makes no use of unlabelled graphs."""
    return paper(task, replace(s, views=(view,), unlabelled=0, top_k=0), callbacks)


def _embedded(embedder: Fitter, *arguments: Any) -> Learner:
    return Learner(Sketched(embedder(*arguments).model), ClassMeans())


def _vectors(task: Task) -> StructureVectors:
    return StructureVectors.fit(task.graphs, task.targets[0].values)


gin, diffpool = partial(_prototypical, "gin"), partial(_prototypical, "diffpool")
graph2vec, skipgram = (
    partial(_embedded, embedders.graph2vec),
    partial(_embedded, embedders.skipgram),
)
rgm, wl_svm = partial(_embedded, embedders.rgm), partial(_embedded, embedders.wl)
