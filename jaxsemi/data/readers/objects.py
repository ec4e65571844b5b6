"""Graphs of other libraries become a `GraphSet`. They are known by duck typing, not by import.

Which features are labels and which are attributes depends on names and types, never on values,
so that every part of a collection has the same schema.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse as sp

from jaxsemi.data.arcs import Direction
from jaxsemi.data.features import (
    EDGE_LABEL_NAMES,
    Codebook,
    is_label_name,
    row_codes,
    with_node_features,
)
from jaxsemi.data.graphset import GraphSet, offsets_of
from jaxsemi.data.molecules import from_smiles, to_smiles
from jaxsemi.data.readers.numbers import not_whole
from jaxsemi.data.values import class_key
from jaxsemi.errors import InputError

_PYG_EDGE_LABELS = ("edge_attr", "edge_type")
# What PyG keeps beside the features. `y` and masks must never be learnt from.
_PYG_OTHER = r"y|edge_index|adj(_t)?|num_nodes|ptr|(.*_)?(batch|mask|idx?|index)|name|smiles|face"

type Arrays = dict[str, np.ndarray]  # name -> an array with a row for each node, or for each edge


def from_objects(x: Any) -> GraphSet:
    """From a sequence of graphs of one kind, or from one graph or batch."""
    items = _items(x)
    readers = {_reader(item) for item in items}
    if None in readers or len(readers) != 1:
        kinds = ", ".join(sorted({type(item).__name__ for item in items})) or "nothing"
        raise InputError(
            f"Got {kinds}, not graphs of one kind. Pass a GraphSet, or a list of networkx graphs, "
            "jraph.GraphsTuples, PyG Data, adjacency matrices, SMILES or RDKit molecules."
        )
    return readers.pop()(items)


def _items(x: Any) -> list[Any]:
    if sp.issparse(x) or not (hasattr(x, "__iter__") or hasattr(x, "__getitem__")):
        return [x]
    if getattr(x, "ndim", 0) == 2 and x.shape[1] == 1:
        return list(np.asarray(x)[:, 0])  # a table of one column, as in scikit-learn
    if isinstance(x, dict):
        raise InputError("Got a dict. Pass only its list of graphs.")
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
    if isinstance(item, str) or hasattr(item, "GetNumAtoms") or _is_missing(item):
        return _from_smiles
    return None


def _is_missing(value: Any) -> bool:
    return not isinstance(value, Iterable) and class_key(value) is None


def _from_smiles(items: Sequence[Any]) -> GraphSet:
    texts = [to_smiles(item) if hasattr(item, "GetNumAtoms") else item for item in items]
    return from_smiles([text.strip() if isinstance(text, str) else "" for text in texts])


def _from_matrices(matrices: Sequence[Any]) -> GraphSet:
    for position, matrix in enumerate(matrices):
        if matrix.shape != (matrix.shape[0],) * 2 or matrix.dtype.kind not in "biuf":
            raise InputError(
                f"Item {position} is no adjacency matrix: it has shape {matrix.shape} and type "
                f"{matrix.dtype}. Pass a list of square matrices of numbers."
            )
    sizes, (pairs, weights) = (
        [m.shape[0] for m in matrices],
        zip(*map(_cells, matrices), strict=True),
    )
    return _assemble(sizes, _joined(sizes, pairs), {}, {}, {"weight": np.concatenate(weights)})


def _cells(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """The places and values of the entries that are not 0. Rounding must not make a direction."""
    matrix = sp.csr_array(matrix if sp.issparse(matrix) else np.asarray(matrix), dtype=np.float64)
    if matrix.nnz and abs(matrix - matrix.T).max() <= 1e-6 * abs(matrix).max():
        matrix = (matrix + matrix.T) / 2
    cells = matrix.tocoo()
    return np.column_stack(cells.coords)[cells.data != 0], cells.data[cells.data != 0]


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
        of_edges := _stacked([features(batch.edges) for batch in batches]),
        _floats(of_edges),
    )


def _from_pyg(batches: Sequence[Any]) -> GraphSet:
    sizes, edges, of_nodes, of_edges, unused = zip(*map(_pyg_parts, batches), strict=True)
    nodes, values = _stacked(_shared(of_nodes)), _stacked(_shared(of_edges))
    pairs = _joined([size.sum() for size in sizes], edges)
    labels = {name: values[name] for name in _PYG_EDGE_LABELS if name in values}
    values = _floats(labels) | {
        n: v for n, v in values.items() if n not in labels and _is_numeric(v)
    }
    if "pos" in nodes:
        offsets = (nodes["pos"][pairs[:, 0]] - nodes["pos"][pairs[:, 1]]).astype(float)
        values["distance"] = np.sqrt((offsets**2).sum(tuple(range(1, offsets.ndim))))
    graphs = _assemble(np.concatenate(sizes), pairs, nodes, labels, values)
    found = {name for parts in (unused, of_nodes, of_edges) for part in parts for name in part}
    return replace(graphs, unused=tuple(sorted(found - {*nodes, *labels, *values})))


def _pyg_parts(data: Any) -> tuple[np.ndarray, np.ndarray, Arrays, Arrays, list[str]]:
    """The sizes, the edges, the features of nodes and of edges, and the names of the rest."""
    items = dict(data.to_dict() if hasattr(data, "to_dict") else vars(data))
    items = {name: value for name, value in items.items() if value is not None}
    weights, count = None, getattr(data, "num_nodes", None)
    if "edge_index" in items or not {"adj", "adj_t"} & set(items):
        edges = _array(items.get("edge_index", np.empty((2, 0), int))).T
    else:
        matrix = _matrix(items.get("adj", items.get("adj_t")))
        if matrix.ndim != 2:
            raise InputError("adj must be one square matrix. Pass the graphs before ToDense.")
        if "mask" in items:  # the rest is padding
            real = _array(items["mask"]).astype(bool)
            matrix = matrix[real][:, real]
            items |= {n: _array(items[n])[real] for n in ("x", "pos") if n in items}
        (edges, weights), count = _cells(matrix if "adj" in items else matrix.T), matrix.shape[0]
    if count is None and "x" not in items:
        raise InputError("A graph has neither x nor num_nodes. Set one of them.")
    count = len(items["x"]) if count is None else count
    of_nodes, of_edges, rest = {}, {} if weights is None else {"edge_weight": weights}, []
    for name in (name for name in items if not re.fullmatch(_PYG_OTHER, name)):
        rows = len(values) if (values := _array(items[name])).ndim else None
        of_an_edge = name.startswith("edge_") or "weight" in name or rows != count
        if name in ("x", "pos") or (rows == count and not (of_an_edge and rows == len(edges))):
            named = name not in ("x", "pos") and _is_numeric(values) and not is_label_name(name)
            of_nodes[name] = values.astype(float) if named and name != "z" else values
        elif name in _PYG_EDGE_LABELS or rows == len(edges):
            of_edges[name] = values
        else:
            rest.append(name)
    sizes = np.diff(_array(items["ptr"])) if "ptr" in items else np.array([count])
    return sizes, edges, of_nodes, of_edges, rest


def _shared(parts: Sequence[Arrays]) -> list[Arrays]:
    """Without what fits the count of nodes or edges only in some graphs, and so by accident."""
    names = {"x", "pos", "edge_weight", *_PYG_EDGE_LABELS}
    names |= set.intersection(*(set(part) for part in parts))
    return [{name: values for name, values in part.items() if name in names} for part in parts]


def _matrix(adjacency: Any) -> Any:
    """A dense or sparse tensor, as a NumPy or SciPy matrix."""
    if hasattr(adjacency, "to_scipy"):
        return sp.csr_array(adjacency.to_scipy(layout="csr"))
    if "sparse" not in str(getattr(adjacency, "layout", "")):
        return adjacency if sp.issparse(adjacency) else _array(adjacency)
    cells = adjacency.to_sparse_coo().coalesce()
    values = _array(cells.values())
    if values.ndim > 1:
        raise InputError(
            "adj_t holds a vector for each edge. Pass the graphs before ToSparseTensor."
        )
    return sp.csr_array((values, tuple(_array(cells.indices()))), tuple(cells.shape))


def _from_networkx(graphs: Sequence[Any]) -> GraphSet:
    nodes: list[Mapping] = []
    edges, edge_data, codes = [], [], Codebook()
    directed = any(graph.is_directed() for graph in graphs)
    for graph in graphs:
        number_of = {node: number for number, node in enumerate(graph, len(nodes))}
        nodes.extend(graph.nodes.values())
        for source, target, data in (graph.to_directed(True) if directed else graph).edges(
            data=True
        ):
            edges.append((number_of[source], number_of[target]))
            edge_data.append(data)
    keys = {key for data in edge_data for key in data}
    labels = keys & {*EDGE_LABEL_NAMES, "label"}
    values = {}
    for key in keys - labels - {"id"}:
        column = [data.get(key, 1 if key == "weight" else None) for data in edge_data]
        if all(isinstance(value, Real | list | tuple | np.ndarray) for value in column):
            values[str(key)] = _column(key, column, "edge", codes)
    of_nodes = {
        key: [data.get(key) for data in nodes] for key in {k for data in nodes for k in data}
    }
    found = _assemble(
        [len(graph) for graph in graphs],
        np.array(edges, int).reshape(-1, 2),
        {str(key): _column(key, column, "node", codes) for key, column in of_nodes.items()},
        {name: codes(data.get(name) for data in edge_data) for name in labels},
        values,
        Direction.of(directed),
    )
    return replace(
        found,
        node_ids=np.fromiter((node for graph in graphs for node in graph), object),
        folded=dict(codes),
        unused=tuple(sorted({str(key) for key in keys - labels} - set(values))),
    )


def _column(key: Any, values: list[Any], item: str, codes: Codebook) -> np.ndarray:
    """Text, and whatever is named as a label, gives codes. Numbers and vectors give floats."""
    if is_label_name(str(key)) or any(isinstance(value, str) for value in values):
        return codes(values)
    try:
        return np.array(values, np.float64)
    except TypeError, ValueError:
        raise InputError(
            f"The {item} feature {key!r} must be text, or else a number or a vector of one length "
            f"on every {item}. Fill it in or remove it."
        ) from None


def _is_numeric(values: np.ndarray) -> bool:
    return values.dtype.kind in "biuf"


def _floats(features: Arrays) -> Arrays:
    return {
        f"edge {name}" if name == "x" else name: v
        for name, v in features.items()
        if v.dtype.kind == "f"
    }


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


def _assemble(
    sizes: Any,
    edges: np.ndarray,
    of_nodes: Arrays,
    edge_labels: Arrays,
    edge_values: Arrays,
    direction: Direction = Direction.MAYBE,
) -> GraphSet:
    """A direction that is given is still left to the evidence, as no user has asked for it."""
    graph_of_node, codes = np.repeat(np.arange(len(sizes)), sizes), Codebook()
    if (graph_of_node[edges[:, 0]] != graph_of_node[edges[:, 1]]).any():
        raise InputError("An edge joins two graphs of a batch. Check its counts of nodes.")

    def finite(features: Arrays, item: str, owners: np.ndarray) -> Arrays:
        for name, column in features.items():
            if not (fine := np.isfinite(column)).all():
                raise InputError(
                    f"The {item} feature {name!r} is missing or not finite in the graph at index "
                    f"{owners[fine.argmin()]}. Give every {item} a finite number."
                )
        return features

    columns = _columns(of_nodes, len(graph_of_node), "node")
    attributes = {name: column for name, column in columns.items() if column.dtype.kind == "f"}
    labels = {name: _codes(c, codes) for name, c in columns.items() if name not in attributes}
    kinds = [_codes(c, codes) for _, c in sorted(_columns(edge_labels, len(edges), "edge").items())]
    real = edges[:, 0] != edges[:, 1]  # a correlation matrix may have anything on its diagonal
    values = {n: np.where(real, c, 0) for n, c in _columns(edge_values, len(edges), "edge").items()}
    graphs = GraphSet.from_edges(
        sizes,
        edges,
        edge_labels=row_codes(np.column_stack(kinds)) if kinds else None,
        edge_values=finite(values, "edge", graph_of_node[edges[:, 0]]),
        direction=direction,
        repeats=True,
    )
    graphs = replace(graphs, direction=min(graphs.direction, Direction.MAYBE), folded=dict(codes))
    return with_node_features(graphs, labels, finite(attributes, "node", graph_of_node))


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


def _codes(column: np.ndarray, codes: Codebook) -> np.ndarray:
    if column.dtype.kind in "biu":
        return column.astype(np.int64)
    if column.dtype.kind != "f":
        return codes(column)
    # Only edges come here: whole numbers, such as one-hot rows, are labels, and the rest are alike.
    return np.where(not_whole(column), -1, column).astype(np.int64)
