"""Hide most labels of a labelled collection, train on all its graphs, and score the hidden ones."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.base import clone

from jaxsemi.data.conforming import prepared
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.sources import as_graphset
from jaxsemi.data.values import class_key
from jaxsemi.errors import InputError
from jaxsemi.evaluation.comparison import AfterRun, Scores, compare, seed_list
from jaxsemi.evaluation.splits import shown_and_scored
from jaxsemi.methods.model import report_unusable
from jaxsemi.methods.registry import DEFAULT_METHOD, method_named
from jaxsemi.methods.task import Fit, Task
from jaxsemi.progress import Progress
from jaxsemi.structure.copies import copy_keys
from jaxsemi.targets.classes import Classes
from jaxsemi.targets.columns import Target, targets_of
from jaxsemi.targets.prediction import Prediction
from jaxsemi.training.settings import Settings, as_json, checked, number


def evaluate(
    graphs: Any,
    y: Any = None,
    *,
    methods: str | Sequence[Any] | Mapping[str, Any] = DEFAULT_METHOD,
    label_rate: float = 0.1,
    label_count: int | None = None,
    task: str | None = None,
    missing: Sequence[Any] | None = None,
    seeds: int | Sequence[int] = 10,
    split: str | os.PathLike[str] = "random",
    verbose: bool | Progress = False,
    after_run: AfterRun | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Score methods on the same splits. The result is what `jaxsemi evaluate --json` prints.

    Args:
        graphs: Anything that `GraphClassifier.fit` takes.
        y: Their labels, if not the `GraphSet`'s own.
        methods: Names, and estimators of your own; a dict names those. An estimator's `fit` gets
            all graphs, with None or NaN for each hidden label.
        label_rate: The share of each class that keeps its labels.
        label_count: Or else how many labels each column keeps, picked at random.
        task: "classify" or "regress", where the labels could be either.
        missing: As for `GraphClassifier`.
        seeds: How many, from 0; or which. A seed fixes the split and the training.
        split: "random", "scaffold" for molecules, or a table with the columns id,split.
        verbose: Whether to show progress; or a function that is told the epochs done and in all.
        after_run: Is told the method, seed and scores of each run as it ends.
        settings: Fields of `Settings`.
    """
    given, graphs = graphs, as_graphset(graphs, y is None)
    s, seeds, usable = checked(Settings(**settings), Settings), seed_list(seeds), graphs.usable
    wholes = tuple(target.narrowed() for target in targets_of(graphs, y, task, missing))
    chosen = {
        name: method_named(one, targets=wholes)
        if isinstance(one, str)
        else partial(_own, one, _as_given(given, graphs))
        for name, one in _by_name(methods).items()
    }
    report_unusable(graphs.unusable)
    amount = label_rate if label_count is None else number("label_count", label_count)
    masks = [
        [
            shown_and_scored(graphs, one, split, amount, seed, label_count is not None)
            for one in wholes
        ]
        for seed in seeds
    ]
    shown, scored = np.moveaxis(np.array(masks)[..., usable], 2, 0)
    truths, ready = [one[usable] for one in wholes], prepared(graphs[usable])
    keys, runs = copy_keys(ready), []
    for labelled, hidden in zip(shown, scored, strict=True):
        hidden &= [~np.isin(keys, keys[one]) for one in labelled]  # a copy of a label tests nothing
        runs.append(tuple(map(_showing, truths, labelled)))
        if not hidden.any(1).all():
            raise InputError("The split leaves no labelled graph to score. Lower the label rate.")

    def score(run: int, fit: Fit) -> Scores:
        parts = zip(truths, fit.prediction.outputs, scored[run], strict=True)
        each = {t.name: t.kind.scores(outputs[rows], t.values[rows]) for t, outputs, rows in parts}
        return _merged(each) if len(each) > 1 else each[truths[0].name]

    protocol = {
        "label_rate": label_rate,
        "label_count": label_count,
        "seeds": seeds,
        "split": str(split),
    }
    return compare(chosen, Task.several(ready, runs, seeds), s, score, verbose, after_run) | {
        "settings": protocol | as_json(s),
        "graphs": len(graphs),
        "labelled": shown.any(1).sum(1).tolist(),
        "scored": scored.any(1).sum(1).tolist(),
    }


def _showing(truth: Target, shown: np.ndarray) -> Target:
    """Classes keep their numbers, but a scale must come from what is shown alone."""
    narrowed = truth.showing(shown).narrowed()  # which refuses too few labels
    return truth.showing(shown) if isinstance(truth.kind, Classes) else narrowed


def _merged(each: dict[str, Scores]) -> Scores:
    """The mean of each metric over the columns that have it, and then each column's own."""
    own = {
        (name, metric): value for name, scores in each.items() for metric, value in scores.items()
    }
    means = {}
    for metric in dict.fromkeys(metric for _, metric in own):
        values = [value for key, value in own.items() if key[1] == metric and value is not None]
        means[metric] = fmean(values) if values else None
    return means | {":".join(key): value for key, value in own.items()}


def _by_name(methods: Any) -> Mapping[str, Any]:
    if isinstance(methods, Mapping):
        return methods
    named: dict[str, Any] = {}
    for one in [methods] if isinstance(methods, str) or hasattr(methods, "fit") else methods:
        name = one if isinstance(one, str) else type(one).__name__
        named[f"{name} {len(named) + 1}" if name in named and name is not one else name] = one
    return named


def _as_given(given: Any, graphs: GraphSet) -> Any:
    """The usable graphs for a user's estimator: as given, or a `GraphSet` without labels."""
    if graphs.smiles is not None and not isinstance(given, GraphSet) and np.ndim(given) == 1:
        return graphs.smiles[graphs.usable].tolist()
    if isinstance(given, list | tuple) and all(hasattr(one, "is_multigraph") for one in given):
        return [one for one, usable in zip(given, graphs.usable, strict=True) if usable]
    return replace(graphs, labels=np.full(len(graphs), None), label_names=())[graphs.usable]


def _own(estimator: Any, graphs: Any, task: Task, *_: Any) -> Fit:
    """A copy of a user's estimator for each column."""
    outputs = []
    for target in task.targets:
        kind, y = target.kind, np.full(len(target.known), None)
        y[target.known] = kind.spelled(target.observed)
        if not isinstance(kind, Classes):
            bounded = any(isinstance(value, str) for value in y)
            fitted = clone(estimator, safe=False)
            fitted.fit(graphs, y if bounded else y.astype(float))
            outputs.append(np.asarray(fitted.predict(graphs), float).reshape(-1, 1).repeat(3, 1))
            continue
        (fitted := clone(estimator, safe=False)).fit(graphs, y)
        soft = hasattr(fitted, "predict_proba")
        said = np.array(list(map(class_key, fitted.classes_ if soft else fitted.predict(graphs))))
        matches = (said[:, None] == list(map(class_key, kind.names))).astype(float)
        outputs.append(fitted.predict_proba(graphs) @ matches if soft else matches)
    return Fit(None, Prediction(tuple(outputs)))
