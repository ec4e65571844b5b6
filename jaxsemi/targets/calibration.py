"""From classes to regression targets, and from regression scores to calibrated probabilities."""

from bisect import bisect
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy.special import entr, expit, log_softmax, softmax

from jaxsemi.records import stored

type Scores = Float[np.ndarray, "graphs classes"]

TINY = 1e-9
SHARPENINGS = np.geomspace(0.3, 3, 13)  # the candidates, as factors on the natural sharpness
SHARPENING_WIDTH = 0.4  # of their log-normal prior, which few labels should not overrule
TELLING_GAP, TELLING_DOUBT = 2.4, 3.0  # standard errors that random samples seldom pass
# Log odds against any skill. Two dozen labels often fail to show a real one, so answers follow the
# scores on little evidence. Confidence asks for more, as the kernel was tuned on those labels.
DOUBT_IN_ANSWERS, DOUBT_IN_CONFIDENCE = -2.0, 2.0
TEMPERATURES = np.geomspace(0.05, 500, 1001)
FEWEST_TELLING = 4
BIAS_ROUNDS, EM_ROUNDS = 15, 9  # EM stops early, as its fixed point overshoots on weak scores


@stored("softmax_link", "sharpness bias")
class Calibration(NamedTuple):
    """probabilities = softmax(sharpness * scores + bias)"""

    sharpness: float
    bias: Float[np.ndarray, "classes"]

    @classmethod
    def fit(cls, scores: Scores, labels: np.ndarray, known: np.ndarray) -> tuple[Self, np.ndarray]:
        """The calibration and the probabilities. Labelled graphs' scores are left-out ones.

        The labelled graphs' probabilities assume their own class shares, and not the collection's.
        """
        sharpness, wary = _sharpnesses(scores[known], labels[known])
        labelled_shares = _shares(labels[known], scores.shape[1])
        logits = sharpness * scores
        overall_shares = _label_shift(logits, labels, known, _gap(scores, known, labelled_shares))
        bias = _matching_bias(logits, overall_shares)
        trusted = softmax(wary * scores + _matching_bias(wary * scores, overall_shares), axis=1)
        heat = max(matching_temperature(logits + bias, trusted), 1)
        logits[known] += np.log(labelled_shares / overall_shares)
        return cls(sharpness / heat, bias / heat), softmax((logits + bias) / heat, axis=1)

    def __call__(self, scores: Scores, deviations: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness * scores + self.bias, axis=1)


def centred_one_hot(labels: np.ndarray, classes: int) -> Scores:
    """One-hot rows, less the class shares."""
    return (labels[:, None] == np.arange(classes)) - _shares(labels, classes)


def matching_temperature(logits: Scores, trusted: np.ndarray) -> float:
    """At which answers are as sure, on average, as `trusted` probabilities expect to be right."""
    right = np.take_along_axis(trusted, logits.argmax(1)[:, None], 1).mean()
    place = bisect(TEMPERATURES[:-1], -right, key=lambda t: -softmax(logits / t, 1).max(1).mean())
    return float(TEMPERATURES[place])


def log_loss(scores: Scores, labels: np.ndarray) -> float:
    """The summed loss at the best sharpness, of which one ignores the scores."""
    unit = _natural_sharpness(labels, scores.shape[1])
    return min(_losses(factor * unit * scores, labels).sum() for factor in (0, 0.5, 1, 2))


def _shares(labels: np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(labels, minlength=classes) / len(labels) + TINY


def _natural_sharpness(labels: np.ndarray, classes: int) -> float:
    """About what makes a small change in a score the same change in its probability."""
    return float(1 / (1.2 * np.mean(centred_one_hot(labels, classes) ** 2) + 1e-4))


def _losses(logits: Scores, labels: np.ndarray) -> np.ndarray:
    bias = _matching_bias(logits, _shares(labels, logits.shape[1]))
    return -log_softmax(logits + bias, axis=1)[np.arange(len(labels)), labels]


def _sharpnesses(scores: Scores, labels: np.ndarray) -> list[float]:
    """Under each doubt, the posterior mean of the sharpness. At 0 only the class shares are left.

    The only label of a class says nothing once it is left out.
    """
    unit, telling = _natural_sharpness(labels, scores.shape[1]), np.bincount(labels)[labels] > 1
    if telling.sum() < FEWEST_TELLING:
        return [unit, unit]
    factors = np.append(0, SHARPENINGS)
    losses = [_losses(factor * unit * scores, labels)[telling].sum() for factor in factors]
    prior = log_softmax(-((np.log(SHARPENINGS) / SHARPENING_WIDTH) ** 2) / 2)
    return [
        float(unit * softmax(np.append(doubt, prior) - losses) @ factors) + TINY
        for doubt in (DOUBT_IN_ANSWERS, DOUBT_IN_CONFIDENCE)
    ]


def _matching_bias(logits: Scores, shares: np.ndarray) -> np.ndarray:
    """The bias at which the mean probabilities are about `shares`."""
    bias = np.log(shares)
    for _ in range(BIAS_ROUNDS):
        bias += np.log(shares / (softmax(logits + bias, axis=1).mean(0) + TINY))
    return bias


def _gap(scores: Scores, known: np.ndarray, shares: np.ndarray) -> float:
    """By how many standard errors the labelled graphs' mean score is off the collection's."""
    count = known.sum()
    variance = scores.var(0).sum() + 2 * (1 - shares @ shares) / count
    standard_error = np.sqrt(abs(variance) / count + TINY)
    return np.linalg.norm(scores[known].mean(0) - scores.mean(0)) / standard_error


def _label_shift(logits: Scores, labels: np.ndarray, known: np.ndarray, gap: float) -> np.ndarray:
    """The collection's class shares: between the labelled graphs' and those that the scores imply.

    The scores count where the labels are plainly no random sample, or the classes plainly apart.
    """
    labelled = _shares(labels[known], logits.shape[1])
    logits = logits + _matching_bias(logits[known], labelled)
    probabilities = softmax(logits, axis=1)
    implied = predicted = probabilities.mean(0) + TINY
    # If graphs were picked by class, predictions understate the shift: iterate (EM).
    for _ in range(EM_ROUNDS):
        implied = softmax(logits + np.log(implied / labelled), axis=1).mean(0) + TINY
    # If they were picked for being doubtful, predictions are right as they stand.
    doubt = entr(probabilities).sum(1)
    excess = np.average(doubt[known], weights=(predicted / labelled)[labels[known]]) - doubt.mean()
    standard_errors = excess * np.sqrt(known.sum()) / (doubt.std() + TINY)
    implied += expit(2 * (standard_errors - TELLING_DOUBT)) * (predicted - implied)

    explained = probabilities.var(0).sum() / max(1 - labelled @ labelled, TINY)
    trust = max(expit(5 * (gap - TELLING_GAP)), min(explained, 1) ** 2)
    return labelled + trust * (implied - labelled)
