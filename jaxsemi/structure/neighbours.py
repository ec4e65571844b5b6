"""The nearest token sets of a pool, by cosine."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int

from jaxsemi.structure.kernels import runs
from jaxsemi.structure.tokens import cosines, sketch

CELL_SIZE = 2048
PROBES = 8


class Index(NamedTuple):
    """Token sets in k-means cells. A search reads the 8 nearest: all, up to 16,384 sets."""

    members: sp.csr_array
    cell: Int[np.ndarray, "sets"]
    centres: Float[np.ndarray, "cells width"]

    @classmethod
    def of(cls, members: sp.csr_array) -> Self:
        """Index distinct sets, in an order that is as good as random."""
        points = sketch(members)
        centres = points[: -(-len(points) // CELL_SIZE)]
        for _ in range(5):
            cell = np.unique((points @ centres.T).argmax(1), return_inverse=True)[1]
            inside = sp.csr_array((np.ones(len(cell), np.float32), (cell, range(len(cell)))))
            centres = inside @ points
            centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
        return cls(members, cell.astype(np.int32), centres)

    def nearest(self, queries: sp.csr_array, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The `count` nearest sets to each query and their cosines, nearest first.

        Where there are too few sets, the rest are set 0 with a cosine of 0.
        """
        closeness = sketch(queries) @ self.centres.T.astype(np.float64)
        probes = np.argsort(-closeness)[:, :PROBES]
        best = np.zeros((queries.shape[0], count), np.int64)
        for cell in np.unique(probes):
            inside, asking = np.flatnonzero(self.cell == cell), np.nonzero(probes == cell)[0]
            members = self.members[inside]
            for rows in runs(asking):
                # Positive floats sort as their bits do. The set's number below them breaks ties.
                keys = cosines(queries[rows], members).view(np.int32).astype(np.int64) << 32
                keys = np.hstack([keys | inside, best[rows]])
                keys.partition(-count)
                best[rows] = keys[:, -count:]
        best = np.sort(best)[:, ::-1]
        return best & 0xFFFFFFFF, (best >> 32).astype(np.int32).view(np.float32)
