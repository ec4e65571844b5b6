"""What a graph is made of: how many nodes and edges of each common kind it has."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, Protocol, Self

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels, label_colours, refinements
from jaxsemi.graphs.tokens import Vocabulary, numbered
from jaxsemi.hashes import combine, mix
from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features, Holders
from jaxsemi.structure.features.ranked import Ranked
from jaxsemi.structure.kernels import Linear, Matrix

KINDS_PER_FAMILY = 64  # rarer kinds are left to the subtrees

# Ways to sort nodes or edges into kinds. Each gives every item's node, ascending, and its kind.
type Families = Iterator[tuple[np.ndarray, np.ndarray]]


class Sorter(Protocol):
    def __call__(self, graphs: GraphSet) -> Families: ...


@stored("counts", "kinds families")
class Counts(NamedTuple):
    """The count of each common kind of node and edge, then the counts over the number of nodes."""

    kinds: Vocabulary
    families: Sorter

    @classmethod
    def of(
        cls,
        graphs: GraphSet,
        families: Sorter,
        most: int = KINDS_PER_FAMILY,
    ) -> Self:
        common = []
        for _, colours in families(graphs):
            kinds, counts = np.unique_counts(colours)
            common.append(kinds[np.lexsort((kinds, -counts))[:most]])
        return cls(Vocabulary(np.unique(np.concatenate(common))), families)

    def __call__(self, graphs: GraphSet) -> Matrix:
        counts = sum(
            self.kinds.count_in(graphs.graph_of_node[nodes], kinds, len(graphs)).toarray()
            for nodes, kinds in self.families(graphs)
        )
        return np.hstack([counts, counts / graphs.sizes[:, None].astype(np.float32)])

    def holders(self, graphs: GraphSet) -> Holders:
        claims = sum(self.kinds.count_in(*f, graphs.offsets[-1]) for f in self.families(graphs))
        return Holders(np.tile(np.arange(len(self.kinds.tokens)), 2), claims)


@stored("label_kinds", "by_degree")
class LabelKinds(NamedTuple):
    """Label columns and edge labels also come alone, so that noise in one cannot hide another."""

    by_degree: bool

    def __call__(self, graphs: GraphSet) -> Families:
        labels, nodes = label_colours(graphs, self.by_degree), np.arange(graphs.offsets[-1])
        for colours in islice(refinements(graphs, labels, edge_labels=False), 2):
            yield nodes, colours
        if graphs.node_labels.shape[1] > 1:
            for i, column in enumerate(graphs.node_labels.T):
                yield nodes, combine(column, np.array(i))
        if self.by_degree and graphs.edge_labels is None:
            return  # pairs of degrees cost much on dense graphs, and add little to their shape
        sources, targets = graphs.adjacency.tocoo().coords
        yield sources, (ends := mix(labels[sources]) + mix(labels[targets]))
        if graphs.edge_labels is not None:
            yield sources, combine(ends, graphs.edge_labels)
            yield sources, mix(~graphs.edge_labels)
            yield sources, numbered(sources, mix(~graphs.edge_labels))


def _counts(graphs: GraphSet, earlier: Features) -> tuple[Ranked, Matrix]:
    return Ranked.fit(Counts.of(graphs, LabelKinds(not has_node_labels(graphs))), graphs)


COUNTS = Block("counts", _counts, Linear(), 0.1, selectable=True)
