"""Which graphs share a batch, and which batches share a shape."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsemi.graphs.batches import Capacity
from jaxsemi.graphs.packing import Packer

EDGES_PER_NODE = 32  # how many edges cost a network as much time as one node
SIZE_NOISE = 0.1  # graphs within about this ratio of each other's size are dealt at random
SHAPE_RATIO = 2  # no batch is padded to much more than this many times its cost

type Deal = list[np.ndarray]  # the graphs of each batch


class Shape(NamedTuple):
    batches: np.ndarray  # positions in a deal
    capacity: Capacity


def deal(packer: Packer, groups: Sequence[np.ndarray], batches: int, seed: int) -> Deal:
    """Equally full batches, cheapest first, with each group of graphs spread evenly over them.

    Graphs go out in rounds from large to small, the largest of a round to the emptiest batch.
    """
    rng, costs = np.random.default_rng(seed), _cost(packer.sizes, packer.edges)
    noisy = costs * rng.lognormal(0, SIZE_NOISE, len(costs))
    queue = np.concatenate([group[np.argsort(-noisy[group])] for group in groups])
    hands, load = np.full((-(-len(queue) // batches), batches), -1), np.zeros(batches)
    for turn, hand in enumerate(hands):
        graphs = queue[turn * batches : (turn + 1) * batches]
        graphs = graphs[np.argsort(-costs[graphs], kind="stable")]
        emptiest = np.argsort(load, kind="stable")[: len(graphs)]
        hand[emptiest] = graphs
        load[emptiest] += costs[graphs]
    return [batch[batch >= 0] for batch in hands.T[np.argsort(load, kind="stable")]]


def shapes(
    packer: Packer,
    deals: Sequence[Deal],
    steps_per_octave: int,
    smallest: Capacity | int = 0,
    *,
    single: bool = False,
) -> list[Shape]:
    """Shapes that fit every deal. There is one, unless some graph outweighs a whole batch."""
    needs = np.max([[packer.need(batch) for batch in one] for one in deals], axis=0)
    needs = np.maximum(needs, smallest)
    costs = np.maximum.accumulate(_cost(needs[:, 1], needs[:, 2]))
    tier = np.floor(np.log(costs / costs[0]) / np.log(SHAPE_RATIO)) * (not single)
    groups = [np.flatnonzero(tier == level) for level in np.unique(tier)]
    return [Shape(g, packer.capacity(needs[g].max(0), steps_per_octave)) for g in groups]


def _cost(nodes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return nodes + edges / EDGES_PER_NODE
