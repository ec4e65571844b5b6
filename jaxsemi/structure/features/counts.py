"""What a graph is made of: how many nodes and edges of each common kind it has."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import combine, has_node_labels, label_colours, mix, refinements
from jaxsemi.graphs.tokens import Vocabulary, numbered
from jaxsemi.records import stored
from jaxsemi.structure.block import Block
from jaxsemi.structure.features.ranked import Ranked
from jaxsemi.structure.kernels import Linear, Matrix

KINDS_PER_FAMILY = 64  # rarer kinds are left to the subtrees


@stored("counts", "kinds by_degree")
class Counts(NamedTuple):
    """The count of each common kind of node and edge, then the counts over the number of nodes."""

    kinds: Vocabulary
    by_degree: bool

    @classmethod
    def of(cls, graphs: GraphSet) -> Self:
        common, by_degree = [], not has_node_labels(graphs)
        for _, colours in _families(graphs, by_degree):
            kinds, counts = np.unique_counts(colours)
            common.append(kinds[np.lexsort((kinds, -counts))[:KINDS_PER_FAMILY]])
        return cls(Vocabulary(np.unique(np.concatenate(common))), by_degree)

    def __call__(self, graphs: GraphSet) -> Matrix:
        families = _families(graphs, self.by_degree)
        counts = sum(self.kinds.count_in(*family, len(graphs)).toarray() for family in families)
        return np.hstack([counts, counts / graphs.sizes[:, None].astype(np.float32)])


COUNTS = Block(
    "counts",
    lambda graphs, _: Ranked.fit(Counts.of(graphs), graphs),
    Linear(),
    0.1,
    selectable=True,
)


def _families(graphs: GraphSet, by_degree: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Ways to sort nodes or edges into kinds: the graph and the kind of each node or edge.

    Label columns and edge labels also come alone, so that noise in one cannot hide another.
    """
    labels = label_colours(graphs, by_degree)
    for colours in islice(refinements(graphs, labels, edge_labels=False), 2):
        yield graphs.graph_of_node, colours
    if graphs.node_labels.shape[1] > 1:
        for i, column in enumerate(graphs.node_labels.T):
            yield graphs.graph_of_node, combine(column, np.array(i))
    if by_degree and graphs.edge_labels is None:
        return  # pairs of degrees would cost much on dense graphs, and add little to their shape
    sources, targets = graphs.adjacency.tocoo().coords
    owners, ends = graphs.graph_of_node[sources], mix(labels[sources]) + mix(labels[targets])
    yield owners, ends
    if graphs.edge_labels is not None:
        yield owners, combine(ends, graphs.edge_labels)
        yield owners, mix(~graphs.edge_labels)
        yield owners, numbered(sources, mix(~graphs.edge_labels))
