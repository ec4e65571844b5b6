"""The paper's losses. They take log-probabilities, so they stay finite when a softmax saturates."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

type LogP = Float[Array, "views graphs classes"]
type PerView = Float[Array, "views graphs"]


class Labelling(NamedTuple):
    """A label for each view and graph, and its weight in a loss: 0 where there is none."""

    label: Int[Array, "views graphs"]
    weight: PerView


def entropy(log_p: Array) -> Array:
    """H = -sum of p log p, over the last axis."""
    return -(jnp.exp(log_p) * log_p).sum(-1)


def cross_entropy(log_p: LogP, labelling: Labelling) -> Array:
    """The sum over views and graphs of weight * CE(Z_v(x), label)."""
    hits = jax.nn.one_hot(labelling.label, log_p.shape[-1])
    return -(labelling.weight[..., None] * hits * log_p).sum()


def jensen_shannon(log_p: LogP) -> Float[Array, "graphs"]:
    """JS = H((Z_1 + Z_2) / 2) - (H(Z_1) + H(Z_2)) / 2"""
    log_mean = jax.nn.logsumexp(log_p, axis=0) - jnp.log(len(log_p))
    return entropy(log_mean) - entropy(log_p).mean(0)


def js_ramp(epoch: Array | int, num_warmup: int) -> Array:
    """exp(-5 (1 - epoch / num_warmup)^2) before epoch num_warmup, then 1."""
    return jnp.exp(-5 * (jnp.maximum(num_warmup - epoch, 0) / max(num_warmup, 1)) ** 2)


def mean_over(mask: Bool[Array, "graphs"], values: Float[Array, "graphs"]) -> Array:
    """The mean of the marked values, or 0 if there are none."""
    return jnp.where(mask, values, 0).sum() / jnp.maximum(mask.sum(), 1)


def supervised(log_p: LogP, truth: Labelling) -> Array:
    """The sum over v of L_s(v), per labelled graph of the batch."""
    return cross_entropy(log_p, truth) / labelled_count(truth)


def teaching(
    scores: Float[Array, "views graphs outputs"], teacher: Array
) -> Float[Array, "graphs"]:
    """The sum over v of CE(Z_v(x), the teacher's probabilities), or of a value's squared error."""
    if scores.shape[-1] == 1:
        return ((scores - teacher) ** 2).sum((0, 2))
    return -(teacher * jax.nn.log_softmax(scores)).sum((0, 2))


def labelled_count(truth: Labelling) -> Array:
    return jnp.maximum(truth.weight.sum(), 1)
