"""Several label columns: each one's scores are corrected by those of the others.

The correction is a linear stack of left-out scores, none of which saw any label of its graph. So
no label comes back to its own prediction by way of another column.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy.special import softmax

from jaxsemi.data.graphset import offsets_of
from jaxsemi.hashes import combine
from jaxsemi.records import stored
from jaxsemi.structure.head import Fitting
from jaxsemi.structure.kernels import Matrix
from jaxsemi.structure.process import Scores
from jaxsemi.targets.columns import Kind

# How much of a column's scores the others' consensus may replace. Its prior grows with their
# correlation, from the level that unrelated columns reach by chance.
PULLS, MOST_USUAL_PULL, PULL_WIDTH = np.linspace(0, 0.8, 9), 0.55, 0.1
CHANCE_CORRELATION = 0.2
POOLED = 10.0  # the scale of the consensus of the measurements, beside each single one
PENALTIES = np.geomspace(10, 1e5, 5)  # of the ridge regression on measurements, in labels


@stored("siblings", "weights offsets")
class Siblings(NamedTuple):
    """For each column: its new scores are all columns' scores, side by side, @ weights + offset."""

    weights: tuple[Float[np.ndarray, "scores width"], ...]
    offsets: tuple[Float[np.ndarray, "width"], ...]

    @classmethod
    def fit(
        cls, kinds: Sequence[Kind], alone: Sequence[Fitting], keys: np.ndarray
    ) -> tuple[Self, list[tuple[Scores, Scores]]]:
        """Also each column's left-out scores: as for a new graph, and given the others' labels."""
        table, found = np.hstack([one.scores for one in alone]), []
        ends = offsets_of([kind.width for kind in kinds])
        for column, (kind, own) in enumerate(zip(kinds, alone, strict=True)):
            mine = np.isin(np.arange(ends[-1]), np.arange(*ends[column : column + 2]))
            others = [
                _residuals(one, own, combine(keys, np.array(i)))
                for i, one in enumerate(alone)
                if i != column
            ]
            found.append(_stack(kind, own, table, mine, np.hstack(others)))
        weights, offsets, scores = zip(*found, strict=True)
        return cls(weights, offsets), list(scores)

    def __call__(self, scores: Sequence[Scores]) -> list[Scores]:
        return [
            np.hstack(scores) @ w + offset
            for w, offset in zip(self.weights, self.offsets, strict=True)
        ]


def _residuals(other: Fitting, own: Fitting, draws: np.ndarray) -> Matrix:
    """How far another column's labels are off its scores, and 0 where it has none.

    A label must not lean on more of them than the graphs that are to be predicted have.
    """
    measured, sample = other.sample.place >= 0, own.sample
    in_pool = measured[sample.pool].mean() if len(sample.pool) else 0
    measured &= (sample.place < 0) | (draws / 2.0**64 * measured[sample.rows].mean() < in_pool)
    errors = other.sample.regressand[other.sample.place] - other.scores
    return errors * measured[:, None] / np.sqrt(errors[other.sample.rows].var(0).sum() + 1e-6)


def _stack(kind: Kind, own: Fitting, table: Matrix, mine: np.ndarray, residuals: Matrix) -> tuple:
    """The pull towards the consensus, and then a regression on the others' measurements."""
    sample, mean, spread = own.sample, table.mean(0), table.std(0) + 1e-6
    inputs, identity = (table - mean) / spread, np.eye(len(mine))[:, mine]
    correlations = inputs.T @ inputs[:, mine] / len(table) * ~mine[:, None]
    # A few labels cannot weigh each sibling, and nearly equal weights do better.
    consensus = np.sign(correlations) * np.sqrt(np.abs(correlations))
    consensus /= (inputs @ consensus).std(0) + 1e-6
    related = np.mean(inputs @ consensus * inputs[:, mine])

    def pulled(pull: float) -> Matrix:
        mixed = (1 - pull) * identity + pull * consensus
        return mixed / ((inputs @ mixed).std(0) + 1e-6) * spread[mine] / spread[:, None]

    def posterior(candidates: Sequence[Scores], log_priors: np.ndarray | float = 0) -> np.ndarray:
        return softmax(log_priors - np.array([kind.loss(one, sample.values) for one in candidates]))

    usual = np.clip(2 * (related - CHANCE_CORRELATION), 0, MOST_USUAL_PULL)
    trials = [(table - mean)[sample.rows] @ pulled(pull) + mean[mine] for pull in PULLS]
    weights = pulled(
        posterior(trials, -(((PULLS - usual) / PULL_WIDTH) ** 2) / 2) @ PULLS * (usual > 0)
    )
    new = table @ weights + (offset := mean[mine] - mean @ weights)

    x, start = np.hstack([residuals, POOLED * residuals @ consensus[~mine]]), new[sample.rows]
    fits = [_ridge(x[sample.rows], sample.regressand - start, penalty) for penalty in PENALTIES]
    chances = posterior([start + left_out for _, left_out in fits])
    slopes, left_out = (np.tensordot(chances, parts, 1) for parts in zip(*fits, strict=True))
    scores = new + x @ slopes
    scores[sample.place >= 0] = (start + left_out)[sample.place[sample.place >= 0]]
    return weights, offset, (new, scores)


def _ridge(x: Matrix, y: Matrix, penalty: float) -> tuple[Matrix, Matrix]:
    """The slopes, and the leave-one-out predictions."""
    solved = np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T)
    leverage, slopes = np.einsum("ij,ji->i", x, solved)[:, None], solved @ y
    return slopes, (x @ slopes - leverage * y) / (1 - leverage)
