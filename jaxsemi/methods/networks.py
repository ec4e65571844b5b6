"""The paper's method, and one network alone: settings of one trainer."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.dealing import deal
from jaxsemi.graphs.encoding import Encoding
from jaxsemi.graphs.folding import fold
from jaxsemi.graphs.packing import Packer
from jaxsemi.methods.svm import with_svm
from jaxsemi.methods.task import Fit, Task
from jaxsemi.models.architecture import Architecture
from jaxsemi.progress import Callbacks
from jaxsemi.training.inference import TrainedNetworks
from jaxsemi.training.loop import Work, train
from jaxsemi.training.settings import NetworkSettings, Schedule, Settings
from jaxsemi.training.step import CoTrainer, Supervision

PAPER = Schedule(epochs=200, batch_size=128, learning_rate=0.001, halve_every=80)
SUPERVISED = PAPER._replace(epochs=300, labelled_only=True)
ALONE: dict[str, Any] = {"co_training": False, "self_training": False}


def paper(task: Task, s: Settings, callbacks: Callbacks) -> Fit:
    """Two networks teach each other (Xie et al., 2023)."""
    s = s if len(s.views) == 2 else replace(s, co_training=False)
    return fit_networks(task, s, PAPER, callbacks)


def supervised(view: str, task: Task, s: Settings, callbacks: Callbacks) -> Fit:
    """One network, trained on the labelled graphs alone."""
    alone = replace(s, views=(view,), keep_labels=True, **ALONE)
    return fit_networks(task, alone, SUPERVISED, callbacks)


gin, diffpool = partial(supervised, "gin"), partial(supervised, "diffpool")
gin_svm, diffpool_svm = partial(with_svm, gin), partial(with_svm, diffpool)


def fit_networks(
    task: Task,
    s: Settings,
    schedule: Schedule,
    callbacks: Callbacks,
    teacher: Callable[[Task], np.ndarray] | None = None,
) -> Fit:
    schedule = schedule.overridden(s)
    # The step needs none of these, so runs that differ only in them share a compiled program.
    s = replace(s, epochs=None, batch_size=None, learning_rate=None, halve_every=None)

    def fits(tasks: list[Task]) -> Iterator[Fit]:
        targets, seeds = [one.targets[0] for one in tasks], [one.seed for one in tasks]
        blank, packer = untrained(task.graphs, s, targets[0].kind.width)
        groups = [(t.known,) if schedule.labelled_only else (t.known, ~t.known) for t in targets]
        counts = [np.sum(group) for group in groups]
        batches = min(-(-max(counts) // schedule.batch_size), *counts)
        deals = [
            deal(packer, list(map(np.flatnonzero, group)), int(batches), seed)
            for group, seed in zip(groups, seeds, strict=True)
        ]
        told = [
            Supervision(one.targets[0].codes, teacher(one) if teacher else None) for one in tasks
        ]
        trainer = CoTrainer(blank.architecture.build(), blank.encoding.tokens, s)
        for run in train(trainer, schedule, Work(packer, seeds, deals, told), callbacks):
            model = blank._replace(params=run.params, statistics=run.statistics)
            yield Fit(model, model.predict_packed(packer), run.history)

    return task.together((s, schedule, teacher), fits)


def untrained(graphs: GraphSet, s: NetworkSettings, outputs: int) -> tuple[TrainedNetworks, Packer]:
    """Networks for a collection, still without weights, and what packs its batches."""
    clusters, encoding = s.clusters, Encoding.of(graphs)
    if s.alpha_diffpool is not None:
        clusters = max(2, round(s.alpha_diffpool * float(np.percentile(graphs.sizes, 95))))
    architecture = Architecture(s.views, outputs, s.width, s.alpha_gin, clusters)
    packer = Packer(fold(graphs, encoding, merge=architecture.build().folds))
    return TrainedNetworks(architecture, encoding, packer.chunk), packer
