"""Where a graph lies in the collection: graphs that chains of near neighbours join lie close."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels
from jaxsemi.graphs.tokens import sketch
from jaxsemi.hashes import mix
from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features
from jaxsemi.structure.kernels import Linear, Matrix, chunks, distances, sample
from jaxsemi.structure.neighbours import Index

HUB_NEIGHBOURS = 10  # a set that is near to this many is near to everything
STEPS, SHAPE_STEPS = 48, 10  # of the walks: enough to cross a family of graphs, but not to leave it
ANCHORS = 1024  # bounds the cost of a shape's search


@stored("links", "candidates count decay")
class Links(NamedTuple):
    """Link to the nearest few sets, after a hubness correction."""

    candidates: int = 32
    kept: int = 7
    decay: float = 0.7  # a link's weight is its rank to minus this power

    def __call__(
        self, nearest: np.ndarray, cosines: np.ndarray, hubness: np.ndarray
    ) -> sp.csr_array:
        handicapped = hubness[nearest] / 2 - cosines - (cosines > 0)
        order = np.argsort(handicapped, kind="stable")[:, : self.kept]
        shared = np.take_along_axis(cosines, order, 1) > 0
        weights = shared / np.arange(2, self.kept + 2) ** self.decay
        return _matrix(np.take_along_axis(nearest, order, 1), weights, len(hubness))


@stored("diffusion", "index links hubness smoothed")
class Diffusion(NamedTuple):
    """The distinct token sets of a collection, with their sketches averaged along random walks.

    A graph's position is a unit vector: the mean of what it links to.
    """

    search: Index
    links: Links
    hubness: Float[np.ndarray, "sets"]  # the mean cosine to the nearest others
    smoothed: Float[np.ndarray, "sets width"]

    @classmethod
    def fit(cls, graphs: GraphSet, earlier: Features) -> tuple[Self, Matrix]:
        # Copies would fill each other's links, and sorting by content forgets the file's order.
        members, links = earlier["subtrees"], Links()
        contents = mix(members.indices), members.indices, members.indptr
        hashes = sp.csr_array(contents, members.shape) @ np.ones(members.shape[1], np.uint64)
        _, distinct, copy_of = np.unique(hashes, return_index=True, return_inverse=True)
        search = Index.of(members[distinct])
        nearest, cosines = search.nearest(search.members, links.candidates)
        hubness = cosines[:, 1 : HUB_NEIGHBOURS + 1].mean(1)
        linked = links(nearest, cosines, hubness)
        smoothed = _smooth(sketch(search.members, search.centres.shape[1]), linked, STEPS)
        return cls(search, links, hubness, smoothed), _positions(linked, smoothed)[copy_of]

    def transform(self, graphs: GraphSet, earlier: Features) -> Matrix:
        found = self.search.nearest(earlier["subtrees"], self.links.candidates)
        return _positions(self.links(*found, self.hubness), self.smoothed)

    def to_nodes(self, graphs: GraphSet, parts: Matrix) -> np.ndarray:
        """A position belongs to the whole graph."""
        return np.zeros(graphs.offsets[-1])


@stored("shape_diffusion", "anchors smoothed links")
class ShapeDiffusion(NamedTuple):
    """The same over a sample of the shapes, for graphs that have nothing but shape."""

    anchors: Matrix
    smoothed: Matrix
    links: int = 10

    @classmethod
    def fit(cls, graphs: GraphSet, earlier: Features) -> tuple[Self, Matrix] | None:
        if has_node_labels(graphs):
            return None
        rough = cls(anchors := sample(earlier["shape"], ANCHORS), anchors.astype(np.float32))
        self = rough._replace(smoothed=_smooth(rough.smoothed, rough.linked(anchors), SHAPE_STEPS))
        return self, self.transform(graphs, earlier)

    def transform(self, graphs: GraphSet, earlier: Features) -> Matrix:
        parts = (self.linked(earlier["shape"][rows]) for rows in chunks(np.arange(len(graphs))))
        return np.vstack([_positions(part, self.smoothed) for part in parts])

    def to_nodes(self, graphs: GraphSet, parts: Matrix) -> np.ndarray:
        """A position belongs to the whole graph."""
        return np.zeros(graphs.offsets[-1])

    def linked(self, shapes: Matrix) -> sp.csr_array:
        count = min(self.links, len(self.anchors))
        nearest = distances(shapes, self.anchors).argpartition(count - 1)[:, :count]
        return _matrix(nearest, np.ones(nearest.shape), len(self.anchors))


POSITION = Block("position", Diffusion.fit, Linear(), 0.25)
SHAPE_POSITION = Block("shape_position", ShapeDiffusion.fit, Linear(), 0.4)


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


def _positions(links: sp.csr_array, smoothed: np.ndarray) -> Matrix:
    used = np.unique(links.indices)
    sums = links[:, used] @ smoothed[used].astype(np.float32)
    return (sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 0.1)).astype(np.float16)
