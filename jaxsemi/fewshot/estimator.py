"""`FewShotClassifier`, which learns on some classes and then classifies graphs into others."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, cast

import jax
import jax.numpy as jnp
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from jaxsemi.data.graphset import GraphSet, Schema
from jaxsemi.data.labels import UNLABELLED
from jaxsemi.data.objects import as_graphset
from jaxsemi.fewshot.episodes import Members
from jaxsemi.fewshot.learner import Learner
from jaxsemi.fewshot.methods import Base, method_named
from jaxsemi.fewshot.prototypes import Prototypes, Views
from jaxsemi.fewshot.settings import FewShotSettings
from jaxsemi.model import decide, report_unknown, report_unusable, require_features
from jaxsemi.problem import checked_seed, usable_codes
from jaxsemi.progress import progress_bar
from jaxsemi.storage import load_model, save_model
from jaxsemi.training.settings import DEFAULT_METHOD, checked


class NewClasses(NamedTuple):
    classes: np.ndarray
    prototypes: Prototypes


class FewShotModel(NamedTuple):
    method: str
    settings: FewShotSettings
    seed: int
    schema: Schema
    learner: Learner
    adapted: NewClasses | None = None


@dataclass(eq=False, repr=False)
class FewShotClassifier(BaseEstimator, FewShotSettings):
    """`fit` learns how to compare graphs, and `adapt` learns new classes from a few examples.

    Graphs are anything that `GraphClassifier` takes. Every field of `FewShotSettings` is a
    keyword argument too.

    >>> import jaxsemi
    >>> graphs = jaxsemi.minigc(80)
    >>> new = (graphs.labels == "wheel") | (graphs.labels == "clique")
    >>> model = jaxsemi.FewShotClassifier("structure").fit(graphs[~new])
    >>> model.adapt(graphs[new][:4]).predict(graphs[new][4:6]).tolist()
    ['wheel', 'clique']
    """

    method: str = DEFAULT_METHOD
    random_state: int = 0
    verbose: bool = False

    __eq__, __hash__ = object.__eq__, object.__hash__  # not those of the settings

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on the labelled graphs of `X`. Without `y`, the labels are the `GraphSet`'s own."""
        method = method_named(self.method)
        settings = cast(FewShotSettings, checked(self, FewShotSettings))
        seed, (graphs, classes, codes) = checked_seed(self.random_state), _labelled(X, y)
        base = Base(graphs[codes >= 0], Members(classes, codes[codes >= 0]), [seed])
        with progress_bar(self.method, self.verbose) as progress:
            [learner] = method(base, settings, progress)
        self.model_ = FewShotModel(self.method, settings, seed, graphs.schema, learner)
        return self

    def adapt(self, X: Any, y: Any = None, unlabelled: Any = None) -> Self:
        """From now on predict the classes of these examples. Nothing is trained.

        Graphs with None or NaN in `y`, and all of `unlabelled`, refine the prototypes. They should
        belong to the same classes.
        """
        model, (graphs, classes, codes) = self._model, _labelled(X, y)
        views = self._embed(graphs)
        given = unlabelled is not None and len(unlabelled)
        if given and len(pool := _usable(as_graphset(unlabelled))):
            views = list(map(jnp.vstack, zip(views, self._embed(pool), strict=True)))
            codes = np.append(codes, np.full(len(pool), UNLABELLED))
        key = jax.random.PRNGKey(model.seed)
        prototypes = model.learner.prototypes(views, codes, len(classes), key)
        self.model_ = model._replace(adapted=NewClasses(classes, jax.device_get(prototypes)))
        return self

    @property
    def classes_(self) -> np.ndarray:
        """The classes of the last `adapt`, in the order of `predict_proba`'s columns."""
        return self._adapted.classes

    def predict(self, X: Any) -> np.ndarray:
        """The class of each graph, and None for one that has no nodes or could not be read."""
        return decide(self.classes_, self.predict_proba(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """A row of class probabilities for each graph, or of NaN where `predict` gives None."""
        graphs, (classes, prototypes) = as_graphset(X), self._adapted
        probabilities = np.full((len(graphs), len(classes)), np.nan)
        if len(usable := _usable(graphs)):
            probabilities[graphs.usable] = prototypes.probabilities(self._embed(usable))
        return probabilities

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with the classes of the last `adapt`, to one file."""
        save_model(self._model, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], views: Sequence[Any] = ()) -> Self:
        """Read a saved model. Pass as `views` any modules of your own."""
        model = load_model(path, views, FewShotModel)
        self = cls(model.method, model.seed, **vars(model.settings))
        self.model_ = model
        return self

    @property
    def _model(self) -> FewShotModel:
        check_is_fitted(self, "model_")
        return self.model_

    @property
    def _adapted(self) -> NewClasses:
        if (adapted := self._model.adapted) is None:
            raise NotFittedError("Call adapt with examples of the classes to predict first.")
        return adapted

    def _embed(self, graphs: GraphSet) -> Views:
        graphs = require_features(self._model.schema, graphs)
        if (encoder := self._model.learner.networks) is not None:
            report_unknown(encoder.networks.encoding.encode(graphs).unknown)
        return list(map(jnp.asarray, self._model.learner.embed(graphs)))


def _usable(graphs: GraphSet) -> GraphSet:
    report_unusable(graphs.unusable)
    return graphs[graphs.usable]


def _labelled(X: Any, y: Any) -> tuple[GraphSet, np.ndarray, np.ndarray]:
    """The usable graphs, their classes, and each one's code."""
    classes, codes = usable_codes(graphs := as_graphset(X), y)
    return graphs[graphs.usable], classes, codes
