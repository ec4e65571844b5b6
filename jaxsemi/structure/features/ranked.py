"""Dense blocks, in which each column is replaced by its rank in the collection."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from jaxsemi.data.graphset import GraphSet
from jaxsemi.records import stored
from jaxsemi.structure.block import Features
from jaxsemi.structure.kernels import Matrix

KNOTS = 256  # quantiles of a column that are kept: float16 could not tell many more apart
LEAST_VARIANCE = 0.01  # keeps a block that hardly varies from being blown up
WORK_AT_ONCE = 2_000_000  # bounds the memory for the node values of a run of graphs

type Measure = Callable[[GraphSet], Matrix]


@stored("ranks", "knots")
class Ranks(NamedTuple):
    """Maps each column of a table to its mid-rank, from 0 to 1, in a reference table."""

    knots: Float[np.ndarray, "columns knots"]

    @classmethod
    def of(cls, reference: Matrix) -> Self:
        count = min(len(reference), KNOTS)
        evenly = (2 * np.arange(count) + 1) * len(reference) // (2 * count)
        return cls(np.sort(reference.T)[:, evenly])

    def transform(self, table: Matrix) -> Matrix:
        ranks = np.empty(table.shape, np.float32)
        for i, (knots, column) in enumerate(zip(self.knots, table.T, strict=True)):
            ranks[:, i] = knots.searchsorted(column, "left") + knots.searchsorted(column, "right")
        return ranks / (2 * self.knots.shape[1])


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

    def scaled(self, table: Matrix) -> Matrix:
        ranks = self.ranks.transform(table)
        ranks -= 0.5
        ranks *= np.float64(self.scale)
        return ranks.astype(np.float16)


def _measured(measure: Measure, graphs: GraphSet) -> Matrix:
    work = graphs.sizes * (10 + graphs.node_attributes.shape[1]) + graphs.edge_counts
    ends = np.flatnonzero(np.diff(work.cumsum() // WORK_AT_ONCE)) + 1
    parts = np.split(np.arange(len(graphs)), ends)
    return np.vstack([measure(graphs[part]).astype(np.float32) for part in parts])
