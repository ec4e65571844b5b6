"""Cross-validation inside the labelled graphs, and the grid search that is scored by it."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold

from jaxsemi.data.readers.objects import as_graphset
from jaxsemi.errors import InputError
from jaxsemi.methods.registry import method_named
from jaxsemi.methods.task import Fitter, Task
from jaxsemi.progress import Callbacks, progress_bar
from jaxsemi.training.settings import Settings, checked, number


class Trial(NamedTuple):
    settings: dict[str, Any]
    accuracy: float


class Folds:
    """Each fold's labels are hidden in turn. Its graphs stay in the collection, unlabelled."""

    def __init__(self, whole: Task, folds: int) -> None:
        [target], everything = whole.targets, np.arange(len(whole.graphs))
        known, counts = everything[target.known], np.bincount(target.observed)
        if not 2 <= number("folds", folds) <= counts.max() or counts.min() < 2:
            raise InputError(
                f"Cross-validation needs 2 to {counts.max()} folds and two labels in every class."
            )
        cut = StratifiedKFold(folds, shuffle=True, random_state=whole.seed).split(
            known, target.observed
        )
        self.held_out = [np.isin(everything, known[held]) for _, held in cut]
        runs = [(target.showing(~held),) for held in self.held_out]
        self.tasks = Task.several(whole.graphs, runs, [whole.seed] * folds)

    def outputs(self, method: Fitter, settings: Settings, callbacks: Callbacks) -> np.ndarray:
        """For each labelled graph, those of the run that did not see its label."""
        runs = (method(task, settings, callbacks).prediction.outputs[0] for task in self.tasks)
        return np.sum(
            [run * held[:, None] for run, held in zip(runs, self.held_out, strict=True)], 0
        )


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
    candidates = [checked(Settings(**settings | point), Settings) for point in points]
    cut = Folds(task := Task.of(as_graphset(graphs), y, seed), folds)
    [target], trials = task.targets, []
    for point, candidate in zip(points, candidates, strict=True):
        with progress_bar(str(point), verbose) as progress:
            said = cut.outputs(run, candidate, Callbacks(progress)).argmax(1)
        trials.append(Trial(point, float((said[target.known] == target.observed).mean())))
    return sorted(trials, key=lambda trial: -trial.accuracy)
