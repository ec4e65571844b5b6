"""What the networks see of a node or an edge: tokens, and standardised attributes."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int, UInt64

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels
from jaxsemi.graphs.summaries import EXTRAS, Standing, Summary, with_summaries
from jaxsemi.hashes import combine
from jaxsemi.records import stored

UNKNOWN = 0  # the token of every label that training did not meet


@stored("degree_buckets", "exact per_octave")
class DegreeBuckets(NamedTuple):
    """Small degrees as they are, and large ones on a log scale, where new ones land near old."""

    exact: int = 16
    per_octave: int = 4

    def __call__(self, degrees: np.ndarray) -> np.ndarray:
        octaves = np.log2(np.maximum(degrees / self.exact, 1))
        return np.minimum(degrees, self.exact) + np.ceil(self.per_octave * octaves).astype(int)


class Encoded(NamedTuple):
    node_tokens: Int[np.ndarray, "nodes columns"]
    edge_tokens: Int[np.ndarray, "entries"] | None
    attributes: Float[np.ndarray, "nodes attributes"]

    @property
    def unknown(self) -> int:
        """How many node and edge labels training did not meet."""
        edges = 0 if self.edge_tokens is None else (self.edge_tokens == UNKNOWN).sum() // 2
        return int((self.node_tokens == UNKNOWN).sum() + edges)


@stored("node_encoding", "degrees vocabulary mean deviation mean_size clip summaries")
class Encoding(NamedTuple):
    """Learnt from the training graphs and saved with the model."""

    degrees: DegreeBuckets | None  # stand in where the nodes had no labels, or all the same one
    vocabulary: UInt64[np.ndarray, "tokens-1"]  # sorted hashes of (column, label)
    mean: Float[np.ndarray, "attributes"]
    deviation: Float[np.ndarray, "attributes"]
    mean_size: float
    clip: float = 1e4  # deviations: keeps a wild attribute of a new graph from overflowing float32
    summaries: tuple[Summary, ...] = ()  # which add to the node attributes

    @classmethod
    def of(cls, graphs: GraphSet, extras: Iterable[str] = ()) -> Self:
        degrees = None if has_node_labels(graphs) else DegreeBuckets()
        summaries: tuple[Summary, ...] = (Standing(),) if is_bare(graphs) else ()
        summaries += tuple(s for name in extras if (s := EXTRAS[name].of(graphs)) is not None)
        words = [np.unique(w) for w in _words(graphs, degrees) if w is not None]
        attributes = with_summaries(graphs, summaries).node_attributes
        varies = np.ptp(attributes, axis=0) > 0
        return cls(
            degrees=degrees,
            vocabulary=np.unique(np.concatenate(words)),
            mean=attributes.mean(0),
            deviation=np.where(varies, attributes.std(0), np.inf),
            mean_size=float(graphs.sizes.mean()),
            summaries=summaries,
        )

    @property
    def tokens(self) -> int:
        return len(self.vocabulary) + 1

    def encode(self, graphs: GraphSet) -> Encoded:
        nodes, edges = _words(graphs, self.degrees)
        attributes = (
            with_summaries(graphs, self.summaries).node_attributes - self.mean
        ) / self.deviation
        return Encoded(
            node_tokens=self._look_up(nodes),
            edge_tokens=None if edges is None else self._look_up(edges),
            attributes=attributes.clip(-self.clip, self.clip).astype(np.float32),
        )

    def _look_up(self, words: np.ndarray) -> np.ndarray:
        place = np.searchsorted(self.vocabulary, words).clip(max=len(self.vocabulary) - 1)
        return np.where(self.vocabulary[place] == words, place + 1, UNKNOWN).astype(np.int32)


def is_bare(graphs: GraphSet) -> bool:
    return not has_node_labels(graphs) and not graphs.node_attributes.shape[1]


def _words(graphs: GraphSet, degrees: DegreeBuckets | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Hashes that tell the labels of different columns apart. Edge labels are column 0."""
    labels = degrees(graphs.degrees)[:, None] if degrees else graphs.node_labels
    nodes = combine(np.arange(1, labels.shape[1] + 1), labels)
    if graphs.edge_labels is None:
        return nodes, None
    return nodes, combine(np.zeros(1, int), graphs.edge_labels)
