"""A weighted vote of fitted models."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.records import stored
from jaxsemi.targets.classes import Probabilities, tempered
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


@stored("vote", "members rules")
class Vote(NamedTuple):
    """Every view of every member votes. The first member knows what is unfamiliar, and the last
    gives the embeddings."""

    members: tuple[Fitted, ...]
    rules: tuple[Mixture, ...]  # for each target

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        *others, last = self.members
        return self.combine([*(one.predict(graphs) for one in others), last.predict(graphs, embed)])

    def combine(self, said: Sequence[Prediction]) -> Prediction:
        views = {name: outputs for one in said for name, outputs in one.views.items()}
        by_target = zip(self.rules, zip(*views.values(), strict=True), strict=True)
        outputs = tuple(rule(votes) for rule, votes in by_target)
        return said[-1]._replace(outputs=outputs, views=views, unfamiliar=said[0].unfamiliar)
