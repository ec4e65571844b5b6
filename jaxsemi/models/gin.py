"""The graph isomorphism network (Xu, Hu, Leskovec and Jegelka, 2019)."""

import flax.linen as nn
import jraph

from jaxsemi.models.norm import BatchNorm
from jaxsemi.models.view import Embedding, FoldedView, Linear, messages, passed_on, read_out


class GIN(FoldedView):
    """h <- MLP((1 + eps) h + sum of neighbours) with eps = 0, and a sum readout of every layer."""

    width: int = 64
    layers: int = 5

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple, train: bool) -> Embedding:
        h, layers = graph.nodes, []
        for layer in range(self.layers):
            h = Linear(self.width, bias=False)(h + messages(graph, h))
            h = nn.relu(BatchNorm()(h, graph.globals.level(layer).multiplicity, train))
            h = nn.relu(Linear(self.width)(h))
            layers.append(h)
            h = passed_on(graph, layer, h)
        return read_out(graph, layers)
