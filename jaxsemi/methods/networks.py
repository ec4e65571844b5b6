"""The paper's method, and one network alone: settings of one trainer."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.dealing import deal
from jaxsemi.graphs.encoding import Encoding, is_bare
from jaxsemi.graphs.folding import fold
from jaxsemi.graphs.packing import Packer
from jaxsemi.methods.calibrated import calibrated
from jaxsemi.methods.svm import with_svm
from jaxsemi.methods.task import Fit, Task
from jaxsemi.models.architecture import Architecture
from jaxsemi.progress import Callbacks
from jaxsemi.targets.columns import Target, Targets, is_one_class_column
from jaxsemi.training.inference import TrainedNetworks
from jaxsemi.training.lessons import Lesson, LessonTrainer
from jaxsemi.training.loop import Work, train
from jaxsemi.training.settings import NetworkSettings, Schedule, Settings
from jaxsemi.training.step import CoTrainer

PAPER = Schedule(epochs=200, batch_size=128, learning_rate=0.001, halve_every=80)
SUPERVISED = PAPER._replace(epochs=300, labelled_only=True)
DEGREE_NOISE = 2.0  # where nodes have nothing else, rare degrees would be memorised


@calibrated
def paper(task: Task, s: Settings, callbacks: Callbacks) -> Fit:
    """Two networks teach each other (Xie et al., 2023)."""
    return fit_networks(task, s, PAPER, callbacks)


def supervised(view: str, task: Task, s: Settings, callbacks: Callbacks) -> Fit:
    """One network, trained on the labelled graphs alone."""
    alone = replace(s, views=(view,), keep_labels=True, self_training=False)
    return fit_networks(task, alone, SUPERVISED, callbacks)


_gin, _diffpool = partial(supervised, "gin"), partial(supervised, "diffpool")
gin, gin_svm = calibrated(_gin), with_svm(_gin)
diffpool, diffpool_svm = calibrated(_diffpool), with_svm(_diffpool)


def fit_networks(
    task: Task,
    s: Settings,
    schedule: Schedule,
    callbacks: Callbacks,
    shown: Callable[[Task], Targets] = attrgetter("targets"),
) -> Fit:
    """By the paper's method on one column of classes, and else on the labels alone."""
    schedule = schedule.overridden(s)
    # The step needs none of these, so runs that differ only in them share a compiled program.
    s = replace(s, epochs=None, batch_size=None, learning_rate=None, halve_every=None)
    s = s if len(s.views) == 2 else replace(s, co_training=False)

    def fits(tasks: list[Task]) -> Iterator[Fit]:
        for extras, alike in groupby(tasks, attrgetter("extras")):
            runs = [(shown(one), one.seed) for one in alike]
            yield from _train(task.graphs, extras, runs, s, schedule, callbacks)

    return task.together((s, schedule, shown), fits)


def untrained(
    graphs: GraphSet, s: NetworkSettings, outputs: tuple[int, ...], extras: Iterable[str] = ()
) -> tuple[TrainedNetworks, Packer]:
    """Networks for a collection, still without weights, and what packs its batches."""
    clusters, encoding = s.clusters, Encoding.of(graphs, extras)
    if s.alpha_diffpool is not None:
        clusters = max(2, round(s.alpha_diffpool * float(np.percentile(graphs.sizes, 95))))
    noise = DEGREE_NOISE if is_bare(graphs) else 0.0
    architecture = Architecture(s.views, outputs, s.width, s.alpha_gin, clusters, token_noise=noise)
    packer = Packer(fold(graphs, encoding, merge=architecture.build().folds))
    return TrainedNetworks(architecture, encoding, packer.chunk), packer


def _train(
    graphs: GraphSet,
    extras: tuple[str, ...],
    runs: list[tuple[Targets, int]],
    s: Settings,
    schedule: Schedule,
    callbacks: Callbacks,
) -> Iterator[Fit]:
    shown, seeds = zip(*runs, strict=True)
    blank, packer = untrained(graphs, s, tuple(target.kind.width for target in shown[0]), extras)
    known = [np.any([target.known for target in targets], axis=0) for targets in shown]
    groups = [(one,) if schedule.labelled_only else (one, ~one) for one in known]
    counts = [int(np.sum(group)) for group in groups]
    batches = min(-(-max(counts) // schedule.batch_size), *counts)
    deals = [
        deal(packer, list(map(np.flatnonzero, group)), batches, seed)
        for group, seed in zip(groups, seeds, strict=True)
    ]
    parts, paired = (
        (blank.architecture.build(), blank.encoding.tokens),
        is_one_class_column(shown[0]),
    )
    trainer = CoTrainer(*parts, s) if paired else LessonTrainer(*parts)
    told: list[Any] = [one[0].codes if paired else tuple(map(_lesson, one)) for one in shown]
    trained = train(trainer, schedule, Work(packer, seeds, deals, told), callbacks)
    for run, targets in zip(trained, shown, strict=True):
        kinds = tuple(target.kind for target in targets)
        model = blank._replace(params=run.params, statistics=run.statistics, kinds=kinds)
        yield Fit(model, model.predict_packed(packer), run.history)


def _lesson(target: Target) -> Lesson:
    answers = np.zeros((len(target.known), target.kind.width), np.float32)
    answers[target.known] = target.kind.answers(target.observed)
    return Lesson(answers, target.known)
