"""The dense descriptions of a graph, each column replaced by its rank in the pool."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import label_colours
from jaxsemi.structure.attributes import cloud, moments
from jaxsemi.structure.census import Census
from jaxsemi.structure.shape import Ranks, Table, shape_features

WORK_AT_ONCE = 2_000_000  # bounds the memory for the node values of a run of graphs


class Blocks(NamedTuple):
    shape: Table
    census: Table
    moments: Table
    cloud: Table


class Tables(NamedTuple):
    """Measures the four blocks, and scales each to rows of mean squared length 1 in the pool."""

    census: Census
    attribute_ranks: Ranks
    ranks: Ranks  # of the blocks, side by side
    scales: Float[np.ndarray, "4"]

    @classmethod
    def of(cls, graphs: GraphSet, by_degree: bool) -> tuple[Self, Blocks]:
        """The tables of a pool, and the blocks of that pool's graphs."""
        census, attribute_ranks = Census.of(graphs, by_degree), Ranks.of(graphs.node_attributes)
        table, block = _measure(graphs, census, attribute_ranks)
        ranks = Ranks.of(table)
        variances = np.bincount(block, ranks.transform(ranks.knots.T).var(0), minlength=4)
        tables = cls(census, attribute_ranks, ranks, (variances + 0.01) ** -0.5)
        return tables, tables.scale(table, block)

    def encode(self, graphs: GraphSet) -> Blocks:
        return self.scale(*_measure(graphs, self.census, self.attribute_ranks))

    def scale(self, table: Table, block: np.ndarray) -> Blocks:
        ranks = self.ranks.transform(table)
        ranks -= 0.5
        ranks *= self.scales[block]
        return Blocks(*(ranks.compress(block == i, axis=1).astype(np.float16) for i in range(4)))


def _measure(graphs: GraphSet, census: Census, ranks: Ranks) -> tuple[Table, np.ndarray]:
    """The raw blocks side by side, and which block each column belongs to."""
    work = graphs.sizes * (10 + graphs.node_attributes.shape[1]) + graphs.edge_counts
    ends = np.flatnonzero(np.diff(work.cumsum() // WORK_AT_ONCE)) + 1
    rows = []
    for run in np.split(np.arange(len(graphs)), ends):
        part = graphs[run]
        labels = label_colours(part, census.by_degree)
        blocks = (
            shape_features(part),
            census.counts(part),
            moments(part, ranks),
            cloud(part, ranks, labels),
        )
        rows.append(np.hstack(blocks, dtype=np.float32))
    return np.vstack(rows), np.repeat(np.arange(4), [block.shape[1] for block in blocks])
