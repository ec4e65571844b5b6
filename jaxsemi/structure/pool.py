"""What the structure view learns from a collection before it sees a label."""

from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels, label_colours, refinements
from jaxsemi.structure.shape import Ranks, shape_features
from jaxsemi.structure.tokens import Vocabulary, tokens_of, unit_rows


class Features(NamedTuple):
    subtrees: sp.csr_array
    shape: np.ndarray


class Encoder(NamedTuple):
    by_degree: bool
    vocabulary: Vocabulary
    ranks: Ranks

    def encode(self, graphs: GraphSet) -> Features:
        members = self.vocabulary.encode(graphs, _subtrees(graphs, self.by_degree))
        return Features(unit_rows(members), self.ranks.transform(shape_features(graphs)))


class Pool(NamedTuple):
    """The features of a collection, and the encoder that gives them to new graphs."""

    encoder: Encoder
    features: Features

    @classmethod
    def of(cls, graphs: GraphSet) -> Self:
        by_degree = not has_node_labels(graphs)
        vocabulary = Vocabulary.of(_subtrees(graphs, by_degree))
        encoder = Encoder(by_degree, vocabulary, Ranks.of(shape_features(graphs)))
        return cls(encoder, encoder.encode(graphs))


def _subtrees(graphs: GraphSet, by_degree: bool) -> np.ndarray:
    return tokens_of(graphs, islice(refinements(graphs, label_colours(graphs, by_degree)), 5))
