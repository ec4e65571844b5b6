"""The shape of a graph as 73 numbers, and the ranks that put such numbers on one scale."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float
from scipy.sparse.csgraph import connected_components

from jaxsemi.data.graphset import GraphSet, offsets_of

Table = Float[np.ndarray, "graphs columns"]

DECILES = np.linspace(0, 1, 11)
KNOTS = 256


class Ranks(NamedTuple):
    """Maps each column of a table to its mid-rank, from 0 to 1, in a reference table."""

    knots: Float[np.ndarray, "columns knots"]

    @classmethod
    def of(cls, reference: Table) -> Self:
        count = min(len(reference), KNOTS)
        evenly = (2 * np.arange(count) + 1) * len(reference) // (2 * count)
        return cls(np.sort(reference.T)[:, evenly])

    def transform(self, table: Table) -> Table:
        ranks = np.empty(table.shape, np.float32)
        for i, (knots, column) in enumerate(zip(self.knots, table.T, strict=True)):
            ranks[:, i] = knots.searchsorted(column, "left") + knots.searchsorted(column, "right")
        return ranks / (2 * self.knots.shape[1])


def shape_features(graphs: GraphSet) -> Table:
    """Size, components, cycles, hubs, and the spread of four node statistics, for each graph.

    Every graph needs a node. Values are rounded, so that equal shapes tie exactly.
    """
    nodes, edges, degrees = graphs.sizes, graphs.edge_counts, graphs.degrees.astype(np.float64)
    ascending = _sorted_within(graphs, degrees)
    degree = _spread(graphs, ascending)
    neighbour_degree = graphs.adjacency @ graphs.degrees / np.maximum(degrees, 1)
    clustering = 2 * _triangles(graphs) / np.maximum(degrees * (degrees - 1), 1)
    components, largest = _components(graphs)
    cycles = edges - nodes + components
    top = ascending[graphs.offsets[1:, None] - np.minimum(np.arange(1, 6), nodes[:, None])]
    return np.column_stack(
        [
            nodes,
            edges,
            components,
            cycles,
            degree,
            top,
            np.column_stack([components, largest, cycles, degree, top]) / nodes[:, None],
            top[:, 1:] / np.maximum(top[:, :1], 1),
            _spread(graphs, _sorted_within(graphs, neighbour_degree)),
            _spread(graphs, _sorted_within(graphs, clustering)),
        ]
    ).round(6)


def _sorted_within(graphs: GraphSet, values: np.ndarray) -> np.ndarray:
    return values[np.lexsort((values, graphs.graph_of_node))]


def _spread(graphs: GraphSet, ascending: np.ndarray) -> Table:
    """Mean, standard deviation and deciles of node values that are sorted within each graph."""
    starts, sizes = graphs.offsets[:-1], graphs.sizes
    mean = graphs.node_mean(ascending[:, None])
    variance = graphs.node_mean((ascending[:, None] - mean[graphs.graph_of_node]) ** 2)
    position = (sizes[:, None] - 1) * DECILES
    below = ascending[starts[:, None] + np.floor(position).astype(int)]
    above = ascending[starts[:, None] + np.ceil(position).astype(int)]
    return np.column_stack([mean, np.sqrt(variance), below + (above - below) * (position % 1)])


def _components(graphs: GraphSet) -> tuple[np.ndarray, np.ndarray]:
    """How many components each graph has, and the size of its largest."""
    count, component = connected_components(graphs.adjacency, connection="strong")
    owner = np.empty(count, np.int64)
    owner[component] = graphs.graph_of_node
    largest = np.maximum.reduceat(np.bincount(component)[component], graphs.offsets[:-1])
    return np.bincount(owner), largest


def _triangles(graphs: GraphSet) -> Float[np.ndarray, "nodes"]:
    """How many triangles each node is in."""
    dense = graphs.edge_counts > 200 + graphs.sizes**2 / 40
    triangles = np.empty(graphs.offsets[-1])
    triangles[~dense[graphs.graph_of_node]] = _sparse_triangles(graphs[~dense])
    for start, end in zip(graphs.offsets[:-1][dense], graphs.offsets[1:][dense], strict=True):
        block = graphs.adjacency[start:end, start:end].toarray().astype(np.float32)
        triangles[start:end] = (block @ block * block).sum(1, dtype=np.float64) / 2
    return triangles


def _sparse_triangles(graphs: GraphSet) -> np.ndarray:
    """Edges point up to the node of higher degree, so a hub's neighbours are never paired."""
    rank = np.argsort(np.argsort(graphs.degrees, kind="stable"))
    sources, targets = graphs.adjacency.tocoo().coords
    kept = rank[sources] < rank[targets]
    starts = offsets_of(np.bincount(sources[kept], minlength=len(rank)))
    up = sp.csr_array((np.ones(kept.sum()), targets[kept], starts), graphs.adjacency.shape)
    low_to_high, middle_to_high = (up @ up) * up, (up.T @ up) * up
    return low_to_high.sum(1) + low_to_high.sum(0) + middle_to_high.sum(1)
