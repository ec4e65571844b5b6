"""The nearest token sets of a collection, by cosine."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int

from jaxsemi.graphs.tokens import cosines, sketch
from jaxsemi.records import stored
from jaxsemi.structure.kernels import chunks

CELL_SIZE = 2048  # large enough for fast dense products
SKETCH_WIDTH = 256  # gives cosines to about 0.06
K_MEANS_ROUNDS = 5  # cells only have to be roughly right


@stored("token_index", "members cell centres probes")
class Index(NamedTuple):
    """Token sets in k-means cells. A search reads the 8 nearest: all, up to 16,384 sets."""

    members: sp.csr_array
    cell: Int[np.ndarray, "sets"]
    centres: Float[np.ndarray, "cells width"]
    probes: int = 8

    @classmethod
    def of(cls, members: sp.csr_array) -> Self:
        """Index distinct sets, in an order that is as good as random."""
        points = sketch(members, SKETCH_WIDTH)
        centres = points[: -(-len(points) // CELL_SIZE)]
        for _ in range(K_MEANS_ROUNDS):
            cell = np.unique((points @ centres.T).argmax(1), return_inverse=True)[1]
            inside = sp.csr_array((np.ones(len(cell), np.float32), (cell, range(len(cell)))))
            centres = inside @ points
            centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
        return cls(members, cell.astype(np.int32), centres)

    def nearest(self, queries: sp.csr_array, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The `count` nearest sets to each query and their cosines, nearest first.

        Where there are too few sets, the rest are set 0 with a cosine of 0.
        """
        closeness = sketch(queries, self.centres.shape[1]) @ self.centres.T.astype(np.float64)
        probes = np.argsort(-closeness)[:, : self.probes]
        best = np.zeros((queries.shape[0], count), np.int64)
        for cell in np.unique(probes):
            inside, asking = np.flatnonzero(self.cell == cell), np.nonzero(probes == cell)[0]
            members = self.members[inside]
            for rows in chunks(asking):
                # Positive floats sort as their bits do. The set's number below them breaks ties.
                keys = cosines(queries[rows], members).view(np.int32).astype(np.int64)
                keys <<= 32
                keys |= inside
                best[rows] = _largest(np.hstack([_largest(keys, count), best[rows]]), count)
        best = np.sort(best)[:, ::-1]
        return best & 0xFFFFFFFF, (best >> 32).astype(np.int32).view(np.float32)


def _largest(keys: np.ndarray, count: int) -> np.ndarray:
    """Of each row, in no order. `keys` is rearranged."""
    keys.partition(-min(count, keys.shape[1]))
    return keys[:, -count:]
