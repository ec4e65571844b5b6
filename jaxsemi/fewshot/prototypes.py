"""The prototypical head (Snell, Swersky and Zemel, 2017), and the rules that place its prototypes.

Prototypes come from examples alone, whose label is -1 where unknown. Queries come afterwards.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import solve_triangular
from jaxtyping import Array, Float, Int

from jaxsemi.records import stored
from jaxsemi.training.losses import LogP
from jaxsemi.training.pseudo_labels import surest

type Vectors = Float[Array, "graphs width"]
type Views = Sequence[Vectors]
type Labels = Int[np.ndarray, "graphs"]

SHARPNESS = 3.0  # where no training has set the scale, in units of the examples' variance


@stored("frame", "centre spread squared_radius root")
class Frame(NamedTuple):
    """Where an episode's examples lie and how they vary, which new classes do not share with old.

    A few directions, such as a graph's size, hold most of an embedding's variance. Unless they are
    shrunk, the unlabelled graphs that seem surest are just the extreme ones, and mislead.
    """

    centre: Float[Array, "width"]
    spread: Float[Array, "width"]
    squared_radius: float
    root: Float[Array, "width width"] | None = None  # of the covariance, if that is whitened

    def __call__(self, x: Vectors) -> Vectors:
        """Standardised, whitened, and scaled to one length."""
        x = self.on_sphere((x - self.centre) / self.spread)
        if self.root is None:
            return x
        return self.on_sphere(solve_triangular(self.root, x.T, lower=True).T)

    def on_sphere(self, x: Vectors) -> Vectors:
        return x * jnp.sqrt(self.squared_radius / ((x**2).sum(1, keepdims=True) + 1e-3))


def framed(views: Views, frames: Sequence[Frame]) -> Views:
    return [frame(x) for x, frame in zip(views, frames, strict=True)]


@stored("support", "vectors labels spacing")
class Support(NamedTuple):
    """The labelled examples themselves, which a mean describes badly if they form clusters."""

    vectors: Vectors
    labels: Labels
    spacing: Array  # their mean squared distance to the nearest other example

    def distances(self, x: Vectors, classes: int) -> Float[Array, "graphs classes"]:
        """To the nearest of each class, in units of the spacing."""
        nearest = jax.ops.segment_min(_distances(x, self.vectors).T, self.labels, classes)
        return nearest.T / self.spacing


@stored("prototypes", "centres sharpness support frames")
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


@stored("class_means", "sharpness")
class ClassMeans(NamedTuple):
    """Plain prototypes, for vectors of any scale."""

    sharpness: float = SHARPNESS

    def __call__(self, views: Views, labels: Labels, classes: int, key: Array) -> Prototypes:
        return plain(views, labels, classes)._replace(
            sharpness=self.sharpness / _variance(views[0])
        )


@stored("co_refinement", "top_k shrinkage squared_radius ridge weight")
class CoRefinement(NamedTuple):
    """The `top_k` unlabelled graphs of each class that the other view is surest of join in."""

    top_k: int
    shrinkage: float = 0.1  # of each variance towards their mean, as there are few examples
    squared_radius: float = 10.0  # lets a softmax of distances be sure, without saturating
    ridge: float | None = 0.1  # directions with less of the variance than this are hardly shrunk
    weight: float = 0.3  # of a graph that joins, whose class is often wrong

    def __call__(self, views: Views, labels: Labels, classes: int, key: Array) -> Prototypes:
        if self.top_k == 0:  # a plain network makes no use of unlabelled graphs
            views, labels = [x[labels >= 0] for x in views], labels[labels >= 0]
        frames = tuple(map(self.frame, views))
        return self.refined(framed(views, frames), labels, classes, key)._replace(frames=frames)

    def frame(self, x: Vectors) -> Frame:
        median, variance = jnp.median(jax.lax.stop_gradient(x), 0), x.var(0)
        spread = jnp.sqrt(variance + self.shrinkage * variance.mean() + 1e-9)
        frame = Frame(median, spread, self.squared_radius)
        if self.ridge is None:
            return frame
        covariance = jnp.atleast_2d(jnp.cov(jax.lax.stop_gradient(frame(x)).T, bias=True))
        ridge = (self.ridge * jnp.trace(covariance) + 1e-6) * jnp.eye(len(covariance))
        return frame._replace(root=jnp.linalg.cholesky(covariance + ridge))

    def refined(self, views: Views, labels: Labels, classes: int, key: Array) -> Prototypes:
        log_p = plain(views, labels, classes).log_p(views)
        joins = surest(log_p, jnp.asarray(labels < 0), self.top_k, key)
        guesses = jax.nn.one_hot(log_p.argmax(-1), classes) * joins[..., None]
        members = jax.nn.one_hot(labels, classes) + self.weight * guesses[::-1]
        return Prototypes(tuple(map(_means, views, members)))


@stored("soft_k_means", "rounds weight sharpness refining least_spacing")
class SoftKMeans(NamedTuple):
    """Soft k-means (Ren et al., 2018), and the nearest support graphs as further evidence."""

    rounds: int = 2  # more let the unlabelled graphs drift
    weight: float = 0.3  # of an unlabelled graph, beside a labelled one
    sharpness: float = SHARPNESS
    refining: float = 10.0  # the sharpness with which unlabelled graphs are assigned
    least_spacing: float = 0.02  # of the variance, so that copies do not make it zero

    def __call__(self, views: Views, labels: Labels, classes: int, key: Array) -> Prototypes:
        [x], known = views, np.flatnonzero(labels >= 0)
        members = truth = jax.nn.one_hot(labels, classes)
        variance = _variance(x)
        for _ in range(self.rounds):
            guesses = jax.nn.softmax(-self.refining / variance * _distances(x, _means(x, members)))
            members = jnp.where(labels[:, None] < 0, self.weight * guesses, truth)
        gaps = _distances(x, x[known]).at[known, np.arange(len(known))].set(jnp.inf).min(0)
        support = Support(x[known], labels[known], gaps.mean().clip(self.least_spacing * variance))
        return Prototypes((_means(x, members),), self.sharpness / variance, support)


def _means(x: Vectors, members: Float[Array, "graphs classes"]) -> Float[Array, "classes width"]:
    return (members / members.sum(0)).T @ x


def _distances(x: Vectors, y: Float[Array, "others width"]) -> Float[Array, "graphs others"]:
    """Squared Euclidean. Centring first keeps the digits that the subtraction would lose."""
    x, y = x - y.mean(0), y - y.mean(0)
    return (x**2).sum(1)[:, None] + (y**2).sum(1) - 2 * jnp.dot(x, y.T, precision="highest")


def _variance(x: Vectors) -> Array:
    return x.var(0).sum().clip(1e-9)
