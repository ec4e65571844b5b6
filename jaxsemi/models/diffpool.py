"""Differentiable pooling (Ying, You, Morris, Ren, Hamilton and Leskovec, 2018)."""

from collections.abc import Callable
from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
import jraph
from jaxtyping import Array, Bool, Float

from jaxsemi.models.sage import SageStack, Wiring
from jaxsemi.models.view import Embedding, FoldedView, Nodes

ENTROPY_WEIGHT = 0.01  # at 1, it and an undivided link loss cost 0.8 points on NCI1
EPSILON = 1e-12


class Sums(NamedTuple):
    """All that DIFFPOOL asks of a batch, whether its adjacency is dense or sparse."""

    wiring: Wiring
    mean_size: Array | float
    neighbours: Callable[[Nodes], Nodes]  # A h, without the edges' embeddings
    total: Callable[[Nodes], Array]  # the sum over each graph's nodes
    contract: Callable[[Nodes, Nodes], Array]  # S^T Z for each graph


class DiffPool(FoldedView):
    """Pools a graph to X' = S^T Z and A' = S^T A S, and reads out a stack on that dense graph.

    Z and the soft assignments S come from SAGE stacks. The penalty is the link loss
    ||A - S S^T|| / n^2 plus 0.01 times the mean entropy of S. No n x n matrix is formed, as
    ||A - S S^T||^2 = sum(A) - 2 tr(S^T A S) + ||S^T S||^2.
    """

    width: int = 64
    clusters: int = 16
    shortcut: bool = True  # also read out the layers of Z, as GIN does its own
    damping: float = 0.5  # of the sums over a node's neighbours; not of those over clusters

    def __call__(self, graph: jraph.GraphsTuple, train: bool) -> Embedding:
        return self.pool(graph.nodes, _sparse_sums(graph), train)

    def dense(
        self,
        x: Float[Array, "graphs n width"],
        adjacency: Float[Array, "graphs n n"],
        mask: Bool[Array, "graphs n"],
        mean_size: float = 1.0,
        train: bool = False,
    ) -> Embedding:
        """The same network, with the same parameters, on dense padded graphs."""
        return self.pool(x.reshape(mask.size, -1), _dense_sums(adjacency, mask, mean_size), train)

    @nn.compact
    def pool(self, h: Nodes, sums: Sums, train: bool) -> Embedding:
        def stack(name: str, out: int, h: Nodes, sums: Sums) -> tuple[Nodes, list[Array]]:
            damping = 0.0 if name == "pooled" else self.damping
            module = SageStack((self.width, self.width, out), damping, name=name)
            return module(h, sums.wiring, train)

        z, early = stack("features", self.width, h, sums)
        log_s = nn.log_softmax(stack("assign", self.clusters, h, sums)[0])
        s = jnp.exp(log_s)
        x, adjacency, overlap = (sums.contract(s, y) for y in (z, sums.neighbours(s), s))

        size = sums.total(jnp.ones((len(s), 1)))[:, 0]
        n = jnp.maximum(size, 1)
        edges = adjacency.sum((1, 2))  # sum(A), since each row of S sums to 1
        squared = edges - 2 * jnp.trace(adjacency, axis1=1, axis2=2) + (overlap**2).sum((1, 2))
        link = jnp.sqrt(jnp.maximum(squared, EPSILON)) / n**2
        entropy = -sums.total(s * log_s).sum(1) / n

        real = jnp.broadcast_to(size[:, None] > 0, x.shape[:2])
        pooled = _dense_sums(adjacency / sums.mean_size, real, self.clusters)
        h, _ = stack("pooled", self.width, x.reshape(real.size, -1) / sums.mean_size, pooled)
        layers = tuple(early) if self.shortcut else ()
        readouts = (sums.wiring.readout(layer, values) for layer, values in enumerate(layers))
        vectors = jnp.hstack([pooled.total(h) / self.clusters, *readouts])
        return Embedding(vectors, link + ENTROPY_WEIGHT * entropy, layers)


def _sparse_sums(graph: jraph.GraphsTuple) -> Sums:
    layout, nodes = graph.globals, graph.globals.levels[-1]
    graphs, chunks = len(layout.index), len(layout.chunk_sum.forward.data)

    def chunked(h: Nodes) -> Array:
        return (layout.to_chunks @ h).reshape(chunks, -1, h.shape[1])

    def contract(s: Nodes, z: Nodes) -> Array:
        parts = jnp.einsum("cnk,cnw->ckw", chunked(nodes.multiplicity[:, None] * s), chunked(z))
        return (layout.chunk_sum @ parts.reshape(chunks, -1)).reshape(graphs, *parts.shape[1:])

    return Sums(
        wiring=Wiring.of(graph),
        mean_size=layout.mean_size,
        neighbours=lambda h: nodes.neighbours @ h,
        total=lambda h: nodes.readout @ h,
        contract=contract,
    )


def _dense_sums(adjacency: Array, mask: Array, mean_size: float) -> Sums:
    weights = mask.astype(adjacency.dtype)

    def split(h: Nodes) -> Array:
        return h.reshape(*mask.shape, -1)

    def neighbours(h: Nodes) -> Nodes:
        return (adjacency @ split(h)).reshape(h.shape)

    def total(h: Nodes) -> Array:
        return jnp.einsum("gn,gnw->gw", weights, split(h))

    return Sums(
        wiring=Wiring(
            neighbour_sum=neighbours,
            weights=lambda _: weights.ravel(),
            degrees=lambda _: adjacency.sum(-1).ravel(),
            readout=lambda _, h: total(h) / mean_size,
        ),
        mean_size=mean_size,
        neighbours=neighbours,
        total=total,
        contract=lambda s, z: jnp.einsum("gn,gnk,gnw->gkw", weights, split(s), split(z)),
    )
