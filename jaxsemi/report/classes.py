"""Counts by class: of labels, pseudo-labels and mistakes."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from jaxtyping import Int
from scipy.special import betaincinv

from jaxsemi.diagnostics.findings import Findings

MAX_LISTED = 30

type Counts = Int[np.ndarray, "classes"]


class ClassCounts(NamedTuple):
    listed: list[int]  # the classes with the most labels, in their own order
    labelled: Counts
    predicted: Counts  # of the unlabelled graphs, as are the next two
    by_view: dict[str, Counts]
    agreement: dict[tuple[str, str], float]
    confusion: Int[np.ndarray, "labels predictions"]  # out of sample


def count_classes(found: Findings) -> ClassCounts:
    known = found.target.known
    labelled, predicted = _labelled_and_predicted(found)
    views = {name: outputs[found.column] for name, outputs in found.fit.prediction.views.items()}
    said = {name: p.argmax(1)[~known] for name, p in views.items() if not known.all()}
    confusion = np.zeros((len(labelled),) * 2, int)
    np.add.at(confusion, (found.target.observed, found.held_out[known].argmax(1)), 1)
    return ClassCounts(
        listed=sorted(np.argsort(-labelled, kind="stable")[:MAX_LISTED].tolist()),
        labelled=labelled,
        predicted=predicted,
        by_view={name: np.bincount(said[name], minlength=len(labelled)) for name in said},
        agreement={(a, b): np.mean(said[a] == said[b]) for a, b in combinations(said, 2)},
        confusion=confusion,
    )


def collapsed_classes(found: Findings) -> list[int]:
    """The common classes that get under a tenth of the unlabelled graphs their labels promise.

    A sound classifier may never name a rare class. So a class counts only if, with 95% confidence,
    it holds a quarter of an even share, and if it is promised at least five graphs.
    """
    labelled, predicted = _labelled_and_predicted(found)
    least_share = betaincinv(labelled, labelled.sum() - labelled + 1, 0.05)
    common = least_share >= 0.25 / len(labelled)
    promised = predicted.sum() * labelled / labelled.sum()
    return np.flatnonzero(common & (promised >= 5) & (predicted < promised / 10)).tolist()


def _labelled_and_predicted(found: Findings) -> tuple[Counts, Counts]:
    known, classes = found.target.known, found.target.kind.width
    return (
        np.bincount(found.target.observed, minlength=classes),
        np.bincount(found.outputs.argmax(1)[~known], minlength=classes),
    )
