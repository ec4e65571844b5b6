"""The graph isomorphism network (Xu, Hu, Leskovec and Jegelka, 2019)."""

import flax.linen as nn
import jraph

from jaxsemi.models.norm import BatchNorm
from jaxsemi.models.view import Embedding, FoldedView, Linear, damped, messages, passed_on, read_out


class GIN(FoldedView):
    """h <- MLP((h + sum of neighbours) / (1 + degree)^damping), and a readout of every layer."""

    width: int = 64
    layers: int = 5
    damping: float = 0.5

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple, train: bool) -> Embedding:
        h, layers = graph.nodes, []
        for layer in range(self.layers):
            level = graph.globals.level(layer)
            h = Linear(self.width, bias=False)(h + messages(graph, h))
            h = damped(h, level.degrees, self.damping)
            h = nn.relu(BatchNorm()(h, level.multiplicity, train))
            h = nn.relu(Linear(self.width)(h))
            layers.append(h)
            h = passed_on(graph, layer, h)
        return read_out(graph, layers)
