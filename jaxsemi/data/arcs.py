"""Edges as the input lists them: in their direction, as often as they come, with their values."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

TELLING_EDGES = 6  # so many edges seldom all run the same way by chance
SORTED_SHARE = 0.25  # of the graphs: more than that, and the file was sorted


class Direction(IntEnum):
    """What the order of an edge's ends means."""

    NONE = 0
    LISTING = 1  # it follows the nodes' ids, so no new model may learn from it
    MAYBE = 2  # the evidence decides
    GIVEN = 3

    @classmethod
    def of(cls, directed: bool | None) -> "Direction":
        return {None: cls.MAYBE, True: cls.GIVEN, False: cls.NONE}[directed]


class Arcs(NamedTuple):
    ends: Int[np.ndarray, "arcs 2"]  # source and target, numbered across the collection
    values: Float[np.ndarray, "arcs columns"]

    def undirected(self) -> "Arcs":
        """Each edge once, from its lower end. An arc and its equal mirror image are one edge."""
        pairs, backward = np.sort(self.ends), self.ends[:, 0] > self.ends[:, 1]
        order = np.lexsort((*self.values.T, *pairs.T[::-1]))
        table = np.hstack([pairs, self.values])[order]
        first = np.flatnonzero(np.diff(table, axis=0, prepend=np.nan).any(1))
        if not len(first):
            return self
        back = np.add.reduceat(backward[order], first, dtype=int)
        kept = order[first].repeat(np.maximum(back, np.diff(first, append=len(order)) - back))
        return Arcs(pairs[kept], self.values[kept])

    def both_ways(self) -> "Arcs":
        return Arcs(np.vstack([self.ends, self.ends[:, ::-1]]), np.tile(self.values, (2, 1)))


def follows_ids(ends: np.ndarray, graph_of_node: np.ndarray, ranks: np.ndarray) -> bool:
    """Whether the order of the ends only shows that the file was written from sorted node ids.

    A tree that flows from or to its root is often numbered along the flow, and so proves nothing.
    """
    owners = graph_of_node[ends[:, 0]]
    edges = np.bincount(owners)
    rising = np.bincount(owners, ranks[ends[:, 0]] < ranks[ends[:, 1]])
    if rising.sum() in (0, len(ends)):
        return True
    forks = [np.bincount(owners, np.bincount(end)[end] > 1) > 0 for end in ends.T]
    telling = (edges >= TELLING_EDGES) & forks[0] & forks[1]
    return bool((telling & ((rising == 0) | (rising == edges))).mean() > SORTED_SHARE)
