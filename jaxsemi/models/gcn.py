"""The graph convolutional network (Kipf and Welling, 2017)."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph

from jaxsemi.models.norm import BatchNorm
from jaxsemi.models.view import Embedding, FoldedView, Linear, messages, on_nodes, read_out


class GCN(FoldedView):
    """h <- relu(norm(D^-1/2 (A + I) D^-1/2 h W)), and a sum readout of every layer."""

    width: int = 64
    layers: int = 3

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple, train: bool) -> Embedding:
        graph = on_nodes(graph)  # a layer also sees degrees one step further: colours do not do
        h, [level], layers = graph.nodes, graph.globals.levels, []
        scale = jax.lax.rsqrt(1 + level.neighbours @ jnp.ones((len(h), 1)))
        for _ in range(self.layers):
            h = scale * h
            h = Linear(self.width, bias=False)(scale * (h + messages(graph, h)))
            h = nn.relu(BatchNorm()(h, level.multiplicity, train))
            layers.append(h)
        return read_out(graph, layers)
