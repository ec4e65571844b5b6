"""Forward selection of single columns, which a kernel on hundreds of columns would blur."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features, side_by_side
from jaxsemi.structure.kernels import Radial
from jaxsemi.structure.process import Process, Scores, Term, most_probable
from jaxsemi.targets.columns import Target

MOST = 3
SPREAD = 0.7  # of a chosen column: two graphs then differ by about 1, as in the other blocks
SELECTED = Term("selected", Radial(), 1.0)


@stored("selection", "blocks columns scales")
class Selection(NamedTuple):
    """Columns of some blocks, side by side, that get a kernel to themselves."""

    blocks: tuple[str, ...]
    columns: Int[np.ndarray, "chosen"]
    scales: Float[np.ndarray, "chosen"]

    def added_to(self, features: Features) -> Features:
        chosen = side_by_side(features, self.blocks)[:, self.columns] * self.scales
        return features | {SELECTED.block: chosen}


class Choice(NamedTuple):
    selection: Selection
    terms: tuple[Term, ...]
    noise: float
    left_out: Scores


def choose_kernel(blocks: list[Block], features: Features, target: Target) -> Choice:
    """The selected columns, usually none, and the kernel that goes with them. All is labelled.

    The best of many columns fits any labels a little. So it must lower the leave-one-out loss by
    more than it costs to name: the log of the number of columns.
    """

    def trial(selection: Selection) -> Choice:
        extended, more = selection.added_to(features), (SELECTED,) * (len(selection.columns) > 0)
        kernel = most_probable(extended, regressand, priors + more)
        return Choice(selection, *kernel, Process.fit(extended, regressand, *kernel)[1])

    priors = tuple(Term(block.name, block.kernel, block.prior) for block in blocks)
    names = tuple(block.name for block in blocks if block.selectable)
    table = side_by_side(features, names).astype(np.float64)
    table -= table.mean(0)
    spread = table.std(0) + 1e-6
    unexplained = regressand = target.kind.regressand(target.values)
    choice = trial(Selection(names, np.empty(0, np.int64), np.empty(0, np.float32)))
    for _ in range(MOST):
        best = np.argmax(((table.T @ unexplained) ** 2).sum(1) / spread**2)
        scales = np.append(choice.selection.scales, np.float32(SPREAD / spread[best]))
        wider = trial(Selection(names, np.append(choice.selection.columns, best), scales))
        before, after = (target.kind.loss(one.left_out, target.values) for one in (choice, wider))
        if before - after < np.log(len(spread)) + 1:
            break
        choice, unexplained = wider, regressand - wider.left_out
    return choice
