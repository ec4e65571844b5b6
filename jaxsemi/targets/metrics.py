"""How well class probabilities match labels that they have not seen."""

from statistics import fmean
from typing import NamedTuple

import numpy as np

BINS = 10
Z_90 = 1.645
TRIALS_PER_LABEL = 0.5  # out-of-sample answers lean on each other's labels


class Interval(NamedTuple):
    """An estimate and its 90% interval."""

    value: float
    low: float
    high: float


type Estimate = dict[str, Interval]  # by metric


def scores(probabilities: np.ndarray, truth: np.ndarray) -> dict[str, float | None]:
    """ROC-AUC is None where the truth holds one class; with many it is one against the rest."""
    from sklearn.metrics import roc_auc_score  # slow to import, and not needed to predict

    right, present = probabilities.argmax(1) == truth, np.unique(truth)
    areas = (roc_auc_score(truth == c, probabilities[:, c]) for c in present)
    return {
        "accuracy": float(right.mean()),
        "balanced_accuracy": fmean(right[truth == c].mean() for c in present),
        "roc_auc": fmean(areas) if len(present) > 1 else None,
        "calibration_error": calibration_error(probabilities.max(1), right),
    }


def estimate(probabilities: np.ndarray, truth: np.ndarray) -> Estimate:
    """Scores with their intervals. The truth holds two classes or more."""
    counts, found = np.unique_counts(truth).counts, scores(probabilities, truth)
    balanced = len(counts) ** 2 / np.sum(1 / counts)
    labels = {"accuracy": len(truth), "balanced_accuracy": balanced, "roc_auc": balanced}
    return {name: _wilson(found[name] or 0, TRIALS_PER_LABEL * n) for name, n in labels.items()}


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The expected gap between confidence and accuracy, over ten bins of equal width."""
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _wilson(share: float, trials: float) -> Interval:
    """The score interval of a share."""
    pull = Z_90**2 / trials
    centre, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    ends = np.array([centre - half, centre + half]) / (1 + pull)
    low, high = ends.clip([0, share], [share, 1])
    return Interval(float(share), float(low), float(high))
