"""What a node's surroundings are like, in numbers that need no labels."""

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float

from jaxsemi.data.graphset import GraphSet, offsets_of


def degree_around(graphs: GraphSet) -> Float[np.ndarray, "nodes"]:
    """The mean degree of each node's neighbours."""
    return graphs.adjacency @ graphs.degrees / graphs.degrees.clip(1)


def clustering(graphs: GraphSet) -> Float[np.ndarray, "nodes"]:
    """The share of the pairs of a node's neighbours that are neighbours themselves."""
    return 2 * _triangles(graphs) / np.maximum(graphs.degrees * (graphs.degrees - 1.0), 1)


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
