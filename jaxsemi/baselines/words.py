"""Graphs as documents whose words are the WL colours of their nodes."""

from itertools import islice
from types import ModuleType

import numpy as np
from jaxtyping import Float, UInt64

from jaxsemi.data.graphset import GraphSet
from jaxsemi.errors import InputError
from jaxsemi.graphs.colours import combine, label_colours, refinements
from jaxsemi.structure.tokens import Vocabulary

Words = UInt64[np.ndarray, "nodes columns"]

DIMENSIONS = 128


def wl_words(graphs: GraphSet, by_degree: bool, rounds: int = 2) -> Words:
    """Each node's colours of depths 0 to `rounds`, each hashed with its depth."""
    colours = refinements(graphs, label_colours(graphs, by_degree), edge_labels=False)
    return combine(np.column_stack(list(islice(colours, rounds + 1))), np.arange(rounds + 1))


def shared_words(graphs: GraphSet, words: Words) -> Vocabulary:
    """The words of two graphs or more. Where the graphs share none, all their words."""
    graph = graphs.graph_of_node
    once = [column[np.unique(combine(column, graph), return_index=True)[1]] for column in words.T]
    distinct, holders = np.unique(np.concatenate(once), return_counts=True)
    return Vocabulary(distinct[holders >= min(2, holders.max())])


def gensim_models(method: str) -> ModuleType:
    try:
        from gensim import models
    except ImportError as error:
        raise InputError(
            f"The {method} baseline needs gensim: pip install gensim, on Python 3.13 or older."
        ) from error
    return models


def sum_of_words(
    graphs: GraphSet, words: Words, vocabulary: Vocabulary, vectors: np.ndarray
) -> Float[np.ndarray, "graphs dimensions"]:
    """Each graph's word vectors, weighted by the root of their counts so that none swamps all."""
    return vocabulary.encode(graphs, words).sqrt() @ vectors
