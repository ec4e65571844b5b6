"""Gaussian-process regression on a weighted sum of kernels, with leave-one-out predictions."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular

from jaxsemi.structure.kernels import Features, Kernel, kernels, runs

Scores = Float[np.ndarray, "graphs classes"]

LANDMARKS = 4096
NOISE_PRIOR = 0.5
PRIOR_WIDTH = 0.8


class Process(NamedTuple):
    """scores(x) = k(x, landmarks) @ coefficients, with k = 1 + the weighted sum of the kernels."""

    landmarks: Features
    weights: Float[np.ndarray, "kernels"]
    noise: float
    coefficients: Float[np.ndarray, "landmarks classes"]

    @classmethod
    def fit(cls, features: Features, targets: Scores, weights: np.ndarray) -> tuple[Self, Scores]:
        """The process, and its leave-one-out scores. The last weight is the noise.

        The first graphs become the landmarks. If they are all there is, the fit is exact.
        """
        weights, noise = weights[:-1], float(weights[-1])
        landmarks = features.take(np.arange(len(targets))[:LANDMARKS])
        gram = _kernel(landmarks, landmarks, weights)
        if len(targets) <= LANDMARKS:
            inverse, _ = _invert(gram + noise * np.eye(len(gram)))
            coefficients = inverse @ targets
            residuals = coefficients / inverse.diagonal()[:, None]
        else:
            rows = partial(_kernel, b=landmarks, weights=weights)
            gram += 0.01 * np.eye(LANDMARKS)  # equal landmarks would make it singular
            coefficients, residuals = _regress(rows, features, targets, noise * gram)
        return cls(landmarks, weights, noise, coefficients), targets - residuals

    def scores(self, features: Features) -> Scores:
        parts = (features.take(run) for run in runs(np.arange(len(features.shape))))
        return np.vstack(
            [_kernel(part, self.landmarks, self.weights) @ self.coefficients for part in parts]
        )

    def covariance(self, features: Features) -> Kernel:
        """The covariance of the scores of some graphs, given the landmarks' labels."""
        gram = _kernel(self.landmarks, self.landmarks, self.weights)
        root = cholesky(gram + self.noise * np.eye(len(gram)), lower=True)
        known = solve_triangular(root, _kernel(self.landmarks, features, self.weights), lower=True)
        return _kernel(features, features, self.weights) - known.T @ known


def best_weights(features: Features, targets: Scores) -> np.ndarray:
    """The most probable weights of the kernels and of the noise, under log-normal priors."""
    from scipy.optimize import minimize  # slow to import, and not needed to predict

    count, outputs = len(targets), max(targets.shape[1] - 1, 1)
    parts = np.stack([*kernels(features, features), np.eye(count)]).reshape(-1, count**2)
    scaled = targets * np.sqrt(count * outputs / (np.sum(targets**2) + 1e-9))
    prior = np.log([*features.priors(), NOISE_PRIOR])

    def surprise(logs: np.ndarray) -> tuple[float, np.ndarray]:
        inverse, log_determinant = _invert((np.exp(logs) @ parts).reshape(count, count) + 1)
        solved, drift = inverse @ scaled, (logs - prior) / PRIOR_WIDTH
        value = np.vdot(scaled, solved) + outputs * log_determinant + drift @ drift
        slopes = parts @ (outputs * inverse - solved @ solved.T).ravel()
        return value / 2, np.exp(logs) * slopes / 2 + drift / PRIOR_WIDTH

    bounds, options = [(-5, 4)] * len(prior), {"maxiter": 15, "ftol": 1e-4}
    return np.exp(minimize(surprise, prior, jac=True, bounds=bounds, options=options).x)


def _kernel(a: Features, b: Features, weights: np.ndarray) -> Kernel:
    total = np.ones((len(a.shape), len(b.shape)), np.float32)
    for weight, kernel in zip(weights.astype(np.float32), kernels(a, b), strict=True):
        total += np.multiply(kernel, weight, out=kernel)
    return total.astype(np.float64)


def _invert(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse of a positive definite matrix, and the log of its determinant."""
    root = cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
    half, _ = lapack.dpotri(root, lower=True)
    return half + np.tril(half, -1).T, 2 * np.log(root.diagonal()).sum()


def _regress(
    rows: Callable[[Features], Kernel], features: Features, targets: Scores, penalty: np.ndarray
) -> tuple[np.ndarray, Scores]:
    """Coefficients and leave-one-out residuals of every target on its kernel with the landmarks.

    This is the subset of regressors: its time is linear in the number of targets.
    """
    parts = runs(np.arange(len(targets)))
    precision, pull = penalty, np.zeros((len(penalty), targets.shape[1]))
    for run in parts:
        kernel = rows(features.take(run))
        precision += kernel.T @ kernel
        pull += kernel.T @ targets[run]
    root = cholesky(precision, lower=True)
    coefficients, residuals = cho_solve((root, True), pull), np.empty_like(targets)
    for run in parts:
        kernel = rows(features.take(run))
        leverage = (solve_triangular(root, kernel.T, lower=True) ** 2).sum(0)
        residuals[run] = (targets[run] - kernel @ coefficients) / (1 - leverage[:, None])
    return coefficients, residuals
