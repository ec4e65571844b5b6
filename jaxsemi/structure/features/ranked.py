"""Dense blocks, in which each column is replaced by its rank in the collection."""

from typing import NamedTuple, Protocol, Self

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.ranks import Ranks
from jaxsemi.records import stored
from jaxsemi.structure.block import Features, Holders
from jaxsemi.structure.kernels import Matrix

LEAST_VARIANCE = 0.01  # keeps a block that hardly varies from being blown up
WORK_AT_ONCE = 2_000_000  # bounds the memory for the node values of a run of graphs


class Measure(Protocol):
    def __call__(self, graphs: GraphSet) -> Matrix: ...

    def holders(self, graphs: GraphSet) -> Holders: ...


@stored("ranked", "measure ranks scale")
class Ranked(NamedTuple):
    """Centred ranks, scaled to rows of mean squared length 1 in the collection."""

    measure: Measure
    ranks: Ranks
    scale: float

    @classmethod
    def fit(cls, measure: Measure, graphs: GraphSet) -> tuple[Self, Matrix]:
        ranks = Ranks.of(table := _measured(measure, graphs))
        variance = ranks.transform(ranks.knots.T).var(0).sum(dtype=np.float64)
        self = cls(measure, ranks, float(variance + LEAST_VARIANCE) ** -0.5)
        return self, self.scaled(table)

    def transform(self, graphs: GraphSet, earlier: Features) -> Matrix:
        return self.scaled(_measured(self.measure, graphs))

    def to_nodes(self, graphs: GraphSet, parts: Matrix) -> np.ndarray:
        return self.measure.holders(graphs).share_out(graphs, parts)

    def scaled(self, table: Matrix) -> Matrix:
        ranks = self.ranks.transform(table)
        ranks -= 0.5
        ranks *= np.float64(self.scale)
        return ranks.astype(np.float16)


def _measured(measure: Measure, graphs: GraphSet) -> Matrix:
    work = graphs.sizes * (10 + graphs.node_attributes.shape[1]) + graphs.edge_counts * (
        1 + 10 * len(graphs.schema.edge_values)
    )
    ends = np.flatnonzero(np.diff(work.cumsum() // WORK_AT_ONCE)) + 1
    parts = np.split(np.arange(len(graphs)), ends)
    return np.vstack([measure(graphs[part]).astype(np.float32) for part in parts])
