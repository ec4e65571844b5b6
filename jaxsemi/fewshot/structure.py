"""The third view for new classes: shape and subtrees, under a metric learnt on the old ones."""

from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels, label_colours, refinements
from jaxsemi.graphs.ranks import Ranks
from jaxsemi.graphs.tokens import tokens_of
from jaxsemi.hashes import mix
from jaxsemi.records import stored
from jaxsemi.structure.features.shape import shape_features
from jaxsemi.structure.kernels import Matrix

DEPTHS = 3  # deeper WL colours hardly recur within a few examples
SKETCH_WIDTH = 2048  # gives cosines to about 0.02


@stored("structure_vectors", "by_degree ranks metric subtree_scale depths width")
class StructureVectors(NamedTuple):
    """Ranks, whitened ranks and subtrees, each with a variance of 1 on the training graphs."""

    by_degree: bool
    ranks: Ranks
    metric: Float[np.ndarray, "columns 2*columns"]
    subtree_scale: float = 1.0
    depths: int = DEPTHS
    width: int = SKETCH_WIDTH

    @classmethod
    def fit(cls, graphs: GraphSet, codes: Int[np.ndarray, "graphs"]) -> Self:
        by_degree, table = not has_node_labels(graphs), _table(graphs)
        x = (ranks := Ranks.of(table)).transform(table)
        maps = np.eye(x.shape[1]), whitening(x, codes)
        metric = np.hstack([one * unit_scale(x @ one) for one in maps]).astype(np.float32)
        self = cls(by_degree, ranks, metric)
        return self._replace(subtree_scale=unit_scale(self.subtrees(graphs)))

    def embed(self, graphs: GraphSet) -> Matrix:
        shape = self.ranks.transform(_table(graphs)) @ self.metric
        return np.hstack([shape, self.subtrees(graphs) * self.subtree_scale])

    def subtrees(self, graphs: GraphSet) -> Matrix:
        """A sketch needs no vocabulary, so subtrees that only new classes have count too."""
        rounds = islice(refinements(graphs, label_colours(graphs, self.by_degree)), self.depths)
        rows = np.repeat(graphs.graph_of_node, self.depths)
        values = ((self.depths * graphs.sizes) ** -0.5)[rows]
        return hashed(rows, tokens_of(graphs, rounds).ravel(), values, (len(graphs), self.width))


def whitening(x: Matrix, codes: Int[np.ndarray, "graphs"]) -> Float[np.ndarray, "columns columns"]:
    """Shrinks the directions in which graphs of one class differ: (W + mean eigenvalue I)^-1/2."""
    means = np.array([x[codes == code].mean(0) for code in range(codes.max() + 1)])
    variances, directions = np.linalg.eigh(np.cov((x - means[codes]).T))
    return directions / np.sqrt(variances + variances.mean() + 1e-9)


def unit_scale(x: Matrix) -> float:
    """The factor that gives a total variance of 1, or 1 where nothing varies."""
    return float(x.var(0).sum() ** -0.5) if np.ptp(x, axis=0).max() > 1e-6 else 1.0


def hashed(
    rows: Int[np.ndarray, "entries"], keys: np.ndarray, values: np.ndarray, shape: tuple[int, int]
) -> Matrix:
    """Sparse vectors made dense, with about the same distances: a key picks a column and a sign."""
    hashes = mix(keys)
    signed = np.where(hashes >> 63, values, -values).astype(np.float32)
    columns = (hashes % shape[1]).astype(int)
    return sp.coo_array((signed, (rows, columns)), shape).toarray()


def _table(graphs: GraphSet) -> Matrix:
    """The shape of each graph, and the mean and standard deviation of its node attributes."""
    centres = graphs.node_mean(graphs.node_attributes)
    offsets = graphs.node_attributes - centres[graphs.graph_of_node]
    deviations = np.sqrt(graphs.node_mean(offsets**2))
    return np.hstack([shape_features(graphs), centres.round(6), deviations.round(6)])
