"""MiniGC: eight families of small graphs, generated in equal shares."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from jaxsemi.data.graphset import GraphSet, positions
from jaxsemi.errors import InputError

Edges = list[tuple[int, int]]


def minigc(count: int = 1600, min_nodes: int = 10, max_nodes: int = 20, seed: int = 0) -> GraphSet:
    """Graphs with sizes in [min_nodes, max_nodes). The families take turns, and are the labels.

    Hypercubes, grids and ladders round the size that is drawn down to one that they can have.
    """
    if count < 1 or not 6 <= min_nodes < max_nodes:
        raise InputError("MiniGC needs a count of at least 1, and 6 <= min_nodes < max_nodes.")
    rng = np.random.default_rng(seed)
    families = np.arange(count) % len(_FAMILIES)
    sizes = rng.integers(min_nodes, max_nodes, count)
    names = np.array(list(_FAMILIES))[families]
    # The length of a lollipop's tail, or the rows of a grid.
    cuts = rng.integers(2, sizes // 2) * np.isin(names, ["lollipop", "grid"])
    # Few graphs differ, so each is built once and then copied.
    shape = (len(_FAMILIES), max_nodes, max_nodes)
    kinds, kind_of = np.unique(
        np.ravel_multi_index((families, sizes, cuts), shape), return_inverse=True
    )
    distinct = [_graph(*map(int, np.unravel_index(kind, shape))) for kind in kinds]
    return replace(GraphSet.concatenate(distinct)[kind_of], ids=positions(count))


def _graph(family: int, nodes: int, cut: int) -> GraphSet:
    name, build = list(_FAMILIES.items())[family]
    edges = np.array(build(nodes, cut))
    return GraphSet.from_edges([edges.max() + 1], edges, labels=[name])


def _cycle(start: int, stop: int) -> Edges:
    return list(pairwise([*range(start, stop), start]))


def _star(nodes: int) -> Edges:
    return [(0, leaf) for leaf in range(1, nodes)]


def _clique(nodes: int) -> Edges:
    return list(combinations(range(nodes), 2))


def _hypercube(dimensions: int) -> Edges:
    return [(node, node ^ (1 << bit)) for node in range(2**dimensions) for bit in range(dimensions)]


def _grid(rows: int, columns: int) -> Edges:
    across = [(node - 1, node) for node in range(rows * columns) if node % columns]
    return across + [(node - columns, node) for node in range(columns, rows * columns)]


def _circular_ladder(rungs: int) -> Edges:
    return _cycle(0, rungs) + _cycle(rungs, 2 * rungs) + [(i, i + rungs) for i in range(rungs)]


_FAMILIES: dict[str, Callable[[int, int], Edges]] = {
    "cycle": lambda n, _: _cycle(0, n),
    "star": lambda n, _: _star(n),
    "wheel": lambda n, _: _star(n) + _cycle(1, n),
    "lollipop": lambda n, tail: _clique(n - tail) + list(pairwise(range(n - tail - 1, n))),
    "hypercube": lambda n, _: _hypercube(n.bit_length() - 1),
    "grid": lambda n, rows: _grid(rows, n // rows),
    "clique": lambda n, _: _clique(n),
    "circular ladder": lambda n, _: _circular_ladder(n // 2),
}
