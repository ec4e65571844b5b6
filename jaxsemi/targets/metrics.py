"""How well predictions match labels that they have not seen."""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

import numpy as np

BINS = 10
Z_90 = 1.645
RESAMPLES = 200
TRIALS_PER_LABEL = 0.6  # out-of-sample answers lean on each other's labels


class Interval(NamedTuple):
    """An estimate and its 90% interval."""

    value: float
    low: float
    high: float

    def clears(self, level: float) -> bool:
        """With 98.5% confidence: two such tests are made, on a kernel that saw the labels."""
        return self.value - 2.17 / Z_90 * (self.value - self.low) > level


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


def estimate(probabilities: np.ndarray, truth: np.ndarray, independent: int) -> Estimate:
    """Scores with their intervals. The truth holds two classes or more."""
    counts, found = np.unique_counts(truth).counts, scores(probabilities, truth)
    balanced = len(counts) ** 2 / np.sum(1 / counts)
    labels = {"accuracy": len(truth), "balanced_accuracy": balanced, "roc_auc": balanced}
    worth = TRIALS_PER_LABEL * independent / len(truth)
    return {name: _wilson(found[name] or 0, worth * n) for name, n in labels.items()}


def bootstrap(measure: Callable, said: np.ndarray, truth: np.ndarray, independent: int) -> Estimate:
    """Scores with intervals from resampling, for measures that are no shares."""
    size = max(round(TRIALS_PER_LABEL * independent), 2)
    draws = np.random.default_rng(0).integers(len(truth), size=(RESAMPLES, size))
    again, found = [measure(said[rows], truth[rows]) for rows in draws], {}
    for name, value in measure(said, truth).items():
        low, high = np.quantile([scores[name] for scores in again], [0.05, 0.95]).tolist()
        found[name] = Interval(value, min(low, value), max(high, value))
    return found


def screening(merits: np.ndarray, hits: np.ndarray) -> dict[str, float]:
    """Average precision, and how many times richer in hits the top 1% and 5% are than the whole."""

    def enrichment(share: float) -> float:
        top = merits >= np.quantile(merits, 1 - share, method="higher")
        return float(hits[top].mean() / (hits.mean() or 1))

    # At each hit, the share of hits among all that rank as high. A bootstrap calls this often.
    levels = -merits[hits]
    found, tried = (np.sort(x).searchsorted(levels, "right") for x in (levels, -merits))
    precision = float(np.mean(found / tried)) if hits.any() else 0.0
    return {
        "average_precision": precision,
        "enrichment_1": enrichment(0.01),
        "enrichment_5": enrichment(0.05),
    }


def rank_correlation(a: np.ndarray, b: np.ndarray) -> float:
    from scipy.stats import rankdata

    return float(np.corrcoef(rankdata(a), rankdata(b))[0, 1]) if np.ptp(a) and np.ptp(b) else 0.0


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
