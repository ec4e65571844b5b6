"""Where things go in a chart. Positions are shares of its width and height, from the top left."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from sklearn.decomposition import PCA

from jaxsemi.diagnostics.findings import Findings
from jaxsemi.structure.block import take
from jaxsemi.targets.measurements import Measurements

MAX_DOTS = 1500  # of unlabelled graphs; labelled ones get a third as many

type Points = Float[np.ndarray, "points 2"]


class Curves(NamedTuple):
    lines: Float[np.ndarray, "series epochs 2"]
    ticks: np.ndarray  # the values of evenly spaced grid lines, from the bottom


class Map(NamedTuple):
    graphs: Int[np.ndarray, "points"]
    points: Points


class Parity(NamedTuple):
    """Predicted against measured, on one scale."""

    graphs: Int[np.ndarray, "points"]
    points: Points
    ticks: np.ndarray  # the values of evenly spaced grid lines


def parity(found: Findings) -> Parity:
    kind, rows = found.target.kind, found.sample.rows[:MAX_DOTS]
    assert isinstance(kind, Measurements)
    pairs = np.hstack(
        [kind.regressand(found.sample.values[:MAX_DOTS]), kind.latent(found.held_out[rows])]
    )
    lines, ticks = curves(pairs * kind.spread + kind.centre)
    return Parity(
        rows,
        np.column_stack([1 - lines[0, :, 1], lines[1, :, 1]]),
        10**ticks if kind.log else ticks,
    )


def curves(values: Float[np.ndarray, "epochs *series"]) -> Curves:
    """Lines over the epochs, between round numbers."""
    series = np.asarray(values, float).reshape(len(values), -1).T
    low, high = series.min(), series.max()
    rough = max((high - low) / 4, abs(high) / 100) or 0.01
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    step = steps[steps >= rough][0]
    top = max(np.ceil(high / step - 1e-4), 1)
    ticks = step * np.arange(min(np.floor(low / step + 1e-4), top - 1), top + 1)
    x, y = np.linspace(0, 1, len(values)), (ticks[-1] - series) / np.ptp(ticks)
    return Curves(np.stack(np.broadcast_arrays(x, y), axis=-1), ticks)


def embedding_map(found: Findings, marked: np.ndarray) -> Map:
    """A sample of the unlabelled graphs, then of the labelled ones, with all `marked` graphs."""
    rng = np.random.default_rng(0)
    unlabelled = rng.permutation(np.flatnonzero(~found.target.known))[:MAX_DOTS]
    labelled = rng.permutation(np.flatnonzero(found.target.known))[: MAX_DOTS // 3]
    graphs = np.concatenate([np.union1d(unlabelled, marked).astype(int), labelled])
    vectors, structure = found.fit.prediction.embeddings, found.task.structure
    dense = isinstance(vectors, np.ndarray)
    vectors = (
        vectors[graphs]
        if dense
        else structure.model.embed(take(found.task.collection.features, graphs))
    ).astype(float)
    # arcsinh keeps a few huge graphs from squeezing the others into a corner.
    points = principal_plane(np.arcsinh((vectors - vectors.mean(0)) / (vectors.std(0) + 1e-9)))
    return Map(graphs, centred(points, np.ptp(points, axis=0)))


def principal_plane(vectors: Float[np.ndarray, "points dimensions"]) -> Points:
    """The first two principal components, or zeros where there are fewer."""
    count = min(2, *vectors.shape) if np.ptp(vectors, axis=0).any() else 0
    plane = PCA(count, random_state=0).fit_transform(vectors) if count else vectors[:, :0]
    return np.pad(plane, ((0, 0), (0, 2 - count)))


def centred(points: Points, extent: np.ndarray | float) -> Points:
    """Points around the middle of the unit square, whose side stands for `extent`."""
    middle = (points.min(0) + points.max(0)) / 2
    return 0.5 + (points - middle) / np.maximum(extent, 1e-6)
