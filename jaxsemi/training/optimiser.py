"""AdamW, which of the token embeddings touches only the rows that a batch uses."""

from typing import Any

import jax
import jraph
import optax
from jax.flatten_util import ravel_pytree
from jaxtyping import Array

from jaxsemi.models.network import Params

WEIGHT_DECAY = 1.0  # at a rate of 0.001, what no gradient renews fades in a thousand steps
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
    moved = jax.tree.map(
        lambda p, d: p - rate * (d + WEIGHT_DECAY * p), _flat(params.used_by(batch)), directions
    )
    moved = moved._replace(networks=ravel_pytree(params.networks)[1](moved.networks))
    moments = used._replace(mu=merged(moments.mu, used.mu), nu=merged(moments.nu, used.nu))
    return merged(params, moved), moments


def _flat(params: Params) -> Params:
    """With the networks as one vector, Adam compiles to one kernel and not one for each layer."""
    return params._replace(networks=ravel_pytree(params.networks)[0])
