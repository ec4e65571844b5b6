"""The shape of a graph as 73 numbers."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.statistics import clustering, degree_around
from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features, Holders
from jaxsemi.structure.features.ranked import Ranked
from jaxsemi.structure.kernels import Matrix, Radial

LONGEST_TAIL = (
    24  # nodes that are peeled off to find the cycles; what is left of a longer one stays
)
# Runs of columns: which claim of `holders` each goes by, and how long it is.
_GROUPS = (0, 3), (1, 1), (2, 18), (0, 2), (1, 1), (2, 22), (3, 13), (4, 13)


@stored("shape")
class Shape(NamedTuple):
    def __call__(self, graphs: GraphSet) -> Matrix:
        return shape_features(graphs)

    def holders(self, graphs: GraphSet) -> Holders:
        """Sizes are every node's, and a statistic is theirs that have most of it."""
        degrees, on_cycle = graphs.degrees.astype(float), np.ones(graphs.offsets[-1], bool)
        for _ in range(LONGEST_TAIL):
            on_cycle &= graphs.adjacency @ on_cycle.astype(np.int32) > 1
        claims: list[np.ndarray] = [
            np.ones(len(degrees)),
            on_cycle,
            degrees,
            degree_around(graphs),
            clustering(graphs),
        ]
        group = np.repeat(*np.array(_GROUPS).T)
        return Holders(group, np.column_stack(claims))


def _fit(graphs: GraphSet, earlier: Features) -> tuple[Ranked, Matrix]:
    return Ranked.fit(Shape(), graphs)


SHAPE = Block("shape", _fit, Radial(), 0.5, selectable=True, outlines=True)


def shape_features(graphs: GraphSet) -> Matrix:
    """Size, components, cycles, hubs, and the spread of four node statistics, for each graph.

    Every graph needs a node. Values are rounded, so that equal shapes tie exactly.
    """
    nodes, edges, degrees = graphs.sizes, graphs.edge_counts, graphs.degrees.astype(np.float64)
    ascending = _sorted_within(graphs, degrees)
    degree = _spread(graphs, ascending)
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
            _spread(graphs, _sorted_within(graphs, degree_around(graphs))),
            _spread(graphs, _sorted_within(graphs, clustering(graphs))),
        ]
    ).round(6)


def _sorted_within(graphs: GraphSet, values: np.ndarray) -> np.ndarray:
    return values[np.lexsort((values, graphs.graph_of_node))]


def _spread(graphs: GraphSet, ascending: np.ndarray) -> Matrix:
    """Mean, standard deviation and deciles of node values that are sorted within each graph."""
    starts, sizes = graphs.offsets[:-1], graphs.sizes
    mean = graphs.node_mean(ascending[:, None])
    variance = graphs.node_mean((ascending[:, None] - mean[graphs.graph_of_node]) ** 2)
    position = (sizes[:, None] - 1) * np.linspace(0, 1, 11)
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
