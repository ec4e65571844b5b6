"""The labels that the views give to the unlabelled graphs, renewed after each epoch."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int

from jaxsemi.training.losses import Labelling, LogP, PerView, entropy
from jaxsemi.training.settings import Settings

ALIGNMENT_ROUNDS = 10  # of iterative scaling


class PseudoLabels(NamedTuple):
    seen: LogP  # what each view said of each graph when it last met it
    from_other: Labelling  # y' and omega * gamma, for L_pseudo
    own: Labelling  # the unlabelled graphs in L', for L_self


def init(views: int, graphs: int, classes: int) -> PseudoLabels:
    none = Labelling(jnp.zeros((views, graphs), jnp.int32), jnp.zeros((views, graphs)))
    uniform = jax.nn.log_softmax(jnp.zeros((views, graphs, classes)))
    return PseudoLabels(uniform, none, none)


def renew(
    pseudo: PseudoLabels, labels: Int[Array, "graphs"], epoch: Array, key: Array, s: Settings
) -> PseudoLabels:
    """The pseudo-labels for `epoch`, from the probabilities seen in the epoch before it."""
    seen = aligned(pseudo.seen, labels)
    if s.co_training:
        offers = offered(seen, labels, s.omega, s.gamma)
        pseudo = pseudo._replace(from_other=to_other_view(offers))
    if s.self_training:
        member = pseudo.own.weight > 0
        joins = surest(seen, (labels < 0) & ~member, s.top_k, key)
        since = epoch - s.num_pre
        reset = jnp.logical_or(since <= 0, since % s.beta == 0 if s.beta else False)
        label = jnp.where(member, pseudo.own.label, seen.argmax(-1))
        pseudo = pseudo._replace(own=Labelling(label, ((member | joins) & ~reset).astype(float)))
    return pseudo


def aligned(log_p: LogP, labels: Int[Array, "graphs"]) -> LogP:
    """Shifted so that the unlabelled graphs have the labelled ones' class shares.

    Otherwise gamma, which weights a class up as it gets rarer, drives them towards equal shares.
    """
    shares, unlabelled = jax.nn.one_hot(labels, log_p.shape[-1]).sum(0), labels[:, None] < 0

    def shift(_: int, log_p: LogP) -> LogP:
        given = (jnp.exp(log_p) * unlabelled).sum(1, keepdims=True)
        return jax.nn.log_softmax(log_p + jnp.log(shares + 1e-6) - jnp.log(given + 1e-6))

    return jax.lax.fori_loop(0, ALIGNMENT_ROUNDS, shift, log_p)


def offered(
    log_p: LogP, labels: Int[Array, "graphs"], omega: bool = True, gamma: bool = True
) -> Labelling:
    """Each view's most probable class for each unlabelled graph, weighted by omega * gamma.

    omega = 1 - H(Z) / log N, and gamma = 1 / (labelled + pseudo-labelled graphs of the class).
    Without gamma every class counts as one of average size, so the loss keeps its scale.
    """
    graphs, classes = log_p.shape[1:]
    label = log_p.argmax(-1)
    sizes = jax.nn.one_hot(jnp.where(labels < 0, label, labels), classes).sum(1)
    certainty: PerView | float = 1 - entropy(log_p) / jnp.log(classes) if omega else 1.0
    size = jnp.take_along_axis(sizes, label, 1) if gamma else graphs / classes
    return Labelling(label, jnp.where(labels < 0, certainty / size, jnp.zeros(label.shape)))


def to_other_view(labelling: Labelling) -> Labelling:
    return Labelling(labelling.label[::-1], labelling.weight[::-1])


def surest(
    log_p: LogP, eligible: Bool[Array, "#views graphs"], top_k: int, key: Array
) -> Bool[Array, "views graphs"]:
    """For each view, the `top_k` eligible graphs of each predicted class that it is surest of."""
    graphs, classes = log_p.shape[1:]
    predicted = jax.nn.one_hot(log_p.argmax(-1), classes, dtype=bool)
    # Doubt orders graphs as confidence does, but does not round to a tie when a softmax saturates.
    doubt = jax.nn.logsumexp(log_p, axis=-1, where=~predicted)
    shuffle = jax.random.permutation(key, graphs)  # no tie is broken by position in the file
    score = jnp.where(predicted & eligible[..., None], -doubt[..., None], -jnp.inf)[:, shuffle]
    best, place = jax.lax.top_k(score.swapaxes(1, 2), min(top_k, graphs))
    view = jnp.arange(len(log_p))[:, None, None]
    return jnp.zeros(doubt.shape, bool).at[view, shuffle[place]].max(best > -jnp.inf)
