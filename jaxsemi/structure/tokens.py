"""Graphs as sets of tokens: the j-th node of a colour in a graph is the token (colour, j).

Two graphs then share as many tokens as the smaller count of each colour, summed over colours.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import UInt64

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import Colours, combine, mix


class Vocabulary(NamedTuple):
    """The tokens that at least two graphs of a pool have, in ascending order."""

    tokens: UInt64[np.ndarray, "tokens"]

    @classmethod
    def of(cls, tokens: UInt64[np.ndarray, "nodes rounds"]) -> Self:
        distinct, counts = np.unique(tokens, return_counts=True)
        return cls(distinct[counts > 1])

    def encode(self, graphs: GraphSet, tokens: UInt64[np.ndarray, "nodes rounds"]) -> sp.csr_array:
        """Which graph has which token of the vocabulary."""
        columns = self.tokens.searchsorted(tokens)
        known = self.tokens.searchsorted(tokens, "right") > columns
        starts = np.append(0, known.sum(1).cumsum())[graphs.offsets].astype(np.int32)
        parts = np.ones(starts[-1], np.float32), columns[known].astype(np.int32), starts
        return sp.csr_array(parts, (len(graphs), len(self.tokens))).sorted_indices()


def tokens_of(graphs: GraphSet, rounds: Iterable[Colours]) -> UInt64[np.ndarray, "nodes rounds"]:
    """One token for each node and each round of colours."""
    graph = mix(mix(graphs.graph_of_node))  # twice, or colour a in graph b would be b in graph a
    columns, position = [], np.arange(graphs.offsets[-1])
    for colours in rounds:
        order = np.argsort(keys := colours ^ graph)
        first = np.append(True, np.diff(keys[order]) != 0)
        repeat = np.empty_like(position)
        repeat[order] = position - np.maximum.accumulate(position * first)
        columns.append(combine(colours, repeat))
    return np.column_stack(columns)


def unit_rows(members: sp.csr_array) -> sp.csr_array:
    """Rows of ones, scaled to length 1."""
    counts = np.diff(members.indptr)
    values = np.repeat(np.maximum(counts, 1).astype(np.float32) ** -0.5, counts)
    return sp.csr_array((values, members.indices, members.indptr), members.shape)
