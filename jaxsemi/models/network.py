"""Any view becomes a classifier: embedded inputs before it, and a head after."""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jaxtyping import Array, Float

from jaxsemi.errors import InputError
from jaxsemi.graphs.batches import PADDING
from jaxsemi.graphs.encoding import UNKNOWN
from jaxsemi.models.norm import BatchNorm
from jaxsemi.models.view import Embedding, FoldedView, Linear, Lookup, on_nodes
from jaxsemi.records import stored

DROPOUT = 0.5  # of the embedding; dropping nodes or edges would undo the folding
NOISE = 1.0  # on it, in standard deviations: a view that learns through noise can pass its teacher
FEW_TOKENS = 512  # among more, most are rare

type TokenTables = Float[Array, "tokens views width"]


@stored("parameters", "token_embeddings networks")
class Params(NamedTuple):
    tables: TokenTables  # the token embeddings: all of them, or the rows that one batch uses
    networks: Any

    def used_by(self, batch: jraph.GraphsTuple) -> "Params":
        rows = self.tables.at[batch.nodes.vocabulary].get(mode="fill", fill_value=0)
        return self._replace(tables=rows)


class Forward(NamedTuple):
    scores: Float[Array, "views graphs outputs"]  # logits, or standardised measurements
    calm: Float[Array, "views graphs outputs"]  # the same without noise
    embeddings: tuple[Float[Array, "graphs width"], ...]
    penalty: Float[Array, "graphs"]
    layers: tuple[tuple[Array, ...], ...]  # of each view, as in `Embedding`


class Networks(nn.Module):
    """The views side by side. They share no parameters.

    The token embeddings are an argument, so that a step can pass only the rows of its batch.
    """

    views: Sequence[nn.Module]
    outputs: tuple[int, ...]
    width: int
    normalised: bool
    token_scale: float | None
    token_noise: float

    @property
    def folds(self) -> bool:
        return all(isinstance(view, FoldedView) for view in self.views)

    @nn.compact
    def __call__(self, batch: jraph.GraphsTuple, rows: TokenTables, train: bool) -> Forward:
        scores, vectors, layers, penalty = [], [], [], jnp.zeros(len(batch.n_node))
        real = (batch.globals.index != PADDING).astype(float)
        if train and self.token_noise:
            noise = jax.random.normal(self.make_rng("dropout"), rows.shape)
            rows += self.token_noise * self.width**-0.5 * noise
        if self.token_scale is not None:
            shared = self.param("shared", nn.initializers.normal(self.width**-0.5), rows.shape[1:])
            rows = self.token_scale * rows + shared
        for v, view in enumerate(self.views):
            embedding = _call(view, self._embed(batch, rows[:, v], f"attributes_{v}"), train)
            scores.append(self._head(v, embedding.vectors, real, train))
            vectors.append(embedding.vectors)
            layers.append(embedding.layers)
            penalty += embedding.penalty
        noisy, calm = jnp.stack(scores, axis=1)
        return Forward(noisy, calm, tuple(vectors), penalty, tuple(layers))

    def _head(self, v: int, x: Array, real: Array, train: bool) -> Array:
        """Sums over nodes are positive and heavy-tailed. Left so, they swamp a graph's size."""
        if self.normalised:
            x = BatchNorm(name=f"head_norm_{v}")(jnp.arcsinh(x), real, train)
        noisy = x + NOISE * jax.random.normal(self.make_rng("dropout"), x.shape) if train else x
        both = jnp.stack([nn.Dropout(DROPOUT, deterministic=not train)(noisy), x])
        return Linear(sum(self.outputs), name=f"head_{v}")(both)

    def _embed(self, batch: jraph.GraphsTuple, table: Array, name: str) -> jraph.GraphsTuple:
        features = batch.nodes
        own, around = [(features.labels, table)], [(features.labels_around, table)]
        if count := features.attributes.shape[1]:
            # Together the attributes start as long as one token.
            spread = nn.initializers.normal((count * self.width) ** -0.5)
            directions = self.param(name, spread, (count, self.width))
            own.append((features.attributes, directions))
            around.append((features.attributes_around, directions))
        return batch._replace(
            nodes=Lookup(tuple(own), messages=Lookup(tuple(around))),
            edges=None if batch.edges is None else table[batch.edges],
            globals=batch.globals._replace(table=table),
        )

    @nn.nowrap
    def create(self, key: Array, batch: jraph.GraphsTuple, tokens: int) -> tuple[Params, Any]:
        """New parameters and norm statistics. The unknown token starts at zero, and stays."""
        first, second = jax.random.split(key)
        spread = self.width**-0.5 * common_share(tokens)  # a rare one's random start stays as noise
        tables = spread * jax.random.normal(first, (tokens, len(self.views), self.width))
        params = Params(tables.at[UNKNOWN].set(0), None)
        variables = dict(self.init(second, batch, params.used_by(batch).tables, False))
        return params._replace(networks=variables.pop("params")), variables

    @nn.nowrap
    def train(
        self, used: Params, statistics: Any, batch: jraph.GraphsTuple, key: Array
    ) -> tuple[Forward, Any]:
        """The outputs under the batch's own norm statistics, and those statistics."""
        variables = {"params": used.networks, **statistics}
        out, statistics = self.apply(
            variables, batch, used.tables, True, rngs=key, mutable=list(statistics)
        )
        return out, statistics  # type: ignore[return-value]

    @nn.nowrap
    def predict(self, params: Params, statistics: Any, batch: jraph.GraphsTuple) -> Forward:
        variables = {"params": params.networks, **statistics}
        return self.apply(variables, batch, params.used_by(batch).tables, False)  # type: ignore[return-value]


def common_share(tokens: int) -> float:
    """Roughly, the share of a vocabulary that training meets often."""
    return min(FEW_TOKENS / tokens, 1)


def _call(view: nn.Module, graph: jraph.GraphsTuple, train: bool) -> Embedding:
    if isinstance(view, FoldedView):
        return view(graph, train)
    options = {"train": train} if "train" in inspect.signature(view.__call__).parameters else {}
    out: Any = view(on_nodes(graph)._replace(globals=None), **options)
    vectors = out.globals if isinstance(out, jraph.GraphsTuple) else out
    if jnp.ndim(vectors) != 2 or len(vectors) != len(graph.n_node):
        raise InputError(
            f"{type(view).__name__} must return one vector for each of the batch's "
            f"{len(graph.n_node)} graphs, padding included, not the shape {jnp.shape(vectors)}."
        )
    return Embedding(jnp.where(jraph.get_graph_padding_mask(graph)[:, None], vectors, 0))
