"""Several label columns: each gets the others as two more feature blocks.

One holds what each other column's own head predicts, and one how far its measurement is off that.
Those heads see only their own labels, so no label comes back to itself by way of another column.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from jaxsemi.graphs.colours import combine
from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.head import Fitting, Head
from jaxsemi.structure.kernels import Linear, Matrix
from jaxsemi.structure.process import Scores


def _from_heads(*_: object) -> None:
    """Graphs alone have nothing for these blocks."""


PREDICTED = Block("predicted_siblings", _from_heads, Linear(), 0.2)
MEASURED = PREDICTED._replace(name="measured_siblings", prior=0.1)


@stored("siblings", "heads scales")
class Siblings(NamedTuple):
    """The head that each column has alone."""

    heads: tuple[Head, ...]
    scales: tuple[Float[np.ndarray, ""], ...]  # which give each one's scores a variance of 1

    @classmethod
    def of(cls, heads: Sequence[Head], alone: Sequence[Fitting]) -> Self:
        return cls(
            tuple(heads), tuple(1 / np.sqrt(one.scores.var(0).sum() + 1e-6) for one in alone)
        )

    def features(self, scores: Sequence[Scores], column: int) -> Features:
        """For graphs of which nothing is measured."""
        predicted = _others(
            [s * scale for s, scale in zip(scores, self.scales, strict=True)], column
        )
        return {PREDICTED.name: predicted, MEASURED.name: np.zeros_like(predicted)}

    def extended(self, collection: Collection, alone: Sequence[Fitting], column: int) -> Collection:
        """The collection, as the second head of a column sees it."""
        own, residuals = alone[column].sample, []
        for other, (sample, scores, _, _) in enumerate(alone):
            # A label must not lean on more measurements than the graphs to be predicted have.
            measured = sample.place >= 0
            in_pool = measured[own.pool].mean() if len(own.pool) else 0
            kept = in_pool / max(measured[own.rows].mean(), 1e-9)
            draws = combine(collection.keys, np.array(other)) / 2.0**64
            measured &= (own.place < 0) | (draws < kept)
            errors = sample.regressand[sample.place] - scores
            spread = np.sqrt(errors[sample.rows].var(0).sum() + 1e-6)
            residuals.append(errors * measured[:, None] / spread)
        features = self.features([one.scores for one in alone], column)
        features[MEASURED.name] = _others(residuals, column)
        blocks = [*collection.blocks, PREDICTED, MEASURED]
        return collection._replace(blocks=blocks, features=collection.features | features)


def _others(tables: Sequence[Matrix], column: int) -> Matrix:
    others = [table for other, table in enumerate(tables) if other != column]
    return (np.hstack(others) / np.sqrt(len(others))).astype(np.float32)
