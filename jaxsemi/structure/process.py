"""Gaussian-process regression on a weighted sum of kernels, with leave-one-out predictions."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import batched
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular

from jaxsemi.records import stored
from jaxsemi.structure.block import Features, row_count, take
from jaxsemi.structure.kernels import Gram, Kernel, chunks

type Scores = Float[np.ndarray, "graphs outputs"]

LANDMARKS = 4096  # an exact fit to this many takes seconds
DEVIATION_LANDMARKS = 1024  # bounds the size of a model, and the time for an interval
PRIOR_WIDTH = 1.3  # of the log weights: a few dozen labels may change one threefold
LOG_WEIGHT_BOUNDS = (-5, 4)


@stored("kernel_term", "block kernel weight")
class Term(NamedTuple):
    block: str
    kernel: Kernel
    weight: float

    def gram(self, a: Features, b: Features) -> Gram:
        return self.kernel(a[self.block], b[self.block])


class LeftOut(NamedTuple):
    """What a process says of each graph that it was fitted to, without that graph's label."""

    scores: Scores
    deviations: Float[np.ndarray, "graphs"]


@stored("gaussian_process", "landmarks terms noise coefficients whitener")
class Process(NamedTuple):
    """scores(x) = k(x, landmarks) @ coefficients, with k = 1 + the weighted sum of the terms."""

    landmarks: Features
    terms: tuple[Term, ...]
    noise: float
    coefficients: Float[np.ndarray, "landmarks outputs"]
    whitener: Float[np.ndarray, "first first"] | None = None  # of the first landmarks' Gram matrix

    @classmethod
    def fit(
        cls,
        features: Features,
        targets: Scores,
        terms: tuple[Term, ...],
        noise: float,
        near: sp.csr_array | None = None,
    ) -> tuple[Self, LeftOut]:
        """The first graphs become the landmarks. If they are all there is, the fit is exact.

        A graph is left out together with those in its row of `near`, which includes itself.
        """
        used = {term.block: features[term.block] for term in terms}
        landmarks = take(used, np.arange(len(targets))[:LANDMARKS])
        gram = gram_of(landmarks, landmarks, terms)
        if len(targets) <= LANDMARKS:
            coefficients, left_out = leave_out(gram + noise * np.eye(len(gram)), targets, near)
        else:
            rows = partial(gram_of, b=landmarks, terms=terms)
            gram += 0.01 * np.eye(LANDMARKS)  # equal landmarks would make it singular
            coefficients, residuals = _regress(rows, features, targets, noise * gram, near)
            left_out = LeftOut(targets - residuals, np.ones(len(targets)))
        return cls(landmarks, terms, noise, coefficients), left_out

    def with_deviations(self) -> Self:
        """Able to say how unsure it is, as far as its first landmarks show."""
        first = take(self.landmarks, np.arange(len(self.coefficients))[:DEVIATION_LANDMARKS])
        root = self._root(first)
        return self._replace(
            whitener=solve_triangular(root, np.eye(len(root)), lower=True).astype(np.float32)
        )

    def predict(self, features: Features) -> tuple[Scores, np.ndarray]:
        """The scores, and the standard deviations of labels around them, or else ones."""
        scores, variances = [], np.ones(row_count(features))
        for rows in chunks(np.arange(row_count(features))):
            gram = gram_of(part := take(features, rows), self.landmarks, self.terms)
            scores.append(gram @ self.coefficients)
            if self.whitener is not None:
                known = ((gram[:, : len(self.whitener)] @ self.whitener.T) ** 2).sum(1)
                variances[rows] = (_diagonal(part, self.terms) - known).clip(0) + self.noise
        return np.vstack(scores), variances**0.5

    def covariance(self, features: Features) -> Gram:
        """The covariance of the scores of some graphs, given the landmarks' labels."""
        cross = gram_of(self.landmarks, features, self.terms)
        known = solve_triangular(self._root(self.landmarks), cross, lower=True)
        return gram_of(features, features, self.terms) - known.T @ known

    def parts(self, features: Features, aims: Scores) -> Iterator[tuple[str, Any]]:
        """For each term's block, what each of its columns adds to each graph's aim @ scores."""
        pulls = aims @ self.coefficients.T
        for block, kernel, weight in self.terms:
            yield block, kernel.parts(features[block], self.landmarks[block], weight * pulls)  # type: ignore[arg-type]

    def _root(self, features: Features) -> Gram:
        gram = gram_of(features, features, self.terms)
        return cholesky(gram + self.noise * np.eye(len(gram)), lower=True)


def levelled(scores: Scores, targets: Scores, reach: np.ndarray) -> Scores:
    """Left-out scores of classes, as if the other labels had the class shares of all.

    Without its own label a class is rarer, which with a few dozen labels hides a real signal.
    `reach` is the sum of the weights that a graph's score gives to the others' targets. A
    measurement is left as it is, as the error of the mean is a part of its error.
    """
    if targets.shape[1] == 1:
        return scores
    return scores + reach[:, None] * (targets - targets.mean(0)) / max(len(targets) - 1, 1)


def similarities(a: Features, b: Features, terms: tuple[Term, ...]) -> Gram:
    """The kernel as a correlation: 1 for copies."""
    lengths = (np.sqrt(_diagonal(x, terms) - 1) for x in (a, b))
    return (gram_of(a, b, terms) - 1) / np.outer(*lengths)


def _diagonal(features: Features, terms: tuple[Term, ...]) -> np.ndarray:
    return 1 + np.sum([t.weight * t.kernel.diagonal(features[t.block]) for t in terms], axis=0)


def _crowds(near: sp.csr_array | None) -> Iterator[tuple[int, np.ndarray]]:
    """Each graph that is near to others, and all of them."""
    if near is not None:
        for i in np.flatnonzero(np.diff(near.indptr) > 1).tolist():
            yield i, near.indices[near.indptr[i] : near.indptr[i + 1]]


def most_probable(
    grams: list[Gram], targets: Scores, priors: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """The most probable weight of each Gram matrix, under log-normal priors around `priors`."""
    from scipy.optimize import minimize  # slow to import, and not needed to predict

    count, outputs = len(targets), max(targets.shape[1] - 1, 1)
    parts, prior = np.array(grams, np.float64).reshape(-1, count**2), np.log(priors)
    scaled = targets * np.sqrt(count * outputs / (np.sum(targets**2) + 1e-9))

    def negative_log_posterior(logs: np.ndarray) -> tuple[float, np.ndarray]:
        inverse, log_determinant = _invert((np.exp(logs) @ parts).reshape(count, count) + 1)
        solved, drift = inverse @ scaled, (logs - prior) / PRIOR_WIDTH
        value = np.vdot(scaled, solved) + outputs * log_determinant + drift @ drift
        slopes = parts @ (outputs * inverse - solved @ solved.T).ravel()
        return value / 2, np.exp(logs) * slopes / 2 + drift / PRIOR_WIDTH

    bounds, options = [LOG_WEIGHT_BOUNDS] * len(prior), {"maxiter": 15, "ftol": 1e-4}
    best = minimize(negative_log_posterior, np.log(start), jac=True, bounds=bounds, options=options)
    return np.exp(best.x)


def leave_out(
    gram: Gram, targets: Scores, near: sp.csr_array | None = None
) -> tuple[Scores, LeftOut]:
    """The coefficients of an exact fit, and its left-out scores. `gram` includes the noise."""
    inverse, _ = _invert(gram)
    coefficients, variances = inverse @ targets, 1 / inverse.diagonal()
    residuals, reach = coefficients * variances[:, None], 1 - inverse.sum(1) * variances
    for i, others in _crowds(near):
        own = np.linalg.solve(inverse[np.ix_(others, others)], others == i)
        residuals[i], variances[i] = own @ coefficients[others], own[others == i][0]
    return coefficients, LeftOut(levelled(targets - residuals, targets, reach), variances**0.5)


def gram_of(a: Features, b: Features, terms: tuple[Term, ...]) -> Gram:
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
    rows: Callable[[Features], Gram],
    features: Features,
    targets: Scores,
    penalty: np.ndarray,
    near: sp.csr_array | None,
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
    for batch in batched(_crowds(near), 32, strict=False):
        together = np.concatenate([others for _, others in batch])
        kernel = rows(take(features, together))
        errors, white = (
            targets[together] - kernel @ coefficients,
            solve_triangular(root, kernel.T, lower=True).T,
        )
        ends = np.cumsum([len(others) for _, others in batch])[:-1]
        for (i, others), e, w in zip(
            batch, np.split(errors, ends), np.split(white, ends), strict=True
        ):
            residuals[i] = np.linalg.solve(np.eye(len(w)) - w @ w.T, e)[others == i][0]
    return coefficients, residuals
