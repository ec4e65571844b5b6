"""Weisfeiler-Lehman (WL) colours.

A colour is a 64-bit hash of what a node can see, so equal neighbourhoods get equal colours in any
file, order or process. Saved models hold colours: changing a hash changes the model format.
"""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
from jaxtyping import UInt64

from jaxsemi.data.graphset import GraphSet

type Colours = UInt64[np.ndarray, "nodes"]


def mix(values: np.ndarray) -> np.ndarray:
    """Scatter integers over 64 bits, one to one (the SplitMix64 finaliser)."""
    x = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> 31)


def combine(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """One hash for each position of several integer arrays. Their order matters."""
    hashes = mix(first)
    for other in others:
        hashes = mix(hashes + other.astype(np.uint64))
    return hashes


def has_node_labels(graphs: GraphSet) -> bool:
    """Whether the labels tell any two nodes apart. If not, degrees stand in for them."""
    return bool((graphs.node_labels != graphs.node_labels[:1]).any())


def label_colours(graphs: GraphSet, by_degree: bool) -> Colours:
    """The colours of depth 0."""
    return mix(graphs.degrees) if by_degree else combine(*graphs.node_labels.T)


def refinements(
    graphs: GraphSet, colours: Colours, *, edge_labels: bool = True
) -> Iterator[Colours]:
    """`colours`, then those of depths 1, 2, ... without end. A round is one sparse product."""
    adjacency = graphs.adjacency
    if edge_labels and graphs.edge_labels is not None:
        weights = mix(graphs.edge_labels) | 1  # odd, so that multiplying loses no bits
    else:
        weights = np.ones(adjacency.nnz, np.uint64)
    neighbours = sp.csr_array((weights, adjacency.indices, adjacency.indptr), adjacency.shape)
    while True:
        yield colours
        colours = combine(colours, neighbours @ mix(~colours))
