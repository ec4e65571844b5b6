"""Which graphs are unlike those of a collection."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from jaxsemi.records import stored
from jaxsemi.structure.block import Features, side_by_side
from jaxsemi.structure.kernels import Matrix, chunks, distances, sample

EXAMPLES = 512  # bounds the cost of a search
USUAL = 0.995  # the share of the collection that is within each limit


@stored("outliers", "blocks examples depths limits")
class Outliers(NamedTuple):
    """A graph is unfamiliar if it passes the limit on either of two measures.

    One is the share of its tokens that are not in the vocabulary. The other is how far its shape
    and attributes are from a sample of the collection.
    """

    blocks: tuple[str, ...]
    examples: Matrix
    depths: int  # tokens for each node
    limits: Float[np.ndarray, "2"]

    @classmethod
    def fit(
        cls, features: Features, sizes: np.ndarray, blocks: tuple[str, ...], depths: int
    ) -> tuple[Self, np.ndarray]:
        """The limits of a collection, and which of its own graphs pass them."""
        self = cls(blocks, sample(side_by_side(features, blocks), EXAMPLES), depths, np.empty(0))
        measures = self.measures(features, sizes)
        limits = np.quantile(measures, USUAL, axis=0, method="higher") + 1e-3
        return self._replace(limits=limits), (measures > limits).any(1)

    def __call__(self, features: Features, sizes: np.ndarray) -> np.ndarray:
        return np.any(self.measures(features, sizes) > self.limits, axis=1)

    def measures(self, features: Features, sizes: np.ndarray) -> np.ndarray:
        unknown = 1 - np.diff(features["subtrees"].indptr) / (self.depths * sizes)
        second = min(1, len(self.examples) - 1)  # an example is nearest to itself
        outline = side_by_side(features, self.blocks)
        apart = [
            np.partition(distances(outline[rows], self.examples), second)[:, second].copy()
            for rows in chunks(np.arange(len(sizes)))
        ]
        return np.column_stack([unknown, np.concatenate(apart)])
