"""Two fixed-width summaries of a graph's node attributes, which are first replaced by ranks."""

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import Colours, combine
from jaxsemi.structure.shape import Ranks, Table

WAVES = 64


def moments(graphs: GraphSet, ranks: Ranks) -> Table:
    """For each attribute: its extremes, mean, mean square and mean product along an edge."""
    raw, starts = graphs.node_attributes, graphs.offsets[:-1]
    values = ranks.transform(raw) - np.float64(0.5)
    along_edges = np.add.reduceat(values * (graphs.adjacency @ values), starts)
    return np.hstack(
        [
            np.minimum.reduceat(raw, starts),
            np.maximum.reduceat(raw, starts),
            graphs.node_mean(values),
            graphs.node_mean(values**2),
            along_edges / np.maximum(graphs.edge_counts, 1)[:, None],
        ]
    )


def cloud(graphs: GraphSet, ranks: Ranks, labels: Colours) -> Table:
    """The mean of random waves over the nodes: close where two graphs have similar nodes.

    A wave's phase is a random sum of a node's attributes, its neighbours' mean attributes and,
    in every second wave, a number that stands for its label.
    """
    count = graphs.node_attributes.shape[1]
    if count == 0:
        return np.empty((len(graphs), 0))
    values = ranks.transform(graphs.node_attributes) - np.float64(0.5)
    around = graphs.adjacency @ values / np.maximum(graphs.degrees, 1)[:, None]
    frequencies = _noise(np.arange(2 * count)) * np.geomspace(1.5, 9, WAVES) / np.sqrt(count)
    kinds, kind = np.unique(labels, return_inverse=True)
    shifts = _noise(kinds) * (np.arange(WAVES) % 2)
    phases = (np.hstack([values, around / 2]) @ frequencies + shifts[kind]).astype(np.float32)
    # Whole numbers add up to the same in any node order.
    return np.hstack([graphs.node_mean(np.rint(256 * wave(phases))) for wave in (np.cos, np.sin)])


def _noise(keys: np.ndarray) -> np.ndarray:
    """A row of uniform numbers of variance 1 for each key, the same in every NumPy release."""
    return (combine(keys[:, None], np.arange(WAVES)) / 2.0**64 - 0.5) * np.sqrt(12)
