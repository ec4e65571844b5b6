"""Folded graphs become a padded `jraph.GraphsTuple`.

    nodes, edges         `Features`, and edge tokens; a view gets both embedded as vectors
    senders, receivers   node numbers within the batch, sorted by receiver
    n_node, n_edge       jraph's convention: real graphs, one that owns all padding, empty ones
    globals              `Layout`

Labels are never in a batch: training finds them through `Layout.index`.
"""

from typing import NamedTuple

import jraph
import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Float, Int

from jaxsemi.data.graphset import offsets_of, spans
from jaxsemi.graphs.folding import Folded
from jaxsemi.graphs.sparse import Matrix, pad

PADDING = np.iinfo(np.int32).max  # an index past any array: reads give a fill, writes are dropped
MIN_CHUNK, MAX_CHUNK = 8, 64


class Features(NamedTuple):
    """Columns are positions in `vocabulary`, so a step touches only those embeddings."""

    vocabulary: Int[Array, "tokens"]
    labels: Matrix  # nodes x tokens
    labels_around: Matrix  # those of a node's neighbours and edges, counted
    incident: Matrix | None  # those of its edges alone
    attributes: Float[Array, "nodes attributes"]
    attributes_around: Float[Array, "nodes attributes"]  # summed over its neighbours


class Layout(NamedTuple):
    """Which graphs a batch holds, and the matrices that sum over their parts."""

    # Each graph's position in the collection, or PADDING.
    index: Int[Array, "graphs"]  # type: ignore[assignment]
    multiplicity: Float[Array, "nodes"]  # 0 for padding
    mean_size: Float[Array, ""]
    neighbours: Matrix  # nodes x nodes
    readout: Matrix  # graphs x nodes, weighted by multiplicity
    to_chunks: Matrix  # (chunks * chunk length) x nodes: pads each graph to whole chunks
    chunk_sum: Matrix  # graphs x chunks
    from_edges: Float[Array, "nodes width"] | None = None  # once embedded, each node's edge sum


class Capacity(NamedTuple):
    """How much a batch holds of each thing that is padded."""

    graphs: int
    nodes: int
    edges: int
    chunks: int
    around: int
    incident: int
    tokens: int


class Packer:
    """Makes batches from any graphs of one folded collection."""

    def __init__(self, folded: Folded, chunk: int | None = None) -> None:
        self.folded = folded
        self.sizes = np.diff(folded.offsets)
        typical = 2 ** round(np.log2(self.sizes.mean()))
        self.chunk = chunk or min(max(typical, MIN_CHUNK), MAX_CHUNK)
        self.edges = self._entries(folded.neighbours)
        self.chunks = -(-self.sizes // self.chunk)
        around = folded.neighbours @ folded.labels
        self._around = around if folded.incident is None else around + folded.incident
        incident = 0 * self.sizes if folded.incident is None else self._entries(folded.incident)
        counts = self.sizes, self.edges, self.chunks, self._entries(self._around), incident
        self._counts = np.stack(counts, axis=1)
        self._tokens = _sums(self.sizes) @ (folded.labels + self._around)

    def need(self, chosen: np.ndarray) -> np.ndarray:
        """What a batch of these graphs holds, in the order of `Capacity`'s fields."""
        return np.array([len(chosen), *self._counts[chosen].sum(0), len(self._vocabulary(chosen))])

    def capacity(self, need: np.ndarray, steps_per_octave: int) -> Capacity:
        """Room for `need` and for padding, rounded up so that like batches share a program."""
        octaves = np.ceil(np.log2(need + 1) * steps_per_octave) / steps_per_octave
        capacity = Capacity(*np.ceil(2**octaves).astype(int).tolist())
        return capacity._replace(tokens=min(capacity.tokens, self.folded.labels.shape[1]))

    def pack(self, chosen: np.ndarray, room: Capacity) -> jraph.GraphsTuple:
        folded, sizes = self.folded, self.sizes[chosen]
        nodes = spans(folded.offsets, chosen)
        edge_counts, chunk_counts = self.edges[chosen], self.chunks[chosen]
        starts, multiplicity = offsets_of(sizes)[:-1], folded.multiplicity[nodes]

        rows = folded.neighbours[nodes]
        senders = rows.indices + np.repeat(starts - folded.offsets[chosen], edge_counts)
        receivers = np.repeat(np.arange(len(nodes)), np.diff(rows.indptr))
        neighbours = sp.csr_array((rows.data, senders, rows.indptr), (len(nodes),) * 2)

        first_slots = offsets_of(chunk_counts)[:-1] * self.chunk
        slots = np.arange(len(nodes)) + np.repeat(first_slots - starts, sizes)
        to_chunks = sp.csr_array((np.ones(len(nodes)), (slots, np.arange(len(nodes)))))

        features = self._features(chosen, nodes, neighbours, room)
        edges = None
        if folded.edge_tokens is not None:
            tokens = folded.edge_tokens[spans(folded.neighbours.indptr, nodes)]
            edges = pad(np.searchsorted(features.vocabulary, tokens).astype(np.int32), room.edges)

        def with_padding_graph(counts: np.ndarray, total: int) -> Array:
            return pad(np.append(counts, total - counts.sum()).astype(np.int32), room.graphs)

        layout = Layout(
            index=pad(chosen.astype(np.int32), room.graphs, PADDING),
            multiplicity=pad(multiplicity, room.nodes),
            mean_size=np.float32(folded.mean_size),  # type: ignore[arg-type]
            neighbours=Matrix.padded(neighbours, (room.nodes, room.nodes), room.edges),
            readout=Matrix.padded(
                _sums(sizes, multiplicity), (room.graphs, room.nodes), room.nodes
            ),
            to_chunks=Matrix.padded(to_chunks, (room.chunks * self.chunk, room.nodes), room.nodes),
            chunk_sum=Matrix.padded(_sums(chunk_counts), (room.graphs, room.chunks), room.chunks),
        )
        return jraph.GraphsTuple(
            nodes=features,
            edges=edges,
            senders=pad(senders.astype(np.int32), room.edges, len(nodes)),
            receivers=pad(receivers.astype(np.int32), room.edges, len(nodes)),
            globals=layout,
            n_node=with_padding_graph(sizes, room.nodes),
            n_edge=with_padding_graph(edge_counts, room.edges),
        )

    def _features(
        self, chosen: np.ndarray, nodes: np.ndarray, neighbours: sp.csr_array, room: Capacity
    ) -> Features:
        folded, vocabulary = self.folded, self._vocabulary(chosen)

        def local(bags: sp.csr_array, entries: int) -> Matrix:
            bags = bags[nodes]
            parts = bags.data, np.searchsorted(vocabulary, bags.indices), bags.indptr
            matrix = sp.csr_array(parts, (len(nodes), len(vocabulary)))
            return Matrix.padded(matrix, (room.nodes, room.tokens), entries)

        return Features(
            vocabulary=pad(vocabulary, room.tokens, PADDING),
            labels=local(folded.labels, room.nodes * int(folded.labels[:1].sum())),
            labels_around=local(self._around, room.around),
            incident=None if folded.incident is None else local(folded.incident, room.incident),
            attributes=pad(folded.attributes[nodes], room.nodes),
            attributes_around=pad(neighbours @ folded.attributes[nodes], room.nodes),
        )

    def _vocabulary(self, chosen: np.ndarray) -> np.ndarray:
        return np.unique(self._tokens.indices[spans(self._tokens.indptr, chosen)]).astype(np.int32)

    def _entries(self, matrix: sp.csr_array) -> np.ndarray:
        return np.diff(matrix.indptr[self.folded.offsets])


def _sums(lengths: np.ndarray, weights: np.ndarray | None = None) -> sp.csr_array:
    """The matrix that adds up consecutive runs of rows."""
    indptr = offsets_of(lengths)
    data = np.ones(indptr[-1], np.float32) if weights is None else weights
    return sp.csr_array((data, np.arange(indptr[-1]), indptr), (len(lengths), indptr[-1]))
