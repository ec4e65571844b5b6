"""The labelled graphs as evidence: copies count once, and near copies are left out together."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Bool, Int
from scipy.sparse.csgraph import connected_components

from jaxsemi.hashes import mix
from jaxsemi.structure.block import take
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.kernels import chunks
from jaxsemi.structure.process import LANDMARKS, Scores, Term, similarities
from jaxsemi.targets.columns import Target

MOST_NEAR = 24  # left out with one graph; a larger series is a family that the labels are about
POOL_SAMPLE, FEWEST_IN_POOL = 1000, 20
SLACK = 1.3  # over the root of the count: a random sample's quantiles seldom stray further
# With no pool, a stranger is taken to come this much of the way from a label's fourth nearest.
STAND_IN_RANK, STAND_IN_DISTANCE = 4, 0.75


class Sample(NamedTuple):
    """One labelled graph of each group of copies, in an order that suits taking the first few."""

    rows: Int[np.ndarray, "sample"]  # in the collection
    values: np.ndarray  # the consensus of each group
    regressand: Scores  # its mean
    place: Int[np.ndarray, "graphs"]  # of each graph's group in the sample, or -1
    pool: Int[np.ndarray, "others"]  # one graph of each other group, in the order of their keys
    near: sp.csr_array  # sample x sample, with a full diagonal

    @classmethod
    def of(cls, collection: Collection, target: Target) -> Self:
        kind, keys = target.kind, collection.keys
        distinct, first, group, counts = np.unique_all(keys[target.known])
        means = np.zeros((len(distinct), kind.width))
        np.add.at(means, group, kind.answers(target.observed) / counts[group, None])
        values = kind.consensus(target.observed, means, group, distinct)
        # Rare values come early, so that any first few hold enough of them.
        _, _, stratum, sizes = np.unique_all(kind.strata(values))
        order = np.argsort(mix(distinct) / 2.0**64 * np.sqrt(sizes[stratum]))
        found = distinct.searchsorted(keys).clip(max=len(distinct) - 1)
        place = np.where(distinct[found] == keys, np.argsort(order)[found], -1)
        others = np.unique(keys, return_index=True)[1]
        regressand = (means + kind.regressand(values) - kind.answers(values))[order]
        rows, alone = (
            np.flatnonzero(target.known)[first[order]],
            sp.eye_array(len(order), format="csr"),
        )
        self = cls(rows, values[order], regressand, place, others[place[others] < 0], alone)
        return self.matched(collection, self.pool)

    def matched(self, collection: Collection, pool: np.ndarray) -> Self:
        """With each graph as far from the labels that remain as those of `pool` are from all.

        This is nearest-neighbour distance matching (Mila and others, 2022).
        """
        terms, count = prior_terms(collection), len(self.rows)
        labelled, width = take(collection.features, self.rows), min(MOST_NEAR, count - 1)

        def nearest(rows: np.ndarray, own: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
            found = similarities(take(collection.features, rows), labelled, terms)
            if own is not None:
                found[np.arange(len(rows)), own] = -np.inf
            best = found.argpartition(-width)[:, -width:]
            return best, np.take_along_axis(found, best, 1)

        if width < STAND_IN_RANK or count > 4 * LANDMARKS:  # the search is quadratic
            return self
        parts = (nearest(self.rows[own], own) for own in chunks(np.arange(count)))
        others, close = map(np.vstack, zip(*parts, strict=True))
        if len(pool) < FEWEST_IN_POOL:
            strangers = 1 - STAND_IN_DISTANCE * (1 - np.sort(close)[:, -STAND_IN_RANK])
        else:
            strangers = nearest(pool[:POOL_SAMPLE])[1].max(1)
        ranks = np.argsort(np.argsort(close.max(1))) + 1
        limits = np.quantile(strangers, (ranks / count + SLACK / count**0.5).clip(max=1))
        own, column = np.nonzero(close > limits[:, None] + 1e-4)
        near = sp.csr_array((np.ones(len(own)), (own, others[own, column])), (count, count))
        return self._replace(near=(near + sp.eye_array(count)).tocsr())

    def within(self, known: np.ndarray) -> Self:
        """The same sample, in a collection of only the labelled graphs."""
        return self._replace(
            rows=(known.cumsum() - 1)[self.rows], place=self.place[known], pool=self.pool[:0]
        )

    @property
    def apart(self) -> Bool[np.ndarray, "sample"]:
        """A part of the sample in which no graph is a near copy of another."""
        linked, kept = (self.near + self.near.T).tocsr(), np.ones(len(self.rows), bool)
        for i in np.flatnonzero(np.diff(linked.indptr) > 1):
            others = linked.indices[linked.indptr[i] : linked.indptr[i + 1]]
            kept[i] = not kept[others[others < i]].any()
        return kept

    @property
    def families(self) -> Int[np.ndarray, "graphs"]:
        """Equal for labelled graphs that are copies or near copies, and -1 for the pool."""
        family = connected_components(self.near, directed=False)[1]
        return np.where(self.place < 0, -1, family[self.place])


def prior_terms(collection: Collection) -> tuple[Term, ...]:
    """The kernel before any label is seen."""
    return tuple(
        Term(b.name, b.kernel, b.prior) for b in collection.blocks if b.extra in ("", "weights")
    )
