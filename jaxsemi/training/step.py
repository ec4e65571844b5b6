"""The paper's step, with both views, their losses and their pseudo-labels."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import jraph
from jaxtyping import Array, Int

from jaxsemi.graphs.batches import PADDING
from jaxsemi.models.network import Forward
from jaxsemi.training import losses, pseudo_labels
from jaxsemi.training.losses import Labelling
from jaxsemi.training.settings import Settings
from jaxsemi.training.trainer import State, Summary, Trainer

type Labels = Int[Array, "graphs"]  # -1 where unlabelled, which `one_hot` maps to zeros


class Terms(NamedTuple):
    """The parts of the loss, each with its weight."""

    labels: Array
    js: Array
    co_training: Array
    self_training: Array


@dataclass(frozen=True)
class CoTrainer(Trainer):
    """The paper's method. Its ablations are settings of it."""

    settings: Settings

    def init(self, key: Array, batch: jraph.GraphsTuple, graphs: int, recent: int) -> State:
        pseudo = pseudo_labels.init(len(self.networks.views), graphs, *self.networks.outputs)
        state = super().init(key, batch, graphs, recent)
        return state._replace(pseudo=pseudo, pulls=jnp.zeros(len(Terms._fields)))

    def step(
        self, state: State, batch: jraph.GraphsTuple, supervision: Labels, rate: Array
    ) -> State:
        """Update both views on one batch, and note what they said of its graphs."""
        (key, noise), index = jax.random.split(state.key), batch.globals.index

        def terms(scores: Array) -> Array:
            return jnp.stack(self.terms(scores, index, state, supervision))

        def loss(out: Forward) -> Array:
            return terms(out.scores).sum() + losses.mean_over(index != PADDING, out.penalty)

        moved, out = self.descend(state, batch, loss, noise, rate)
        seen = state.pseudo.seen.at[:, index].set(jax.nn.log_softmax(out.calm), mode="drop")
        pulls = state.pulls + jnp.abs(jax.jacrev(terms)(out.scores)).sum((1, 2, 3))
        return moved._replace(pseudo=state.pseudo._replace(seen=seen), pulls=pulls, key=key)

    def terms(self, scores: Array, index: Array, state: State, labels: Labels) -> Terms:
        """L_pre = L_s + lambda_JS JS in the first epochs, and after them L_co + L_self.

        L_co = lambda_co mu L_s + L_pseudo, and L_self is CE on L', which holds the true labels.
        """
        s, real, log_p = self.settings, index != PADDING, jax.nn.log_softmax(scores)
        index, early = jnp.where(real, index, 0), state.epoch < s.num_pre

        def on(labelling: Labelling) -> Array:
            here = Labelling(labelling.label[:, index], labelling.weight[:, index] * real)
            return ~early * losses.cross_entropy(log_p, here)

        known = labels[index] >= 0
        truth = Labelling(labels[index][None], (real & known).astype(float)[None])
        labelled = losses.labelled_count(truth)
        weight = jnp.where(early, 1, s.lambda_co * real.sum() / labelled + s.keep_labels)
        js = losses.mean_over(real & ~known, losses.jensen_shannon(log_p))
        # Over an epoch gamma sums to 1 in each class, so this makes L_pseudo a class-balanced mean.
        balanced = len(labels) / log_p.shape[-1] / real.sum()
        return Terms(
            labels=weight * losses.supervised(log_p, truth),
            js=early * s.lambda_js * losses.js_ramp(state.epoch, s.num_warmup) * js,
            co_training=balanced * on(state.pseudo.from_other),
            self_training=on(state.pseudo.own) / labelled,
        )

    def end_epoch(self, state: State, supervision: Labels) -> tuple[State, Summary]:
        """Renew the pseudo-labels, and sum the epoch up."""
        state, summary = super().end_epoch(state, supervision)
        key, ties = jax.random.split(state.key)
        labels, said = supervision, state.pseudo.seen.argmax(-1)
        given = jax.nn.one_hot(jnp.where(labels < 0, said, -1), *self.networks.outputs, dtype=int)
        pseudo = pseudo_labels.renew(state.pseudo, labels, state.epoch, ties, self.settings)
        return state._replace(pseudo=pseudo, pulls=0 * state.pulls, key=key), summary | {
            "accuracy": (said == labels).sum(1) / (labels >= 0).sum(),  # of each view, in training
            "agreement": losses.mean_over(labels < 0, said[0] == said[-1]),
            "pseudo_labels": given.sum(1),  # how many each view gives to each class
            "gradient_shares": state.pulls
            / (state.pulls.sum() + 1e-30),  # of `Terms`, at the logits
        }
