"""Graphs of other libraries become a `GraphSet`. They are known by duck typing, not by import.

Which features are labels and which are attributes depends on names and types, never on values,
so that every part of a collection has the same schema.
"""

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
)
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.molecules import from_smiles, to_smiles
from jaxsemi.data.readers.assembly import (
    Arrays,
    as_array,
    assemble,
    cells_of,
    floats,
    joined,
    stacked,
)
from jaxsemi.data.readers.pyg import from_pyg
from jaxsemi.data.values import class_key
from jaxsemi.errors import InputError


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
        return from_pyg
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
        zip(*map(cells_of, matrices), strict=True),
    )
    return assemble(sizes, joined(sizes, pairs), {}, {}, {"weight": np.concatenate(weights)})


def _from_jraph(batches: Sequence[Any]) -> GraphSet:
    def features(values: Any) -> Arrays:
        named = values if isinstance(values, Mapping) else {"x": values}
        return {str(name): as_array(value) for name, value in named.items() if value is not None}

    sizes = [as_array(batch.n_node).ravel() for batch in batches]
    edges = [
        np.empty((0, 2), int) if b.senders is None else np.column_stack([b.senders, b.receivers])
        for b in batches
    ]
    return assemble(
        np.concatenate(sizes),
        joined([size.sum() for size in sizes], edges),
        stacked([features(batch.nodes) for batch in batches]),
        of_edges := stacked([features(batch.edges) for batch in batches]),
        floats(of_edges),
    )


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
    found = assemble(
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
