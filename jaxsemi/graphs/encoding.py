"""What the networks see of a node or an edge: tokens, and standardised attributes."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int, UInt64

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import combine, has_node_labels

UNKNOWN = 0  # the token of every label that training did not meet
EXACT_DEGREES = 16
BUCKETS_PER_OCTAVE = 4
MAX_DEVIATIONS = 1e4  # keeps a wild attribute of a new graph from overflowing float32


class Encoded(NamedTuple):
    node_tokens: Int[np.ndarray, "nodes columns"]
    edge_tokens: Int[np.ndarray, "entries"] | None
    attributes: Float[np.ndarray, "nodes attributes"]

    @property
    def unknown(self) -> int:
        """How many node and edge labels training did not meet."""
        edges = 0 if self.edge_tokens is None else (self.edge_tokens == UNKNOWN).sum() // 2
        return int((self.node_tokens == UNKNOWN).sum() + edges)


class Encoding(NamedTuple):
    """Learnt from the training graphs and saved with the model."""

    by_degree: bool  # the nodes had no labels, or all the same one
    vocabulary: UInt64[np.ndarray, "tokens-1"]  # sorted hashes of (column, label)
    mean: Float[np.ndarray, "attributes"]
    deviation: Float[np.ndarray, "attributes"]
    mean_size: float

    @classmethod
    def of(cls, graphs: GraphSet) -> Self:
        by_degree = not has_node_labels(graphs)
        words = [np.unique(w) for w in _words(graphs, by_degree) if w is not None]
        attributes = graphs.node_attributes
        varies = np.ptp(attributes, axis=0) > 0
        return cls(
            by_degree=by_degree,
            vocabulary=np.unique(np.concatenate(words)),
            mean=attributes.mean(0),
            deviation=np.where(varies, attributes.std(0), np.inf),
            mean_size=float(graphs.sizes.mean()),
        )

    @property
    def tokens(self) -> int:
        return len(self.vocabulary) + 1

    def encode(self, graphs: GraphSet) -> Encoded:
        nodes, edges = _words(graphs, self.by_degree)
        attributes = (graphs.node_attributes - self.mean) / self.deviation
        return Encoded(
            node_tokens=self._look_up(nodes),
            edge_tokens=None if edges is None else self._look_up(edges),
            attributes=attributes.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS).astype(np.float32),
        )

    def _look_up(self, words: np.ndarray) -> np.ndarray:
        place = np.searchsorted(self.vocabulary, words).clip(max=len(self.vocabulary) - 1)
        return np.where(self.vocabulary[place] == words, place + 1, UNKNOWN).astype(np.int32)


def degree_buckets(degrees: np.ndarray) -> np.ndarray:
    """Small degrees as they are, large ones on a logarithmic scale."""
    octaves = np.log2(np.maximum(degrees / EXACT_DEGREES, 1))
    return np.minimum(degrees, EXACT_DEGREES) + np.ceil(BUCKETS_PER_OCTAVE * octaves).astype(int)


def _words(graphs: GraphSet, by_degree: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """Hashes that tell the labels of different columns apart. Edge labels are column 0."""
    labels = degree_buckets(graphs.degrees)[:, None] if by_degree else graphs.node_labels
    nodes = combine(np.arange(1, labels.shape[1] + 1), labels)
    if graphs.edge_labels is None:
        return nodes, None
    return nodes, combine(np.zeros(1, int), graphs.edge_labels)
