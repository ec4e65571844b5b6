"""Weisfeiler-Lehman (WL) colours.

A colour is a 64-bit hash of what a node can see, so equal neighbourhoods get equal colours in any
file, order or process. Saved models hold colours: changing a hash changes the model format.
"""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
from jaxtyping import UInt64

from jaxsemi.data.graphset import GraphSet
from jaxsemi.hashes import combine, mix

type Colours = UInt64[np.ndarray, "nodes"]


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
