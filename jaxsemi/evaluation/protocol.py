"""Hide most labels of a labelled collection, train on all its graphs, and score the hidden ones."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxsemi.data.readers.objects import as_graphset
from jaxsemi.errors import InputError
from jaxsemi.evaluation.comparison import AfterRun, Scores, compare, named, seed_list
from jaxsemi.evaluation.splits import shown_and_scored
from jaxsemi.methods.model import report_unusable
from jaxsemi.methods.registry import DEFAULT_METHOD, METHODS
from jaxsemi.methods.task import Fit, Task
from jaxsemi.progress import Progress
from jaxsemi.targets.columns import Target
from jaxsemi.training.settings import Settings, as_json, checked


def evaluate(
    graphs: Any,
    y: Any = None,
    *,
    methods: str | Sequence[str] = DEFAULT_METHOD,
    label_rate: float = 0.1,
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
        methods: One name, or several.
        label_rate: The share of each class that keeps its labels.
        seeds: How many, from 0; or which. A seed fixes the split and the training.
        split: "random", "scaffold" for molecules, or a table with the columns id,split.
        verbose: Whether to show progress; or a function that is told the epochs done and in all.
        after_run: Is told the method, seed and scores of each run as it ends.
        settings: Fields of `Settings`.
    """
    graphs, s = as_graphset(graphs), checked(Settings(**settings), Settings)
    chosen, seeds, whole = (
        named(methods, METHODS),
        seed_list(seeds),
        Target.of(graphs, y).narrowed(),
    )
    report_unusable(graphs.unusable)
    masks = np.array([shown_and_scored(graphs, whole, split, label_rate, seed) for seed in seeds])
    (shown, scored), truth = masks[..., graphs.usable].swapaxes(0, 1), whole[graphs.usable]
    for labelled, hidden in zip(shown, scored, strict=True):
        truth.showing(labelled).narrowed()  # which refuses too few classes
        if not hidden.any():
            raise InputError("The split leaves no labelled graph to score. Lower the label rate.")
    tasks = Task.several(graphs[graphs.usable], [(truth.showing(one),) for one in shown], seeds)

    def score(run: int, fit: Fit) -> Scores:
        return truth.kind.scores(fit.prediction.outputs[0][scored[run]], truth.values[scored[run]])

    protocol = {"label_rate": label_rate, "seeds": seeds, "split": str(split)}
    return compare(chosen, tasks, s, score, verbose, after_run) | {
        "settings": protocol | as_json(s),
        "graphs": len(graphs),
        "labelled": shown.sum(1).tolist(),
        "scored": scored.sum(1).tolist(),
    }
