"""Keep one node of each stable WL colour in a graph.

Such nodes get equal values in any message-passing network, so one of them and a count do the
work of all. A star of 3,000 leaves folds to two nodes, and nothing is approximated.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int

from jaxsemi.data.graphset import GraphSet, offsets_of
from jaxsemi.graphs.colours import Colours, refinements
from jaxsemi.graphs.encoding import Encoded, Encoding
from jaxsemi.hashes import combine

# Long chains take as many rounds as they have nodes. Graphs that have not settled stay unfolded.
MAX_ROUNDS = 24
UNSETTLED_SHARE = 0.01
SHARED_DEPTHS = 2  # DIFFPOOL needs the nodes themselves after its third layer


@dataclass(frozen=True)
class Folded:
    """Encoded graphs laid end to end, in which a node stands for `multiplicity` equal nodes."""

    offsets: Int[np.ndarray, "graphs+1"]
    multiplicity: Float[np.ndarray, "nodes"]
    neighbours: sp.csr_array  # [i, j]: how many neighbours of kind j a node of kind i has
    labels: sp.csr_array  # nodes x tokens: the node's own labels
    incident: sp.csr_array | None  # nodes x tokens: the labels of its edges, counted
    attributes: Float[np.ndarray, "nodes attributes"]
    edge_tokens: Int[np.ndarray, "entries"] | None  # only where every edge is kept
    early_colours: list[Colours]  # of depths 1 and 2, which nodes of other graphs may share
    mean_size: float
    unknown: int  # labels that the encoding never met

    def __len__(self) -> int:
        return len(self.offsets) - 1


def fold(graphs: GraphSet, encoding: Encoding, *, merge: bool = True) -> Folded:
    """Encode and fold. Without `merge` every node is kept, for views that need them all."""
    encoded = encoding.encode(graphs)
    nodes = np.arange(graphs.offsets[-1])
    rounds = islice(refinements(graphs, _first_colours(encoded)), 1, None)
    early = list(islice(rounds, SHARED_DEPTHS)) if merge else []
    colours = stable_colours(graphs, chain(early, rounds)) if merge else nodes
    _, first, inverse = np.unique(colours, return_index=True, return_inverse=True)
    kept = np.sort(first)
    kind = np.searchsorted(kept, first)[inverse].astype(np.int32)

    def of_kept(columns: np.ndarray, width: int) -> sp.csr_array:
        """Count, over the edges of each kept node, a value that every edge has."""
        adjacency = graphs.adjacency
        rows = sp.csr_array((adjacency.data, columns, adjacency.indptr), (len(nodes), width))[kept]
        return _counts(rows.indices, rows.indptr, width)

    tokens, edge_tokens = encoded.node_tokens[kept], encoded.edge_tokens
    return Folded(
        offsets=np.searchsorted(kept, graphs.offsets),
        multiplicity=np.bincount(kind).astype(np.float32),
        neighbours=of_kept(kind[graphs.adjacency.indices], len(kept)),
        labels=_counts(tokens.ravel(), offsets_of([tokens.shape[1]] * len(kept)), encoding.tokens),
        incident=None if edge_tokens is None else of_kept(edge_tokens, encoding.tokens),
        attributes=encoded.attributes[kept],
        edge_tokens=None if merge else edge_tokens,
        early_colours=[colours[kept] for colours in early],
        mean_size=encoding.mean_size,
        unknown=encoded.unknown,
    )


def stable_colours(graphs: GraphSet, rounds: Iterator[Colours]) -> Colours:
    """Colours that two nodes share only if they are in one graph and no round tells them apart."""
    graph = graphs.graph_of_node.astype(np.uint64)
    graph_bits = len(graphs).bit_length()
    before: np.ndarray = np.zeros(len(graphs))
    for depth, colours in enumerate(rounds):
        keys = np.sort(graph << (64 - graph_bits) | colours >> graph_bits)
        distinct = 1 + np.bincount(graphs.graph_of_node[1:], keys[1:] != keys[:-1], len(graphs))
        unsettled = np.repeat(distinct > before, graphs.sizes)
        if unsettled.mean() <= UNSETTLED_SHARE or depth == MAX_ROUNDS:
            break
        before = distinct
    return combine(graph, colours, np.where(unsettled, np.arange(len(graph)), -1))


def _first_colours(encoded: Encoded) -> Colours:
    return combine(*encoded.node_tokens.T, *encoded.attributes.view(np.uint32).T)


def _counts(columns: np.ndarray, indptr: np.ndarray, width: int) -> sp.csr_array:
    ones = np.ones(len(columns), np.float32)
    matrix = sp.csr_array((ones, columns, indptr), (len(indptr) - 1, width))
    matrix.sum_duplicates()
    return matrix
