"""The structure view and the paper's two networks vote, with weights that held-out labels set."""

import logging
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from jaxsemi.hashes import mix
from jaxsemi.methods.structure import structure
from jaxsemi.methods.task import Fit, Task
from jaxsemi.methods.vote import Blend, Vote
from jaxsemi.progress import Callbacks
from jaxsemi.structure.head import Head
from jaxsemi.structure.sample import Sample
from jaxsemi.targets.columns import Kind, Target, Targets, is_one_class_column
from jaxsemi.training.settings import Schedule, Settings

logger = logging.getLogger(__name__)

FEWEST_LABELS = 350  # in a column: with fewer, the networks have only ever cost accuracy
TAUGHT = 0.4  # of the unlabelled graphs; pupils of them all would repeat their teacher's errors
JUDGING = 6  # one label in so many is kept from the networks
SHARES = np.linspace(0, 0.6, 13)  # that the networks may have in the vote
SHARE_WIDTH = 0.12  # of their half-normal prior, whose mean is about the least share
LEAST_SHARE = 0.08  # below which they are not worth their time in predicting


def three_view(task: Task, s: Settings, callbacks: Callbacks) -> Fit:
    """The networks teach each other, and get from the structure view only its surest labels."""
    first, samples = structure(task, s, callbacks), [one.sample for one in task.structure.fittings]
    asked = s != Settings()
    if not asked and max(len(sample.rows) for sample in samples) < FEWEST_LABELS:
        if task is task.cohort.tasks[0]:
            logger.info(
                "With under %d labels the networks cannot earn a vote, so they are not trained.",
                FEWEST_LABELS,
            )
        return first
    from jaxsemi.methods.networks import fit_networks

    schedule = _schedule(task, s, is_one_class_column(task.targets))
    early = min(s.num_pre, schedule.epochs // 4)
    s = replace(s, num_pre=early, num_warmup=min(s.num_warmup, early))
    second, rules, left_out = fit_networks(task, s, schedule, callbacks, _shown), [], []
    assert first.left_out is not None
    for i, (target, sample, own) in enumerate(
        zip(task.targets, samples, first.left_out, strict=True)
    ):
        views = [own, *(outputs[i] for outputs in second.prediction.views.values())]
        rules.append(rule := _blend(target.kind, sample, views, held := _held_out(task, sample)))
        left_out.append(np.where(held[:, None], rule(views), own))
    shares = ", ".join(f"{rule.share:.0%}" for rule in rules)
    if not asked and not any(rule.share for rule in rules):
        logger.info("On held-out labels the networks earned no vote, so the model is without them.")
        return first._replace(history=second.history)
    logger.info("On held-out labels the networks earned %s of the vote.", shares)
    vote = Vote((first.model, second.model), tuple(rules))
    said = vote.combine([first.prediction, second.prediction])
    return Fit(vote, said, second.history, tuple(left_out))


def _held_out(task: Task, sample: Sample) -> np.ndarray:
    """Whole families of near copies, picked by content."""
    keys, families = mix(~task.collection.keys), sample.families
    lowest = np.full(families.max() + 2, np.iinfo(np.uint64).max)
    np.minimum.at(lowest, families, keys)
    held = (families >= 0) & (lowest[families] % JUDGING == task.seed % JUDGING)
    return held & (2 * held.sum() < (families >= 0).sum())


def _shown(task: Task) -> Targets:
    pairs = zip(task.targets, task.structure.fittings, strict=True)
    shown = tuple(target.showing(~_held_out(task, one.sample)) for target, one in pairs)
    return (_with_surest(task, shown[0]),) if is_one_class_column(shown) else shown


def _with_surest(task: Task, target: Target) -> Target:
    """The structure view labels the graphs of each class that it is surest of.

    It is fitted again, so that no held-out label reaches the networks through it.
    """
    outputs, pool = (
        Head.fit(task.collection, target)[1].outputs,
        task.structure.fittings[0].sample.place < 0,
    )
    said, sure = outputs.argmax(1), np.zeros(len(pool), bool)
    for code in np.unique(said[pool]):
        own = pool & (said == code)
        sure |= own & (outputs[:, code] > np.quantile(outputs[own, code], 1 - TAUGHT))
    return replace(target, values=np.where(sure, said, target.values), known=target.known | sure)


def _blend(kind: Kind, sample: Sample, views: list[np.ndarray], held: np.ndarray) -> Blend:
    """With the posterior mean of the networks' share."""
    unseen = np.append(sample.pool, sample.rows[judged := held[sample.rows]])
    candidates = (
        [Blend.of(kind, share, [one[unseen] for one in views]) for share in SHARES]
        if len(unseen)
        else []
    )
    if not judged.any():
        return Blend.of(kind, 0.0, views)
    votes, truth = [one[sample.rows[judged]] for one in views], sample.values[judged]
    losses = np.array([kind.surprisal(rule(votes), truth) for rule in candidates])
    share = float(softmax(-losses - (SHARES / SHARE_WIDTH) ** 2 / 2) @ SHARES)
    return Blend.of(kind, share * (share >= LEAST_SHARE), [one[unseen] for one in views])


def _schedule(task: Task, s: Settings, paired: bool) -> Schedule:
    """Some 500 to 2,000 steps do: small batches for few graphs, and few epochs for many."""
    count = len(task.graphs) if paired else int(np.any([t.known for t in task.targets], 0).sum())
    epochs = s.epochs or min(max(250_000 // count, 5), 18 if paired else 60)
    return Schedule(epochs, min(max(count // 16, 16), 128), 0.004, max(epochs // 4, 1), not paired)
