"""Gaussian-process regression on a weighted sum of kernels, with leave-one-out predictions."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular

from jaxsemi.records import stored
from jaxsemi.structure.block import Features, row_count, take
from jaxsemi.structure.kernels import Gram, Kernel, chunks

type Scores = Float[np.ndarray, "graphs outputs"]

LANDMARKS = 4096  # an exact fit to this many takes seconds
NOISE_PRIOR = 0.5  # half of the targets' variance
PRIOR_WIDTH = 0.8  # of the log weights: a few dozen labels may halve or double one
LOG_WEIGHT_BOUNDS = (-5, 4)


@stored("kernel_term", "block kernel weight")
class Term(NamedTuple):
    block: str
    kernel: Kernel
    weight: float

    def gram(self, a: Features, b: Features) -> Gram:
        return self.kernel(a[self.block], b[self.block])


@stored("gaussian_process", "landmarks terms noise coefficients")
class Process(NamedTuple):
    """scores(x) = k(x, landmarks) @ coefficients, with k = 1 + the weighted sum of the terms."""

    landmarks: Features
    terms: tuple[Term, ...]
    noise: float
    coefficients: Float[np.ndarray, "landmarks outputs"]

    @classmethod
    def fit(
        cls, features: Features, targets: Scores, terms: tuple[Term, ...], noise: float
    ) -> tuple[Self, Scores]:
        """The process, and its leave-one-out scores.

        The first graphs become the landmarks. If they are all there is, the fit is exact.
        """
        landmarks = take(features, np.arange(len(targets))[:LANDMARKS])
        gram = _gram(landmarks, landmarks, terms)
        if len(targets) <= LANDMARKS:
            inverse, _ = _invert(gram + noise * np.eye(len(gram)))
            coefficients = inverse @ targets
            residuals = coefficients / inverse.diagonal()[:, None]
        else:
            rows = partial(_gram, b=landmarks, terms=terms)
            gram += 0.01 * np.eye(LANDMARKS)  # equal landmarks would make it singular
            coefficients, residuals = _regress(rows, features, targets, noise * gram)
        return cls(landmarks, terms, noise, coefficients), targets - residuals

    def scores(self, features: Features) -> Scores:
        parts = (take(features, rows) for rows in chunks(np.arange(row_count(features))))
        return np.vstack([_gram(p, self.landmarks, self.terms) @ self.coefficients for p in parts])

    def covariance(self, features: Features) -> Gram:
        """The covariance of the scores of some graphs, given the landmarks' labels."""
        gram = _gram(self.landmarks, self.landmarks, self.terms)
        root = cholesky(gram + self.noise * np.eye(len(gram)), lower=True)
        known = solve_triangular(root, _gram(self.landmarks, features, self.terms), lower=True)
        return _gram(features, features, self.terms) - known.T @ known


def most_probable(
    features: Features, targets: Scores, priors: tuple[Term, ...]
) -> tuple[tuple[Term, ...], float]:
    """The terms with their most probable weights, and the noise, under log-normal priors."""
    from scipy.optimize import minimize  # slow to import, and not needed to predict

    count, outputs = len(targets), max(targets.shape[1] - 1, 1)
    grams = [term.gram(features, features) for term in priors]
    parts = np.stack([*grams, np.eye(count)]).reshape(-1, count**2)
    scaled = targets * np.sqrt(count * outputs / (np.sum(targets**2) + 1e-9))
    prior = np.log([*(term.weight for term in priors), NOISE_PRIOR])

    def negative_log_posterior(logs: np.ndarray) -> tuple[float, np.ndarray]:
        inverse, log_determinant = _invert((np.exp(logs) @ parts).reshape(count, count) + 1)
        solved, drift = inverse @ scaled, (logs - prior) / PRIOR_WIDTH
        value = np.vdot(scaled, solved) + outputs * log_determinant + drift @ drift
        slopes = parts @ (outputs * inverse - solved @ solved.T).ravel()
        return value / 2, np.exp(logs) * slopes / 2 + drift / PRIOR_WIDTH

    bounds, options = [LOG_WEIGHT_BOUNDS] * len(prior), {"maxiter": 15, "ftol": 1e-4}
    best = minimize(negative_log_posterior, prior, jac=True, bounds=bounds, options=options)
    *weights, noise = np.exp(best.x).tolist()
    return tuple(term._replace(weight=w) for term, w in zip(priors, weights, strict=True)), noise


def _gram(a: Features, b: Features, terms: tuple[Term, ...]) -> Gram:
    total = np.ones((row_count(a), row_count(b)), np.float32)
    for term in terms:
        total += np.multiply(gram := term.gram(a, b), term.weight, out=gram)
    return total.astype(np.float64)


def _invert(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse of a positive definite matrix, and the log of its determinant."""
    root = cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
    half, _ = lapack.dpotri(root, lower=True)
    return half + np.tril(half, -1).T, 2 * np.log(root.diagonal()).sum()


def _regress(
    rows: Callable[[Features], Gram], features: Features, targets: Scores, penalty: np.ndarray
) -> tuple[np.ndarray, Scores]:
    """Coefficients and leave-one-out residuals of every target on its kernel with the landmarks.

    This is the subset of regressors: its time is linear in the number of targets.
    """
    parts = chunks(np.arange(len(targets)))
    precision, pull = penalty, np.zeros((len(penalty), targets.shape[1]))
    for run in parts:
        kernel = rows(take(features, run))
        precision += kernel.T @ kernel
        pull += kernel.T @ targets[run]
    root = cholesky(precision, lower=True)
    coefficients, residuals = cho_solve((root, True), pull), np.empty_like(targets)
    for run in parts:
        kernel = rows(take(features, run))
        leverage = (solve_triangular(root, kernel.T, lower=True) ** 2).sum(0)
        residuals[run] = (targets[run] - kernel @ coefficients) / (1 - leverage[:, None])
    return coefficients, residuals
