"""How well probabilities match the labels that were hidden."""

import numpy as np

from jaxsemi.structure.advice import estimate

BINS = 10


def scores(probabilities: np.ndarray, truth: np.ndarray) -> dict[str, float | None]:
    """ROC-AUC is None where the truth holds one class; with many it is one against the rest."""
    right = probabilities.argmax(1) == truth
    several = len(np.unique(truth)) > 1
    whole = estimate(probabilities, truth) if several else None
    return {
        "accuracy": float(right.mean()),
        "balanced_accuracy": whole.balanced_accuracy.value if whole else float(right.mean()),
        "roc_auc": whole.roc_auc.value if whole else None,
        "calibration_error": calibration_error(probabilities.max(1), right),
    }


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The expected gap between confidence and accuracy, over ten bins of equal width."""
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
