"""Randomized grid mapping (Heimann, Safavi and Koutra, 2019).

Nodes are embedded by the degrees around them, and a graph is the count of its nodes in each cell
of random grids, from coarse to fine.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, UInt64

from jaxsemi.baselines.words import ROUNDS, Words, shared_words, wl_words
from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels
from jaxsemi.graphs.tokens import Vocabulary
from jaxsemi.hashes import combine, mix
from jaxsemi.records import stored

DISCOUNT, LANDMARKS, LEVELS = 0.1, 100, 5  # as in their paper
CHUNK = 8192  # nodes embedded at a time

type Histograms = Float[np.ndarray, "nodes buckets"]


@stored("random_grids", "landmarks projection widths offsets")
class Grids(NamedTuple):
    """An embedding of nodes (xNetMF), and one grid over it for each level."""

    landmarks: Float[np.ndarray, "landmarks buckets"]
    projection: Float[np.ndarray, "landmarks landmarks"]
    widths: Float[np.ndarray, "levels landmarks"]
    offsets: Float[np.ndarray, "levels landmarks"]

    @classmethod
    def draw(cls, histograms: Histograms, rng: np.random.Generator) -> Self:
        landmarks = histograms[rng.integers(len(histograms), size=LANDMARKS)]
        inverse = np.linalg.pinv(_similarity(landmarks, landmarks), 1e-8, hermitian=True)
        directions, values, _ = np.linalg.svd(inverse)
        widths = rng.gamma(2, 0.5 ** np.arange(1, LEVELS + 1)[:, None], (LEVELS, LANDMARKS))
        return cls(landmarks, directions * np.sqrt(values), widths, rng.uniform(0, widths))

    def cells(self, histograms: Histograms) -> UInt64[np.ndarray, "levels nodes"]:
        """A hash of the cell that each node falls in. Equal nodes are embedded once."""
        from sklearn.preprocessing import normalize

        keys = combine(*histograms.view(np.uint64).T)
        _, distinct, copies = np.unique(keys, return_index=True, return_inverse=True)
        codes, cells = mix(np.arange(self.widths.size)).reshape(self.widths.shape), []
        for nodes in np.array_split(distinct, len(distinct) // CHUNK + 1):
            points = normalize(_similarity(histograms[nodes], self.landmarks) @ self.projection)
            steps = (points[:, None] - self.offsets) / self.widths
            cells.append(mix(np.floor(steps).astype(np.int64).view(np.uint64) + codes).sum(2))
        return np.concatenate(cells)[copies].T


@stored("rgm", "by_degree grids vocabulary rounds discount")
class Rgm(NamedTuple):
    """Weighted counts of the cells, alone and split by WL colour, scaled to length 1."""

    by_degree: bool
    grids: Grids
    vocabulary: Vocabulary
    rounds: int = ROUNDS
    discount: float = DISCOUNT

    @classmethod
    def fit(cls, graphs: GraphSet, seed: int) -> tuple[Self, sp.csr_array]:
        by_degree = not has_node_labels(graphs)
        histograms = degree_histograms(graphs, int(graphs.degrees.max()).bit_length() + 1)
        grids = Grids.draw(histograms, np.random.default_rng(seed))
        levels = _words(graphs, by_degree, ROUNDS, grids.cells(histograms))
        shared = np.concatenate([shared_words(graphs, words).tokens for words in levels])
        self = cls(by_degree, grids, Vocabulary(np.sort(shared)))
        return self, self.embed(graphs)

    def embed(self, graphs: GraphSet) -> sp.csr_array:
        from sklearn.preprocessing import normalize

        histograms = degree_histograms(graphs, self.grids.landmarks.shape[1], self.discount)
        levels = _words(graphs, self.by_degree, self.rounds, self.grids.cells(histograms))
        return normalize(
            sum(
                self.vocabulary.encode(graphs, words).sqrt() * 2 ** (level / 2)
                for level, words in enumerate(levels)
            )
        )


def degree_histograms(graphs: GraphSet, buckets: int, discount: float = DISCOUNT) -> Histograms:
    """log(1 + the discounted counts of degrees 0, 1, 2-3, 4-7, ... at hops 0, 1 and 2).

    Hop 2 counts paths, not distinct nodes, which around a hub would take quadratic time.
    """
    own = np.eye(buckets)[np.minimum(np.frexp(graphs.degrees)[1], buckets - 1)]
    near = graphs.adjacency @ own
    far = graphs.adjacency @ near - graphs.degrees[:, None] * own
    return np.log1p(own + discount * near + discount**2 * far)


def _similarity(histograms: Histograms, landmarks: Histograms) -> np.ndarray:
    from scipy.spatial.distance import cdist

    return np.exp(-cdist(histograms, landmarks, "sqeuclidean"))


def _words(graphs: GraphSet, by_degree: bool, rounds: int, cells: np.ndarray) -> Iterator[Words]:
    """For each level, each node's cell alone and with each of the node's WL colours."""
    colours = wl_words(graphs, by_degree, rounds)
    for level in cells:
        yield np.column_stack([level, combine(level[:, None], colours)])
