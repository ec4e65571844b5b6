"""A graph as the tokens of its WL colours, each of which stands for a rooted subtree."""

from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import Colours, combine, label_colours, mix, refinements
from jaxsemi.structure.tokens import Tokens, Vocabulary, tokens_of

ROUNDS = 5


class Subtrees(NamedTuple):
    """The tokens of depths 0 to 4 that at least two graphs of a pool have."""

    vocabulary: Vocabulary
    by_degree: bool
    coarse: bool  # start from the first label column alone, or use roles if there is none
    edge_labels: bool

    @classmethod
    def of(
        cls, graphs: GraphSet, by_degree: bool, *, coarse: bool = False, edge_labels: bool = False
    ) -> Self:
        settings = by_degree, coarse, edge_labels
        tokens, counts = np.unique(_tokens(graphs, *settings), return_counts=True)
        return cls(Vocabulary(tokens[counts > 1]), *settings)

    def encode(self, graphs: GraphSet) -> sp.csr_array:
        """Which graph has which token of the vocabulary."""
        tokens = _tokens(graphs, self.by_degree, self.coarse, self.edge_labels)
        return self.vocabulary.encode(graphs, tokens).astype(bool)


def _tokens(graphs: GraphSet, by_degree: bool, coarse: bool, edge_labels: bool) -> Tokens:
    if coarse and by_degree:
        return tokens_of(graphs, _roles(graphs))
    colours = mix(graphs.node_labels[:, 0]) if coarse else label_colours(graphs, by_degree)
    return tokens_of(graphs, islice(refinements(graphs, colours, edge_labels=edge_labels), ROUNDS))


def _roles(graphs: GraphSet) -> list[Colours]:
    """Colours from the rough sizes of degrees around a node. Exact ones rarely recur near hubs."""
    adjacency, degree = graphs.adjacency, np.maximum(graphs.degrees, 1)
    around, inflow = adjacency @ degree / degree, adjacency @ (1 / degree)
    measures = degree, around, inflow, adjacency @ around / degree, inflow / degree
    # Bins double in width. No ratio lies on an edge, where rounding could tip it either way.
    bins = [np.frexp(np.e * measure + 0.5)[1] for measure in measures]
    return [combine(bins[i], bins[i - 1], np.array(i)) for i in range(len(bins))]
