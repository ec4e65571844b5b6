"""GraphSAGE (Hamilton, Ying and Leskovec, 2017), as a view and as the stack inside DIFFPOOL."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import flax.linen as nn
import jraph
from jaxtyping import Array, Float

from jaxsemi.models.norm import BatchNorm
from jaxsemi.models.view import (
    Embedding,
    FoldedView,
    Linear,
    Nodes,
    damped,
    messages,
    passed_on,
    readout,
)


class Wiring(NamedTuple):
    """All that a SAGE stack asks of a batch, whether its adjacency is dense or sparse."""

    neighbour_sum: Callable[[Nodes], Nodes]
    weights: Callable[[int], Float[Array, "rows"]]  # of a layer's rows, in its norm
    degrees: Callable[[int], Float[Array, "rows"]]
    readout: Callable[[int, Nodes], Array]
    passed_on: Callable[[int, Nodes], Nodes] = lambda layer, h: h

    @classmethod
    def of(cls, graph: jraph.GraphsTuple) -> Self:
        return cls(
            neighbour_sum=partial(messages, graph),
            weights=lambda layer: graph.globals.level(layer).multiplicity,
            degrees=lambda layer: graph.globals.level(layer).degrees,
            readout=partial(readout, graph),
            passed_on=partial(passed_on, graph),
        )


class SageStack(nn.Module):
    """h <- norm(relu(W h + V sum of neighbours / (1 + degree)^damping + b)), for each width."""

    widths: tuple[int, int, int]
    damping: float

    @nn.compact
    def __call__(self, h: Nodes, wiring: Wiring, train: bool) -> tuple[Nodes, list[Array]]:
        """The last layer, and each one before its norm."""
        layers = []
        for layer, width in enumerate(self.widths):
            own, around = Linear(width)(h), Linear(width, bias=False)(wiring.neighbour_sum(h))
            layers.append(h := nn.relu(own + damped(around, wiring.degrees(layer), self.damping)))
            h = wiring.passed_on(layer, BatchNorm()(h, wiring.weights(layer), train))
        return h, layers


class GraphSAGE(FoldedView):
    """One SAGE stack and a sum readout."""

    width: int = 64
    damping: float = 0.5

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple, train: bool) -> Embedding:
        h, _ = SageStack((self.width,) * 3, self.damping)(graph.nodes, Wiring.of(graph), train)
        return Embedding(readout(graph, -1, h), layers=(h,))
