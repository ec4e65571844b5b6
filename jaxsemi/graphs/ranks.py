"""Values become their ranks in a collection, so that no unit and no outlier matters."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from jaxsemi.records import stored

type Matrix = Float[np.ndarray, "rows columns"]

KNOTS = 256  # quantiles of a column that are kept: float16 could not tell many more apart


@stored("ranks", "knots")
class Ranks(NamedTuple):
    """Maps each column of a table to its mid-rank, from 0 to 1, in a reference table."""

    knots: Float[np.ndarray, "columns knots"]

    @classmethod
    def of(cls, reference: Matrix) -> Self:
        count = min(len(reference), KNOTS)
        evenly = (2 * np.arange(count) + 1) * len(reference) // (2 * count)
        return cls(np.sort(reference.T)[:, evenly])

    def transform(self, table: Matrix) -> Matrix:
        ranks = np.empty(table.shape, np.float32)
        for i, (knots, column) in enumerate(zip(self.knots, table.T, strict=True)):
            ranks[:, i] = knots.searchsorted(column, "left") + knots.searchsorted(column, "right")
        return ranks / (2 * self.knots.shape[1])
