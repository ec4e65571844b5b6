"""Fit the structure view to the labels of a pool, and classify new graphs."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from jaxsemi.data.graphset import GraphSet
from jaxsemi.structure.pool import Encoder, Features, Pool


class StructureModel(NamedTuple):
    """All that is needed to classify new graphs."""

    encoder: Encoder
    landmarks: Features
    coefficients: np.ndarray
    bias: np.ndarray

    def predict(self, graphs: GraphSet) -> tuple[np.ndarray, np.ndarray]:
        """Class probabilities, and which graphs are unlike any in the pool."""
        features = self.encoder.encode(graphs)
        scores = _kernel(features, self.landmarks) @ self.coefficients
        return softmax(scores + self.bias, axis=1), features.subtrees.sum(1) == 0

    def embed(self, graphs: GraphSet) -> np.ndarray:
        """One float32 vector for each graph."""
        return self.encoder.encode(graphs).shape


class StructureFit(NamedTuple):
    """The model, and its answers for the pool: leave-one-out ones for labelled graphs."""

    model: StructureModel
    probabilities: np.ndarray
    unfamiliar: np.ndarray


def fit_structure(pool: Pool, labels: np.ndarray, classes: int) -> StructureFit:
    """Fit to class codes from 0, where -1 marks an unlabelled graph."""
    known = np.flatnonzero(labels >= 0)
    landmarks = Features(*(block[known] for block in pool.features))
    one_hot = np.eye(classes)[labels[known]]
    targets = one_hot - one_hot.mean(0)
    targets /= 1.2 * np.mean(targets**2) + 1e-9
    kernel = _kernel(pool.features, landmarks)
    inverse = np.linalg.inv(kernel[known] + 0.5 * np.eye(len(known)))
    coefficients, bias = inverse @ targets, np.log(one_hot.mean(0) + 1e-9)
    scores = kernel @ coefficients
    scores[known] = targets - coefficients / np.diag(inverse)[:, None]
    model = StructureModel(pool.encoder, landmarks, coefficients, bias)
    return StructureFit(model, softmax(scores + bias, axis=1), pool.features.subtrees.sum(1) == 0)


def _kernel(a: Features, b: Features) -> np.ndarray:
    shape = np.exp(-3 * cdist(a.shape, b.shape, "cityblock") / a.shape.shape[1])
    return ((a.subtrees @ b.subtrees.T).toarray() + shape) / 2 + 1
