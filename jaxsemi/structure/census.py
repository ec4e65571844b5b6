"""What a graph is made of: how many nodes and edges of each common kind it has."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import combine, label_colours, mix, refinements
from jaxsemi.structure.shape import Table
from jaxsemi.structure.tokens import Vocabulary, numbered

KINDS_PER_FAMILY = 64


class Census(NamedTuple):
    """The most common kinds of node and edge in a pool."""

    kinds: Vocabulary
    by_degree: bool

    @classmethod
    def of(cls, graphs: GraphSet, by_degree: bool) -> Self:
        common = []
        for _, colours in _families(graphs, by_degree):
            kinds, counts = np.unique(colours, return_counts=True)
            common.append(kinds[np.argsort(-counts, kind="stable")[:KINDS_PER_FAMILY]])
        return cls(Vocabulary(np.unique(np.concatenate(common))), by_degree)

    def counts(self, graphs: GraphSet) -> Table:
        """The count of each kind, then the counts over the number of nodes."""
        families = _families(graphs, self.by_degree)
        counts = sum(self.kinds.tally(*family, len(graphs)).toarray() for family in families)
        return np.hstack([counts, counts / graphs.sizes[:, None].astype(np.float32)])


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
