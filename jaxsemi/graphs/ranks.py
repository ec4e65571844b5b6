"""Values become their ranks in a collection, so that no unit and no outlier matters."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from jaxsemi.data.graphset import offsets_of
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
        ranks = np.empty(table.shape[::-1], np.float32)
        for rank, knots, column in zip(ranks, self.knots, table.T.copy(), strict=True):
            # Most columns are counts, so the search is shorter among their distinct values.
            values, counts = np.unique_counts(knots)
            below = offsets_of(counts)
            rank[:] = sum(below[values.searchsorted(column, side)] for side in ("left", "right"))
        return ranks.T.copy() / (2 * self.knots.shape[1])
