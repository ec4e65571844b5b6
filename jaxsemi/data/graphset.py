"""`GraphSet`, the one type that every reader returns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int, Shaped

from jaxsemi.data.schema import Schema
from jaxsemi.errors import InputError

OK = "ok"
NO_NODES = "no nodes"


@dataclass(frozen=True, eq=False, repr=False)
class GraphSet:
    """Undirected graphs, laid end to end as one block-diagonal adjacency matrix.

        graph        0         1   2
        offsets      0         3   3     5
        nodes        | 0  1  2 |   | 3 4 |

    A graph that could not be read keeps its place, with no nodes and the reason in `status`.
    Node and edge labels are integers that mean the same in every file. Indexing works as on a
    NumPy array, and always gives a `GraphSet`.
    """

    adjacency: sp.csr_array  # symmetric int8 ones, sorted indices, no self-loops
    offsets: Int[np.ndarray, "graphs+1"]
    node_labels: Int[np.ndarray, "nodes columns"]
    node_attributes: Float[np.ndarray, "nodes attributes"]
    edge_labels: Int[np.ndarray, "entries"] | None  # one for each of adjacency.indices
    schema: Schema
    labels: Shaped[np.ndarray, "graphs"]  # objects: text as spelled, None where unlabelled
    ids: Shaped[np.ndarray, "graphs"]  # objects: text
    status: Shaped[np.ndarray, "graphs"]  # objects: OK, or why the graph cannot be classified
    smiles: Shaped[np.ndarray, "graphs"] | None = None
    self_loops: int = 0  # how many were dropped on reading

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
    ) -> Self:
        """Build graphs of the given sizes from pairs of nodes, numbered from 0 across the set.

        An edge may be listed any number of times, in either direction; if its labels differ,
        the smallest counts. Ids are positions from 1, and columns are named by position.
        """
        sizes = np.asarray(sizes, np.int64)
        count, nodes = len(sizes), int(sizes.sum())
        edges = np.asarray(edges, np.int32).reshape(-1, 2)
        loop = edges[:, 0] == edges[:, 1]
        sources, targets = edges[:, 0][~loop], edges[:, 1][~loop]
        if edge_labels is None:
            adjacency = _symmetric(sources, targets, nodes)
        else:
            adjacency, edge_labels = _labelled(sources, targets, nodes, edge_labels[~loop])
        node_labels = _columns(node_labels, nodes, np.int64)
        node_attributes = _columns(node_attributes, nodes, np.float64)
        return cls(
            adjacency=adjacency,
            offsets=offsets_of(sizes),
            node_labels=node_labels,
            node_attributes=node_attributes,
            edge_labels=edge_labels,
            schema=Schema(
                tuple(positions(node_labels.shape[1])),
                tuple(positions(node_attributes.shape[1])),
                edge_labels is not None,
            ),
            labels=np.full(count, None) if labels is None else np.array(labels, object),
            ids=positions(count),
            status=np.where(sizes > 0, OK, NO_NODES).astype(object),
            self_loops=len(np.unique(edges[loop, 0])),
        )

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
            features |= {n: features[n][order] for n in _PER_NODE if features.get(n) is not None}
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
        return cls(
            adjacency=_adjacency(joined("degrees"), indices),
            offsets=offsets_of(joined("sizes")),
            schema=parts[0].schema,
            self_loops=sum(part.self_loops for part in parts),
            **{name: joined(name) for name in (*_PER_NODE, *_PER_GRAPH, "edge_labels")},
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
    def shape(self) -> tuple[int]:
        """Lets scikit-learn split a collection by indexing it once."""
        return (len(self),)

    def node_mean(self, values: Float[np.ndarray, "nodes d"]) -> Float[np.ndarray, "graphs d"]:
        """The mean over each graph's nodes. Every graph needs one."""
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.float64) / self.sizes[:, None]

    def conform(self, schema: Schema) -> Self:
        """The graphs as a model that was trained on `schema` must see them."""
        graphs = self
        if not self.adjacency.nnz:  # then they cannot show whether edges have labels
            graphs = replace(
                self,
                edge_labels=np.empty(0, np.int64) if schema.edge_labels else None,
                schema=self.schema._replace(edge_labels=schema.edge_labels),
            )
        if graphs.schema != schema:
            raise InputError(
                f"The model was trained on graphs with {schema}, but these have {graphs.schema}. "
                "Give graphs with the same features."
            )
        return graphs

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


_PER_NODE = ("node_labels", "node_attributes")
_PER_GRAPH = ("labels", "ids", "status", "smiles")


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


def _symmetric(sources: np.ndarray, targets: np.ndarray, nodes: int) -> sp.csr_array:
    directed = sp.csr_array((np.ones(len(sources), bool), (sources, targets)), (nodes, nodes))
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
