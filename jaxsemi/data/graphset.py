"""`GraphSet`, the one type that every reader returns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int, Shaped

from jaxsemi.data.arcs import Arcs, Direction, follows_ids
from jaxsemi.data.schema import Schema
from jaxsemi.errors import InputError

OK = "ok"
NO_NODES = "no nodes"


@dataclass(frozen=True, eq=False, repr=False)
class GraphSet:
    """Graphs, laid end to end as one block-diagonal adjacency matrix.

        graph        0         1   2
        offsets      0         3   3     5
        nodes        | 0  1  2 |   | 3 4 |

    A graph that could not be read keeps its place, with no nodes and the reason in `status`.
    Node and edge labels are integers that mean the same in every file. Indexing works as on a
    NumPy array, and always gives a `GraphSet`.

    The matrix ignores direction, values and repeats. Where there are any, `arcs` has them.
    """

    adjacency: sp.csr_array  # symmetric int8 ones, sorted indices, no self-loops
    offsets: Int[np.ndarray, "graphs+1"]
    node_labels: Int[np.ndarray, "nodes columns"]
    node_attributes: Float[np.ndarray, "nodes attributes"]
    edge_labels: Int[np.ndarray, "entries"] | None  # one for each of adjacency.indices
    schema: Schema
    labels: Shaped[np.ndarray, "graphs *columns"]  # objects: text as spelled, None if unlabelled
    ids: Shaped[np.ndarray, "graphs"]  # objects: text
    status: Shaped[np.ndarray, "graphs"]  # objects: OK, or why the graph cannot be classified
    smiles: Shaped[np.ndarray, "graphs"] | None = None
    self_loops: int = 0  # how many were dropped on reading
    label_names: tuple[str, ...] = ()  # of the columns that the labels came from
    index: Shaped[np.ndarray, "graphs"] | None = None  # of the pandas object that they came from
    task: str | None = None  # "classify", where the format has nothing but classes
    features: Float[np.ndarray, "graphs features"] | None = None  # NaN where not known
    descriptors: Float[np.ndarray, "graphs descriptors"] | None = None  # of molecules
    stereo: Int[np.ndarray, "nodes"] | None = None  # of molecules: 0, or a code for R, S, E and Z
    node_ids: Shaped[np.ndarray, "nodes"] | None = None  # the input's own, if not positions
    direction: Direction = Direction.NONE
    arc_counts: Int[np.ndarray, "graphs"] | None = None
    arc_ends: Int[np.ndarray, "arcs 2"] | None = None  # numbered within their graph
    arc_values: Float[np.ndarray, "arcs columns"] | None = None
    folded: Mapping[int, int] = field(default_factory=dict)  # codes, to those in lower case
    unused: tuple[str, ...] = ()  # columns, attributes and files of the input
    numbered: tuple[str, ...] = ()  # those that could be ids, where ids are positions

    @classmethod
    def from_edges(
        cls,
        sizes: Sequence[int] | np.ndarray,
        edges: Int[np.ndarray, "edges 2"],
        *,
        node_labels: np.ndarray | None = None,
        node_attributes: np.ndarray | None = None,
        edge_labels: np.ndarray | None = None,
        labels: Sequence[str | None] | np.ndarray | None = None,
        edge_values: Mapping[str, np.ndarray] = {},
        direction: Direction = Direction.NONE,
        node_ids: np.ndarray | None = None,
        id_ranks: np.ndarray | None = None,
        repeats: bool = False,
    ) -> Self:
        """Build graphs of the given sizes from pairs of nodes, numbered from 0 across the set.

        An edge may be listed any number of times, in either direction; if its labels differ,
        the smallest counts. Ids are positions from 1, and columns are named by position.
        `id_ranks` are ways to sort the nodes by id, and `repeats` makes repeated edges count.
        """
        sizes = np.asarray(sizes, np.int64)
        count, nodes = len(sizes), int(sizes.sum())
        edges = np.asarray(edges, np.int32).reshape(-1, 2)
        loop = edges[:, 0] == edges[:, 1]
        sources, targets = edges[:, 0][~loop], edges[:, 1][~loop]
        listed = sp.csr_array((np.ones(len(sources), bool), (sources, targets)), (nodes, nodes))
        if edge_labels is None:
            adjacency = _symmetric(listed)
        else:
            adjacency, edge_labels = _labelled(sources, targets, nodes, edge_labels[~loop])
        node_labels = _columns(node_labels, nodes, np.int64)
        node_attributes = _columns(node_attributes, nodes, np.float64)
        graphs = cls(
            adjacency=adjacency,
            offsets=offsets_of(sizes),
            node_labels=node_labels,
            node_attributes=node_attributes,
            edge_labels=edge_labels,
            schema=Schema(
                tuple(positions(node_labels.shape[1])),
                tuple(positions(node_attributes.shape[1])),
                edge_labels is not None,
                tuple(sorted(edge_values)),
            ),
            labels=np.full(count, None) if labels is None else np.array(labels, object),
            ids=positions(count),
            status=np.where(sizes > 0, OK, NO_NODES).astype(object),
            self_loops=len(np.unique(edges[loop, 0])),
            node_ids=node_ids,
        )
        one_way = direction and listed.nnz < adjacency.nnz
        if not (edge_values or one_way or (repeats and listed.nnz < len(sources))):
            return replace(
                graphs, direction=direction if direction == Direction.GIVEN else Direction.NONE
            )
        values = np.array([edge_values[name] for name in sorted(edge_values)], np.float64)
        arcs = Arcs(edges[~loop], values.reshape(len(edge_values), len(edges)).T[~loop])
        if direction == Direction.MAYBE:
            orders = [np.arange(nodes)] if id_ranks is None else id_ranks.T
            if len(arcs.undirected().ends) * 2 == len(arcs.ends):
                direction = Direction.NONE
            elif any(follows_ids(arcs.ends, graphs.graph_of_node, ranks) for ranks in orders):
                direction = Direction.LISTING
        return graphs.with_arcs(arcs, direction)

    @classmethod
    def from_nodes(
        cls,
        graph_of_node: Int[np.ndarray, "nodes"],
        edges: Int[np.ndarray, "edges 2"],
        *,
        count: int = 0,
        **features: Any,
    ) -> Self:
        """As `from_edges`, for at least `count` graphs whose nodes may come in any order."""
        if (np.diff(graph_of_node) < 0).any():
            order = np.argsort(graph_of_node, kind="stable")
            edges = np.argsort(order)[edges]
            features |= {
                n: features[n][order]
                for n in (*_PER_NODE, "id_ranks")
                if features.get(n) is not None
            }
        return cls.from_edges(np.bincount(graph_of_node, minlength=count), edges, **features)

    @classmethod
    def concatenate(cls, parts: Sequence["GraphSet"]) -> Self:
        """Join collections that carry the same features."""
        if len(schemas := {part.schema for part in parts}) != 1:
            raise InputError(f"Cannot join graphs that carry different features: {schemas}.")

        def joined(name: str) -> Any:
            values = [getattr(part, name) for part in parts]
            return None if any(value is None for value in values) else np.concatenate(values)

        starts = offsets_of([part.offsets[-1] for part in parts]).tolist()
        entries = offsets_of([part.adjacency.nnz for part in parts]).tolist()
        indices = np.empty(entries[-1], np.int32)
        for i, part in enumerate(parts):
            np.add(part.adjacency.indices, starts[i], out=indices[entries[i] : entries[i + 1]])
        direction = max(part.direction for part in parts)
        if any(part.arc_ends is not None for part in parts):
            parts = [part.with_arcs(part.arcs, direction) for part in parts]
        return replace(
            parts[0],  # type: ignore[return-value]
            adjacency=_adjacency(joined("degrees"), indices),
            offsets=offsets_of(joined("sizes")),
            self_loops=sum(part.self_loops for part in parts),
            direction=direction,
            folded={code: to for part in parts for code, to in part.folded.items()},
            **{name: joined(name) for name in (*_PER_NODE, *_PER_GRAPH, *_PER_ARC, "edge_labels")},
        )

    @cached_property
    def arcs(self) -> Arcs:
        """In the order of their sources. Without a direction, every edge runs both ways."""
        if self.arc_ends is None or self.arc_values is None or self.arc_counts is None:
            ends = np.column_stack(self.adjacency.tocoo().coords)
            return Arcs(ends, np.empty((len(ends), 0)))
        starts = self.offsets[:-1].repeat(self.arc_counts)
        return Arcs(self.arc_ends + starts[:, None], self.arc_values)

    def with_arcs(self, arcs: Arcs, direction: Direction) -> Self:
        """The same graphs with these arcs, which must join just the nodes that are adjacent."""
        arcs = arcs if direction else arcs.undirected().both_ways()
        order = np.argsort(arcs.ends[:, 0], kind="stable")
        owners = self.graph_of_node[arcs.ends[order, 0]]
        return replace(
            self,
            direction=direction,
            arc_counts=np.bincount(owners, minlength=len(self)),
            arc_ends=(arcs.ends[order] - self.offsets[owners, None]).astype(np.int32),
            arc_values=arcs.values[order],
        )

    @cached_property
    def sizes(self) -> Int[np.ndarray, "graphs"]:
        return np.diff(self.offsets)

    @cached_property
    def degrees(self) -> Int[np.ndarray, "nodes"]:
        return np.diff(self.adjacency.indptr)

    @cached_property
    def graph_of_node(self) -> Int[np.ndarray, "nodes"]:
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def edge_counts(self) -> Int[np.ndarray, "graphs"]:
        return np.diff(self.adjacency.indptr[self.offsets]) // 2

    @property
    def usable(self) -> np.ndarray:
        """Which graphs can be classified."""
        return self.status == OK

    @property
    def unusable(self) -> Counter[str]:
        """How many graphs cannot be classified, by their status."""
        return Counter(self.status[~self.usable])

    @property
    def label_table(self) -> Shaped[np.ndarray, "graphs columns"]:
        return self.labels[:, None] if self.labels.ndim == 1 else self.labels

    @property
    def shape(self) -> tuple[int]:
        """Lets scikit-learn split a collection by indexing it once."""
        return (len(self),)

    def node_mean(self, values: Float[np.ndarray, "nodes d"]) -> Float[np.ndarray, "graphs d"]:
        """The mean over each graph's nodes. Every graph needs one."""
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.float64) / self.sizes[:, None]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Self:
        chosen = np.atleast_1d(self._indices[key])
        if np.array_equal(chosen, self._indices):
            return self
        offsets = offsets_of(self.sizes[chosen])
        nodes = spans(self.offsets, chosen)
        entries = spans(self.adjacency.indptr[self.offsets], chosen)
        shift = (offsets[:-1] - self.offsets[chosen]).astype(np.int32)
        indices = self.adjacency.indices[entries] + np.repeat(shift, 2 * self.edge_counts[chosen])
        picks = dict.fromkeys(_PER_NODE, nodes) | dict.fromkeys(_PER_GRAPH, chosen)
        if self.arc_counts is not None:
            picks |= dict.fromkeys(_PER_ARC, spans(offsets_of(self.arc_counts), chosen))
        picked: dict[str, Any] = {
            name: value[pick]
            for name, pick in (picks | {"edge_labels": entries}).items()
            if (value := getattr(self, name)) is not None
        }
        adjacency = _adjacency(self.degrees[nodes], indices)
        return replace(self, adjacency=adjacency, offsets=offsets, self_loops=0, **picked)

    def __repr__(self) -> str:
        return f"GraphSet({len(self)} graphs, {self.offsets[-1]} nodes)"

    @cached_property
    def _indices(self) -> np.ndarray:
        return np.arange(len(self))


_PER_ARC = ("arc_ends", "arc_values")
_PER_NODE = ("node_labels", "node_attributes", "stereo", "node_ids")
_PER_GRAPH = ("labels", "ids", "status", "smiles", "index", "features", "descriptors", "arc_counts")


def offsets_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each of several runs starts when they are laid end to end, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def spans(offsets: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The positions offsets[i] to offsets[i + 1] - 1 of each chosen i, end to end."""
    lengths = offsets[chosen + 1] - offsets[chosen]
    starts = offsets_of(lengths)
    return np.arange(starts[-1]) + np.repeat(offsets[chosen] - starts[:-1], lengths)


def positions(count: int) -> np.ndarray:
    """The texts "1", "2", ... that name graphs and columns which have no other name."""
    return np.arange(1, count + 1).astype(str).astype(object)


def _columns(values: np.ndarray | None, rows: int, dtype: type) -> np.ndarray:
    table: np.ndarray = np.empty((rows, 0), dtype) if values is None else np.asarray(values, dtype)
    return table[:, None] if table.ndim == 1 else table


def _adjacency(degrees: np.ndarray, indices: np.ndarray) -> sp.csr_array:
    parts = indices.astype(np.int32, copy=False), offsets_of(degrees).astype(np.int32)
    return sp.csr_array((np.ones(len(indices), np.int8), *parts), shape=(len(degrees),) * 2)


def _symmetric(directed: sp.csr_array) -> sp.csr_array:
    both = directed + directed.T
    both.sort_indices()
    return _adjacency(np.diff(both.indptr), both.indices)


def _labelled(
    sources: np.ndarray, targets: np.ndarray, nodes: int, labels: np.ndarray
) -> tuple[sp.csr_array, np.ndarray]:
    rows, columns = np.concatenate([sources, targets]), np.concatenate([targets, sources])
    cells, labels = rows.astype(np.int64) * nodes + columns, np.tile(labels.astype(np.int64), 2)
    order = np.lexsort((labels, cells))
    kept = order[np.diff(cells[order], prepend=-1) > 0]
    return _adjacency(np.bincount(rows[kept], minlength=nodes), columns[kept]), labels[kept]
