"""What a view is, and the parts that views are made of."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import flax.linen as nn
import jraph
from jaxtyping import Array, Float

from jaxsemi.graphs.sparse import Matrix

Nodes = Float[Array, "nodes width"]

INITIALISER = nn.initializers.variance_scaling(1 / 3, "fan_in", "uniform")  # as in PyTorch


class Embedding(NamedTuple):
    vectors: Float[Array, "graphs width"]
    penalty: Float[Array, "graphs"] | float = 0.0  # the view's own loss, added in every phase


@dataclass(frozen=True)
class Lookup:
    """Input vectors, left as a sum of products X T of features and their embeddings.

    A first layer then computes X (T W), which multiplies a row for each token, not for each node.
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
    """For each node, the sum of its neighbours plus the sum of its edges' embeddings."""
    if isinstance(h, Lookup):
        return h.messages
    neighbours, from_edges = graph.globals.neighbours @ h, graph.globals.from_edges
    return neighbours if from_edges is None else neighbours + from_edges


def readout(graph: jraph.GraphsTuple, h: Nodes) -> Float[Array, "graphs width"]:
    """The sum over each graph's nodes, divided by the training set's mean graph size."""
    return graph.globals.readout @ h / graph.globals.mean_size
