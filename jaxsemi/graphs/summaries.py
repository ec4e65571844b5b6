"""What its edges, its place and its stereochemistry say of a node, as further node attributes.

The networks and the structure view both read these. As attributes, they keep folding exact.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float
from scipy.sparse.csgraph import connected_components

from jaxsemi.data.arcs import Arcs
from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.ranks import Ranks
from jaxsemi.graphs.statistics import clustering, degree_around
from jaxsemi.records import stored

type Columns = Float[np.ndarray, "nodes columns"]


@stored("weight_summary", "ranks")
class Weights(NamedTuple):
    """How many edges a node has, repeats included, and the spread of each of their values."""

    ranks: Ranks

    @classmethod
    def of(cls, graphs: GraphSet) -> Self | None:
        if graphs.arc_ends is None:
            return None
        edges = graphs.arcs.undirected()
        telling = edges.values.size or len(edges.ends) * 2 % max(graphs.adjacency.nnz, 1)
        return cls(Ranks.of(edges.values)) if telling else None

    def edges(self, graphs: GraphSet) -> Arcs:
        """Each edge in both directions, with ranks from 0 to 1 for values."""
        ends, values = graphs.arcs.undirected()
        return Arcs(ends, self.ranks.transform(values)).both_ways()

    def __call__(self, graphs: GraphSet) -> Columns:
        (ends, raw), degrees = graphs.arcs.undirected().both_ways(), graphs.degrees[:, None]
        sums, ranks = _sums(graphs, ends[:, 0]), self.ranks.transform(raw) - np.float64(0.5)
        counts = sums.sum(1)[:, None]
        means = [sums @ x / counts.clip(1) for x in (ranks, ranks**2, np.sign(raw))]
        highest, lowest = np.full((2, *means[0].shape), -0.5)
        np.maximum.at(highest, ends[:, 0], ranks)
        np.maximum.at(lowest, ends[:, 0], -ranks)
        placed = (
            means[0] * (degrees == 1),
            means[0] * np.log1p(degrees),
            highest * np.log1p(degrees),
        )
        return np.hstack([np.log1p(counts - degrees), *means, highest, lowest, *placed]).round(6)


@stored("flow_summary", "ranks")
class Flow(NamedTuple):
    """What enters a node and what leaves it, and how far a cycle through it reaches."""

    ranks: Ranks

    @classmethod
    def of(cls, graphs: GraphSet) -> Self | None:
        directed = graphs.schema.directed and graphs.arc_ends is not None and graphs.adjacency.nnz
        return cls(Ranks.of(graphs.arcs.values)) if directed else None

    def __call__(self, graphs: GraphSet) -> Columns:
        ends, raw = graphs.arcs
        leaving, entering = _sums(graphs, ends[:, 0]), _sums(graphs, ends[:, 1])
        links = leaving @ entering.T
        cycle = connected_components(links, connection="strong")[1]
        amounts = np.column_stack([np.ones(len(ends)), self.ranks.transform(raw)])
        out, into = leaving @ amounts, entering @ amounts
        balance = (out - into) / (out + into + 1e-9)
        mutual = (links * links.T > 0).sum(1) / graphs.degrees.clip(1)
        further = np.log1p(links @ out[:, 0]), np.log1p(links.T @ into[:, 0])
        columns = np.log1p(out), np.log1p(into), balance, balance**2, mutual, *further
        return np.column_stack([*columns, np.log(np.bincount(cycle))[cycle]]).round(6)


@stored("stereo_summary")
class Stereo(NamedTuple):
    """Whether an atom is R or S, or on a double bond that is E or Z."""

    @classmethod
    def of(cls, graphs: GraphSet) -> Self | None:
        return cls() if graphs.stereo is not None and graphs.stereo.any() else None

    def __call__(self, graphs: GraphSet) -> Columns:
        return np.eye(5)[graphs.stereo, 1:]


@stored("standing_summary")
class Standing(NamedTuple):
    """A node's degree, its clustering and its graph's size, for nodes that have nothing else.

    Tokens do not say that degree 9 lies between 8 and 10, and messages cannot count triangles.
    """

    def __call__(self, graphs: GraphSet) -> Columns:
        degrees, sizes = graphs.degrees, graphs.sizes[graphs.graph_of_node]
        counts = np.log1p([degrees, degree_around(graphs), sizes])
        return np.column_stack([*counts, clustering(graphs), degrees / sizes]).round(6)


type Summary = Weights | Flow | Stereo | Standing

# What graphs may have beside their shape and labels. The evidence decides which of them matter.
EXTRAS: dict[str, type[Weights] | type[Flow] | type[Stereo]] = {
    "weights": Weights,
    "direction": Flow,
    "stereochemistry": Stereo,
}


def with_summaries(graphs: GraphSet, summaries: Iterable[Summary]) -> GraphSet:
    if not (columns := [summary(graphs) for summary in summaries]):
        return graphs
    return replace(graphs, node_attributes=np.hstack([graphs.node_attributes, *columns]))


def _sums(graphs: GraphSet, nodes: np.ndarray) -> sp.csr_array:
    """The matrix that adds up, for each node, values of the arcs at which it stands."""
    shape = graphs.offsets[-1], len(nodes)
    return sp.csr_array((np.ones(len(nodes)), (nodes, np.arange(len(nodes)))), shape)
