"""Three answers from the labelled graphs: how good, what to label next, which labels look wrong."""

from statistics import fmean
from typing import NamedTuple

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.structure.pool import Pool
from jaxsemi.structure.view import StructureFit, fit_structure

CANDIDATES_EACH, MOST_CANDIDATES = 8, 2048


class Interval(NamedTuple):
    """An estimate and its 90% interval."""

    value: float
    low: float
    high: float


class Estimate(NamedTuple):
    """How good a classifier is. With over two classes, ROC-AUC is the mean of one against rest."""

    accuracy: Interval
    balanced_accuracy: Interval
    roc_auc: Interval


def estimate(probabilities: np.ndarray, labels: np.ndarray) -> Estimate:
    """Score out-of-sample probabilities on the labelled graphs, which hold two classes or more."""
    probabilities, labels = probabilities[labels >= 0], labels[labels >= 0]
    present, counts = np.unique(labels, return_counts=True)
    right = probabilities.argmax(1) == labels
    recall = fmean(right[labels == c].mean() for c in present)
    auc = fmean(_roc_auc(probabilities[:, c], labels == c) for c in present)
    balanced_count = len(present) ** 2 / np.sum(1 / counts)
    return Estimate(
        _wilson(right.mean(), len(labels)),
        _wilson(recall, balanced_count),
        _wilson(auc, balanced_count),
    )


def without_unlabelled(graphs: GraphSet, labels: np.ndarray, classes: int) -> Estimate:
    """The leave-one-out estimate of a structure view that sees the labelled graphs alone."""
    known = labels >= 0
    fit = fit_structure(Pool.of(graphs[known]), labels[known], classes)
    return estimate(fit.probabilities, labels[known])


def label_next(pool: Pool, fit: StructureFit, labels: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` unlabelled graphs that are worth labelling, best first.

    The candidates are the graphs nearest to a tie between two classes. Each pick is the one whose
    label would most lower the variance of all their scores, given the picks before it.
    """
    unknown, process = np.flatnonzero(labels < 0), fit.model.process
    best_two = np.sort(fit.probabilities[unknown])[:, -2:]
    doubtful = unknown[np.argsort(best_two[:, -1] - best_two[:, 0])]
    candidates = doubtful[: min(CANDIDATES_EACH * count, MOST_CANDIDATES)]
    covariance = process.covariance(fit.model.decisive.added_to(pool.features.take(candidates)))
    picks: list[np.intp] = []
    for _ in range(min(count, len(candidates))):
        variances = covariance.diagonal() + process.noise
        gains = np.einsum("ij,ij->i", covariance, covariance) / variances
        gains[picks] = -1
        picks.append(pick := gains.argmax())
        covariance -= np.outer(covariance[pick], covariance[pick] / variances[pick])
    return np.append(candidates[picks], doubtful[MOST_CANDIDATES:count])


def suspects(fit: StructureFit, labels: np.ndarray) -> np.ndarray:
    """The labelled graphs whose label the others contradict, most doubtful first."""
    known = np.flatnonzero((labels >= 0) & (fit.probabilities.argmax(1) != labels))
    return known[np.argsort(fit.probabilities[known, labels[known]])]


def _roc_auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive outscores a negative; a tie counts half."""
    negatives, positives = np.sort(scores[~positive]), scores[positive]
    beaten = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return beaten.mean() / (2 * len(negatives))


def _wilson(share: float, count: float) -> Interval:
    """The 90% score interval of a share that was seen in `count` trials.

    Out-of-sample answers lean on each other's labels, so they count as half as many trials.
    """
    pull = 1.645**2 / (count / 2)
    centre, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    ends = np.array([centre - half, centre + half]) / (1 + pull)
    low, high = ends.clip([0, share], [share, 1])
    return Interval(float(share), float(low), float(high))
