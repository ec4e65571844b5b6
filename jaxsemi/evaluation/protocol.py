"""Hide most labels of a labelled collection, train on all its graphs, and score the hidden ones."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import encode_labels
from jaxsemi.data.objects import as_graphset
from jaxsemi.data.splits import labelled_indices, read_split, scaffold_indices
from jaxsemi.errors import InputError
from jaxsemi.evaluation.comparison import AfterRun, Scores, run_methods, seed_list
from jaxsemi.evaluation.scores import scores
from jaxsemi.methods import method_named
from jaxsemi.model import report_unusable
from jaxsemi.problem import class_codes, require_two
from jaxsemi.progress import Report
from jaxsemi.task import Task
from jaxsemi.training.loop import Watch
from jaxsemi.training.settings import DEFAULT_METHOD, Settings, as_json, checked


def evaluate(
    graphs: Any,
    y: Any = None,
    *,
    methods: str | Sequence[str] = DEFAULT_METHOD,
    label_rate: float = 0.1,
    seeds: int | Sequence[int] = 10,
    split: str | os.PathLike[str] = "random",
    verbose: bool | Report = False,
    after_run: AfterRun | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Score methods on the same splits. The result is what `jaxsemi evaluate --json` prints.

    Args:
        graphs: Anything that `GraphClassifier.fit` takes.
        y: Their labels, if not the `GraphSet`'s own.
        methods: One name, or several.
        label_rate: The share of each class that keeps its labels.
        seeds: How many, from 0; or which. A seed fixes the split and the training.
        split: "random", "scaffold" for molecules, or a table with the columns id,split.
        verbose: Whether to show progress; or a function that is told the epochs done and in all.
        after_run: Is told the method, seed and scores of each run as it ends.
        settings: Fields of `Settings`.
    """
    graphs, chosen = as_graphset(graphs), checked(Settings(**settings))
    named = {
        name: method_named(name) for name in ([methods] if isinstance(methods, str) else methods)
    }
    seeds = seed_list(seeds)
    classes, codes = class_codes(graphs, y)
    require_two(classes)
    report_unusable(graphs.unusable)
    masks = np.array([_split(graphs, codes, split, label_rate, seed) for seed in seeds])
    shown, scored = masks[..., graphs.usable].swapaxes(0, 1)
    truth = codes[graphs.usable]
    for labelled, hidden in zip(shown, scored, strict=True):
        require_two(classes[np.unique(truth[labelled])])
        if not hidden.any():
            raise InputError("The split leaves no labelled graph to score. Lower the label rate.")
    task = Task(graphs[graphs.usable], np.where(shown, truth, -1), len(classes), seeds)

    def runs(name: str, progress: Report) -> Iterator[Scores]:
        for fit, hidden in zip(named[name](task, chosen, Watch(progress)), scored, strict=True):
            yield scores(fit.probabilities[hidden], truth[hidden])

    protocol = {"label_rate": label_rate, "seeds": seeds, "split": str(split)}
    return run_methods(named, runs, seeds, verbose, after_run) | {
        "settings": protocol | as_json(chosen),
        "graphs": len(graphs),
        "labelled": shown.sum(1).tolist(),
        "scored": scored.sum(1).tolist(),
    }


def hide_labels(y: Any, rate: float = 0.1, seed: int = 0) -> np.ndarray:
    """`y` with None for all but the share `rate` of each class, as `evaluate` picks them."""
    classes, codes = encode_labels(y)
    kept = labelled_indices(codes, _rate(rate), seed)
    labels = np.full(len(codes), None)
    labels[kept] = classes[codes[kept]]
    return labels


def _split(graphs: GraphSet, codes: np.ndarray, split: Any, rate: float, seed: int) -> np.ndarray:
    """Two masks: the graphs whose labels training sees, and those that are scored."""
    test = None
    if split == "random":
        train = labelled_indices(codes, _rate(rate), seed)
    elif split == "scaffold":
        train = scaffold_indices(graphs, codes, _rate(rate), seed)
    else:
        train, test = read_split(split, graphs)
    everything = np.arange(len(codes))
    shown = np.isin(everything, train)
    return np.stack([shown, ~shown if test is None else np.isin(everything, test)]) & (codes >= 0)


def _rate(rate: float) -> float:
    if not 0 < rate < 1:
        raise InputError(f"The label rate is a share between 0 and 1, such as 0.1, not {rate}.")
    return rate
