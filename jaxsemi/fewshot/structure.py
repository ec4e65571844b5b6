"""The third view for new classes: shape and subtrees, under a metric learnt on the old ones."""

from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels, label_colours, mix, refinements
from jaxsemi.structure.shape import Ranks, Table, shape_features
from jaxsemi.structure.tokens import tokens_of

ROUNDS = 3  # WL colours of depths 0 to 2
SKETCH_WIDTH = 2048


class StructureEncoder(NamedTuple):
    """Ranks, whitened ranks and subtrees, each with a variance of 1 on the training graphs."""

    by_degree: bool
    ranks: Ranks
    metric: Float[np.ndarray, "columns 2*columns"]
    subtree_scale: float

    @classmethod
    def fit(cls, graphs: GraphSet, codes: Int[np.ndarray, "graphs"]) -> Self:
        by_degree, table = not has_node_labels(graphs), _table(graphs)
        x = (ranks := Ranks.of(table)).transform(table)
        maps = np.eye(x.shape[1]), whitening(x, codes)
        metric = np.hstack([one * unit_scale(x @ one) for one in maps]).astype(np.float32)
        return cls(by_degree, ranks, metric, unit_scale(_subtrees(graphs, by_degree)))

    def embed(self, graphs: GraphSet) -> Table:
        shape = self.ranks.transform(_table(graphs)) @ self.metric
        return np.hstack([shape, _subtrees(graphs, self.by_degree) * self.subtree_scale])


def whitening(x: Table, codes: Int[np.ndarray, "graphs"]) -> Float[np.ndarray, "columns columns"]:
    """Shrinks the directions in which graphs of one class differ: (W + mean eigenvalue I)^-1/2."""
    means = np.array([x[codes == code].mean(0) for code in range(codes.max() + 1)])
    variances, directions = np.linalg.eigh(np.cov((x - means[codes]).T))
    return directions / np.sqrt(variances + variances.mean() + 1e-9)


def unit_scale(x: Table) -> float:
    """The factor that gives a total variance of 1, or 1 where nothing varies."""
    return float(x.var(0).sum() ** -0.5) if np.ptp(x, axis=0).max() > 1e-6 else 1.0


def sketch(
    rows: Int[np.ndarray, "entries"], keys: np.ndarray, values: np.ndarray, count: int
) -> Table:
    """Sparse vectors made dense, with about the same distances: a key picks a column and a sign."""
    hashes = mix(keys)
    signed = np.where(hashes >> 63, values, -values).astype(np.float32)
    columns = (hashes % SKETCH_WIDTH).astype(int)
    return sp.coo_array((signed, (rows, columns)), (count, SKETCH_WIDTH)).toarray()


def _subtrees(graphs: GraphSet, by_degree: bool) -> Table:
    """A sketch needs no vocabulary, so subtrees that only new classes have count too."""
    rounds = islice(refinements(graphs, label_colours(graphs, by_degree)), ROUNDS)
    rows = np.repeat(graphs.graph_of_node, ROUNDS)
    values = ((ROUNDS * graphs.sizes) ** -0.5)[rows]
    return sketch(rows, tokens_of(graphs, rounds).ravel(), values, len(graphs))


def _table(graphs: GraphSet) -> Table:
    """The shape of each graph, and the mean and standard deviation of its node attributes."""
    centres = graphs.node_mean(graphs.node_attributes)
    offsets = graphs.node_attributes - centres[graphs.graph_of_node]
    deviations = np.sqrt(graphs.node_mean(offsets**2))
    return np.hstack([shape_features(graphs), centres.round(6), deviations.round(6)])
