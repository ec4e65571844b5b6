"""Which graphs keep their labels when a method is evaluated."""

import logging
import os

import numpy as np
from jaxtyping import Int

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import UNLABELLED, read_by_id
from jaxsemi.data.molecules import scaffolds
from jaxsemi.errors import InputError

logger = logging.getLogger(__name__)

Indices = Int[np.ndarray, "chosen"]
Codes = Int[np.ndarray, "graphs"]


def labelled_indices(codes: Codes, rate: float, seed: int) -> Indices:
    """A random round(rate * size) of each class, and at least one."""
    rng = np.random.default_rng(seed)
    picks = [rng.permutation(c)[: max(1, round(rate * len(c)))] for c in _members(codes)]
    return np.sort(np.concatenate(picks))


def scaffold_indices(graphs: GraphSet, codes: Codes, rate: float, seed: int) -> Indices:
    """Whole Bemis-Murcko scaffold groups that hold every class and about `rate` of the labels."""
    if graphs.smiles is None:
        raise InputError("A scaffold split needs molecules. Give a table with a SMILES column.")
    known = np.flatnonzero((codes != UNLABELLED) & graphs.usable)
    group = np.unique(scaffolds(graphs.smiles[known]), return_inverse=True)[1]
    sizes, budget = np.bincount(group), round(rate * len(known))
    turn = np.random.default_rng(seed).permutation(len(sizes))
    chosen = np.zeros(len(sizes), bool)
    classes = sorted(_members(codes[known]), key=len)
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
    parts = read_by_id([path], graphs, "split", fold=True)
    train, test = np.flatnonzero(parts == "train"), np.flatnonzero(parts == "test")
    if not (len(train) and len(test)):
        raise InputError(
            f"{path} marks {len(train)} graphs as train and {len(test)} as test. "
            "Its split column needs both of these words."
        )
    if others := sorted(set(parts) - {"train", "test", None}):
        logger.warning("Graphs marked %s are unlabelled and unscored.", ", ".join(others[:5]))
    return train, test


def _members(codes: Codes) -> list[Indices]:
    classes = np.unique(codes[codes != UNLABELLED])
    if not len(classes):
        raise InputError("No graph has a label. A split needs labelled graphs of two classes.")
    return [np.flatnonzero(codes == code) for code in classes]
