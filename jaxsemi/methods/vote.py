"""A weighted vote of fitted models."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.records import stored
from jaxsemi.targets.classes import Probabilities, tempered
from jaxsemi.targets.columns import Kind
from jaxsemi.targets.prediction import Fitted, Prediction


@stored("class_mixture", "weights temperatures temperature")
class Mixture(NamedTuple):
    """The weighted mean of the views' tempered probabilities, tempered once more."""

    weights: tuple[float, ...]
    temperatures: tuple[float, ...]
    temperature: float = 1.0

    def __call__(self, views: Sequence[Probabilities]) -> Probabilities:
        parts = list(map(tempered, views, self.temperatures, strict=True))
        return tempered(np.average(parts, 0, self.weights), self.temperature)

    @property
    def slopes(self) -> tuple[float, float]:
        """Roughly how the latent scores follow those of the first view, and of the others."""
        each = np.divide(self.weights, self.temperatures) / sum(self.weights) / self.temperature
        return each[0], each[1:].sum()


@stored("blend", "target share slopes offset")
class Blend(NamedTuple):
    """A weighted sum of latent scores: the first view's, and the mean of the others'."""

    kind: Kind
    share: float  # of the others
    slopes: tuple[float, float]
    offset: np.ndarray

    @classmethod
    def of(cls, kind: Kind, share: float, views: Sequence[np.ndarray]) -> Self:
        """On these graphs its scores keep the mean and spread of the calibrated first view."""
        first, others = _latents(kind, views)
        slopes = np.array([1 - share, share * _spread(first) / _spread(others)])
        slopes *= _spread(first) / _spread(slopes[0] * first + slopes[1] * others)
        offset = ((1 - slopes[0]) * first - slopes[1] * others).mean(0)
        return cls(kind, float(share), (float(slopes[0]), float(slopes[1])), offset)

    def __call__(self, views: Sequence[np.ndarray]) -> np.ndarray:
        first, others = _latents(self.kind, views)
        return self.kind.moved(
            views[0], self.slopes[0] * first + self.slopes[1] * others + self.offset
        )


def _latents(kind: Kind, views: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return kind.latent(views[0]), np.mean(list(map(kind.latent, views[1:])), axis=0)


def _spread(scores: np.ndarray) -> float:
    return float(np.sqrt(scores.var(0).sum())) + 1e-9


@stored("vote", "members rules")
class Vote(NamedTuple):
    """Every view of every member votes. The first member knows what is unfamiliar, and the last
    gives the embeddings."""

    members: tuple[Fitted, ...]
    rules: tuple[Blend | Mixture, ...]  # for each target

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        *others, last = self.members
        return self.combine([*(one.predict(graphs) for one in others), last.predict(graphs, embed)])

    def explain(self, graphs: GraphSet, column: int, aims: np.ndarray) -> np.ndarray:
        voters = zip(self.members, self.rules[column].slopes, strict=True)
        return np.sum(
            [one.explain(graphs, column, slope * aims) for one, slope in voters if slope], 0
        )

    def combine(self, said: Sequence[Prediction]) -> Prediction:
        views = {name: outputs for one in said for name, outputs in one.views.items()}
        by_target = zip(self.rules, zip(*views.values(), strict=True), strict=True)
        outputs = tuple(rule(votes) for rule, votes in by_target)
        return said[-1]._replace(outputs=outputs, views=views, unfamiliar=said[0].unfamiliar)
