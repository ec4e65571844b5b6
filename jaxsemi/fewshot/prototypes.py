"""The prototypical head (Snell, Swersky and Zemel, 2017), and two ways to refine it.

Prototypes come from examples alone, whose label is -1 where unknown. Queries come afterwards.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxsemi.training.losses import LogP
from jaxsemi.training.pseudo_labels import surest

Vectors = Float[Array, "graphs width"]
Views = Sequence[Vectors]
Labels = Int[np.ndarray, "graphs"]

SQUARED_RADIUS = 10.0
SHRINKAGE = 0.1
ROUNDS = 2
UNLABELLED_WEIGHT = 0.3
# Where no training has set the scale, distances count in units of the examples' variance.
SHARPNESS, REFINING_SHARPNESS, SMALLEST_SPACING = 3.0, 10.0, 0.02


class Frame(NamedTuple):
    """The median and spread of an episode's examples, which new classes do not share with old."""

    centre: Float[Array, "width"]
    spread: Float[Array, "width"]

    @classmethod
    def of(cls, x: Vectors) -> "Frame":
        median, variance = jnp.median(jax.lax.stop_gradient(x), 0), x.var(0)
        return cls(median, jnp.sqrt(variance + SHRINKAGE * variance.mean() + 1e-9))


def framed(views: Views, frames: Sequence[Frame]) -> Views:
    """Each view's vectors, standardised and then scaled to one length."""
    standard = ((x - f.centre) / f.spread for x, f in zip(views, frames, strict=True))
    return [x * jnp.sqrt(SQUARED_RADIUS / ((x**2).sum(1, keepdims=True) + 1e-3)) for x in standard]


class Support(NamedTuple):
    """The labelled examples themselves, which a mean describes badly if they form clusters."""

    vectors: Vectors
    labels: Labels
    spacing: Array  # their mean squared distance to the nearest other example

    def distances(self, x: Vectors, classes: int) -> Float[Array, "graphs classes"]:
        """To the nearest of each class, in units of the spacing."""
        nearest = jax.ops.segment_min(_distances(x, self.vectors).T, self.labels, classes)
        return nearest.T / self.spacing


class Prototypes(NamedTuple):
    centres: tuple[Float[Array, "classes width"], ...]  # for each view
    sharpness: Array | float = 1.0
    support: Support | None = None  # of a single view
    frames: tuple[Frame, ...] = ()  # for each view, where the centres lie in one

    def log_p(self, views: Views) -> LogP:
        """P(y = n | x) = softmax(-sharpness |x - centre_n|^2), for each view."""
        views = framed(views, self.frames) if self.frames else views
        distances = self.sharpness * jnp.stack(list(map(_distances, views, self.centres)))
        if self.support is not None:
            distances += self.support.distances(views[0], distances.shape[-1])
        return jax.nn.log_softmax(-distances)

    def probabilities(self, views: Views) -> Float[Array, "graphs classes"]:
        return jnp.exp(self.log_p(views)).mean(0)


def plain(views: Views, labels: Labels, classes: int) -> Prototypes:
    """The mean of each class's support graphs."""
    return Prototypes(tuple(_means(x, jax.nn.one_hot(labels, classes)) for x in views))


def unscaled(x: Vectors, labels: Labels, classes: int) -> Prototypes:
    """Plain prototypes, for vectors of any scale."""
    return plain([x], labels, classes)._replace(sharpness=SHARPNESS / _variance(x))


def co_refined(views: Views, labels: Labels, classes: int, top_k: int, key: Array) -> Prototypes:
    """The `top_k` unlabelled graphs of each class that the other view is surest of join in."""
    log_p = plain(views, labels, classes).log_p(views)
    joins = surest(log_p, jnp.asarray(labels < 0), top_k, key)
    given = jnp.where(joins, log_p.argmax(-1), labels)
    return Prototypes(tuple(map(_means, views, jax.nn.one_hot(given[::-1], classes))))


def softly_refined(x: Vectors, labels: Labels, classes: int) -> Prototypes:
    """Soft k-means (Ren et al., 2018), and the nearest support graphs as further evidence."""
    known, variance = np.flatnonzero(labels >= 0), _variance(x)
    members = truth = jax.nn.one_hot(labels, classes)
    for _ in range(ROUNDS):
        guesses = jax.nn.softmax(-REFINING_SHARPNESS / variance * _distances(x, _means(x, members)))
        members = jnp.where(labels[:, None] < 0, UNLABELLED_WEIGHT * guesses, truth)
    gaps = _distances(x, x[known]).at[known, np.arange(len(known))].set(jnp.inf).min(0)
    support = Support(x[known], labels[known], gaps.mean().clip(SMALLEST_SPACING * variance))
    return Prototypes((_means(x, members),), SHARPNESS / variance, support)


def _means(x: Vectors, members: Float[Array, "graphs classes"]) -> Float[Array, "classes width"]:
    return (members / members.sum(0)).T @ x


def _distances(x: Vectors, y: Float[Array, "others width"]) -> Float[Array, "graphs others"]:
    """Squared Euclidean. Centring first keeps the digits that the subtraction would lose."""
    x, y = x - y.mean(0), y - y.mean(0)
    return (x**2).sum(1)[:, None] + (y**2).sum(1) - 2 * jnp.dot(x, y.T, precision="highest")


def _variance(x: Vectors) -> Array:
    return x.var(0).sum().clip(1e-9)
