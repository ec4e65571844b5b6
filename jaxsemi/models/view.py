"""What a view is, and the parts that views are made of."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
import jraph
from jaxtyping import Array, Float

from jaxsemi.graphs.batches import Level
from jaxsemi.graphs.sparse import Matrix

type Nodes = Float[Array, "nodes width"]

INITIALISER = nn.initializers.variance_scaling(1 / 3, "fan_in", "uniform")  # as in PyTorch


class Embedding(NamedTuple):
    vectors: Float[Array, "graphs width"]
    penalty: Float[Array, "graphs"] | float = 0.0  # the view's own loss, added in every phase
    layers: tuple[Nodes, ...] = ()  # whose readouts are the last columns of the vectors


@dataclass(frozen=True)
class Lookup:
    """A layer's input, left as a sum of products X T that pick rows of smaller tables.

    The layer then computes X (T W), which multiplies a row for each token or colour, not each node.
    """

    terms: tuple[tuple[Matrix | Array, Array], ...]
    messages: "Lookup | None" = None

    def __add__(self, other: "Lookup") -> "Lookup":
        return Lookup(self.terms + other.terms)

    def __matmul__(self, weights: Array) -> Nodes:
        return Lookup(tuple((x, table @ weights) for x, table in self.terms)).vectors()

    def vectors(self) -> Nodes:
        first, *others = (x @ table for x, table in self.terms)
        return sum(others, first)


class FoldedView(nn.Module):
    """A network that weights nodes by their multiplicity, and so may run on folded graphs.

    It is called with a batch whose `nodes` are a `Lookup`. Any other Flax module is a view too:
    it gets the graphs unfolded, with plain vectors.
    """

    def __call__(self, graph: jraph.GraphsTuple, train: bool) -> Embedding:
        raise NotImplementedError


class Linear(nn.Module):
    """x W + b, for vectors or a `Lookup`."""

    width: int
    bias: bool = True

    @nn.compact
    def __call__(self, x: Nodes | Lookup) -> Nodes:
        inputs = x.terms[0][1] if isinstance(x, Lookup) else x
        y = x @ self.param("kernel", INITIALISER, (inputs.shape[-1], self.width))
        return y + self.param("bias", nn.initializers.zeros, self.width) if self.bias else y


def messages(graph: jraph.GraphsTuple, h: Nodes | Lookup) -> Any:
    """For each row, the sum of its neighbours plus the sum of its edges' embeddings."""
    if isinstance(h, Lookup):
        return h.messages
    return _messages(graph, graph.globals.levels[-1], h).vectors()


def damped(sums: Nodes, degrees: Float[Array, "nodes"], power: float) -> Nodes:
    """Between a sum, whose hubs drown all other nodes in a norm, and a mean, which cannot count."""
    return sums * ((1 + degrees) ** -power)[:, None]


def passed_on(graph: jraph.GraphsTuple, layer: int, h: Nodes) -> Any:
    """The output of a layer, as the input of the next, which may have more rows."""
    level = graph.globals.level(layer)
    return h if level.own is None else Lookup(((level.own, h),), _messages(graph, level, h))


def readout(graph: jraph.GraphsTuple, layer: int, h: Nodes) -> Float[Array, "graphs width"]:
    """The sum over each graph's nodes, divided by the training set's mean graph size."""
    return graph.globals.level(layer).readout @ h / graph.globals.mean_size


def read_out(graph: jraph.GraphsTuple, layers: list[Nodes]) -> Embedding:
    """The readouts of all layers, side by side."""
    vectors = jnp.hstack([readout(graph, layer, h) for layer, h in enumerate(layers)])
    return Embedding(vectors, layers=tuple(layers))


def _messages(graph: jraph.GraphsTuple, level: Level, h: Nodes) -> Lookup:
    from_edges = () if level.incident is None else ((level.incident, graph.globals.table),)
    return Lookup(((level.neighbours, h), *from_edges))


def on_nodes(graph: jraph.GraphsTuple) -> jraph.GraphsTuple:
    """The batch with a plain vector for each node, and no level but that of the nodes."""
    layout, vectors = graph.globals, graph.nodes.vectors()
    nodes = vectors if layout.to_nodes is None else layout.to_nodes @ vectors
    return graph._replace(nodes=nodes, globals=layout._replace(levels=layout.levels[-1:]))
