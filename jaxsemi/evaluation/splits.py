"""Which graphs keep their labels when a method is evaluated."""

import logging
import os
from typing import Any

import numpy as np
from jaxtyping import Int

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.label_files import by_id
from jaxsemi.data.labels import are_measurements, as_values
from jaxsemi.data.molecules import scaffolds
from jaxsemi.data.tables import Table
from jaxsemi.data.values import class_key
from jaxsemi.errors import InputError
from jaxsemi.targets.classes import Classes
from jaxsemi.targets.columns import Target
from jaxsemi.targets.measurements import Measurements

logger = logging.getLogger(__name__)

type Indices = Int[np.ndarray, "chosen"]


def hide_labels(y: Any, rate: float = 0.1, seed: int = 0, task: str | None = None) -> np.ndarray:
    """`y` with None for all but the share `rate` (of each class), as `evaluate` picks them."""
    measured = (
        are_measurements(filter(class_key, as_values(y))) if task is None else task == "regress"
    )
    target = Target(*(Measurements if measured else Classes).encode(y))
    kept, labels = labelled_indices(target, rate, seed), np.full(len(target.known), None)
    labels[kept] = target.kind.spelled(target.values[kept])
    return labels


def shown_and_scored(
    graphs: GraphSet, target: Target, split: Any, rate: float, seed: int, counted: bool = False
) -> np.ndarray:
    """Two masks: the graphs whose labels training sees, and those that are scored.

    If `counted`, the rate is a number of labels.
    """
    test, everything = None, np.arange(len(graphs))
    if split == "random" and counted:
        train = np.random.default_rng(seed).permutation(everything[target.known & graphs.usable])[
            : int(rate)
        ]
    elif split == "random":
        train = labelled_indices(target, rate, seed)
    elif split == "scaffold":
        train = scaffold_indices(
            graphs, target, rate / target.known.sum() if counted else rate, seed
        )
    else:
        train, test = read_split(split, graphs)
    shown = np.isin(everything, train)
    return np.stack([shown, ~shown if test is None else np.isin(everything, test)]) & target.known


def labelled_indices(target: Target, rate: float, seed: int) -> Indices:
    """A random round(rate * size) of each class, and at least one."""
    rng, rate = np.random.default_rng(seed), _checked(rate)
    picks = [rng.permutation(c)[: max(1, round(rate * len(c)))] for c in _members(target)]
    return np.sort(np.concatenate(picks))


def scaffold_indices(graphs: GraphSet, target: Target, rate: float, seed: int) -> Indices:
    """Whole Bemis-Murcko scaffold groups that hold every class and about `rate` of the labels."""
    if graphs.smiles is None:
        raise InputError("A scaffold split needs molecules. Give a table with a SMILES column.")
    known = np.flatnonzero(target.known & graphs.usable)
    group = np.unique(scaffolds(graphs.smiles[known]), return_inverse=True)[1]
    sizes, budget = np.bincount(group), round(_checked(rate) * len(known))
    turn = np.random.default_rng(seed).permutation(len(sizes))
    chosen = np.zeros(len(sizes), bool)
    classes = sorted(_members(target[known]), key=len)
    for members in classes:
        if not chosen[holders := group[members]].any():
            excess = np.maximum(sizes[holders] - budget // len(classes), 0)
            chosen[holders[np.lexsort((turn[holders], excess))[0]]] = True
    room = budget - sizes[chosen].sum()
    for candidate in np.argsort(turn):
        if not chosen[candidate] and sizes[candidate] <= room:
            chosen[candidate] = True
            room -= sizes[candidate]
    if chosen.all():
        raise InputError(
            f"The molecules have too few scaffolds ({len(sizes)}) to leave one for scoring. "
            "Lower the label rate, or use a random split."
        )
    return known[chosen[group]]


def read_split(path: str | os.PathLike[str], graphs: GraphSet) -> tuple[Indices, Indices]:
    """The graphs that a table with the columns id,split marks as train, and as test."""
    table = Table.read(path, "id", "split")
    column = table.column("split")
    parts = by_id(table, graphs, [cells[column].casefold() for _, cells in table])
    train, test = np.flatnonzero(parts == "train"), np.flatnonzero(parts == "test")
    if not (len(train) and len(test)):
        raise InputError(
            f"{path} marks {len(train)} graphs as train and {len(test)} as test. "
            "Its split column needs both of these words."
        )
    if others := sorted(set(parts) - {"train", "test", None}):
        logger.warning("Graphs marked %s are unlabelled and unscored.", ", ".join(others[:5]))
    return train, test


def _members(target: Target) -> list[Indices]:
    if not target.known.any():
        raise InputError("No graph has a label. A split needs labelled graphs of two classes.")
    if isinstance(target.kind, Measurements):
        return [np.flatnonzero(target.known)]
    return [np.flatnonzero(target.known & (target.values == c)) for c in np.unique(target.observed)]


def _checked(rate: float) -> float:
    if not 0 < rate < 1:
        raise InputError(f"The label rate is a share between 0 and 1, such as 0.1, not {rate}.")
    return rate
