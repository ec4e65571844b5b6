"""Batch norm in which a row may stand for many nodes, or for none."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

EPSILON = 1e-5


class BatchNorm(nn.Module):
    """(x - mean) / deviation * scale + bias, with weighted statistics.

    Training uses the batch's statistics and stores them; the trainer keeps their median over a
    last pass. Prediction uses the stored ones, so it never depends on batch mates.
    """

    @nn.compact
    def __call__(
        self, x: Float[Array, "rows width"], weights: Float[Array, "rows"], train: bool
    ) -> Float[Array, "rows width"]:
        width = x.shape[-1]
        scale = self.param("scale", nn.initializers.ones, width)
        bias = self.param("bias", nn.initializers.zeros, width)
        mean = self.variable("batch_stats", "mean", jnp.zeros, width)
        variance = self.variable("batch_stats", "variance", jnp.ones, width)
        if not train:
            return (x - mean.value) * (scale * jax.lax.rsqrt(variance.value + EPSILON)) + bias
        y, mean.value, variance.value = _normalise(x, weights / weights.sum(), scale, bias)
        return y


@jax.custom_vjp
def _normalise(x: Array, share: Array, scale: Array, bias: Array) -> tuple[Array, Array, Array]:
    return _forward(x, share, scale, bias)[0]


def _forward(x: Array, share: Array, scale: Array, bias: Array) -> tuple[tuple, tuple]:
    mean = share @ x
    variance = share @ (x - mean) ** 2
    inverse = jax.lax.rsqrt(variance + EPSILON)
    y = (x - mean) * (scale * inverse) + bias
    return (y, mean, variance), (x, share, scale, mean, inverse)


def _backward(saved: tuple, cotangents: tuple) -> tuple:
    """The closed form takes two sums over the rows, where autodiff takes five."""
    (x, share, scale, mean, inverse), dy = saved, cotangents[0]
    ones = jnp.ones(len(x))
    d_bias = ones @ dy
    d_scale = ones @ (dy * (x - mean)) * inverse
    dx = (dy - share[:, None] * (d_bias + (x - mean) * (inverse * d_scale))) * (scale * inverse)
    return dx, None, d_scale, d_bias


_normalise.defvjp(_forward, _backward)
