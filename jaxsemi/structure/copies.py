"""Which graphs are the same graph, entered more than once."""

from itertools import islice

import numpy as np
from jaxtyping import UInt64

from jaxsemi.data.features import Codebook
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.molecules import canonical
from jaxsemi.graphs.colours import has_node_labels, refinements
from jaxsemi.hashes import combine, mix
from jaxsemi.structure.features.shape import shape_features

DEPTH = 4
FEWEST_KINDS = 8  # of nodes: a bare graph with fewer, such as a star or a clique, recurs by chance


def content_keys(
    graphs: GraphSet,
) -> tuple[UInt64[np.ndarray, "graphs"], UInt64[np.ndarray, "nodes"]]:
    """A hash of all that each graph carries, and the WL colours that it comes from."""
    stereo = [] if graphs.stereo is None else [graphs.stereo]
    colours = combine(
        graphs.degrees, *graphs.node_labels.T, *_bits(graphs.node_attributes), *stereo
    )
    if graphs.arc_ends is not None:
        ends, values = graphs.arcs
        arcs = combine(colours[ends[:, 0]], colours[ends[:, 1]], *_bits(values))
        np.add.at(colours, ends[:, 0], arcs)
    colours = next(islice(refinements(graphs, colours), DEPTH, None))
    keys = np.add.reduceat(mix(colours), graphs.offsets[:-1])
    return keys if graphs.features is None else combine(keys, *_bits(graphs.features)), colours


def copy_keys(graphs: GraphSet) -> UInt64[np.ndarray, "graphs"]:
    """A hash of each graph that only its copies share. Every graph needs a node."""
    keys, colours = content_keys(graphs)
    _, _, kind, counts = np.unique_all(keys)
    if not (alike := counts[kind] > 1).any():
        return keys
    if graphs.smiles is not None:
        exact = Codebook()(map(canonical, graphs.smiles[alike]))
    elif has_node_labels(graphs) or graphs.node_attributes.size or graphs.schema.edge_values:
        exact = combine(*_bits(shape_features(graphs[alike])))  # colours miss cycles and triangles
    else:
        firsts = np.unique(combine(graphs.graph_of_node, colours), return_index=True)[1]
        simple = np.bincount(graphs.graph_of_node[firsts])[alike] < FEWEST_KINDS
        exact = combine(*_bits(shape_features(graphs[alike])), simple * np.arange(len(simple)))
    # Only where colours were wrong does a key change, so that adding a copy changes none.
    split = (
        np.bincount(kind[alike][np.unique(combine(keys[alike], exact), return_index=True)[1]]) > 1
    )
    keys[alike] = np.where(split[kind[alike]], combine(keys[alike], exact), keys[alike])
    return keys


def _bits(table: np.ndarray) -> np.ndarray:
    return (table.T + 0.0).astype(np.float32).view(np.uint32)
