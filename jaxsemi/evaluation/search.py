"""Cross-validation inside the labelled graphs, and the grid search that is scored by it."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from jaxsemi.data.objects import as_graphset
from jaxsemi.errors import InputError
from jaxsemi.methods import Method, method_named
from jaxsemi.problem import Problem
from jaxsemi.progress import progress_bar
from jaxsemi.task import Task
from jaxsemi.training.loop import Watch
from jaxsemi.training.settings import Settings, checked, number


class Trial(NamedTuple):
    settings: dict[str, Any]
    accuracy: float


class Folds:
    """Each fold's labels are hidden in turn. Its graphs stay in the pool, unlabelled."""

    def __init__(self, whole: Task, folds: int) -> None:
        [self.labels], [seed] = whole.labels, whole.seeds
        known = np.random.default_rng(seed).permutation(np.flatnonzero(self.labels >= 0))
        known = known[np.argsort(self.labels[known], kind="stable")]
        if (
            not 2 <= number("folds", folds) <= len(known)
            or np.bincount(self.labels[known]).min() < 2
        ):
            raise InputError(
                f"Cross-validation needs 2 to {len(known)} folds and two labels in every class."
            )
        fold = np.full(len(self.labels), -1)
        fold[known] = np.arange(len(known)) % folds
        self.held_out = fold == np.arange(folds)[:, None]
        labels = np.where(self.held_out, -1, self.labels)
        self.task = Task(whole.graphs, labels, whole.classes, [seed] * folds)

    def probabilities(self, method: Method, settings: Settings, watch: Watch) -> np.ndarray:
        """For each labelled graph, those of the run that did not see its label."""
        probabilities = np.zeros((len(self.labels), self.task.classes))
        for fit, held in zip(method(self.task, settings, watch), self.held_out, strict=True):
            probabilities[held] = fit.probabilities[held]
        return probabilities


def grid_search(
    graphs: Any,
    y: Any,
    grid: Mapping[str, Sequence[Any]],
    *,
    method: str = "paper",
    folds: int = 3,
    seed: int = 0,
    verbose: bool = False,
    **settings: Any,
) -> list[Trial]:
    """Try every combination in `grid`, such as {"alpha_gin": [3, 5]}. The best comes first.

    `graphs` and `y` are as for `GraphClassifier.fit`; `settings` hold for every trial.
    """
    run = method_named(method)
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    candidates = [checked(Settings(**settings | point)) for point in points]
    cut = Folds(Problem.of(as_graphset(graphs), y, seed).task, folds)
    trials = []
    for point, candidate in zip(points, candidates, strict=True):
        with progress_bar(str(point), verbose) as progress:
            said = cut.probabilities(run, candidate, Watch(progress)).argmax(1)
        trials.append(Trial(point, float((said == cut.labels)[cut.labels >= 0].mean())))
    return sorted(trials, key=lambda trial: -trial.accuracy)
