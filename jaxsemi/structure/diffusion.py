"""Where a graph lies in the pool: graphs that chains of near neighbours join lie close."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float

from jaxsemi.graphs.colours import mix
from jaxsemi.structure.kernels import distances, runs, sample
from jaxsemi.structure.neighbours import Index
from jaxsemi.structure.shape import Table
from jaxsemi.structure.tokens import sketch

CANDIDATES = 32
LINKS = 7
STEPS = 48
ANCHORS = 1024
SHAPE_LINKS = 10
SHAPE_STEPS = 10


class Diffusion(NamedTuple):
    """The distinct token sets of a pool, with their sketches averaged along random walks."""

    search: Index
    crowding: Float[np.ndarray, "sets"]  # the mean cosine to the 10 nearest others
    smoothed: Float[np.ndarray, "sets width"]

    @classmethod
    def of(cls, members: sp.csr_array) -> tuple[Self, Table]:
        """The diffusion over a pool, and the positions of that pool's graphs."""
        # Copies would fill each other's links, and sorting by content forgets the file's order.
        contents = mix(members.indices), members.indices, members.indptr
        hashes = sp.csr_array(contents, members.shape) @ np.ones(members.shape[1], np.uint64)
        _, distinct, copy_of = np.unique(hashes, return_index=True, return_inverse=True)
        search = Index.of(members[distinct])
        nearest, cosines = search.nearest(search.members, CANDIDATES)
        crowding = cosines[:, 1:11].mean(1)
        links = _links(nearest, cosines, crowding)
        smoothed = _smooth(sketch(search.members), links, STEPS)
        return cls(search, crowding, smoothed), _positions(links, smoothed)[copy_of]

    def positions(self, members: sp.csr_array) -> Table:
        """A unit vector for each token set: the mean of what it links to."""
        links = _links(*self.search.nearest(members, CANDIDATES), self.crowding)
        return _positions(links, self.smoothed)


class ShapeDiffusion(NamedTuple):
    """The same over a sample of the pool's shapes, for graphs that have nothing but shape."""

    anchors: Table
    smoothed: Table

    @classmethod
    def of(cls, shapes: Table) -> Self:
        anchors = sample(shapes, ANCHORS)
        links = _shape_links(anchors, anchors)
        return cls(anchors, _smooth(anchors.astype(np.float32), links, SHAPE_STEPS))

    def positions(self, shapes: Table) -> Table:
        links = (_shape_links(shapes[run], self.anchors) for run in runs(np.arange(len(shapes))))
        return np.vstack([_positions(part, self.smoothed) for part in links])


def _links(nearest: np.ndarray, cosines: np.ndarray, crowding: np.ndarray) -> sp.csr_array:
    """Link to the nearest few, after a handicap for sets that are near to everything."""
    order = np.argsort(crowding[nearest] / 2 - cosines - (cosines > 0), kind="stable")[:, :LINKS]
    weights = (np.take_along_axis(cosines, order, 1) > 0) / np.arange(2, LINKS + 2) ** 0.7
    return _matrix(np.take_along_axis(nearest, order, 1), weights, len(crowding))


def _shape_links(shapes: Table, anchors: Table) -> sp.csr_array:
    count = min(SHAPE_LINKS, len(anchors))
    nearest = distances(shapes, anchors).argpartition(count - 1)[:, :count]
    return _matrix(nearest, np.ones(nearest.shape), len(anchors))


def _matrix(targets: np.ndarray, weights: np.ndarray, columns: int) -> sp.csr_array:
    starts = np.arange(0, targets.size + 1, targets.shape[1])
    parts = weights.astype(np.float32).ravel(), targets.ravel(), starts
    return sp.csr_array(parts, (len(targets), columns))


def _smooth(vectors: np.ndarray, links: sp.csr_array, steps: int) -> np.ndarray:
    """Average each vector with those linked to or from it, many times, and standardise."""
    both_ways = links + links.T
    walk = sp.diags_array(1 / (both_ways.sum(1) + 1e-9)) @ both_ways
    for _ in range(steps):
        vectors = walk @ vectors
    vectors -= vectors.mean(0, dtype=np.float64)
    return (vectors / (vectors.std() + 1e-4)).astype(np.float16)


def _positions(links: sp.csr_array, smoothed: np.ndarray) -> Table:
    used = np.unique(links.indices)
    sums = links[:, used] @ smoothed[used].astype(np.float32)
    return (sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 0.1)).astype(np.float16)
