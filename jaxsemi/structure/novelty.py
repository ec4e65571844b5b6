"""Which graphs are unlike those of a pool."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from jaxsemi.structure.kernels import Features, distances, runs, sample
from jaxsemi.structure.shape import Table
from jaxsemi.structure.subtrees import ROUNDS

EXAMPLES = 512


class Novelty(NamedTuple):
    """A graph is unfamiliar if it passes 99.5% of the pool on either of two measures.

    One is the share of its tokens that are not in the vocabulary. The other is how far its shape
    and attributes are from a sample of the pool.
    """

    examples: Table
    limits: Float[np.ndarray, "2"]

    @classmethod
    def of(cls, features: Features, sizes: np.ndarray) -> tuple[Self, np.ndarray]:
        """The limits of a pool, and which of its own graphs pass them."""
        examples = sample(_outline(features), EXAMPLES)
        measures = _measures(features, sizes, examples)
        limits = np.quantile(measures, 0.995, axis=0, method="higher") + 1e-3
        return cls(examples, limits), (measures > limits).any(1)

    def unfamiliar(self, features: Features, sizes: np.ndarray) -> np.ndarray:
        return np.any(_measures(features, sizes, self.examples) > self.limits, axis=1)


def _outline(features: Features) -> Table:
    return np.hstack([features.shape, features.moments])


def _measures(features: Features, sizes: np.ndarray, examples: Table) -> np.ndarray:
    unknown = 1 - np.diff(features.subtrees.indptr) / (ROUNDS * sizes)
    second = min(1, len(examples) - 1)  # an example is nearest to itself
    outline = _outline(features)
    apart = [
        np.partition(distances(outline[rows], examples), second)[:, second].copy()
        for rows in runs(np.arange(len(sizes)))
    ]
    return np.column_stack([unknown, np.concatenate(apart)])
