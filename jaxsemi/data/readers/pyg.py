"""PyTorch Geometric's graphs and batches, as its transforms leave them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from jaxsemi.data.features import (
    is_label_name,
)
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.readers.assembly import (
    Arrays,
    as_array,
    assemble,
    cells_of,
    floats,
    is_numeric,
    joined,
    stacked,
)
from jaxsemi.errors import InputError

_PYG_EDGE_LABELS = ("edge_attr", "edge_type")
# What PyG keeps beside the features. `y` and masks must never be learnt from.
_PYG_OTHER = r"y|edge_index|adj(_t)?|_?num_nodes|ptr|(.*_)?(batch|mask|idx?|index)|name|smiles|face"


def from_pyg(batches: Sequence[Any]) -> GraphSet:
    sizes, edges, of_nodes, of_edges, unused = zip(*map(_pyg_parts, batches), strict=True)
    nodes, values = stacked(_shared(of_nodes)), stacked(_shared(of_edges))
    pairs = joined([size.sum() for size in sizes], edges)
    labels = {name: values[name] for name in _PYG_EDGE_LABELS if name in values}
    values = floats(labels) | {n: v for n, v in values.items() if n not in labels and is_numeric(v)}
    if "pos" in nodes:
        offsets = (nodes["pos"][pairs[:, 0]] - nodes["pos"][pairs[:, 1]]).astype(float)
        values["distance"] = np.sqrt((offsets**2).sum(tuple(range(1, offsets.ndim))))
    graphs = assemble(np.concatenate(sizes), pairs, nodes, labels, values)
    found = {name for parts in (unused, of_nodes, of_edges) for part in parts for name in part}
    return replace(graphs, unused=tuple(sorted(found - {*nodes, *labels, *values})))


def _pyg_parts(data: Any) -> tuple[np.ndarray, np.ndarray, Arrays, Arrays, list[str]]:
    """The sizes, the edges, the features of nodes and of edges, and the names of the rest."""
    items = dict(data.to_dict() if hasattr(data, "to_dict") else vars(data))
    items = {name: value for name, value in items.items() if value is not None}
    values_of_adj, count = {}, getattr(data, "num_nodes", None)
    if "edge_index" in items or not {"adj", "adj_t"} & set(items):
        edges = as_array(items.get("edge_index", np.empty((2, 0), int))).T
    else:
        ends, values, count = _entries(items.get("adj", items.get("adj_t")))
        if "mask" in items:  # ToDense pads after the real nodes
            count = int(as_array(items["mask"]).sum())
            items |= {n: as_array(items[n])[:count] for n in ("x", "pos") if n in items}
        edges = ends if "adj" in items else ends[:, ::-1]
        values_of_adj = {"edge_attr" if values.ndim > 1 else "edge_weight": values}
    if count is None and "x" not in items:
        raise InputError("A graph has neither x nor num_nodes. Set one of them.")
    count = len(items["x"]) if count is None else count
    of_nodes, of_edges, rest = {}, values_of_adj, []
    for name in (name for name in items if not re.fullmatch(_PYG_OTHER, name)):
        if "ptr" in items and isinstance(items[name], list) and isinstance(items[name][0], list):
            items[name] = [value for graph in items[name] for value in graph]  # text, by graph
        rows = len(values) if (values := as_array(items[name])).ndim else None
        of_an_edge = name.startswith("edge_") or "weight" in name or rows != count
        if name in ("x", "pos") or (rows == count and not (of_an_edge and rows == len(edges))):
            named = name not in ("x", "pos") and is_numeric(values) and not is_label_name(name)
            of_nodes[name] = values.astype(float) if named and name != "z" else values
        elif name in _PYG_EDGE_LABELS or rows == len(edges):
            of_edges[name] = values
        else:
            rest.append(name)
    sizes = np.diff(as_array(items["ptr"])) if "ptr" in items else np.array([count])
    return sizes, edges, of_nodes, of_edges, rest


def _shared(parts: Sequence[Arrays]) -> list[Arrays]:
    """Without what fits the count of nodes or edges only in some graphs, and so by accident."""
    names = {"x", "pos", "edge_weight", *_PYG_EDGE_LABELS}
    names |= set.intersection(*(set(part) for part in parts))
    return [{name: values for name, values in part.items() if name in names} for part in parts]


def _entries(adjacency: Any) -> tuple[np.ndarray, np.ndarray, int]:
    """The ends and the number or vector of each edge in a dense or sparse tensor, and its size."""
    if "sparse" in str(getattr(adjacency, "layout", "")):
        cells = adjacency.to_sparse_coo().coalesce()
        return as_array(cells.indices()).T, as_array(cells.values()).astype(float), cells.shape[0]
    if hasattr(adjacency, "to_scipy"):
        adjacency = adjacency.to_scipy(layout="csr")
    if sp.issparse(adjacency) or (adjacency := as_array(adjacency)).ndim == 2:
        return *cells_of(adjacency), adjacency.shape[0]
    if adjacency.ndim != 3 or adjacency.shape[0] != adjacency.shape[1]:
        raise InputError("adj must be one graph's square matrix. Pass a list of graphs, unbatched.")
    present = adjacency.any(2)
    return np.argwhere(present), adjacency[present], len(present)
