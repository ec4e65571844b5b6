"""The paper's step, with both views, their losses and their pseudo-labels."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import jraph
import numpy as np
from jaxtyping import Array, Float, Int

from jaxsemi.graphs.batches import PADDING
from jaxsemi.models.network import Forward
from jaxsemi.training import losses, pseudo_labels
from jaxsemi.training.losses import Labelling, LogP
from jaxsemi.training.settings import Settings
from jaxsemi.training.trainer import State, Summary, Trainer


class Supervision(NamedTuple):
    """All that a run knows of the classes. Hidden labels are already gone."""

    labels: Int[Array, "graphs"]  # -1 where unlabelled, which `one_hot` maps to zeros
    teacher: Float[Array | np.ndarray, "graphs classes"] | None = None


@dataclass(frozen=True)
class CoTrainer(Trainer):
    """The paper's method. Its ablations, one view alone and three-view are settings of it."""

    settings: Settings

    def init(self, key: Array, batch: jraph.GraphsTuple, graphs: int, recent: int) -> State:
        pseudo = pseudo_labels.init(len(self.networks.views), graphs, self.networks.classes)
        return super().init(key, batch, graphs, recent)._replace(pseudo=pseudo)

    def step(
        self, state: State, batch: jraph.GraphsTuple, supervision: Supervision, rate: Array
    ) -> State:
        """Update both views on one batch, and note what they said of its graphs."""
        (key, noise), index = jax.random.split(state.key), batch.globals.index

        def loss(out: Forward) -> Array:
            penalty = losses.mean_over(index != PADDING, out.penalty)
            return self.loss(out.log_p, index, state, supervision) + penalty

        state, out = self.descend(state, batch, loss, noise, rate)
        seen = state.pseudo.seen.at[:, index].set(out.log_p, mode="drop")
        return state._replace(pseudo=state.pseudo._replace(seen=seen), key=key)

    def loss(self, log_p: LogP, index: Array, state: State, supervision: Supervision) -> Array:
        """L_pre in the first epochs and L_co + L_self after them; or else a teacher's loss."""
        s, real = self.settings, index != PADDING
        index = jnp.where(real, index, 0)
        if supervision.teacher is not None:
            return losses.mean_over(real, losses.teaching(log_p, supervision.teacher[index]))

        def in_batch(labelling: Labelling) -> Labelling:
            return Labelling(labelling.label[:, index], labelling.weight[:, index] * real)

        labels = supervision.labels[index]
        truth = Labelling(labels[None], (real & (labels >= 0)).astype(float)[None])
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
        """A step on each batch, in random order."""

        def one(state: State, place: Array) -> tuple[State, None]:
            batch = jax.tree.map(lambda leaf: leaf[place], stack)
            return self.step(state, batch, supervision, rate), None

        key, shuffle = jax.random.split(state.key)
        order = jax.random.permutation(shuffle, len(stack.n_node))
        return jax.lax.scan(one, state._replace(key=key), order)[0]

    def end_epoch(self, state: State, supervision: Supervision) -> tuple[State, Summary]:
        """Renew the pseudo-labels, and sum the epoch up."""
        state, summary = super().end_epoch(state, supervision)
        key, ties = jax.random.split(state.key)
        labels, said = supervision.labels, state.pseudo.seen.argmax(-1)
        given = jax.nn.one_hot(jnp.where(labels < 0, said, -1), self.networks.classes, dtype=int)
        pseudo = pseudo_labels.renew(state.pseudo, labels, state.epoch, ties, self.settings)
        return state._replace(pseudo=pseudo, key=key), summary | {
            "accuracy": (said == labels).sum(1) / (labels >= 0).sum(),  # of each view, in training
            "agreement": losses.mean_over(labels < 0, said[0] == said[-1]),
            "pseudo_labels": given.sum(1),  # how many each view gives to each class
        }
