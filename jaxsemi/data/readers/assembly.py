"""From arrays of edges and features, as other libraries hold them, to a `GraphSet`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from jaxsemi.data.arcs import Direction
from jaxsemi.data.features import (
    Codebook,
    row_codes,
    with_node_features,
)
from jaxsemi.data.graphset import GraphSet, offsets_of
from jaxsemi.data.readers.numbers import not_whole
from jaxsemi.errors import InputError

type Arrays = dict[str, np.ndarray]  # name -> an array with a row for each node, or for each edge


def cells_of(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """The places and values of the entries that are not 0. Rounding must not make a direction."""
    matrix = sp.csr_array(matrix if sp.issparse(matrix) else np.asarray(matrix), dtype=np.float64)
    if matrix.nnz and abs(matrix - matrix.T).max() <= 1e-6 * abs(matrix).max():
        matrix = (matrix + matrix.T) / 2
    cells = matrix.tocoo()
    return np.column_stack(cells.coords)[cells.data != 0], cells.data[cells.data != 0]


def is_numeric(values: np.ndarray) -> bool:
    return values.dtype.kind in "biuf"


def floats(features: Arrays) -> Arrays:
    return {
        f"edge {name}" if name == "x" else name: v
        for name, v in features.items()
        if v.dtype.kind == "f"
    }


def as_array(values: Any) -> np.ndarray:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def joined(sizes: Sequence[int], edges: Sequence[np.ndarray]) -> np.ndarray:
    """The edges of several items, with their nodes numbered across all of them."""
    for position, (size, pairs) in enumerate(zip(sizes, edges, strict=True)):
        if pairs.size and (pairs.shape[1:] != (2,) or pairs.min() < 0 or pairs.max() >= size):
            raise InputError(
                f"The edges of item {position} must be pairs of its {size} nodes, counted from 0."
            )
    shifted = zip(edges, offsets_of(sizes), strict=False)
    return np.concatenate([p.reshape(-1, 2).astype(np.int64) + start for p, start in shifted])


def stacked(parts: Sequence[Arrays]) -> Arrays:
    """The features of several items, end to end. An item without rows has no say in the type."""
    joint = {}
    for name in {name for part in parts for name in part}:
        arrays = [part[name] for part in parts if name in part]
        try:
            joint[name] = np.concatenate([a for a in arrays if len(a)] or arrays[:1])
        except TypeError, ValueError:
            raise InputError(f"The feature {name!r} must have one width in every graph.") from None
    return joint


def assemble(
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
