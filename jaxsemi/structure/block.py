"""What a feature block is, and the features of some graphs."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np
import scipy.sparse as sp
from jaxtyping import Int

from jaxsemi.data.graphset import GraphSet
from jaxsemi.structure.kernels import Kernel, Matrix

type Features = dict[str, Any]  # by block: a dense or sparse matrix with a row for each graph


class Transformer(Protocol):
    """A block that has been fitted to a collection. It is saved with the model."""

    def transform(self, graphs: GraphSet, earlier: Features) -> Any: ...

    def to_nodes(self, graphs: GraphSet, parts: Any) -> np.ndarray:
        """Share out among the nodes what each column adds to each graph's score, if it can."""


class Holders(NamedTuple):
    """Which nodes a dense block's columns stand for."""

    group: Int[np.ndarray, "columns"]
    claims: Any  # nodes x groups, dense or sparse: no claim is negative

    def share_out(self, graphs: GraphSet, parts: Matrix) -> np.ndarray:
        """What no node of a graph has a claim on is left over."""
        claims, owners = sp.coo_array(self.claims), graphs.graph_of_node
        due, totals = np.zeros((2, len(graphs), claims.shape[1]))
        np.add.at(due.T, self.group, parts.T)
        np.add.at(totals, places := (owners[claims.row], claims.col), claims.data)
        return np.bincount(claims.row, claims.data * due[places] / totals[places], len(owners))


class Block(NamedTuple):
    name: str
    # Given a collection and its earlier blocks: the transformer and its features of that
    # collection, or None where the graphs have nothing for this block.
    fit: Callable[[GraphSet, Features], tuple[Transformer, Any] | None]
    kernel: Kernel
    prior: float  # the kernel's weight, before any label is seen
    selectable: bool = False  # a single column means something, and may get a kernel to itself
    outlines: bool = False  # a graph that lies far out here is unfamiliar
    extra: str = ""  # it is left out unless the labels show that this, of `EXTRAS`, matters


def take(features: Features, rows: np.ndarray) -> Features:
    return {name: block[rows] for name, block in features.items()}


def row_count(features: Features) -> int:
    return next(iter(features.values())).shape[0]


def side_by_side(features: Features, names: Iterable[str]) -> Matrix:
    return np.hstack([features[name] for name in names])
