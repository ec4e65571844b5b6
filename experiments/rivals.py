"""Accuracy of three strong non-neural classifiers on fixed splits: the accuracy yardstick.

Each learns from the graphs that `labelled_indices` picks and is scored on the rest.
  wl_svm          SVM on the Weisfeiler-Lehman optimal assignment kernel
  wl_forest       extra trees on Weisfeiler-Lehman colour counts
  profile_forest  extra trees on size, degree, neighbour-degree and clustering statistics
For molecules, `morgan_auc` scores a random forest on Morgan fingerprints.
"""

from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from jaxsemi import GraphSet

QUANTILES = np.linspace(0, 1, 11)
TREES = 300


class Rivals:
    """The three classifiers, with features computed once. Every graph must have a node."""

    def __init__(self, graphs: GraphSet) -> None:
        counts = wl_counts(graphs)
        self.methods = {
            "wl_svm": (svm, assignment_features(counts)),
            "wl_forest": (forest, counts),
            "profile_forest": (forest, profiles(graphs)),
        }

    def accuracies(self, codes: np.ndarray, train: np.ndarray) -> dict[str, float]:
        """The share that each gets right of the labelled graphs not at the positions `train`."""
        test = held_out(codes, train)
        return {
            name: float((method(x, train, codes[train]) == codes)[test].mean())
            for name, (method, x) in self.methods.items()
        }


def morgan_auc(graphs: GraphSet, codes: np.ndarray, train: np.ndarray) -> float:
    """ROC-AUC, outside `train`, on valid molecules of two classes. Radius 2 and 2,048 bits."""
    from rdkit.Chem import MolFromSmiles
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
    from rdkit.rdBase import BlockLogs

    generator = GetMorganGenerator(radius=2, fpSize=2048)
    with BlockLogs():
        bits = np.array([generator.GetFingerprintAsNumPy(MolFromSmiles(s)) for s in graphs.smiles])
    model = RandomForestClassifier(TREES, random_state=0).fit(bits[train], codes[train])
    test = held_out(codes, train)
    return float(roc_auc_score(codes[test], model.predict_proba(bits[test])[:, 1]))


def held_out(codes: np.ndarray, train: np.ndarray) -> np.ndarray:
    return np.setdiff1d(np.flatnonzero(codes >= 0), train)


def ranks(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1].ravel()


def wl_counts(graphs: GraphSet) -> sp.csr_array:
    """Graphs x colours. Five rounds on molecule-like graphs, two on the others."""
    adjacency, graph_of_node, degree = graphs.adjacency, graphs.graph_of_node, graphs.degrees
    colour = ranks(graphs.node_labels[:, :1])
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
