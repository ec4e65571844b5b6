"""GraphSAGE (Hamilton, Ying and Leskovec, 2017), as a view and as the stack inside DIFFPOOL."""

from collections.abc import Callable
from functools import partial

import flax.linen as nn
import jraph
from jaxtyping import Array, Float

from jaxsemi.models.norm import BatchNorm
from jaxsemi.models.view import Embedding, FoldedView, Linear, Nodes, messages, readout


class SageStack(nn.Module):
    """h <- norm(relu(W h + V sum of neighbours + b)), once for each of `widths`.

    It sums, since the mean of constant features is blind to structure.
    """

    widths: tuple[int, ...]

    @nn.compact
    def __call__(
        self,
        h: Nodes,
        neighbour_sum: Callable[[Nodes], Nodes],
        weights: Float[Array, "nodes"],
        train: bool,
    ) -> Nodes:
        for width in self.widths:
            h = Linear(width)(h) + Linear(width, bias=False)(neighbour_sum(h))
            h = BatchNorm()(nn.relu(h), weights, train)
        return h


class GraphSAGE(FoldedView):
    """One SAGE stack and a sum readout."""

    width: int = 64
    layers: int = 3

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple, train: bool) -> Embedding:
        stack = SageStack((self.width,) * self.layers)
        h = stack(graph.nodes, partial(messages, graph), graph.globals.multiplicity, train)
        return Embedding(readout(graph, h))
