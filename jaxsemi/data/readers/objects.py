"""Graphs of other libraries become a `GraphSet`. They are known by duck typing, not by import.

Which features are labels and which are attributes depends on names and types, never on values,
so that every part of a collection has the same schema.
"""

import logging
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from jaxsemi.data.features import (
    EDGE_LABEL_NAMES,
    is_label_name,
    row_codes,
    text_codes,
    with_node_features,
)
from jaxsemi.data.graphset import GraphSet, offsets_of
from jaxsemi.data.labels import class_key
from jaxsemi.data.molecules import from_smiles
from jaxsemi.data.readers.numbers import not_whole
from jaxsemi.errors import InputError

logger = logging.getLogger(__name__)

type Arrays = dict[str, np.ndarray]  # name -> an array with a row for each node, or for each edge


def as_graphset(x: Any) -> GraphSet:
    """A `GraphSet` from one, or from a sequence of graphs of one kind.

    The kinds are `GraphSet`, networkx graphs, `jraph.GraphsTuple`, PyG `Data`, adjacency matrices
    and SMILES strings. Batches of jraph and PyG count as the graphs that they hold.
    """
    if isinstance(x, GraphSet):
        return x
    if isinstance(x, str | os.PathLike):
        raise InputError(f"Got {x!r}, not graphs. Put SMILES in a list; read files with `load`.")
    items = _items(x)
    readers = {_reader(item) for item in items}
    if None in readers or len(readers) != 1:
        kinds = ", ".join(sorted({type(item).__name__ for item in items})) or "nothing"
        raise InputError(
            f"Got {kinds}, not graphs of one kind. Pass a GraphSet, or a list of networkx graphs, "
            "jraph.GraphsTuples, PyG Data, SciPy adjacency matrices or SMILES strings."
        )
    return readers.pop()(items)


def _items(x: Any) -> list[Any]:
    if sp.issparse(x) or not (hasattr(x, "__iter__") or hasattr(x, "__getitem__")):
        return [x]
    if getattr(x, "ndim", 0) == 2 and x.shape[1] == 1:
        return list(np.asarray(x)[:, 0])  # a table of one column, as in scikit-learn
    if hasattr(x, "columns") or isinstance(x, dict):
        raise InputError("Got a table or a dict. Pass only its column or list of graphs.")
    # A PyG data set, which has `indices`, looks like a graph but is a sequence of them.
    return list(x) if _reader(x) is None or hasattr(x, "indices") else [x]


def _reader(item: Any) -> Any:
    if isinstance(item, GraphSet):
        return GraphSet.concatenate
    if hasattr(item, "n_node"):
        return _from_jraph
    if hasattr(item, "edge_index"):
        return _from_pyg
    if hasattr(item, "is_multigraph"):
        return _from_networkx
    if sp.issparse(item) or (isinstance(item, np.ndarray) and item.ndim == 2):
        return _from_matrices
    if isinstance(item, str) or _is_missing(item):
        return _from_smiles
    return None


def _is_missing(value: Any) -> bool:
    return not isinstance(value, Iterable) and class_key(value) is None


def _from_smiles(items: Sequence[Any]) -> GraphSet:
    return from_smiles([item.strip() if isinstance(item, str) else "" for item in items])


def _from_matrices(matrices: Sequence[Any]) -> GraphSet:
    for position, matrix in enumerate(matrices):
        if matrix.shape != (matrix.shape[0],) * 2 or matrix.dtype.kind not in "biuf":
            raise InputError(
                f"Item {position} is no adjacency matrix: it has shape {matrix.shape} and type "
                f"{matrix.dtype}. Pass a list of square matrices of numbers."
            )
    sizes = [matrix.shape[0] for matrix in matrices]
    return _assemble(sizes, _joined(sizes, [np.transpose(m.nonzero()) for m in matrices]), {}, {})


def _from_jraph(batches: Sequence[Any]) -> GraphSet:
    def features(values: Any) -> Arrays:
        named = values if isinstance(values, Mapping) else {"x": values}
        return {str(name): _array(value) for name, value in named.items() if value is not None}

    sizes = [_array(batch.n_node).ravel() for batch in batches]
    edges = [
        np.empty((0, 2), int) if b.senders is None else np.column_stack([b.senders, b.receivers])
        for b in batches
    ]
    return _assemble(
        np.concatenate(sizes),
        _joined([size.sum() for size in sizes], edges),
        _stacked([features(batch.nodes) for batch in batches]),
        _stacked([features(batch.edges) for batch in batches]),
    )


def _from_pyg(batches: Sequence[Any]) -> GraphSet:
    def features(batch: Any, *names: str) -> Arrays:
        return {n: _array(v) for n in names if (v := getattr(batch, n, None)) is not None}

    def sizes_of(batch: Any) -> np.ndarray:
        if (ptr := getattr(batch, "ptr", None)) is not None:
            return np.diff(_array(ptr))
        if (count := getattr(batch, "num_nodes", None)) is None:
            if getattr(batch, "x", None) is None:
                raise InputError("A graph has neither x nor num_nodes. Set one of them.")
            count = len(batch.x)
        return np.array([count])

    sizes = [sizes_of(batch) for batch in batches]
    edges = [features(b, "edge_index").get("edge_index", np.empty((2, 0))).T for b in batches]
    return _assemble(
        np.concatenate(sizes),
        _joined([size.sum() for size in sizes], edges),
        _stacked([features(batch, "x") for batch in batches]),
        _stacked([features(batch, "edge_attr", "edge_type") for batch in batches]),
    )


def _from_networkx(graphs: Sequence[Any]) -> GraphSet:
    nodes: list[Mapping] = []
    edges, edge_data = [], []
    for graph in graphs:
        number_of = {node: number for number, node in enumerate(graph, len(nodes))}
        nodes.extend(graph.nodes.values())
        for source, target, data in graph.edges(data=True):
            edges.append((number_of[source], number_of[target]))
            edge_data.append(data)
    edge_names = {name for data in edge_data for name in data} & {*EDGE_LABEL_NAMES, "label"}
    return _assemble(
        [len(graph) for graph in graphs],
        np.array(edges, int).reshape(-1, 2),
        {str(key): _column(key, nodes) for key in {key for data in nodes for key in data}},
        {name: text_codes(data.get(name) for data in edge_data) for name in edge_names},
    )


def _column(key: Any, nodes: Sequence[Mapping]) -> np.ndarray:
    """Text, and whatever is named as a label, gives codes. Numbers and vectors give floats."""
    values = [data.get(key) for data in nodes]
    if is_label_name(str(key)) or any(isinstance(value, str) for value in values):
        return text_codes(values)
    try:
        return np.array(values, np.float64)
    except TypeError, ValueError:
        raise InputError(
            f"The node feature {key!r} must be text, or else a number or a vector of one length "
            "on every node. Fill it in or remove it."
        ) from None


def _array(values: Any) -> np.ndarray:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def _joined(sizes: Sequence[int], edges: Sequence[np.ndarray]) -> np.ndarray:
    """The edges of several items, with their nodes numbered across all of them."""
    for position, (size, pairs) in enumerate(zip(sizes, edges, strict=True)):
        if pairs.size and (pairs.shape[1:] != (2,) or pairs.min() < 0 or pairs.max() >= size):
            raise InputError(
                f"The edges of item {position} must be pairs of its {size} nodes, counted from 0."
            )
    shifted = zip(edges, offsets_of(sizes), strict=False)
    return np.concatenate([p.reshape(-1, 2).astype(np.int64) + start for p, start in shifted])


def _stacked(parts: Sequence[Arrays]) -> Arrays:
    """The features of several items, end to end. An item without rows has no say in the type."""
    stacked = {}
    for name in {name for part in parts for name in part}:
        arrays = [part[name] for part in parts if name in part]
        try:
            stacked[name] = np.concatenate([a for a in arrays if len(a)] or arrays[:1])
        except TypeError, ValueError:
            raise InputError(f"The feature {name!r} must have one width in every graph.") from None
    return stacked


def _assemble(sizes: Any, edges: np.ndarray, of_nodes: Arrays, of_edges: Arrays) -> GraphSet:
    graph_of_node = np.repeat(np.arange(len(sizes)), sizes)
    if (graph_of_node[edges[:, 0]] != graph_of_node[edges[:, 1]]).any():
        raise InputError("An edge joins two graphs of a batch. Check its counts of nodes.")
    labels, attributes = {}, {}
    for name, column in _columns(of_nodes, len(graph_of_node), "node").items():
        if column.dtype.kind != "f":
            labels[name] = _codes(column)
        elif (finite := np.isfinite(column)).all():
            attributes[name] = column
        else:
            raise InputError(
                f"The node feature {name!r} is missing or not finite in the graph at index "
                f"{graph_of_node[finite.argmin()]}. Give every node a finite number."
            )
    edge_columns = [_codes(c) for _, c in sorted(_columns(of_edges, len(edges), "edge").items())]
    edge_labels = row_codes(np.column_stack(edge_columns)) if edge_columns else None
    graphs = GraphSet.from_edges(sizes, edges, edge_labels=edge_labels)
    return with_node_features(graphs, labels, attributes)


def _columns(features: Arrays, rows: int, item: str) -> Arrays:
    """Arrays of any width, as single columns."""
    columns: Arrays = {}
    for name, values in features.items():
        if len(values) != rows:
            raise InputError(
                f"The feature {name!r} has {len(values)} rows for {rows} {item}s. "
                f"Give every {item} of every graph one."
            )
        table = values.reshape(rows, math.prod(values.shape[1:]))
        names = [name] if table.shape[1] == 1 else [f"{name}[{i}]" for i in range(table.shape[1])]
        columns |= dict(zip(names, table.T, strict=True))
    return columns


def _codes(column: np.ndarray) -> np.ndarray:
    if column.dtype.kind in "biu":
        return column.astype(np.int64)
    if column.dtype.kind != "f":
        return text_codes(column)
    # Only edges come here: whole numbers, such as one-hot rows, are labels, and the rest are alike.
    if (fractional := not_whole(column)).any():
        logger.warning("Edges carry labels only: values that are not whole numbers are left out.")
    return np.where(fractional, -1, column).astype(np.int64)
