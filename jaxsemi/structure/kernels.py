"""The ways to compare two graphs' rows of a feature block."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float

from jaxsemi.graphs.tokens import cosines
from jaxsemi.hashes import mix
from jaxsemi.records import stored

type Matrix = Float[np.ndarray, "graphs columns"]
type Gram = Float[np.ndarray, "a b"]

ROWS_AT_ONCE = 1024
PATH_STEPS = 4  # the error that more would mend goes to the remainder


@stored("tanimoto_kernel")
class Tanimoto(NamedTuple):
    """c / (2 - c), for the cosine c of two token sets."""

    def __call__(self, a: sp.csr_array, b: sp.csr_array) -> Gram:
        cosine = cosines(a, b)
        return np.divide(cosine, 2 - cosine, out=cosine)

    def diagonal(self, a: sp.csr_array) -> np.ndarray:
        return np.ones(a.shape[0])

    def parts(self, a: sp.csr_array, b: sp.csr_array, pulls: Gram) -> sp.csr_array:
        """The sum over b of pull * kernel, by column of a. Shared tokens have equal parts."""
        lengths = np.outer(*(np.sqrt(np.diff(x.indptr).clip(1)) for x in (a, b)))
        each = (pulls / ((2 - cosines(a, b)) * lengths)).astype(np.float32)
        used, places = np.unique_inverse(a.indices)
        sums = b[:, used].T.astype(np.float32) @ each.T
        return sp.csr_array((sums[places, a.tocoo().row], a.indices, a.indptr), a.shape)


@stored("linear_kernel")
class Linear(NamedTuple):
    def __call__(self, a: Matrix, b: Matrix) -> Gram:
        return a.astype(np.float32) @ b.astype(np.float32).T

    def diagonal(self, a: Matrix) -> np.ndarray:
        return (a.astype(np.float32) ** 2).sum(1)

    def parts(self, a: Matrix, b: Matrix, pulls: Gram) -> Matrix:
        return a * (pulls @ b.astype(np.float64))


@stored("radial_kernel", "rate")
class Radial(NamedTuple):
    """exp(-rate |a - b|)"""

    rate: float = 0.75  # rows have a mean squared length of 1, so two random ones get about 1/3

    def __call__(self, a: Matrix, b: Matrix) -> Gram:
        return np.exp(-self.rate * distances(a, b))

    def diagonal(self, a: Matrix) -> np.ndarray:
        return np.ones(len(a))

    def parts(self, a: Matrix, b: Matrix, pulls: Gram) -> Matrix:
        """Integrated gradients, along the line from the collection's median, which is at 0."""
        a, b, slopes = a.astype(np.float64), b.astype(np.float64), np.zeros(a.shape)
        for step in (np.arange(PATH_STEPS) + 0.5) / PATH_STEPS:
            apart = distances(step * a, b) + 1e-3
            weights = self.rate * pulls * np.exp(-self.rate * apart) / apart
            slopes += weights @ b - weights.sum(1, keepdims=True) * step * a
        return a * slopes / PATH_STEPS


type Kernel = Tanimoto | Linear | Radial


def chunks(rows: np.ndarray) -> list[np.ndarray]:
    """Few enough rows at a time that their kernel matrices are small."""
    return np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))


def sample(table: Matrix, count: int) -> Matrix:
    """Up to `count` distinct float16 rows, picked by content and so not by their order."""
    keys = mix(np.arange(table.shape[1]))
    hashes = np.einsum("ij,j", table.view(np.uint16), keys)
    return table[np.unique(mix(hashes), return_index=True)[1][:count]]


def distances(a: Matrix, b: Matrix) -> Gram:
    """Euclidean, from one matrix product: in float64, as the root magnifies errors near 0."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    left = np.column_stack([-2 * a, (a**2).sum(1), np.ones(len(a))])
    right = np.column_stack([b, np.ones(len(b)), (b**2).sum(1)])
    return np.sqrt(np.abs(left @ right.T, dtype=np.float32))
