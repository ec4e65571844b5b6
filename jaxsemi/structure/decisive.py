"""Single features that decide the class, which a kernel on hundreds of features would blur."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxsemi.structure.calibration import log_loss, targets_of
from jaxsemi.structure.kernels import Features
from jaxsemi.structure.process import Process, Scores, best_weights
from jaxsemi.structure.shape import Table

MOST = 3


class Decisive(NamedTuple):
    """Columns of the shape, census and moments blocks that get a kernel to themselves."""

    columns: Int[np.ndarray, "chosen"]
    scales: Float[np.ndarray, "chosen"]

    def added_to(self, features: Features) -> Features:
        return features._replace(decisive=_candidates(features)[:, self.columns] * self.scales)


def choose_kernel(
    features: Features, labels: np.ndarray, classes: int
) -> tuple[Decisive, np.ndarray]:
    """The decisive columns, usually none, and the kernel weights that go with them.

    The best of many columns fits any labels a little. So it must lower the leave-one-out log loss
    by more than it costs to name: the log of the number of columns.
    """

    def trial(decisive: Decisive) -> tuple[np.ndarray, Scores]:
        weights = best_weights(extended := decisive.added_to(features), targets)
        return weights, Process.fit(extended, targets, weights)[1]

    targets, table = targets_of(labels, classes), _candidates(features).astype(np.float64)
    table -= table.mean(0)
    spread = table.std(0) + 1e-6
    decisive = Decisive(np.empty(0, np.int64), np.empty(0, np.float32))
    (weights, scores), unexplained = trial(decisive), targets
    for _ in range(MOST):
        best = np.argmax(((table.T @ unexplained) ** 2).sum(1) / spread**2)
        scales = np.append(decisive.scales, np.float32(0.7 / spread[best]))
        wider = Decisive(np.append(decisive.columns, best), scales)
        new_weights, new_scores = trial(wider)
        if log_loss(scores, labels) - log_loss(new_scores, labels) < np.log(len(spread)) + 1:
            break
        decisive, weights, scores = wider, new_weights, new_scores
        unexplained = targets - scores
    return decisive, weights


def _candidates(features: Features) -> Table:
    return np.hstack([features.shape, features.census, features.moments])
