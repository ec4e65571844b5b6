"""The blocks of features that describe a graph, and the kernel that compares each block."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float

from jaxsemi.graphs.colours import mix
from jaxsemi.structure.shape import Table
from jaxsemi.structure.tokens import cosines, sketch

Kernel = Float[np.ndarray, "a b"]

ROWS_AT_ONCE = 1024


class Features(NamedTuple):
    """One row for each graph in every block. A block that does not apply has no columns.

    Dense blocks are centred, and their rows have a mean squared length of 1.
    """

    subtrees: sp.csr_array
    coarse_subtrees: sp.csr_array
    edge_subtrees: sp.csr_array
    position: Table
    shape_position: Table
    shape: Table
    census: Table
    moments: Table
    cloud: Table
    decisive: Table

    def take(self, rows: np.ndarray) -> "Features":
        return Features(*(block[rows] for block in self))

    def embedding(self) -> Table:
        """Sketches of the subtrees and the dense blocks, added to the position."""
        dense = np.hstack([self.shape, self.census, self.moments, self.cloud], dtype=np.float32)
        columns = sp.eye_array(dense.shape[1], format="csr")
        return sketch(self.subtrees) + (self.position + dense @ sketch(columns)) / 2

    def priors(self) -> np.ndarray:
        """The prior weight of each kernel that `kernels` yields."""
        return np.array(
            [prior for block, (_, prior) in zip(self, _KERNELS, strict=True) if block.shape[1]]
        )


def kernels(a: Features, b: Features) -> Iterator[Kernel]:
    """The kernel of each block that has columns."""
    for x, y, (kernel, _) in zip(a, b, _KERNELS, strict=True):
        if x.shape[1]:
            yield kernel(x, y)


def runs(rows: np.ndarray) -> list[np.ndarray]:
    """Few enough rows at a time that their kernel matrices are small."""
    return np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))


def sample(table: Table, count: int) -> Table:
    """Up to `count` distinct float16 rows, picked by content and so not by their order."""
    keys = mix(np.arange(table.shape[1]))
    hashes = np.einsum("ij,j", table.view(np.uint16), keys)
    return table[np.unique(mix(hashes), return_index=True)[1][:count]]


def distances(a: Table, b: Table) -> Kernel:
    """Euclidean, from one matrix product: in float64, as the root magnifies errors near 0."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    left = np.column_stack([-2 * a, (a**2).sum(1), np.ones(len(a))])
    right = np.column_stack([b, np.ones(len(b)), (b**2).sum(1)])
    return np.sqrt(np.abs(left @ right.T, dtype=np.float32))


def _overlap(a: sp.csr_array, b: sp.csr_array) -> Kernel:
    cosine = cosines(a, b)
    return np.divide(cosine, 2 - cosine, out=cosine)


def _linear(a: Table, b: Table) -> Kernel:
    return a.astype(np.float32) @ b.astype(np.float32).T


def _radial(a: Table, b: Table) -> Kernel:
    return np.exp(-0.75 * distances(a, b))


# A kernel and its prior weight for each field of Features.
_KERNELS = (
    (_overlap, 1.0),
    (_overlap, 0.6),
    (_overlap, 0.3),
    (_linear, 0.25),
    (_linear, 0.4),
    (_radial, 0.5),
    (_linear, 0.1),
    (_radial, 0.15),
    (_radial, 0.4),
    (_radial, 1.0),
)
