"""From some graphs of a folded collection to a padded batch."""

from typing import NamedTuple

import jraph
import numpy as np
import scipy.sparse as sp
from jaxtyping import Array

from jaxsemi.data.graphset import offsets_of, spans
from jaxsemi.graphs.batches import PADDING, Capacity, Inputs, Layout, Level
from jaxsemi.graphs.folding import Folded
from jaxsemi.graphs.sparse import Matrix, pad

MIN_CHUNK, MAX_CHUNK = 8, 64  # nodes: smaller products are slow, and larger ones mostly padding
WORTH_SHARING = 0.7  # colours per node, in a sample of graphs as large as a batch
SAMPLE, MIN_NODES = 128, 256  # on fewer nodes than that, sharing saves nothing


class Rows(NamedTuple):
    """The rows of one level of a batch, whose nodes are numbered from 0."""

    examples: np.ndarray  # a node of each row
    of_node: np.ndarray  # the row of each node


class Packer:
    """Makes batches from any graphs of one folded collection."""

    def __init__(self, folded: Folded, chunk: int | None = None) -> None:
        self.folded, self.sizes = folded, np.diff(folded.offsets)
        self.edges = np.diff(folded.neighbours.indptr[folded.offsets])
        typical = 2 ** int(np.ceil(np.log2(self.sizes.mean())))
        self.chunk = chunk or min(max(typical, MIN_CHUNK), MAX_CHUNK)
        self.chunks = -(-self.sizes // self.chunk)
        around = folded.neighbours @ folded.labels
        self._around = around if folded.incident is None else around + folded.incident
        self._tokens = _sums(self.sizes) @ (folded.labels + self._around)
        sample = spans(folded.offsets, np.random.default_rng(0).permutation(len(folded))[:SAMPLE])
        self._shared = [
            colours
            for colours in folded.early_colours
            if len(np.unique(colours[sample])) < WORTH_SHARING * len(sample) > MIN_NODES
        ]

    def need(self, chosen: np.ndarray) -> np.ndarray:
        """What a batch of these graphs holds, in the order of `Capacity`'s fields."""
        folded, nodes = self.folded, spans(self.folded.offsets, chosen)
        first, second = (nodes[rows.examples] for rows in [*self._rows(nodes), _each(nodes)][:2])
        need = Capacity(
            graphs=len(chosen),
            nodes=len(nodes),
            edges=_entries(folded.neighbours, nodes),
            chunks=self.chunks[chosen].sum(),
            tokens=len(self._vocabulary(chosen)),
            around=_entries(self._around, first),
            incident=0 if folded.incident is None else _entries(folded.incident, nodes),
            first_rows=len(first),
            second_rows=len(second),
            second_edges=_entries(folded.neighbours, second),
        )
        return np.array(need)

    def capacity(self, need: np.ndarray, steps_per_octave: int) -> Capacity:
        """Room for `need` and for padding, rounded up so that like batches share a program."""
        octaves = np.ceil(np.log2(need + 1) * steps_per_octave) / steps_per_octave
        capacity = Capacity(*np.ceil(2**octaves).astype(int).tolist())
        return capacity._replace(tokens=min(capacity.tokens, self.folded.labels.shape[1]))

    def pack(self, chosen: np.ndarray, room: Capacity) -> jraph.GraphsTuple:
        folded, sizes, chunks = self.folded, self.sizes[chosen], self.chunks[chosen]
        nodes, starts = spans(folded.offsets, chosen), offsets_of(sizes)[:-1]
        rows, vocabulary = self._rows(nodes), self._vocabulary(chosen)

        edges = folded.neighbours[nodes]
        senders = edges.indices + np.repeat(starts - folded.offsets[chosen], self.edges[chosen])
        receivers = np.repeat(np.arange(len(nodes)), np.diff(edges.indptr))
        neighbours = sp.csr_array((edges.data, senders, edges.indptr), (len(nodes),) * 2)
        edge_tokens = None
        if folded.edge_tokens is not None:
            tokens = folded.edge_tokens[spans(folded.neighbours.indptr, nodes)]
            edge_tokens = pad(np.searchsorted(vocabulary, tokens).astype(np.int32), room.edges)

        first_slots = offsets_of(chunks)[:-1] * self.chunk
        slots = np.arange(len(nodes)) + np.repeat(first_slots - starts, sizes)
        to_chunks = _picks(slots).T.tocsr()
        to_nodes = Matrix.padded(_picks(rows[0].of_node), (room.nodes, room.first_rows), room.nodes)
        layout = Layout(
            index=pad(chosen.astype(np.int32), room.graphs, PADDING),
            mean_size=np.float32(folded.mean_size),  # type: ignore[arg-type]
            levels=self._levels(nodes, sizes, neighbours, rows, vocabulary, room),
            to_nodes=to_nodes if self._shared else None,
            to_chunks=Matrix.padded(to_chunks, (room.chunks * self.chunk, room.nodes), room.nodes),
            chunk_sum=Matrix.padded(_sums(chunks), (room.graphs, room.chunks), room.chunks),
        )

        def with_padding_graph(counts: np.ndarray, total: int) -> Array:
            return pad(np.append(counts, total - counts.sum()).astype(np.int32), room.graphs)

        return jraph.GraphsTuple(
            nodes=self._inputs(nodes, neighbours, rows[0], vocabulary, room),
            edges=edge_tokens,
            senders=pad(senders.astype(np.int32), room.edges, len(nodes)),
            receivers=pad(receivers.astype(np.int32), room.edges, len(nodes)),
            globals=layout,
            n_node=with_padding_graph(sizes, room.nodes),
            n_edge=with_padding_graph(self.edges[chosen], room.edges),
        )

    def _inputs(
        self,
        nodes: np.ndarray,
        neighbours: sp.csr_array,
        first: Rows,
        vocabulary: np.ndarray,
        room: Capacity,
    ) -> Inputs:
        folded, examples = self.folded, nodes[first.examples]
        shape, columns = (room.first_rows, room.tokens), int(folded.labels[:1].sum())
        attributes = folded.attributes[nodes]
        return Inputs(
            vocabulary=pad(vocabulary, room.tokens, PADDING),
            labels=_bags(folded.labels[examples], vocabulary, shape, room.first_rows * columns),
            labels_around=_bags(self._around[examples], vocabulary, shape, room.around),
            attributes=pad(attributes[first.examples], room.first_rows),
            attributes_around=pad((neighbours @ attributes)[first.examples], room.first_rows),
        )

    def _levels(
        self,
        nodes: np.ndarray,
        sizes: np.ndarray,
        neighbours: sp.csr_array,
        rows: list[Rows],
        vocabulary: np.ndarray,
        room: Capacity,
    ) -> tuple[Level, ...]:
        multiplicity, incident = self.folded.multiplicity[nodes], self.folded.incident
        degrees = neighbours.sum(1)
        heights = [room.first_rows, room.second_rows, room.nodes, room.nodes]

        def level(depth: int) -> Level:
            last, member = depth == len(rows) - 1, _picks(rows[depth].of_node)
            following = rows[depth if last else depth + 1].examples
            shape = heights[depth + 1], heights[depth]
            edges = room.edges if depth else room.second_edges
            readout = _sums(sizes, multiplicity) @ member
            return Level(
                multiplicity=pad(multiplicity @ member, shape[1]),
                degrees=pad(degrees[rows[depth].examples], shape[1]),
                readout=Matrix.padded(readout, (room.graphs, shape[1]), room.nodes),
                own=None if last else Matrix.padded(member[following], shape, shape[0]),
                neighbours=Matrix.padded(neighbours[following] @ member, shape, edges),
                incident=None
                if incident is None
                else _bags(
                    incident[nodes[following]], vocabulary, (shape[0], room.tokens), room.incident
                ),
            )

        return tuple(map(level, range(len(rows))))

    def _rows(self, nodes: np.ndarray) -> list[Rows]:
        shared = (np.unique(c[nodes], return_index=True, return_inverse=True) for c in self._shared)
        return [*(Rows(examples, of_node) for _, examples, of_node in shared), _each(nodes)]

    def _vocabulary(self, chosen: np.ndarray) -> np.ndarray:
        return np.unique(self._tokens.indices[spans(self._tokens.indptr, chosen)]).astype(np.int32)


def _each(nodes: np.ndarray) -> Rows:
    return Rows(np.arange(len(nodes)), np.arange(len(nodes)))


def _entries(matrix: sp.csr_array, rows: np.ndarray) -> int:
    return int((matrix.indptr[rows + 1] - matrix.indptr[rows]).sum())


def _bags(
    bags: sp.csr_array, vocabulary: np.ndarray, shape: tuple[int, int], entries: int
) -> Matrix:
    """Counts of tokens, with a column for each position in `vocabulary`."""
    parts = bags.data, np.searchsorted(vocabulary, bags.indices), bags.indptr
    return Matrix.padded(sp.csr_array(parts, (bags.shape[0], len(vocabulary))), shape, entries)


def _picks(rows: np.ndarray) -> sp.csr_array:
    """The matrix whose product with x is x[rows]."""
    return sp.csr_array((np.ones(len(rows), np.float32), rows, np.arange(len(rows) + 1)))


def _sums(lengths: np.ndarray, weights: np.ndarray | None = None) -> sp.csr_array:
    """The matrix that adds up consecutive runs of rows."""
    indptr = offsets_of(lengths)
    data = np.ones(indptr[-1], np.float32) if weights is None else weights
    return sp.csr_array((data, np.arange(indptr[-1]), indptr), (len(lengths), indptr[-1]))
