"""What a view is, and the sums that views are made of."""

from typing import NamedTuple

import flax.linen as nn
import jraph
from jaxtyping import Array, Float

Nodes = Float[Array, "nodes width"]


class Embedding(NamedTuple):
    vectors: Float[Array, "graphs width"]
    penalty: Float[Array, "graphs"] | float = 0.0  # the view's own loss, added in every phase


class FoldedView(nn.Module):
    """A network that weights nodes by their multiplicity, and so may run on folded graphs.

    It is called with a batch whose `nodes` are vectors. Any other Flax module is a view too:
    it gets the graphs unfolded.
    """

    def __call__(self, graph: jraph.GraphsTuple, train: bool) -> Embedding:
        raise NotImplementedError


def messages(graph: jraph.GraphsTuple, h: Nodes) -> Nodes:
    """For each node, the sum of its neighbours plus the sum of its edges' embeddings."""
    return graph.globals.neighbours @ h + graph.globals.from_edges


def readout(graph: jraph.GraphsTuple, h: Nodes) -> Float[Array, "graphs width"]:
    """The sum over each graph's nodes, divided by the training set's mean graph size."""
    return graph.globals.readout @ h / graph.globals.mean_size
