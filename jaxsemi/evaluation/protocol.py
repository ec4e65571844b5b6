"""Hide most labels of a labelled collection, train on all its graphs, and score the hidden ones."""

import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import encode_labels
from jaxsemi.data.objects import as_graphset
from jaxsemi.data.splits import labelled_indices, read_split, scaffold_indices
from jaxsemi.errors import InputError
from jaxsemi.evaluation.scores import scores
from jaxsemi.methods import method_named
from jaxsemi.model import report_unusable
from jaxsemi.problem import checked_seed, class_codes, require_two
from jaxsemi.progress import Report, progress_bar
from jaxsemi.task import Task
from jaxsemi.training.devices import Grid
from jaxsemi.training.loop import Watch
from jaxsemi.training.settings import DEFAULT_METHOD, Settings, as_json, checked, number


def evaluate(
    graphs: Any,
    y: Any = None,
    *,
    methods: str | Sequence[str] = DEFAULT_METHOD,
    label_rate: float = 0.1,
    seeds: int | Sequence[int] = 10,
    split: str | os.PathLike[str] = "random",
    verbose: bool | Report = False,
    after_run: Callable[[str, int, dict[str, Any]], None] = lambda method, seed, scores: None,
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
    report_unusable(Counter(graphs.status[~graphs.usable]))
    masks = np.array([_split(graphs, codes, split, label_rate, seed) for seed in seeds])
    shown, scored = masks[..., graphs.usable].swapaxes(0, 1)
    truth = codes[graphs.usable]
    for labelled, hidden in zip(shown, scored, strict=True):
        require_two(classes[np.unique(truth[labelled])])
        if not hidden.any():
            raise InputError("The split leaves no labelled graph to score. Lower the label rate.")
    task = Task(graphs[graphs.usable], np.where(shown, truth, -1), len(classes), seeds)

    results, grid = {}, Grid.of(len(seeds))
    for name, method in named.items():
        runs, start = [], time.perf_counter()
        with progress_bar(name, verbose) as progress:
            fits = method(task, chosen, Watch(progress))
            for fit, hidden, seed in zip(fits, scored, seeds, strict=True):
                run = scores(fit.probabilities[hidden], truth[hidden])
                runs.append(run | {"seconds": time.perf_counter() - start})
                after_run(name, seed, runs[-1])
                start = time.perf_counter()
        results[name] = {metric: [run[metric] for run in runs] for metric in runs[0]}
    protocol = {"label_rate": label_rate, "seeds": seeds, "split": str(split)}
    return {
        "results": results,
        "settings": protocol | as_json(chosen),
        "graphs": len(graphs),
        "labelled": shown.sum(1).tolist(),
        "scored": scored.sum(1).tolist(),
        "devices": grid.hosts * grid.devices,
        "platform": jax.default_backend(),
    }


def hide_labels(y: Any, rate: float = 0.1, seed: int = 0) -> np.ndarray:
    """`y` with None for all but the share `rate` of each class, as `evaluate` picks them."""
    classes, codes = encode_labels(y)
    kept = labelled_indices(codes, _rate(rate), seed)
    labels = np.full(len(codes), None)
    labels[kept] = classes[codes[kept]]
    return labels


def seed_list(seeds: int | Sequence[int]) -> list[int]:
    listed = list(seeds if np.iterable(seeds) else range(number("seeds", seeds)))  # type: ignore[arg-type]
    number("The number of seeds", len(listed))
    return [checked_seed(seed) for seed in listed]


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
