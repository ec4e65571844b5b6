"""What a feature block is, and the features of some graphs."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.structure.kernels import Kernel, Matrix

type Features = dict[str, Any]  # by block: a dense or sparse matrix with a row for each graph


class Transformer(Protocol):
    """A block that has been fitted to a collection. It is saved with the model."""

    def transform(self, graphs: GraphSet, earlier: Features) -> Any: ...


class Block(NamedTuple):
    name: str
    # Given a collection and its earlier blocks: the transformer and its features of that
    # collection, or None where the graphs have nothing for this block.
    fit: Callable[[GraphSet, Features], tuple[Transformer, Any] | None]
    kernel: Kernel
    prior: float  # the kernel's weight, before any label is seen
    selectable: bool = False  # a single column means something, and may get a kernel to itself
    outlines: bool = False  # a graph that lies far out here is unfamiliar


def take(features: Features, rows: np.ndarray) -> Features:
    return {name: block[rows] for name, block in features.items()}


def row_count(features: Features) -> int:
    return next(iter(features.values())).shape[0]


def side_by_side(features: Features, names: Iterable[str]) -> Matrix:
    return np.hstack([features[name] for name in names])
