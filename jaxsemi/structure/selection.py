"""The kernel that the labels ask for: its weights, its optional blocks, and single columns."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features, side_by_side
from jaxsemi.structure.kernels import Radial
from jaxsemi.structure.process import Scores, Term, leave_out, most_probable
from jaxsemi.targets.columns import Kind

MOST = 3
NAMING = -0.5  # a column must save the log of their number, and this: many columns are alike
HOPELESS = 4.0  # a column that starts so far behind in log loss is not worth tuning
SPREAD = 0.7  # of a chosen column: two graphs then differ by about 1, as in the other blocks
# What each extra must save, in leave-one-out log loss. The order of an edge's ends is often noise.
EXTRA_COSTS = {"weights": -2.0, "direction": 4.0, "stereochemistry": 3.0}
SELECTED = Term("selected", Radial(), 1.0)


@stored("selection", "blocks columns scales")
class Selection(NamedTuple):
    """Columns of some blocks, side by side, that get a kernel to themselves."""

    blocks: tuple[str, ...]
    columns: Int[np.ndarray, "chosen"]
    scales: Float[np.ndarray, "chosen"]

    def plus(self, column: int, scale: float) -> "Selection":
        scales = np.append(self.scales, np.float32(scale))
        return self._replace(columns=np.append(self.columns, column), scales=scales)

    def added_to(self, features: Features) -> Features:
        chosen = side_by_side(features, self.blocks)[:, self.columns] * self.scales
        return features | {SELECTED.block: chosen}


class Choice(NamedTuple):
    selection: Selection
    terms: tuple[Term, ...]
    noise: float
    left_out: Scores
    loss: float


def choose_kernel(
    blocks: list[Block], given: tuple[str, ...], features: Features, kind: Kind, values: np.ndarray
) -> Choice:
    """From labelled graphs. Extras that are not `given` join one by one, if they earn it."""

    def with_extras(*extras: str) -> Choice:
        return _select([b for b in blocks if b.extra in ("", *extras)], features, kind, values)

    choice, offered = with_extras(*given), {block.extra for block in blocks} - set(given)
    for extra, cost in EXTRA_COSTS.items():
        if extra in offered and (wider := with_extras(*given, extra)).loss + cost < choice.loss:
            choice, given = wider, (*given, extra)
    return choice


def _select(blocks: list[Block], features: Features, kind: Kind, values: np.ndarray) -> Choice:
    """Forward selection of single columns, which a kernel on hundreds of them would blur.

    The best of many columns fits any labels a little. So it must lower the leave-one-out loss by
    more than it costs to name: the log of the number of columns.
    """

    def trial(selection: Selection, last: Choice | None = None) -> Choice:
        """From the weights of the `last` choice, which are tuned anew if the column has hope."""
        more = (SELECTED,) * (len(selection.columns) > 0)
        terms, extended = priors + more, selection.added_to(features)
        parts = [*grams, *(term.gram(extended, extended) for term in more), np.eye(len(values))]
        naming = len(selection.columns) * (np.log(len(spread)) + NAMING)

        def weighted(weights: np.ndarray) -> Choice:
            gram = sum(map(np.multiply, weights, parts), 1.0)
            scores, (*each, noise) = leave_out(gram, regressand)[1].scores, weights.tolist()
            tuned = tuple(term._replace(weight=w) for term, w in zip(terms, each, strict=True))
            return Choice(selection, tuned, noise, scores, kind.loss(scores, values) + naming)

        start = usual = np.array([*(term.weight for term in terms), kind.noise[0]])
        if last is not None:
            start = np.array([*(t.weight for t in (last.terms + more)[: len(terms)]), last.noise])
            if (rough := weighted(start)).loss > last.loss + HOPELESS:
                return rough
        return weighted(most_probable(parts, regressand, usual, start))

    priors = tuple(Term(block.name, block.kernel, block.prior) for block in blocks)
    grams = [term.gram(features, features) for term in priors]
    names = tuple(block.name for block in blocks if block.selectable)
    table = side_by_side(features, names).astype(np.float64)
    table -= table.mean(0)
    spread = table.std(0) + 1e-6
    regressand = kind.regressand(values)
    choice = trial(Selection(names, np.empty(0, np.int64), np.empty(0, np.float32)))
    for step in range(MOST):
        # The column that best explains the labels, and the one that best explains the errors.
        wanted = [regressand - choice.left_out, regressand][: 1 if step else 2]
        best = {int(np.argmax(((table.T @ one) ** 2).sum(1) / spread**2)) for one in wanted}
        wider = min(
            (trial(choice.selection.plus(c, SPREAD / spread[c]), choice) for c in sorted(best)),
            key=attrgetter("loss"),
        )
        if wider.loss > choice.loss:
            break
        choice = wider
    return choice
