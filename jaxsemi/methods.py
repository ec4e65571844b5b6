"""Each method, as a short composition of the structure view, the trainer and the baselines."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from jaxsemi.baselines.embedders import BASELINES, Baseline
from jaxsemi.baselines.svm import fit_svm
from jaxsemi.baselines.words import gensim_models
from jaxsemi.errors import InputError
from jaxsemi.predictor import SHARPENING, Evidence, Predictor, Probabilities, tempered
from jaxsemi.task import NetworksFit, Task
from jaxsemi.training.loop import Schedule, Watch
from jaxsemi.training.settings import Settings
from jaxsemi.training.step import Summary

PAPER = Schedule(epochs=200, batch_size=128, learning_rate=0.001, halve_every=80)
SUPERVISED = PAPER._replace(epochs=300, labelled_only=True)


class Fit(NamedTuple):
    """One run of a method: what it learnt, and what it says of the graphs that it trained on."""

    predictor: Predictor
    evidence: Evidence
    history: Summary | None = None

    @property
    def probabilities(self) -> Probabilities:
        return self.predictor.combine(self.evidence)


Method = Callable[[Task, Settings, Watch], Iterator[Fit]]


def three_view(task: Task, s: Settings, watch: Watch) -> Iterator[Fit]:
    """The structure view labels every graph, the networks learn from it, and all three vote."""
    guesses = (tempered(fit.probabilities, 1 / SHARPENING) for fit in task.structure)
    teachers = [
        np.where(labels[:, None] < 0, guess, np.eye(task.classes)[labels])
        for guess, labels in zip(guesses, task.labels, strict=True)
    ]
    schedule = taught_schedule(len(task.graphs), s)
    pupils = task.networks(_without_pseudo_labels(s), schedule, watch, teachers)
    for teacher, pupil in zip(structure(task, s, watch), map(_fit, pupils), strict=True):
        predictor = teacher.predictor._replace(networks=pupil.predictor.networks)
        evidence = teacher.evidence._replace(
            networks=pupil.evidence.networks, vectors=pupil.evidence.vectors
        )
        temperature = matching_temperature(predictor.combine(evidence), teacher.probabilities)
        yield Fit(predictor._replace(temperature=temperature), evidence, pupil.history)


def structure(task: Task, s: Settings, watch: Watch) -> Iterator[Fit]:
    """The Gaussian process alone."""
    for fit, labels in zip(task.structure, task.labels, strict=True):
        probabilities = fit.probabilities.copy()  # where labelled, these leave the label out
        probabilities[labels >= 0] = fit.model.predict(task.graphs[labels >= 0])[0]
        yield Fit(Predictor(structure=fit.model), Evidence(probabilities, fit.unfamiliar))


def paper(task: Task, s: Settings, watch: Watch) -> Iterator[Fit]:
    """Two networks teach each other (Xie et al., 2023)."""
    s = s if len(s.views) == 2 else replace(s, co_training=False)
    return map(_fit, task.networks(s, _schedule(PAPER, s), watch))


def supervised(view: str, task: Task, s: Settings, watch: Watch) -> Iterator[Fit]:
    """One network, trained on the labelled graphs alone."""
    alone = replace(_without_pseudo_labels(s), views=(view,), keep_labels=True)
    return map(_fit, task.networks(alone, _schedule(SUPERVISED, s), watch))


def embedded(baseline: Baseline, task: Task, s: Settings, watch: Watch) -> Iterator[Fit]:
    """Vectors that are learnt without labels. They need an SVM to classify."""
    for embedder, vectors in baseline.fits(task.graphs, task.seeds, watch.progress):
        yield Fit(Predictor(embedder=embedder), Evidence(vectors=vectors))


def with_svm(method: Method, task: Task, s: Settings, watch: Watch) -> Iterator[Fit]:
    """An SVM on the vectors of another method."""
    for fit, labels, seed in zip(method(task, s, watch), task.labels, task.seeds, strict=True):
        svm = fit_svm(fit.evidence.vectors, labels, task.classes, seed)
        yield fit._replace(predictor=fit.predictor._replace(svm=svm))


METHODS: dict[str, Method] = {
    "three-view": three_view,
    "structure": structure,
    "paper": paper,
    "gin": partial(supervised, "gin"),
    "gin+": partial(with_svm, partial(supervised, "gin")),
    "diffpool": partial(supervised, "diffpool"),
    "diffpool+": partial(with_svm, partial(supervised, "diffpool")),
    **{name: partial(with_svm, partial(embedded, one)) for name, one in BASELINES.items()},
}


def method_named(name: str) -> Method:
    return METHODS[checked_method(name, list(METHODS))]


def checked_method(name: str, choices: list[str], kind: str = "method") -> str:
    """Refuse a method that cannot run, before others have trained for hours."""
    if name not in choices:
        raise InputError(f"Unknown {kind} {name!r}. Choose from {', '.join(choices)}.")
    if name in BASELINES and BASELINES[name].needs_gensim:
        gensim_models(name)
    return name


def taught_schedule(graphs: int, s: Settings) -> Schedule:
    """With a teacher, some 300 to 4,000 steps do: small batches for few graphs, and few epochs
    for many."""
    epochs = s.epochs or min(max(500_000 // graphs, 5), 20)
    batch_size = min(max(graphs // 16, 16), 128)
    return _schedule(Schedule(epochs, batch_size, 0.004, max(epochs // 5, 1)), s)


def matching_temperature(probabilities: Probabilities, calibrated: Probabilities) -> float:
    """The temperature that makes `probabilities` as confident on average as `calibrated`."""
    candidates, target = np.geomspace(0.25, 4, 81), calibrated.max(1).mean()
    gaps = [abs(tempered(probabilities, t).max(1).mean() - target) for t in candidates]
    return float(candidates[np.argmin(gaps)])


def _schedule(default: Schedule, s: Settings) -> Schedule:
    given = {name: getattr(s, name, None) for name in Schedule._fields}
    return default._replace(**{name: value for name, value in given.items() if value is not None})


def _without_pseudo_labels(s: Settings) -> Settings:
    return replace(s, co_training=False, self_training=False)


def _fit(trained: NetworksFit) -> Fit:
    evidence = Evidence(networks=trained.views.probabilities, vectors=trained.views.embeddings)
    return Fit(Predictor(networks=trained.model), evidence, trained.history)
