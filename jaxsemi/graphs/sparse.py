"""The one sparse product, behind neighbour sums, readouts, pooling and embedding look-ups."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jax.experimental.sparse import BCSR
from jaxtyping import Array, Float, Int


class CSR(NamedTuple):
    """Compressed rows. Entries past `indptr[-1]` are padding, and zero."""

    data: Float[Array, "entries"]
    indices: Int[Array, "entries"]
    indptr: Int[Array, "rows+1"]


class Matrix(NamedTuple):
    """A constant sparse matrix. It keeps its transpose, so the gradient is the same product."""

    forward: CSR
    transpose: CSR

    @classmethod
    def padded(cls, matrix: sp.csr_array, shape: tuple[int, int], entries: int) -> Self:
        def compressed(side: sp.csr_array | sp.csc_array, rows: int) -> CSR:
            return CSR(
                pad(side.data.astype(np.float32), entries),
                pad(side.indices.astype(np.int32), entries),
                pad(side.indptr.astype(np.int32), rows + 1, side.nnz),
            )

        return cls(compressed(matrix, shape[0]), compressed(matrix.tocsc(), shape[1]))

    def __matmul__(self, x: Float[Array, "columns width"]) -> Float[Array, "rows width"]:
        return _product(self, x)


def pad(values: np.ndarray, length: int, fill: float = 0) -> Array:
    """Lengthen the first axis. The result stays on the host until a program needs it."""
    padded = np.full((length, *values.shape[1:]), fill, values.dtype)
    padded[: len(values)] = values
    return padded  # type: ignore[return-value]


@jax.jit
def _multiply(matrix: CSR, x: Array) -> Array:
    return jax.lax.platform_dependent(matrix, x, cpu=_native, default=_gather_and_scatter)


@jax.custom_batching.sequential_vmap
def _native(matrix: CSR, x: Array) -> Array:
    """JAX's compiled CPU kernel, which a plain `vmap` would silently trade for a slow path."""
    return BCSR(matrix, shape=(len(matrix.indptr) - 1, len(x))) @ x


def _gather_and_scatter(matrix: CSR, x: Array) -> Array:
    """For accelerators, where `vmap` makes one gather and one scatter for all seeds."""
    rows = len(matrix.indptr) - 1
    row = jnp.zeros_like(matrix.indices).at[matrix.indptr[1:]].add(1, mode="drop").cumsum()
    terms = matrix.data[:, None] * x[matrix.indices]
    return jax.ops.segment_sum(terms, row, rows, indices_are_sorted=True)


@jax.custom_vjp
def _product(matrix: Matrix, x: Array) -> Array:
    return _multiply(matrix.forward, x)


_product.defvjp(
    lambda matrix, x: (_multiply(matrix.forward, x), matrix.transpose),
    lambda transpose, cotangent: (None, _multiply(transpose, cotangent)),
)
