"""Extra trees on the dense blocks, for the thresholds and interactions that kernels blur."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int

from jaxsemi.data.graphset import offsets_of
from jaxsemi.records import stored
from jaxsemi.structure.block import Features, side_by_side
from jaxsemi.structure.kernels import Matrix, chunks
from jaxsemi.structure.process import Scores, levelled

TREES = 128
LEFT_OUT = 0.25  # of the labels, from each tree: enough trees then judge each without seeing it
TRIED = 0.2  # of the columns at a split: more than usual, to find a few that matter among many
MOST_LEAVES = 400  # about; it bounds the size of a model


@stored("forest", "blocks roots columns thresholds children values")
class Forest(NamedTuple):
    """The nodes of all trees, end to end. A leaf is its own child."""

    blocks: tuple[str, ...]
    roots: Int[np.ndarray, "trees"]
    columns: Int[np.ndarray, "nodes"]
    thresholds: Float[np.ndarray, "nodes"]
    children: Int[np.ndarray, "nodes 2"]
    values: Float[np.ndarray, "nodes outputs"]

    @classmethod
    def fit(
        cls,
        blocks: tuple[str, ...],
        features: Features,
        targets: Scores,
        used: np.ndarray,
        near: sp.csr_array,
    ) -> tuple[Self, Scores]:
        """The forest of the `used` graphs, and each graph's score from the trees that saw
        neither it nor one `near` it. That is NaN where there are none."""
        from sklearn import config_context
        from sklearn.tree import ExtraTreeRegressor

        table, rng = side_by_side(features, blocks).astype(np.float32), np.random.default_rng(0)
        turn = rng.permuted(np.tile(np.arange(TREES), (len(used), 1)), axis=1)
        seen = used[:, None] & (turn >= LEFT_OUT * TREES)
        options = {"max_features": TRIED, "min_samples_leaf": 1 + int(used.sum()) // MOST_LEAVES}
        with config_context(skip_parameter_validation=True):
            trees = [
                ExtraTreeRegressor(random_state=i, **options)
                .fit(table[rows], targets[rows], check_input=False)
                .tree_
                for i, rows in enumerate(seen.T)
            ]
        starts = offsets_of([tree.node_count for tree in trees])
        children = np.vstack([np.column_stack([t.children_left, t.children_right]) for t in trees])
        own, shifts = np.arange(starts[-1])[:, None], starts[:-1].repeat(np.diff(starts))[:, None]
        self = cls(
            blocks,
            starts[:-1],
            np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
            np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
            np.where(children < 0, own, children + shifts).astype(np.int32),
            np.vstack([tree.value[:, :, 0] for tree in trees]).astype(np.float32),
        )
        blind = near @ seen.astype(float) == 0
        with np.errstate(invalid="ignore"):
            scores = self._mean(table, blind / blind.sum(1, keepdims=True))
        return self, levelled(scores, targets, used)

    def __call__(self, features: Features) -> Scores:
        table = side_by_side(features, self.blocks).astype(np.float32)
        return self._mean(
            table, np.broadcast_to(1 / len(self.roots), (len(table), len(self.roots)))
        )

    def parts(self, features: Features, aims: Scores) -> Matrix:
        """What the splits on each column add to each graph's aim @ scores."""
        table = side_by_side(features, self.blocks).astype(np.float32)
        parts = np.zeros(table.size)
        for walkers, before, after in self._steps(table, np.tile(self.roots, len(table))):
            graphs = walkers // len(self.roots)
            changes = np.einsum("wo,wo->w", self.values[after] - self.values[before], aims[graphs])
            parts += np.bincount(
                graphs * table.shape[1] + self.columns[before], changes, table.size
            )
        return parts.reshape(table.shape) / len(self.roots)

    def _mean(self, table: Matrix, weights: np.ndarray) -> Scores:
        scores = np.empty((len(table), self.values.shape[1]))
        for rows in chunks(np.arange(len(table))):
            nodes = np.tile(self.roots, len(rows))
            for _ in self._steps(table[rows], nodes):
                pass
            scores[rows] = np.einsum(
                "gto,gt->go", self.values[nodes.reshape(len(rows), -1)], weights[rows]
            )
        return scores

    def _steps(self, table: Matrix, nodes: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Move a walker for each graph and tree down to its leaf, in `nodes`, step by step."""
        walkers, cells = np.arange(len(nodes)), table.ravel()
        while len(walkers):
            before = nodes[walkers]
            met = cells[walkers // len(self.roots) * table.shape[1] + self.columns[before]]
            nodes[walkers] = after = self.children.ravel()[
                2 * before + (met > self.thresholds[before])
            ]
            yield walkers, before, after
            walkers = walkers[after != before]
