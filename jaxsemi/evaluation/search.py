"""Cross-validation inside the labelled graphs, and the grid search that is scored by it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import BaseCrossValidator, StratifiedGroupKFold

from jaxsemi.data.sources import as_graphset
from jaxsemi.errors import InputError
from jaxsemi.methods.registry import method_named
from jaxsemi.methods.task import Fitter, Task
from jaxsemi.progress import Callbacks, progress_bar
from jaxsemi.structure.sample import Sample
from jaxsemi.targets.columns import Target, targets_of, the_classes
from jaxsemi.training.settings import Settings, checked, number


class Trial(NamedTuple):
    settings: dict[str, Any]
    accuracy: float


class Folds:
    """Each fold's labels are hidden in turn. Its graphs stay in the collection, unlabelled."""

    def __init__(self, whole: Task, folds: int) -> None:
        self.folds = [fold_of_each(whole, target, folds) for target in whole.targets]
        pairs = list(zip(whole.targets, self.folds, strict=True))
        runs = [tuple(target.showing(of != fold) for target, of in pairs) for fold in range(folds)]
        self.tasks = Task.several(whole.graphs, runs, [whole.seed] * folds)

    def outputs(self, method: Fitter, settings: Settings, callbacks: Callbacks) -> list[np.ndarray]:
        """For each column and labelled graph, those of the run that did not see its label."""
        runs = [method(task, settings, callbacks).prediction.outputs for task in self.tasks]
        columns = zip(zip(*runs, strict=True), self.folds, strict=True)
        return [np.array(outputs)[of, np.arange(len(of))] for outputs, of in columns]


class LabelledKFold(BaseCrossValidator):
    """For scikit-learn's searches: unlabelled graphs are always trained on, and never tested.

    Copies and near copies share a fold. `missing` is as for the estimator.
    """

    def __init__(
        self, n_splits: int = 5, random_state: int = 0, missing: Collection[Any] | None = None
    ) -> None:
        self.n_splits, self.random_state, self.missing = n_splits, random_state, missing

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def _iter_test_indices(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[np.ndarray]:
        graphs = as_graphset(X)
        task = Task.of(graphs, targets_of(graphs, y, None, self.missing), self.random_state)
        folds = fold_of_each(task, task.targets[0], self.n_splits)
        tested = np.all([target.known for target in task.targets], axis=0)
        return (
            np.flatnonzero(graphs.usable)[tested & (folds == fold)] for fold in range(self.n_splits)
        )


def fold_of_each(task: Task, target: Target, folds: int) -> np.ndarray:
    """For each graph, or -1 where it has no label."""
    strata = target.kind.strata(target.observed)
    families = Sample.of(task.collection, target).families[target.known]
    most = min(np.bincount(strata).max(), len(set(families)))
    if not 2 <= number("folds", folds) <= most or (
        target.kind.width > 1 and np.bincount(strata).min() < 2
    ):
        raise InputError(f"Cross-validation needs 2 to {most} folds and two labels in every class.")
    of, known = np.full(len(target.known), -1), np.flatnonzero(target.known)
    cut = StratifiedGroupKFold(folds, shuffle=True, random_state=task.seed)
    for fold, (_, held) in enumerate(cut.split(known, strata, families)):
        of[known[held]] = fold
    return of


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
    run, graphs = method_named(method), as_graphset(graphs, y is None)
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    candidates = [checked(Settings(**settings | point), Settings) for point in points]
    cut = Folds(task := Task.of(graphs, (the_classes(graphs, y),), seed), folds)
    [target], trials = task.targets, []
    for point, candidate in zip(points, candidates, strict=True):
        with progress_bar(str(point), verbose) as progress:
            said = cut.outputs(run, candidate, Callbacks(progress))[0].argmax(1)
        trials.append(Trial(point, float((said[target.known] == target.observed).mean())))
    return sorted(trials, key=lambda trial: -trial.accuracy)
