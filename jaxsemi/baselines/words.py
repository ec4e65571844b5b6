"""Graphs as documents whose words are the WL colours of their nodes."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, UInt64

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import label_colours, refinements
from jaxsemi.graphs.tokens import Vocabulary
from jaxsemi.hashes import combine
from jaxsemi.records import stored

type Words = UInt64[np.ndarray, "nodes columns"]

ROUNDS, DIMENSIONS = 2, 128  # as in the paper


def wl_words(graphs: GraphSet, by_degree: bool, rounds: int = ROUNDS) -> Words:
    """Each node's colours of depths 0 to `rounds`, each hashed with its depth."""
    colours = refinements(graphs, label_colours(graphs, by_degree), edge_labels=False)
    return combine(np.column_stack(list(islice(colours, rounds + 1))), np.arange(rounds + 1))


def shared_words(graphs: GraphSet, words: Words) -> Vocabulary:
    """The words of two graphs or more. Where the graphs share none, all their words."""
    graph = graphs.graph_of_node
    once = [column[np.unique(combine(column, graph), return_index=True)[1]] for column in words.T]
    distinct, holders = np.unique(np.concatenate(once), return_counts=True)
    return Vocabulary(distinct[holders >= holders.max().clip(max=2)])


@stored("word_sum", "by_degree rounds vocabulary vectors")
class WordSum(NamedTuple):
    """A graph's word vectors, weighted by the root of their counts so that none swamps all."""

    by_degree: bool
    rounds: int
    vocabulary: Vocabulary
    vectors: Float[np.ndarray, "words dimensions"]

    def embed(self, graphs: GraphSet) -> np.ndarray:
        words = wl_words(graphs, self.by_degree, self.rounds)
        return self.vocabulary.encode(graphs, words).sqrt() @ self.vectors
