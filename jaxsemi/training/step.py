"""One run as pure functions: `init`, `step`, `end_epoch`. None knows of seeds or devices."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import jraph
import numpy as np
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Float, Int

from jaxsemi.graphs.batches import PADDING
from jaxsemi.models.network import Networks, Params
from jaxsemi.training import losses, optimiser, pseudo_labels
from jaxsemi.training.losses import LogP, Targets
from jaxsemi.training.pseudo_labels import PseudoLabels
from jaxsemi.training.settings import Settings

RECENT_BATCHES = 31


class Supervision(NamedTuple):
    """All that a run knows of the classes. Hidden labels are already gone."""

    labels: Int[Array, "graphs"]  # -1 where unlabelled
    teacher: Float[Array | np.ndarray, "graphs classes"] | None = None


class Tally(NamedTuple):
    """What the steps of an epoch have met so far."""

    steps: Array
    loss: Array  # their sum
    statistics: Float[Array, "recent all"]  # of the latest batches, flattened

    def add(self, loss: Array, statistics: Any) -> "Tally":
        slot = self.statistics.at[self.steps % len(self.statistics)]
        return Tally(self.steps + 1, self.loss + loss, slot.set(ravel_pytree(statistics)[0]))


class State(NamedTuple):
    params: Params
    moments: Any
    statistics: Any  # of batch norm, as the last step left them
    pseudo: PseudoLabels
    tally: Tally
    epoch: Array
    key: Array


class Summary(NamedTuple):
    """How an epoch went."""

    loss: Float[Array, ""]
    accuracy: Float[Array, "views"]  # on the labelled graphs, which the views train on
    agreement: Float[Array, ""]  # the share of unlabelled graphs on which the views agree
    pseudo_labels: Int[Array, "views classes"]  # the unlabelled graphs given to each class


class Plan(NamedTuple):
    """The work of one call on a stack of batches."""

    rates: Float[Array | np.ndarray, "most"]  # the learning rate of each sweep
    sweeps: int  # how many of those to make
    ends: bool  # whether a sweep ends an epoch, or other stacks are still to come


@dataclass(frozen=True)
class Trainer:
    """The paper's method. Its ablations, one view alone and three-view are settings of it."""

    networks: Networks
    settings: Settings
    tokens: int

    def init(self, key: Array, batch: jraph.GraphsTuple, graphs: int, batches: int) -> State:
        key, weights = jax.random.split(key)
        params, statistics = self.networks.create(weights, batch, self.tokens)
        views, classes = len(self.networks.views), self.networks.classes
        recent = jnp.zeros((min(batches, RECENT_BATCHES), len(ravel_pytree(statistics)[0])))
        return State(
            params=params,
            moments=optimiser.init(params),
            statistics=statistics,
            pseudo=pseudo_labels.init(views, graphs, classes),
            tally=Tally(jnp.zeros((), jnp.int32), jnp.zeros(()), recent),
            epoch=jnp.zeros((), jnp.int32),
            key=key,
        )

    def step(
        self, state: State, batch: jraph.GraphsTuple, supervision: Supervision, rate: Array
    ) -> State:
        """Update both views on one batch, and note what they said of its graphs."""
        key, noise = jax.random.split(state.key)
        index = batch.globals.index

        def objective(params: Params) -> tuple[Array, tuple[LogP, Any]]:
            out, statistics = self.networks.train(params, state.statistics, batch, noise)
            loss = self.loss(out.log_p, index, state, supervision)
            return loss + losses.mean_over(index != PADDING, out.penalty), (out.log_p, statistics)

        differentiate = jax.value_and_grad(objective, has_aux=True)
        (loss, (log_p, statistics)), grads = differentiate(state.params.used_by(batch))
        params, moments = optimiser.update(state.params, state.moments, grads, batch, rate)
        pseudo = state.pseudo._replace(seen=state.pseudo.seen.at[:, index].set(log_p, mode="drop"))
        tally = state.tally.add(loss, statistics)
        return State(params, moments, statistics, pseudo, tally, state.epoch, key)

    def loss(self, log_p: LogP, index: Array, state: State, supervision: Supervision) -> Array:
        """L_pre in the first epochs and L_co + L_self after them; or else a teacher's loss."""
        s, real = self.settings, index != PADDING
        index = jnp.where(real, index, 0)
        if supervision.teacher is not None:
            return losses.mean_over(real, losses.teaching(log_p, supervision.teacher[index]))

        def in_batch(targets: Targets) -> Targets:
            return Targets(targets.label[:, index], targets.weight[:, index] * real)

        labels = supervision.labels[index]
        truth = Targets(labels[None], (real & (labels >= 0)).astype(float)[None])
        lambda_js = s.lambda_js * losses.js_ramp(state.epoch, s.num_warmup)
        from_other, own = in_batch(state.pseudo.from_other), in_batch(state.pseudo.own)
        return jnp.where(
            state.epoch < s.num_pre,
            losses.pre_training(log_p, truth, real & (labels < 0), lambda_js),
            losses.co_training(log_p, truth, from_other, real.sum(), s.lambda_co)
            + losses.self_training(log_p, truth, own, s.keep_labels),
        )

    def steps(
        self, state: State, stack: jraph.GraphsTuple, supervision: Supervision, rate: Array
    ) -> State:
        """A step on each of a stack of equally shaped batches, in random order."""

        def one(state: State, place: Array) -> tuple[State, None]:
            batch = jax.tree.map(lambda leaf: leaf[place], stack)
            return self.step(state, batch, supervision, rate), None

        key, shuffle = jax.random.split(state.key)
        order = jax.random.permutation(shuffle, len(stack.n_node))
        return jax.lax.scan(one, state._replace(key=key), order)[0]

    def epochs(
        self, state: State, stack: jraph.GraphsTuple, supervision: Supervision, plan: Plan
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

    def end_epoch(self, state: State, supervision: Supervision) -> tuple[State, Summary]:
        """Renew the pseudo-labels, and sum the epoch up."""
        key, ties = jax.random.split(state.key)
        labels, tally, epoch = supervision.labels, state.tally, state.epoch + 1
        said = state.pseudo.seen.argmax(-1)
        given = jax.nn.one_hot(jnp.where(labels < 0, said, -1), self.networks.classes, dtype=int)
        summary = Summary(
            loss=tally.loss / tally.steps,
            accuracy=(said == labels).sum(1) / (labels >= 0).sum(),
            agreement=losses.mean_over(labels < 0, said[0] == said[-1]),
            pseudo_labels=given.sum(1),
        )
        state = state._replace(
            pseudo=pseudo_labels.renew(state.pseudo, labels, epoch, ties, self.settings),
            tally=Tally(0 * tally.steps, 0 * tally.loss, tally.statistics),
            epoch=epoch,
            key=key,
        )
        return state, summary
