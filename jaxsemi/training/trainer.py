"""What all ways of training share, as pure functions. None knows of seeds or devices."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import jraph
import numpy as np
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Float

from jaxsemi.models.network import Forward, Networks, Params
from jaxsemi.training import optimiser

type Summary = dict[str, Array]  # how an epoch went; it has at least the loss


class Totals(NamedTuple):
    """What the steps of an epoch have met so far."""

    steps: Array
    loss: Array
    statistics: Float[Array, "recent all"]  # of the latest batches, flattened

    def add(self, loss: Array, statistics: Any) -> "Totals":
        slot = self.statistics.at[self.steps % len(self.statistics)]
        return Totals(self.steps + 1, self.loss + loss, slot.set(ravel_pytree(statistics)[0]))


class State(NamedTuple):
    params: Params
    moments: Any
    statistics: Any  # of batch norm, as the last step left them
    totals: Totals
    epoch: Array
    key: Array
    pseudo: Any = None  # the pseudo-labels, where a trainer keeps any
    pulls: Any = None  # the size of each term's gradient so far in this epoch, likewise


class Plan(NamedTuple):
    """The work of one call on a stack of batches."""

    rates: Float[Array | np.ndarray, "most"]  # the learning rate of each sweep
    sweeps: int  # how many of those to make
    ends: bool  # whether a sweep ends an epoch, or other stacks are still to come


@dataclass(frozen=True)
class Trainer(ABC):
    networks: Networks
    tokens: int

    def init(self, key: Array, batch: jraph.GraphsTuple, graphs: int, recent: int) -> State:
        """`recent` batches will give the norm statistics."""
        key, weights = jax.random.split(key)
        params, statistics = self.networks.create(weights, batch, self.tokens)
        zero, width = jnp.zeros((), jnp.int32), len(ravel_pytree(statistics)[0])
        totals = Totals(zero, jnp.zeros(()), jnp.zeros((recent, width)))
        return State(params, optimiser.init(params), statistics, totals, zero, key)

    def descend(
        self,
        state: State,
        batch: jraph.GraphsTuple,
        loss: Callable[[Forward], Array],
        noise: Array,
        rate: Array,
    ) -> tuple[State, Forward]:
        """Update every view on one batch."""

        def objective(params: Params) -> tuple[Array, tuple[Forward, Any]]:
            out, statistics = self.networks.train(params, state.statistics, batch, noise)
            return loss(out), (out, statistics)

        differentiate = jax.value_and_grad(objective, has_aux=True)
        (value, (out, statistics)), grads = differentiate(state.params.used_by(batch))
        params, moments = optimiser.update(state.params, state.moments, grads, batch, rate)
        totals = state.totals.add(value, statistics)
        return state._replace(
            params=params, moments=moments, statistics=statistics, totals=totals
        ), out

    @abstractmethod
    def step(self, state: State, batch: jraph.GraphsTuple, supervision: Any, rate: Array) -> State:
        """Update every view once."""

    def steps(self, state: State, stack: jraph.GraphsTuple, supervision: Any, rate: Array) -> State:
        """A step on each of a stack of equally shaped batches, in random order."""

        def one(state: State, place: Array) -> tuple[State, None]:
            batch = jax.tree.map(lambda leaf: leaf[place], stack)
            return self.step(state, batch, supervision, rate), None

        key, shuffle = jax.random.split(state.key)
        order = jax.random.permutation(shuffle, len(stack.n_node))
        return jax.lax.scan(one, state._replace(key=key), order)[0]

    def end_epoch(self, state: State, supervision: Any) -> tuple[State, Summary]:
        steps, loss, statistics = state.totals
        totals = Totals(0 * steps, 0 * loss, statistics)
        return state._replace(totals=totals, epoch=state.epoch + 1), {"loss": loss / steps}

    def epochs(
        self, state: State, stack: jraph.GraphsTuple, supervision: Any, plan: Plan
    ) -> tuple[State, Summary]:
        """Sweep over a stack as planned. The summary has a first axis of sweeps."""

        def sweep(i: Array, carried: tuple[State, Summary]) -> tuple[State, Summary]:
            state = self.steps(carried[0], stack, supervision, plan.rates[i])
            ended, summary = self.end_epoch(state, supervision)
            state = jax.tree.map(lambda a, b: jnp.where(plan.ends, a, b), ended, state)
            return state, jax.tree.map(lambda past, new: past.at[i].set(new), carried[1], summary)

        one = jax.eval_shape(self.end_epoch, state, supervision)[1]
        blank = jax.tree.map(lambda x: jnp.zeros((len(plan.rates), *x.shape), x.dtype), one)
        return jax.lax.fori_loop(0, plan.sweeps, sweep, (state, blank))
