"""Which graphs to label next."""

import numpy as np

from jaxsemi.methods.task import Task
from jaxsemi.structure.block import take

CANDIDATES_EACH, MOST_CANDIDATES = 8, 2048  # room to avoid near copies, at a bounded cost


def label_next(task: Task, count: int) -> np.ndarray:
    """Up to `count` unlabelled graphs that are worth labelling, best first.

    The candidates are the graphs nearest to a tie between two classes. Each pick is the one whose
    label would most lower the variance of all their scores, given the picks before it.
    """
    [target], [head], [left_out] = task.targets, task.structure.model.heads, task.structure.left_out
    best_two = np.sort(left_out[unknown := np.flatnonzero(~target.known)])[:, -2:]
    doubtful = unknown[np.argsort(best_two[:, -1] - best_two[:, 0])]
    candidates = doubtful[: min(CANDIDATES_EACH * count, MOST_CANDIDATES)]
    features = head.selection.added_to(take(task.collection.features, candidates))
    covariance = head.process.covariance(features)
    picks: list[np.intp] = []
    for _ in range(min(count, len(candidates))):
        variances = covariance.diagonal() + head.process.noise
        gains = np.einsum("ij,ij->i", covariance, covariance) / variances
        gains[picks] = -1
        picks.append(pick := gains.argmax())
        covariance -= np.outer(covariance[pick], covariance[pick] / variances[pick])
    return np.append(candidates[picks], doubtful[MOST_CANDIDATES:count])
