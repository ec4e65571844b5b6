"""Graphs as sets of tokens: the j-th node of a colour in a graph is the token (colour, j).

Two graphs then share as many tokens as the smaller count of each colour, summed over colours.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, UInt64

from jaxsemi.data.graphset import GraphSet, offsets_of
from jaxsemi.graphs.colours import Colours
from jaxsemi.hashes import combine, mix
from jaxsemi.records import stored

type Tokens = UInt64[np.ndarray, "nodes rounds"]

# Where a token is in this share of all pairs, and of one side's sets, a dense product is faster.
COMMON_IN_PAIRS, COMMON_IN_SETS = 1 / 300, 1 / 50


@stored("vocabulary", "hashes")
class Vocabulary(NamedTuple):
    """The hashes that get a column, in ascending order."""

    tokens: UInt64[np.ndarray, "tokens"]

    def encode(self, graphs: GraphSet, tokens: Tokens) -> sp.csr_array:
        """How often the nodes of each graph have each token."""
        owners = np.repeat(graphs.graph_of_node, tokens.shape[1])
        return self.count_in(owners, tokens.ravel(), len(graphs))

    def count_in(self, owners: np.ndarray, tokens: np.ndarray, rows: int) -> sp.csr_array:
        """How often each owner has each token. `owners` must ascend."""
        columns = self.tokens.searchsorted(tokens)
        known = columns < len(self.tokens)
        known[known] = self.tokens[columns[known]] == tokens[known]
        starts = offsets_of(np.bincount(owners[known], minlength=rows)).astype(np.int32)
        parts = np.ones(starts[-1], np.float32), columns[known].astype(np.int32), starts
        counts = sp.csr_array(parts, (rows, len(self.tokens)))
        counts.sum_duplicates()
        return counts


def tokens_of(graphs: GraphSet, rounds: Iterable[Colours]) -> Tokens:
    """One token for each node and each round of colours."""
    return np.column_stack([numbered(graphs.graph_of_node, colours) for colours in rounds])


def numbered(owners: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Hash each colour with how many times its owner has had it before."""
    keys = colours ^ mix(mix(owners))  # twice, or label a of owner b would be label b of owner a
    order, position = np.argsort(keys), np.arange(len(colours))
    first = keys[order] != np.roll(keys[order], 1)
    repeat = np.empty_like(position)
    repeat[order] = position - np.maximum.accumulate(position * first)
    return combine(colours, repeat)


def cosines(a: sp.csr_array, b: sp.csr_array) -> Float[np.ndarray, "a b"]:
    """Shared tokens, over the geometric mean of the two sets' sizes.

    Common tokens go through a dense product, which is many times faster than a sparse one.
    The sums are whole numbers, so the result is the same whichever way a token goes.
    """
    in_a, in_b = (np.bincount(x.indices, minlength=x.shape[1]) for x in (a, b))
    pairs = in_a * in_b
    common = (pairs > a.shape[0] * b.shape[0] * COMMON_IN_PAIRS) & (
        in_b > b.shape[0] * COMMON_IN_SETS
    )
    rare = (pairs > 0) & ~common
    shared = (a[:, rare].astype(np.float32) @ b[:, rare].T).toarray()
    left, right = (x[:, common].astype(np.float32).toarray() for x in (a, b))
    shared += left @ right.T
    shared *= _inverse_lengths(a)[:, None]
    shared *= _inverse_lengths(b)
    return shared


def sketch(members: sp.csr_array, width: int) -> Float[np.ndarray, "graphs width"]:
    """Short vectors whose dot products are about the cosines: each token adds ±1 to one column."""
    hashes = mix(members.indices)
    signs = (hashes >> 63).astype(np.float32) * 2 - 1
    parts = signs, (hashes % width).astype(np.int32), members.indptr
    sums = sp.csr_array(parts, (members.shape[0], width)).toarray()
    return sums * _inverse_lengths(members)[:, None]


def _inverse_lengths(members: sp.csr_array) -> np.ndarray:
    return 1 / np.sqrt(np.maximum(np.diff(members.indptr), 1), dtype=np.float32)
