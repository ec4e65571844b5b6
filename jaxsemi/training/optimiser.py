"""AdamW, which of the token embeddings touches only the rows that a batch uses."""

from typing import Any

import jax
import jax.numpy as jnp
import jraph
import optax
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Bool

from jaxsemi.models.network import Params, TokenTables, common_share

WEIGHT_DECAY = 1.0  # at a rate of 0.001, what no gradient renews fades in a thousand steps
RARE_FLOOR = 10.0  # on a rare token's second moment, in units of its batch's mean
ADAM = optax.scale_by_adam()


def init(params: Params) -> Any:
    return ADAM.init(_flat(params))


def update(
    params: Params, moments: Any, gradients: Params, batch: jraph.GraphsTuple, rate: Array
) -> tuple[Params, Any]:
    """One step, from the gradients of `params.used_by(batch)`.

    With tens of thousands of distinct labels, updating every row would take most of the time.
    """

    def merged(whole: Params, used: Params) -> Params:
        rows = whole.tables.at[batch.nodes.vocabulary]
        return used._replace(tables=rows.set(used.tables, mode="drop"))

    used = moments._replace(mu=moments.mu.used_by(batch), nu=moments.nu.used_by(batch))
    directions, used = ADAM.update(_flat(gradients), used)
    if rare := 1 - common_share(tokens := len(params.tables)):
        pace = _pace(used.nu.tables, batch.nodes.vocabulary < tokens, RARE_FLOOR * rare)
        directions = directions._replace(tables=pace * directions.tables)
    moved = jax.tree.map(
        lambda p, d: p - rate * (d + WEIGHT_DECAY * p), _flat(params.used_by(batch)), directions
    )
    moved = moved._replace(networks=ravel_pytree(params.networks)[1](moved.networks))
    moments = used._replace(mu=merged(moments.mu, used.mu), nu=merged(moments.nu, used.nu))
    return merged(params, moved), moments


def _pace(squares: TokenTables, real: Bool[Array, "tokens"], floor: float) -> TokenTables:
    """Shortens the steps of tokens whose gradients are small beside the others'.

    Adam makes a full step of the faintest gradient, even of one that only leaks through a batch
    norm. An unlabelled graph's rare tokens would grow on those, and lock in its first guess.
    """
    usual = squares.mean((0, 2), keepdims=True, where=real[:, None, None])
    return jnp.sqrt(squares / (squares + floor * usual + 1e-30))


def _flat(params: Params) -> Params:
    """With the networks as one vector, Adam compiles to one kernel and not one for each layer."""
    return params._replace(networks=ravel_pytree(params.networks)[0])
