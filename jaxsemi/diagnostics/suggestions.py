"""Which graphs to label next: to teach the model most, or to find hits."""

from collections import Counter
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from jaxsemi.data.molecules import scaffolds
from jaxsemi.diagnostics.findings import Findings
from jaxsemi.errors import InputError
from jaxsemi.structure.block import take
from jaxsemi.structure.process import similarities
from jaxsemi.structure.sample import prior_terms
from jaxsemi.targets.columns import Targets
from jaxsemi.targets.measurements import Measurements

CANDIDATES_EACH, MOST_CANDIDATES = 8, 2048  # room to avoid near copies, at a bounded cost
SERIES_SHARE = 0.4  # of a plate, at most, goes to one series
SERIES_SIMILARITY = 0.8  # from which graphs that have no scaffold are one series


def label_next(found: list[Findings], count: int, find: Any = None) -> np.ndarray:
    """Up to `count` unlabelled graphs, best first, of which none is a copy of another."""
    if find is not None:
        column, wanted = sought(found[0].task.targets, find)
        return _promising(found[column], count, wanted)
    turns = chain.from_iterable(zip_longest(*(_instructive(one, count).tolist() for one in found)))
    return np.array([pick for pick in dict.fromkeys(turns) if pick is not None][:count], int)


def sought(targets: Targets, find: Any) -> tuple[int, Any]:
    """The column and the value that `find` means. Among several columns it is COLUMN:VALUE."""
    asked = [
        (i, str(find).removeprefix(f"{t.name}:"))
        for i, t in enumerate(targets)
        if str(find).startswith(f"{t.name}:")
    ]
    able, refusal = [], None
    for column, wanted in asked or [(column, find) for column in range(len(targets))]:
        try:
            targets[column].kind.merit(np.empty((0, max(targets[column].kind.width, 3))), wanted)
            able.append((column, wanted))
        except InputError as error:
            refusal = error
    if len(able) > 1:
        raise InputError(
            f"Say in which column to find that, as in --find '{targets[able[0][0]].name}:{find}'."
        )
    if refusal and not able:
        raise refusal
    return able[0]


def _promising(found: Findings, count: int, wanted: Any) -> np.ndarray:
    task, pool = found.task, found.sample.pool
    ranked = pool[np.argsort(-found.target.kind.merit(found.outputs[pool], wanted), kind="stable")]
    candidates = ranked[: MOST_CANDIDATES if count > 256 else CANDIDATES_EACH * count]
    if not len(candidates):
        return candidates
    if task.graphs.smiles is not None:
        series = scaffolds(task.graphs.smiles[candidates])
    else:
        features = take(task.collection.features, candidates)
        series = (
            similarities(features, features, prior_terms(task.collection)) > SERIES_SIMILARITY
        ).argmax(1)
    taken, crowded = Counter[Any](), np.zeros(len(ranked), bool)
    for place, name in enumerate(series):
        taken[name] += 1
        crowded[place] = taken[name] > max(SERIES_SHARE * count, 1)
    return ranked[np.sort(np.argsort(crowded, kind="stable")[:count])]


def _instructive(found: Findings, count: int) -> np.ndarray:
    """The candidates are nearest to a tie between two classes or, for measurements, random.

    Each pick is the one whose label would most lower the variance of all their scores, given the
    picks before it.
    """
    structure, pool = found.task.structure, found.sample.pool
    head, features = structure.model.heads[found.column], found.task.collection.features
    if not isinstance(found.target.kind, Measurements):
        best_two = np.sort(found.fitting.outputs[pool])[:, -2:]
        pool = pool[np.argsort(best_two[:, -1] - best_two[:, 0])]
    candidates = pool[: min(CANDIDATES_EACH * count, MOST_CANDIDATES)]
    covariance = head.process.covariance(head.selection.added_to(take(features, candidates)))
    picks: list[np.intp] = []
    for _ in range(min(count, len(candidates))):
        variances = covariance.diagonal() + head.process.noise
        gains = np.einsum("ij,ij->i", covariance, covariance) / variances
        gains[picks] = -1
        picks.append(pick := gains.argmax())
        covariance -= np.outer(covariance[pick], covariance[pick] / variances[pick])
    return np.append(candidates[picks], pool[MOST_CANDIDATES:count])
