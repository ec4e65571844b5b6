"""Numbers that describe a whole graph: a molecule's descriptors, and the user's own columns.

Each comes as ranks under a radial kernel, and as z-scores under a linear one, which extrapolates.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxsemi.data.descriptors import NAMES
from jaxsemi.data.graphset import GraphSet
from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features, Holders
from jaxsemi.structure.features.ranked import Measure, Ranked
from jaxsemi.structure.kernels import Linear, Matrix, Radial

_POLAR = ("polar surface", "donors", "acceptors", "acids", "bases")


@stored("descriptors", "medians")
class Descriptors(NamedTuple):
    """As many of those that molecules are read with as there are medians."""

    medians: Float[np.ndarray, "descriptors"]

    def __call__(self, graphs: GraphSet) -> Matrix:
        assert graphs.descriptors is not None
        return graphs.descriptors[:, : len(self.medians)]

    def holders(self, graphs: GraphSet) -> Holders:
        """A high value is due to the atoms that add to it. A low one is a lack, and no atom's.

        Only logP is lowered by atoms: by nitrogen and oxygen.
        """
        element, aromatic = graphs.node_labels.T[:2]
        polar, high = np.isin(element, (7, 8)), (self(graphs) > self.medians)[graphs.graph_of_node]
        adding = dict.fromkeys(_POLAR, polar) | {"aromatic rings": aromatic}
        claims = [high[:, i] * adding.get(name, 1) for i, name in enumerate(NAMES[: high.shape[1]])]
        claims[NAMES.index("logP")] = polar != high[:, NAMES.index("logP")]
        return Holders(np.arange(len(claims)), np.column_stack(claims).astype(float))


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


def _described(form: Form, graphs: GraphSet, earlier: Features) -> tuple | None:
    if graphs.descriptors is None:
        return None
    return form.fit(Descriptors(np.median(graphs.descriptors, axis=0)), graphs)


def _own(form: Form, graphs: GraphSet, earlier: Features) -> tuple | None:
    if graphs.features is None:
        return None
    medians = np.ma.median(np.ma.masked_invalid(graphs.features), axis=0).filled(0)
    return form.fit(FeatureColumns(medians), graphs)


DESCRIPTORS = Block("descriptors", partial(_described, Ranked), Radial(), 0.5, selectable=True)
DESCRIPTOR_TRENDS = Block("descriptor_trends", partial(_described, ZScores), Linear(), 0.2)
COLUMNS = Block("columns", partial(_own, Ranked), Radial(), 0.5, selectable=True)
COLUMN_TRENDS = Block("column_trends", partial(_own, ZScores), Linear(), 0.2)
