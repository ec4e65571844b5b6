"""Numbers that describe a whole graph: a molecule's descriptors, and the user's own columns.

Each comes as ranks under a radial kernel, and as z-scores under a linear one, which extrapolates.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxsemi.data import descriptors
from jaxsemi.data.graphset import GraphSet
from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features, Holders
from jaxsemi.structure.features.ranked import Measure, Ranked
from jaxsemi.structure.kernels import Linear, Matrix, Radial

_POLAR = ("polar surface", "donors", "acceptors", "acids", "bases")


@stored("descriptors", "count")
class Descriptors(NamedTuple):
    first: int  # how many of those that molecules are read with

    def __call__(self, graphs: GraphSet) -> Matrix:
        assert graphs.descriptors is not None
        return graphs.descriptors[:, : self.first]

    def holders(self, graphs: GraphSet) -> Holders:
        """Polarity is that of nitrogen and oxygen, greasiness that of the other atoms."""
        element, aromatic = graphs.node_labels.T[:2]
        polar, groups = np.isin(element, (7, 8)), np.zeros(len(descriptors.NAMES), int)
        for group, names in enumerate((_POLAR, ("logP",), ("aromatic rings",)), 1):
            groups[list(map(descriptors.NAMES.index, names))] = group
        claims = np.column_stack([np.ones(len(polar)), polar, ~polar, aromatic])
        return Holders(groups[: self.first], claims)


@stored("feature_columns", "medians")
class FeatureColumns(NamedTuple):
    """A gap takes the median's place."""

    medians: Float[np.ndarray, "columns"]

    def __call__(self, graphs: GraphSet) -> Matrix:
        assert graphs.features is not None
        return np.where(np.isnan(graphs.features), self.medians, graphs.features)

    def holders(self, graphs: GraphSet) -> Holders:
        return Holders(np.zeros(len(self.medians), int), np.zeros((graphs.offsets[-1], 1)))


@stored("z_scores", "measure mean deviation clip")
class ZScores(NamedTuple):
    """Scaled to rows of a mean squared length of about 1."""

    measure: Measure
    mean: Float[np.ndarray, "columns"]
    deviation: Float[np.ndarray, "columns"]
    clip: float = 4.0

    @classmethod
    def fit(cls, measure: Measure, graphs: GraphSet) -> tuple["ZScores", Matrix]:
        table = measure(graphs).astype(np.float64)
        self = cls(
            measure, table.mean(0), np.where(np.ptp(table, axis=0) > 0, table.std(0), np.inf)
        )
        return self, self.transform(graphs, {})

    def transform(self, graphs: GraphSet, earlier: Features) -> Matrix:
        scores = ((self.measure(graphs) - self.mean) / self.deviation).clip(-self.clip, self.clip)
        return (scores / np.sqrt(len(self.mean))).astype(np.float32)

    def to_nodes(self, graphs: GraphSet, parts: Matrix) -> np.ndarray:
        return self.measure.holders(graphs).share_out(graphs, parts)


type Form = type[Ranked | ZScores]


def _described(
    form: Form, measure: Descriptors, graphs: GraphSet, earlier: Features
) -> tuple | None:
    return None if graphs.descriptors is None else form.fit(measure, graphs)


def _own(form: Form, graphs: GraphSet, earlier: Features) -> tuple | None:
    if graphs.features is None:
        return None
    medians = np.ma.median(np.ma.masked_invalid(graphs.features), axis=0).filled(0)
    return form.fit(FeatureColumns(medians), graphs)


_MAIN = Descriptors(len(descriptors.NAMES))
DESCRIPTORS = Block(
    "descriptors", partial(_described, Ranked, _MAIN), Radial(), 0.5, selectable=True
)
DESCRIPTOR_TRENDS = Block("descriptor_trends", partial(_described, ZScores, _MAIN), Linear(), 0.2)
COLUMNS = Block("columns", partial(_own, Ranked), Radial(), 0.5, selectable=True)
COLUMN_TRENDS = Block("column_trends", partial(_own, ZScores), Linear(), 0.2)
