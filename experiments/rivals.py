"""Strong classical rivals, as estimators that `jaxsemi.evaluate` runs on its own splits.

wl_svm             SVM on the Weisfeiler-Lehman optimal assignment kernel
wl_forest          extra trees on Weisfeiler-Lehman colour counts
profile_forest     extra trees on size, degree, neighbour-degree and clustering statistics
summary_forest     the same, with counts of node labels and statistics of node attributes
morgan_forest      for molecules, a random forest on Morgan bits (radius 2, 2,048 bits)
descriptor_forest  for molecules, extra trees on RDKit's descriptors and Morgan counts
"""

import warnings
from functools import lru_cache
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestRegressor
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from jaxsemi import GraphSet

warnings.filterwarnings("ignore", "The number of unique classes")  # as with one label for each

QUANTILES = np.linspace(0, 1, 11)
TREES = 300
SLOW = (
    "Ipc",
    "AvgIpc",
    "BCUT",
    "qed",
    "BertzCT",
    "BalabanJ",
    "SPS",
)  # descriptors that are left out
GRAPH_RIVALS = ["wl_svm", "wl_forest", "profile_forest", "summary_forest"]
MOLECULE_RIVALS = ["morgan_forest", "descriptor_forest"]


class Rival(BaseEstimator):
    """It predicts for the graphs that it was fitted on, which is all that `evaluate` asks."""

    def __init__(self, name: str) -> None:
        self.name = name

    def fit(self, graphs: GraphSet, y: np.ndarray) -> Self:
        x, train = features(graphs, self.name), np.flatnonzero(pd.notna(y))
        if y.dtype == float:
            self.said_ = regression(self.name, x, train, y[train], 0.3)
            return self
        codes, self.classes_ = pd.factorize(y[train], sort=True)
        if self.name in MOLECULE_RIVALS:
            ones = regression(self.name, x, train, codes, "sqrt")
            self.said_ = np.column_stack([1 - ones, ones])
        else:
            method = svm if self.name == "wl_svm" else forest
            self.said_ = np.eye(len(self.classes_))[method(x, train, codes)]
        return self

    def predict(self, graphs: GraphSet) -> np.ndarray:
        return self.said_

    predict_proba = predict


@lru_cache(4)
def features(graphs: GraphSet, name: str) -> Any:
    match name:
        case "wl_svm":
            return assignment_features(wl_counts(graphs))
        case "wl_forest":
            return wl_counts(graphs)
        case "profile_forest":
            return profiles(graphs)
        case "summary_forest":
            return np.hstack([features(graphs, "profile_forest"), summaries(graphs)])
    return chemistry(tuple(graphs.smiles), name == "descriptor_forest")


@lru_cache(2)
def chemistry(smiles: tuple[str, ...], described: bool) -> np.ndarray:
    from rdkit import Chem, rdBase
    from rdkit.Chem.Descriptors import descList
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    with rdBase.BlockLogs():
        molecules, morgan = (
            list(map(Chem.MolFromSmiles, smiles)),
            GetMorganGenerator(2, fpSize=2048),
        )
        counts = np.array([morgan.GetCountFingerprintAsNumPy(m) for m in molecules], np.float32)
        if not described:
            return counts > 0
        measures = [measure for name, measure in descList if not name.startswith(SLOW)]
        table = np.array([[measure(m) for measure in measures] for m in molecules], np.float32)
    return np.hstack([np.nan_to_num(table, posinf=0, neginf=0), counts])


def regression(
    name: str, x: np.ndarray, train: np.ndarray, y: np.ndarray, tried: Any
) -> np.ndarray:
    used = x[:, (x[train] != 0).sum(0) > 1]
    kind = RandomForestRegressor if name == "morgan_forest" else ExtraTreesRegressor
    return kind(TREES, max_features=tried, random_state=0).fit(used[train], y).predict(used)


def summaries(graphs: GraphSet) -> np.ndarray:
    labels = ranks(graphs.node_labels[:, :1].sum(1))
    counts = sp.csr_array((np.ones(len(labels)), (graphs.graph_of_node, labels)))
    parts = np.split(graphs.node_attributes, graphs.offsets[1:-1])
    statistics = [[f(x, axis=0) for x in parts] for f in (np.mean, np.sum, np.std, np.min, np.max)]
    return np.hstack(
        [counts[:, np.argsort(-counts.sum(0), kind="stable")[:200]].toarray(), *statistics]
    )


def ranks(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1].ravel()


def wl_counts(graphs: GraphSet) -> sp.csr_array:
    """Graphs x colours. Five rounds on molecule-like graphs, two on the others."""
    adjacency, graph_of_node, degree = graphs.adjacency, graphs.graph_of_node, graphs.degrees
    colour = ranks(graphs.node_labels[:, :1].sum(1))
    colour = colour if colour.any() else ranks(degree)
    neighbours, rng, blocks = adjacency.astype(np.uint64), np.random.default_rng(0), []
    for _ in range(6 if degree.max() <= 6 else 3):
        blocks.append(sp.csr_array((np.ones(len(colour)), (graph_of_node, colour))))
        own, other = rng.integers(0, 2**63, (2, colour.max() + 1), dtype=np.uint64)
        colour = ranks(own[colour] + neighbours @ other[colour])
    return sp.hstack(blocks, format="csr")


def assignment_features(counts: sp.csr_array) -> sp.csr_array:
    """Unit rows whose dot products are the normalised sums of min(count, count)."""
    cells = counts.tocoo()
    repeats = cells.data.astype(int)
    rank = np.arange(repeats.sum()) - np.repeat(np.cumsum(repeats) - repeats, repeats)
    column = ranks(np.repeat(cells.col, repeats).astype(np.int64) * repeats.max() + rank)
    return normalize(sp.csr_array((np.ones(len(rank)), (np.repeat(cells.row, repeats), column))))


def profiles(graphs: GraphSet) -> np.ndarray:
    adjacency, rows = graphs.adjacency.astype(np.float32), []
    for a, b in pairwise(graphs.offsets):
        graph = adjacency[a:b, a:b]
        degree = graph.sum(1)
        clustering = ((graph @ graph) * graph).sum(1) / np.maximum(degree * (degree - 1), 1)
        per_node = degree, degree / (b - a), graph @ degree / np.maximum(degree, 1), clustering
        spread = [[v.mean(), v.std(), *np.quantile(v, QUANTILES)] for v in per_node]
        rows.append([b - a, degree.sum(), *np.ravel(spread)])
    return np.array(rows)


def forest(x: np.ndarray | sp.csr_array, train: np.ndarray, y: np.ndarray) -> np.ndarray:
    if sp.issparse(x):
        x = sp.csr_matrix(x[:, np.flatnonzero((x[train] > 0).sum(0) > 1)])
        x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    return ExtraTreesClassifier(TREES, random_state=0).fit(x[train], y).predict(x)


def svm(x: sp.csr_array, train: np.ndarray, y: np.ndarray) -> np.ndarray:
    kernel = (x @ x[train].T).toarray()
    return SVC(C=10, kernel="precomputed").fit(kernel[train], y).predict(kernel)
