"""A one-against-the-rest SVM that tunes itself on the labelled graphs, kept as plain arrays."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float
from scipy.special import softmax

from jaxsemi.records import stored
from jaxsemi.targets.columns import Target

type Vectors = np.ndarray | sp.csr_array

# Cross-validation breaks ties in favour of the earlier value.
PENALTIES = (10.0, 3.0, 1.0, 0.3, 100.0)
GAMMAS = (1.0, 0.25, 4.0)  # over the variance of the vectors
OUTLYING = 100  # times the upper quartile of the distances from the median
FOLDS = 5
MAX_TUNED = 2000  # labelled graphs that cross-validation sees
MAX_EXACT = 5000  # labelled graphs whose whole kernel matrix is held
LANDMARKS = 500  # of the RBF kernel's approximation beyond that
CHUNK = 1024  # graphs scored at a time


@stored("svm_kernel", "rbf scale")
class SvmKernel(NamedTuple):
    """exp(-scale |x - y|^2) if `rbf`, else scale x.y"""

    rbf: bool
    scale: float

    def __call__(self, first: Vectors, second: Vectors) -> np.ndarray:
        from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

        first, second = first.astype(np.float64), second.astype(np.float64)
        if self.rbf:
            return rbf_kernel(first, second, self.scale)
        return self.scale * linear_kernel(first, second)


@stored("svm", "kernel penalty support weights intercepts")
class Svm(NamedTuple):
    """The decision values of x are kernel(x, support) @ weights + intercepts."""

    kernel: SvmKernel
    penalty: float  # C
    support: Vectors
    weights: Float[np.ndarray, "support classes"]
    intercepts: Float[np.ndarray, "classes"]  # -inf for a class with no labelled graph

    def predict_proba(self, vectors: Vectors) -> Float[np.ndarray, "graphs classes"]:
        """The softmax of the decision values: it ranks well, but is not calibrated."""
        scores = np.empty((vectors.shape[0], len(self.intercepts)))
        for start in range(0, len(scores), CHUNK):
            rows = slice(start, start + CHUNK)
            scores[rows] = self.kernel(vectors[rows], self.support) @ self.weights
        return softmax(scores + self.intercepts, axis=1)


def fit_svm(vectors: Vectors, target: Target, seed: int) -> Svm:
    """Cross-validation chooses C and, for dense vectors, between linear and RBF kernels."""
    labelled = np.random.default_rng(seed).permutation(np.flatnonzero(target.known))
    x, y, classes = vectors[labelled], target.values[labelled], target.kind.width
    kernel, penalty = _tune(x[:MAX_TUNED], y[:MAX_TUNED], classes)
    if len(y) > MAX_EXACT:
        return _fit_primal(x, y, classes, kernel, penalty)
    weights, intercepts = _fit_dual(kernel(x, x), y, classes, penalty)
    used = np.union1d(np.flatnonzero(weights.any(1)), [0])  # never empty, even with one class
    return Svm(kernel, penalty, x[used], weights[used], intercepts)


def _kernels(x: Vectors) -> list[SvmKernel]:
    """The candidates, scaled so that the unit of the vectors does not matter."""
    x = x.astype(np.float64)
    linear = SvmKernel(False, 1 / _variance(x))
    if sp.issparse(x):
        return [linear]
    variance = _variance(_without_outliers(x))
    return [*(SvmKernel(True, gamma / variance) for gamma in GAMMAS), linear]


def _variance(x: Vectors) -> float:
    square = float((x * x).sum()) / x.shape[0]
    return max(square - float(np.square(x.mean(0)).sum()), 1e-6 * square) or 1.0


def _without_outliers(x: np.ndarray) -> np.ndarray:
    """A network may put one graph so far out that, at its scale, all others look the same."""
    distances = np.linalg.norm(x - np.median(x, axis=0), axis=1)
    if not distances.any():
        return x
    return x[distances <= OUTLYING * np.quantile(distances[distances > 0], 0.75, method="lower")]


def _tune(x: Vectors, y: np.ndarray, classes: int) -> tuple[SvmKernel, float]:
    """The settings that get most held-out graphs right. A class's only graph is never held out."""
    from sklearn.model_selection import PredefinedSplit

    dealt = np.argsort(np.argsort(y, kind="stable")) % FOLDS
    folds, right = PredefinedSplit(np.where(np.bincount(y)[y] > 1, dealt, -1)), {}
    for kernel in _kernels(x):
        gram = kernel(x, x)
        for penalty in PENALTIES:
            right[kernel, penalty] = 0
            for kept, held in folds.split():
                weights, intercepts = _fit_dual(gram[np.ix_(kept, kept)], y[kept], classes, penalty)
                scores = gram[np.ix_(held, kept)] @ weights + intercepts
                right[kernel, penalty] += (scores.argmax(1) == y[held]).sum()
    return max(right, key=right.__getitem__)


def _fit_dual(
    gram: np.ndarray, y: np.ndarray, classes: int, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """The weights of the graphs, and the intercepts."""
    from sklearn.svm import SVC

    weights, intercepts = np.zeros((len(y), classes)), _no_intercepts(y, classes)
    for label in _contested(y):
        machine = SVC(C=penalty, kernel="precomputed").fit(gram, y == label)
        weights[machine.support_, label] = machine.dual_coef_[0]
        intercepts[label] = machine.intercept_[0]
    return weights, intercepts


def _fit_primal(x: Vectors, y: np.ndarray, classes: int, kernel: SvmKernel, penalty: float) -> Svm:
    """Linear in the number of graphs. An RBF kernel is replaced by its Nystroem approximation."""
    from sklearn.kernel_approximation import Nystroem
    from sklearn.svm import LinearSVC

    if kernel.rbf:
        nystroem = Nystroem(gamma=kernel.scale, n_components=LANDMARKS, random_state=0)
        features = nystroem.fit_transform(x.astype(np.float64))
    else:
        features = x * kernel.scale**0.5
    planes, intercepts = np.zeros((classes, features.shape[1])), _no_intercepts(y, classes)
    for label in _contested(y):
        machine = LinearSVC(C=penalty, dual=False).fit(features, y == label)
        planes[label], intercepts[label] = machine.coef_[0], machine.intercept_[0]
    if kernel.rbf:
        weights = (planes @ nystroem.normalization_).T
        return Svm(kernel, penalty, nystroem.components_, weights, intercepts)
    return Svm(kernel, penalty, planes, np.eye(classes) / kernel.scale**0.5, intercepts)


def _contested(y: np.ndarray) -> np.ndarray:
    """The classes that need a machine. Of one or two classes, the first just scores 0."""
    present = np.unique(y)
    return present if len(present) > 2 else present[1:]


def _no_intercepts(y: np.ndarray, classes: int) -> np.ndarray:
    return np.where(np.bincount(y, minlength=classes) > 0, 0.0, -np.inf)
