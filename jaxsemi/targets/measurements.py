"""Measurements. A value is a pair of limits, which are equal unless it is only a bound.

Outputs are a prediction and the ends of its 90% interval. Both are in the user's units.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy.special import log_ndtr

from jaxsemi.data.labels import as_values
from jaxsemi.data.values import MEASUREMENT, not_a_number, plain_value
from jaxsemi.errors import InputError
from jaxsemi.records import stored
from jaxsemi.targets import metrics
from jaxsemi.targets.label_noise import chances_of_error

type Limits = Float[np.ndarray, "graphs 2"]
type Ranges = Float[np.ndarray, "graphs 3"]
type Scores = Float[np.ndarray, "graphs 1"]

LEVEL = 0.9
WIDE_RANGE = 30  # of the largest value over the smallest, from which a log scale is considered
FEWEST = 3
STRATA = 5
POWER = 1.7  # errors grow faster with unfamiliarity than a Gaussian process expects


@stored("measurements", "log centre spread")
class Measurements(NamedTuple):
    """Models see (value - centre) / spread, where the value may be a logarithm to base 10."""

    log: bool = False
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def encode(cls, y: Any) -> tuple[Self, Limits, np.ndarray]:
        texts = list(map(plain_value, as_values(y)))
        limits = np.array([_limits(text) if text else (0, 0) for text in texts], float)
        return cls(), limits.reshape(-1, 2), np.array(list(map(bool, texts)), bool)

    def narrowed(self, limits: Limits) -> tuple[Self, Limits]:
        values = points(limits)
        if len(values) < FEWEST or not np.ptp(values):
            raise InputError(
                f"There are {len(values)} measurements, of {len(set(values))} values. "
                f"Give at least {FEWEST} that are not all equal (--labels)."
            )
        log = values.min() > 0 and values.max() > WIDE_RANGE * values.min()
        # The log-normal must be the likelier of the two.
        log = log and np.log(values).std() * np.exp(np.log(values).mean()) < values.std()
        values = np.log10(values) if log else values
        return type(self)(bool(log), float(values.mean()), float(values.std())), limits

    @property
    def width(self) -> int:
        return 1

    @property
    def constant(self) -> str:
        return "the mean"

    @property
    def noise(self) -> tuple[float, float]:
        """The noise that a Gaussian process expects, and a factor on the noise that it finds."""
        return 0.15, 1.0

    def standardised(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return ((np.log10(values.clip(0)) if self.log else values) - self.centre) / self.spread

    def in_units(self, scores: np.ndarray) -> np.ndarray:
        values = scores * self.spread + self.centre
        return 10**values if self.log else values

    def strata(self, limits: Limits) -> np.ndarray:
        return np.sort(values := points(limits)).searchsorted(values) * STRATA // len(values)

    def regressand(self, limits: Limits) -> Scores:
        return self.standardised(points(limits))[:, None]

    def answers(self, limits: Limits) -> Scores:
        return self.regressand(limits)

    def consensus(
        self, limits: Limits, means: Scores, group: np.ndarray, keys: np.ndarray
    ) -> Limits:
        """The mean of each group of copies. It is a bound if all of them are."""
        bounded = [np.bincount(group, np.isfinite(end)) == 0 for end in limits.T]
        return np.where(np.column_stack(bounded), [-np.inf, np.inf], self.in_units(means))

    def imputed(self, limits: Limits, scores: Scores, deviations: np.ndarray) -> Scores | None:
        """With each bound replaced by the mean of what a normal belief leaves beyond it."""
        if not (side := np.sign(np.isinf(limits) @ np.array([-1, 1]))).any():
            return None
        z = side * (scores - self.regressand(limits))[:, 0] / deviations
        beyond = deviations * (z + np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi))
        return self.regressand(limits) + (side * beyond)[:, None]

    def errors(self, scores: Scores, limits: Limits) -> np.ndarray:
        """How far each score is outside its limits."""
        return scores[:, 0] - scores[:, 0].clip(*self.standardised(limits).T)

    def loss(self, scores: Scores, limits: Limits) -> float:
        return len(scores) / 2 * float(np.log(np.mean(self.errors(scores, limits) ** 2) + 1e-6))

    def surprisal(self, ranges: Ranges, limits: Limits) -> float:
        return self.loss(self.latent(ranges), limits)

    def link(
        self, scores: Scores, deviations: np.ndarray, limits: Limits, known: np.ndarray
    ) -> tuple["Intervals", Ranges]:
        """Intervals as wide as the left-out errors demand, as in conformal prediction."""
        exact = _exact(limits[known])
        errors = (
            np.abs(scores[known] - self.regressand(limits[known]))[:, 0]
            / deviations[known] ** POWER
        )
        share = min(LEVEL * (1 + 1 / exact.sum()), 1)
        least = (
            metrics.Z_90 * np.median(deviations) ** (1 - POWER) * (exact.sum() < 1 / (1 - LEVEL))
        )  # so few cannot show the level
        link = Intervals(self, max(float(np.quantile(errors[exact], share)), least))
        return link, link(scores, deviations)

    def latent(self, ranges: Ranges) -> Scores:
        return self.standardised(ranges[:, :1])

    def moved(self, ranges: Ranges, latent: Scores) -> Ranges:
        """The same intervals around other predictions."""
        return self.in_units(self.standardised(ranges) - self.latent(ranges) + latent)

    def from_scores(self, scores: Scores) -> Ranges:
        return self.in_units(scores).repeat(3, 1)

    def damped(self, ranges: Ranges, trust: np.ndarray, fallback: np.ndarray) -> Ranges:
        middle = self.latent(ranges)
        return self.in_units(middle + (self.standardised(ranges) - middle) / trust[:, None] ** 0.5)

    def scores(self, ranges: Ranges, truth: Limits) -> dict[str, float | None]:
        covered = (ranges[:, 1] <= truth[:, 1]) & (truth[:, 0] <= ranges[:, 2])
        return self._fit(ranges, truth) | {"coverage": float(covered.mean())}

    def estimate(self, ranges: Ranges, truth: Limits, independent: int) -> metrics.Estimate:
        return metrics.bootstrap(self._fit, ranges, truth, independent)

    def has_skill(self, estimate: metrics.Estimate, truth: Limits) -> bool:
        return estimate["r2"].clears(0) or estimate["spearman"].clears(0)

    def doubts(self, ranges: Ranges, limits: Limits) -> np.ndarray:
        """The chance that each value is a mistake, and so could as well be any other."""
        deviations = np.ptp(self.standardised(ranges), axis=1) / (2 * metrics.Z_90) + 1e-6
        deviations = deviations.clip(max=2 * np.median(deviations))  # a mistake can widen its own
        z = self.errors(self.latent(ranges), limits) / deviations
        # Hard graphs give honest errors heavy tails: Student's t with 6 degrees of freedom.
        honest = 0.383 / (0.85 * deviations) * (1 + (z / 0.85) ** 2 / 6) ** -3.5
        return chances_of_error(honest[None], 1 / (5 + np.abs(self.regressand(limits).T) ** 2))

    def merit(self, ranges: Ranges, find: Any) -> np.ndarray:
        if find not in ("high", "low"):
            raise InputError(f"For measurements, --find must be high or low, not {find!r}.")
        return ranges[:, 0] if find == "high" else -ranges[:, 0]

    def decide(self, ranges: Ranges) -> np.ndarray:
        return ranges[:, 0]

    def columns(self, ranges: Ranges) -> dict[str, np.ndarray]:
        return dict(zip(("prediction", "lower", "upper"), ranges.T, strict=True))

    def aims(self, ranges: Ranges) -> Scores:
        """What is explained: the value, or its logarithm, less the labels' mean."""
        return np.full((len(ranges), 1), self.spread)

    def calibrator(self, ranges: Ranges, trusted: Ranges) -> "Margin":
        """Intervals that allow for a calibrated model's errors, and for the gap to that model."""
        own = np.ptp(self.standardised(trusted), axis=1) / 2
        gaps = metrics.Z_90 * (self.latent(ranges) - self.latent(trusted))
        return Margin(self, float(np.sqrt(np.mean(own**2) + np.mean(gaps**2))))

    def spelled(self, limits: Limits) -> np.ndarray:
        signs = np.where(np.isinf(limits[:, 1]), ">", np.where(np.isinf(limits[:, 0]), "<", ""))
        values = zip(signs, points(limits).tolist(), strict=True)
        return np.array(
            [f"{sign}{value:.12g}" if sign else value for sign, value in values], object
        )

    def _fit(self, ranges: Ranges, truth: Limits) -> dict[str, Any]:
        """R squared and RMSE are those of the exact values, on the log scale if there is one."""
        said, true, exact = self.latent(ranges)[:, 0], self.regressand(truth)[:, 0], _exact(truth)
        squared = float(np.mean((said - true)[exact] ** 2))
        return {
            "r2": 1 - squared / float(true[exact].var() or 1),
            "rmse": squared**0.5 * self.spread,
            "spearman": metrics.rank_correlation(said, true),
        }


@stored("interval_link", "scale factor power")
class Intervals(NamedTuple):
    """score ± factor * the process's standard deviation ** power"""

    scale: Measurements
    factor: float
    power: float = POWER

    def __call__(self, scores: Scores, deviations: np.ndarray) -> Ranges:
        return self.scale.in_units(
            scores + self.factor * np.outer(deviations**self.power, [0, -1, 1])
        )


@stored("margin", "scale margin")
class Margin(NamedTuple):
    scale: Measurements
    margin: float

    def __call__(self, ranges: Ranges) -> Ranges:
        return self.scale.in_units(self.scale.latent(ranges) + self.margin * np.array([0, -1, 1]))


def points(limits: Limits) -> np.ndarray:
    """Each value, or the number in its bound."""
    return np.where(np.isfinite(limits[:, 0]), limits[:, 0], limits[:, 1])


def _exact(limits: Limits) -> np.ndarray:
    """Which values are no bounds; or all, if there would be too few."""
    exact = np.isfinite(limits).all(1)
    return exact | (exact.sum() < FEWEST)


def _limits(text: str) -> tuple[float, float]:
    found = MEASUREMENT.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
    if not found or not np.isfinite(value := float(found["number"])):
        raise InputError(
            f"A label is {text!r}, {not_a_number(text)} If it means no value, pass --missing; "
            "if the labels are classes, --task classify."
        )
    above, below = (bool(set(signs) & set(found["relation"])) for signs in (">≥", "<≤"))
    return -np.inf if below else value, np.inf if above else value
