"""A graph as the tokens of its WL colours, each of which stands for a rooted subtree."""

import math
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import Colours, has_node_labels, label_colours, refinements
from jaxsemi.graphs.tokens import Tokens, Vocabulary, numbered, tokens_of
from jaxsemi.hashes import combine, mix
from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features
from jaxsemi.structure.kernels import Tanimoto


@stored("colouring", "by_degree coarse edge_labels depths")
class Colouring(NamedTuple):
    by_degree: bool
    coarse: bool = False  # start from the first label column alone, or use roles if there is none
    edge_labels: bool = False
    depths: int = 5  # deeper colours hardly recur

    def rounds(self, graphs: GraphSet) -> list[Colours]:
        if self.coarse and self.by_degree:
            return _roles(graphs)
        first = (
            mix(graphs.node_labels[:, 0]) if self.coarse else label_colours(graphs, self.by_degree)
        )
        rounds = refinements(graphs, first, edge_labels=self.edge_labels)
        return list(islice(rounds, self.depths))

    def tokens(self, graphs: GraphSet) -> Tokens:
        return tokens_of(graphs, self.rounds(graphs))


@stored("subtrees", "colouring vocabulary")
class Subtrees(NamedTuple):
    """Which graph has which of the tokens that at least two graphs of the collection have."""

    colouring: Colouring
    vocabulary: Vocabulary

    @classmethod
    def fit(cls, graphs: GraphSet, **options: bool) -> tuple[Self, sp.csr_array]:
        colouring = Colouring(not has_node_labels(graphs), **options)
        distinct, counts = np.unique(tokens := colouring.tokens(graphs), return_counts=True)
        vocabulary = Vocabulary(distinct[counts > 1])
        return cls(colouring, vocabulary), vocabulary.encode(graphs, tokens).astype(bool)

    def transform(self, graphs: GraphSet, earlier: Features) -> sp.csr_array:
        return self.vocabulary.encode(graphs, self.colouring.tokens(graphs)).astype(bool)

    def to_nodes(self, graphs: GraphSet, parts: sp.csr_array) -> np.ndarray:
        """Nodes of one colour share alike, and each passes its part on over its subtree."""
        known, owners, total = (
            self.vocabulary.tokens,
            graphs.graph_of_node,
            np.zeros(len(graphs.degrees)),
        )
        for depth, colours in reversed(list(enumerate(self.colouring.rounds(graphs)))):
            places = known.searchsorted(tokens := numbered(owners, colours)).clip(
                max=len(known) - 1
            )
            alike = np.unique_inverse(combine(owners, colours)).inverse_indices
            due = parts[owners, places] * (known[places] == tokens)
            total += (np.bincount(alike, due) / np.bincount(alike))[alike]
            if depth and not (self.colouring.coarse and self.colouring.by_degree):
                total = (kept := total / (graphs.degrees + 1)) + graphs.adjacency @ kept
        return total


def _fine(graphs: GraphSet, earlier: Features) -> tuple[Subtrees, sp.csr_array]:
    return Subtrees.fit(graphs)


def _coarse(graphs: GraphSet, earlier: Features) -> tuple[Subtrees, sp.csr_array] | None:
    can_coarsen = graphs.node_labels.shape[1] > 1 or not has_node_labels(graphs)
    return Subtrees.fit(graphs, coarse=True) if can_coarsen else None


def _with_edges(graphs: GraphSet, earlier: Features) -> tuple[Subtrees, sp.csr_array] | None:
    differ = (labels := graphs.edge_labels) is not None and (labels != labels[:1]).any()
    return Subtrees.fit(graphs, edge_labels=True) if differ else None


SUBTREES = Block("subtrees", _fine, Tanimoto(), 1.0)
COARSE_SUBTREES = Block("coarse_subtrees", _coarse, Tanimoto(), 0.6)
EDGE_SUBTREES = Block("edge_subtrees", _with_edges, Tanimoto(), 0.3)


def _roles(graphs: GraphSet) -> list[Colours]:
    """Colours from the rough sizes of degrees around a node. Exact ones rarely recur near hubs."""
    adjacency, degree = graphs.adjacency, np.maximum(graphs.degrees, 1)
    around, inflow = adjacency @ degree / degree, adjacency @ (1 / degree)
    measures = degree, around, inflow, adjacency @ around / degree, inflow / degree
    # Bins double in width. No ratio lies on an edge, where rounding could tip it either way.
    bins = [np.frexp(math.e * measure + 0.5)[1] for measure in measures]
    return [combine(bins[i], bins[i - 1], np.array(i)) for i in range(len(bins))]
