import chex
import jax
import numpy as np
import scipy.sparse as sp

from jaxsemi.graphs import sparse
from jaxsemi.graphs.sparse import Matrix

RNG = np.random.default_rng(0)
DENSE = np.pad(RNG.normal(size=(5, 7)) * (RNG.random((5, 7)) < 0.4), ((0, 2), (0, 1)))
DENSE[2] = 0
MATRIX = Matrix.padded(sp.csr_array(DENSE[:5, :7]), DENSE.shape, 40)
X = RNG.normal(size=(8, 3)).astype(np.float32)


class TestProduct(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_values_and_gradients_are_the_dense_ones(self):
        np.testing.assert_allclose(self.variant(Matrix.__matmul__)(MATRIX, X), DENSE @ X, atol=1e-5)
        gradient = self.variant(jax.grad(lambda x: ((MATRIX @ x) ** 2).sum()))(X)
        np.testing.assert_allclose(gradient, 2 * DENSE.T @ DENSE @ X, atol=1e-4)


def test_the_accelerator_form_gives_the_same_product():
    product = jax.jit(sparse._gather_and_scatter)(MATRIX.forward, X)
    np.testing.assert_allclose(product, DENSE @ X, atol=1e-5)


def lowered_for(platform):
    seeds = jax.tree.map(lambda leaf: np.stack([leaf] * 4), (MATRIX, X))
    gradient = jax.vmap(jax.grad(lambda m, x: ((m @ x) ** 2).sum(), argnums=1))
    return jax.jit(gradient).trace(*seeds).lower(lowering_platforms=(platform,)).as_text()


def test_the_cpu_keeps_its_native_kernel_under_vmap():
    assert "cpu_csr_sparse_dense" in lowered_for("cpu")
    assert "scatter" not in lowered_for("cpu")


def test_accelerators_run_all_seeds_in_one_scatter_and_no_loop():
    for platform in ("cuda", "tpu"):
        assert "stablehlo.scatter" in lowered_for(platform)
        assert "stablehlo.while" not in lowered_for(platform)
