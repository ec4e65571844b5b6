"""Two fixed-width summaries of a graph's node attributes, mostly of their ranks."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels, label_colours
from jaxsemi.graphs.ranks import Ranks
from jaxsemi.hashes import combine
from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features, Holders
from jaxsemi.structure.features.ranked import Ranked
from jaxsemi.structure.kernels import Matrix, Radial

FREQUENCIES = np.geomspace(1.5, 9, 64)  # from about one wave over an attribute's range to several


@stored("moments", "ranks plain")
class Moments(NamedTuple):
    """For each attribute: its extremes, mean, mean square and mean product along an edge."""

    ranks: Ranks
    plain: bool = True  # also the mean and spread of its values, which rare large ones move

    def __call__(self, graphs: GraphSet) -> Matrix:
        raw, starts = graphs.node_attributes, graphs.offsets[:-1]
        values = self.ranks.transform(raw) - np.float64(0.5)
        along_edges = np.add.reduceat(values * (graphs.adjacency @ values), starts)
        extremes = np.minimum.reduceat(raw, starts), np.maximum.reduceat(raw, starts)
        means = graphs.node_mean(values), graphs.node_mean(values**2)
        columns = [*extremes, *means, along_edges / graphs.edge_counts.clip(1)[:, None]]
        if self.plain:
            mean = graphs.node_mean(raw.astype(np.float64))
            columns += mean, np.sqrt(graphs.node_mean((raw - mean[graphs.graph_of_node]) ** 2))
        return np.hstack(columns)

    def holders(self, graphs: GraphSet) -> Holders:
        """The more unusual its value, the larger a node's claim."""
        claims = (self.ranks.transform(graphs.node_attributes) - 0.5) ** 2
        return Holders(np.tile(np.arange(claims.shape[1]), 5 + 2 * self.plain), claims)


@stored("fourier_features", "ranks by_degree frequencies")
class FourierFeatures(NamedTuple):
    """The mean of random Fourier features over the nodes: close where graphs have similar nodes.

    A phase is a random sum of a node's attributes, its neighbours' mean attributes and, in every
    second feature, a number that stands for its label.
    """

    ranks: Ranks
    by_degree: bool
    frequencies: Float[np.ndarray, "features"]

    def __call__(self, graphs: GraphSet) -> Matrix:
        # Whole numbers add up to the same in any node order.
        return graphs.node_mean(np.rint(256 * self.waves(graphs)))

    def holders(self, graphs: GraphSet) -> Holders:
        return Holders(np.arange(2 * len(self.frequencies)), 1 + self.waves(graphs))

    def waves(self, graphs: GraphSet) -> Matrix:
        count, columns = graphs.node_attributes.shape[1], np.arange(len(self.frequencies))

        def noise(keys: np.ndarray) -> np.ndarray:
            """Uniform numbers of variance 1, the same in every NumPy release."""
            return (combine(keys[:, None], columns) / 2.0**64 - 0.5) * np.sqrt(12)

        values = self.ranks.transform(graphs.node_attributes) - np.float64(0.5)
        around = graphs.adjacency @ values / np.maximum(graphs.degrees, 1)[:, None]
        directions = noise(np.arange(2 * count)) * self.frequencies / np.sqrt(count)
        kinds, kind = np.unique_inverse(label_colours(graphs, self.by_degree))
        shifts = noise(kinds) * (columns % 2)
        phases = (np.hstack([values, around / 2]) @ directions + shifts[kind]).astype(np.float32)
        return np.hstack([np.cos(phases), np.sin(phases)])


def _moments(graphs: GraphSet, earlier: Features) -> tuple[Ranked, Matrix] | None:
    attributes = graphs.node_attributes
    return Ranked.fit(Moments(Ranks.of(attributes)), graphs) if attributes.size else None


def _fourier(graphs: GraphSet, earlier: Features) -> tuple[Ranked, Matrix] | None:
    if not graphs.node_attributes.size:
        return None
    ranks, by_degree = Ranks.of(graphs.node_attributes), not has_node_labels(graphs)
    return Ranked.fit(FourierFeatures(ranks, by_degree, FREQUENCIES), graphs)


MOMENTS = Block("moments", _moments, Radial(), 0.15, selectable=True, outlines=True)
FOURIER = Block("fourier", _fourier, Radial(), 0.4)
