"""Classes. Values are codes from 0, and outputs are probabilities."""

from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int, Shaped
from scipy.special import log_softmax, softmax

from jaxsemi.data.labels import UNLABELLED, encode_labels
from jaxsemi.data.values import class_key
from jaxsemi.errors import InputError
from jaxsemi.records import stored
from jaxsemi.targets import calibration, metrics
from jaxsemi.targets.label_noise import chances_of_error

type Codes = Int[np.ndarray, "graphs"]
type Probabilities = Float[np.ndarray, "graphs classes"]

MAX_CLASSES = 1000
RARE = 0.2  # of two classes: one with a smaller share is what a screen looks for


@stored("classes", "names")
class Classes(NamedTuple):
    names: Shaped[np.ndarray, "classes"]

    @classmethod
    def encode(cls, y: Any) -> tuple[Self, Codes, np.ndarray]:
        """The kind, the values, and which of them are known."""
        names, codes = encode_labels(y)
        if len(names) > MAX_CLASSES:
            raise InputError(
                f"The labels hold {len(names)} classes, and the limit is {MAX_CLASSES}. "
                "If they are measurements, pass --task regress, or use GraphRegressor."
            )
        return cls(names), codes.clip(0), codes != UNLABELLED

    def narrowed(self, codes: Codes) -> tuple[Self, Codes]:
        present, codes = np.unique(codes, return_inverse=True)
        if len(names := self.names[present]) < 2:
            found = (
                f"Every label is {names.tolist()[0]!r}" if len(names) else "No graph has a label"
            )
            raise InputError(
                f"{found}. Label at least one graph in each of two classes (--labels)."
            )
        return self._replace(names=names), codes

    @property
    def width(self) -> int:
        """How many scores a model gives each graph."""
        return len(self.names)

    @property
    def constant(self) -> str:
        """What a model without skill answers."""
        return "the largest class"

    @property
    def noise(self) -> tuple[float, float]:
        """The noise that a Gaussian process expects, and a factor on the noise that it finds.

        Classes are no Gaussian targets, and the marginal likelihood fits them too closely.
        """
        return 0.5, 2.0

    def strata(self, codes: Codes) -> np.ndarray:
        """Groups of like values, of which a split keeps the shares."""
        return codes

    def answers(self, codes: Codes) -> np.ndarray:
        """What a network is fitted to."""
        return np.eye(self.width)[codes]

    def consensus(
        self, codes: Codes, means: np.ndarray, group: np.ndarray, keys: np.ndarray
    ) -> Codes:
        """The commonest class in each group of copies. Its key breaks a tie."""
        return (
            means + 1e-9 * (keys[:, None] % (np.arange(self.width, dtype=np.uint64) + 97))
        ).argmax(1)

    def imputed(self, codes: Codes, scores: np.ndarray, deviations: np.ndarray) -> None:
        """Only measurements have bounds."""

    def regressand(self, codes: Codes) -> np.ndarray:
        """What a Gaussian process is fitted to."""
        return calibration.centred_one_hot(codes, self.width)

    def loss(self, scores: np.ndarray, codes: Codes) -> float:
        return calibration.log_loss(scores, codes)

    def surprisal(self, probabilities: Probabilities, codes: Codes) -> float:
        """The negative log likelihood of labels, given outputs."""
        return float(-np.log(probabilities[np.arange(len(codes)), codes] + 1e-9).sum())

    def link(
        self, scores: np.ndarray, deviations: np.ndarray, codes: Codes, known: np.ndarray
    ) -> tuple[Any, np.ndarray]:
        return calibration.Calibration.fit(scores, codes, known)

    def latent(self, probabilities: Probabilities) -> np.ndarray:
        """Scores that views can be averaged on: centred logits."""
        logits = np.log(np.maximum(probabilities, 1e-30))
        return logits - logits.mean(1, keepdims=True)

    def moved(self, probabilities: Probabilities, latent: np.ndarray) -> Probabilities:
        return self.from_scores(latent)

    def from_scores(self, logits: np.ndarray) -> Probabilities:
        return softmax(logits, axis=1)

    def damped(
        self, probabilities: Probabilities, trust: np.ndarray, fallback: np.ndarray
    ) -> Probabilities:
        return fallback + trust[:, None] * (probabilities - fallback)

    def scores(self, probabilities: Probabilities, truth: Codes) -> dict[str, float | None]:
        return metrics.scores(probabilities, truth)

    def estimate(
        self, probabilities: Probabilities, truth: Codes, independent: int
    ) -> metrics.Estimate:
        """`independent` counts the labels that are no near copies of each other."""
        found, counts = metrics.estimate(probabilities, truth, independent), np.bincount(truth)
        if len(counts) == 2 and 1 < counts.min() < RARE * len(truth):
            rare = counts.argmin()
            found |= metrics.bootstrap(
                metrics.screening, probabilities[:, rare], truth == rare, independent
            )
        return found

    def has_skill(self, estimate: metrics.Estimate, truth: Codes) -> bool:
        """Whether it clearly beats always answering the largest class, in answers or in ranking."""
        largest = np.bincount(truth).max() / len(truth)
        return bool(estimate["accuracy"].clears(largest) or estimate["roc_auc"].clears(0.5))

    def doubts(self, probabilities: Probabilities, codes: Codes) -> np.ndarray:
        """The chance that each label is wrong. True classes may be sharper than noisy labels."""
        sharper = log_softmax(
            np.multiply.outer(np.geomspace(1, 2.2, 7), self.latent(probabilities)), axis=2
        )
        honest = np.exp(sharper[:, np.arange(len(codes)), codes])
        return chances_of_error(honest, (1 - honest) / (self.width - 1))

    def merit(self, probabilities: Probabilities, find: Any) -> np.ndarray:
        """Higher for graphs that are more likely to be what `--find` asks for."""
        if class_key(find) not in (keys := list(map(class_key, self.names))):
            raise InputError(
                f"No class is {find!r}. Choose from {', '.join(map(str, self.names))}."
            )
        return probabilities[:, keys.index(class_key(find))]

    def aims(self, probabilities: Probabilities) -> np.ndarray:
        """What is explained: the predicted class's logit, less the mean of the others'."""
        return (self.width * self.answers(probabilities.argmax(1)) - 1) / (self.width - 1)

    def calibrator(self, probabilities: Probabilities, trusted: Probabilities) -> "Temperature":
        """Makes a model as confident, on average, as a calibrated one expects it to be right."""
        return Temperature(calibration.matching_temperature(_logs(probabilities), trusted))

    def spelled(self, codes: Codes) -> np.ndarray:
        return self.names[codes]

    def decide(self, probabilities: Probabilities) -> np.ndarray:
        """The most probable classes, and None for graphs without probabilities."""
        chosen, missing = self.names[probabilities.argmax(1)], np.isnan(probabilities[:, 0])
        return np.where(missing, np.array(None), chosen) if missing.any() else chosen

    def columns(self, probabilities: Probabilities) -> dict[str, np.ndarray]:
        """Those of a table of predictions."""
        shares = {f"p_{name}": p for name, p in zip(self.names, probabilities.T, strict=True)}
        confidence = probabilities.max(1)
        return {"prediction": self.decide(probabilities), "confidence": confidence} | shares


@stored("temperature", "temperature")
class Temperature(NamedTuple):
    temperature: float

    def __call__(self, probabilities: Probabilities) -> Probabilities:
        return tempered(probabilities, self.temperature)


def tempered(probabilities: Probabilities, temperature: float) -> Probabilities:
    """Sharper below a temperature of 1, and softer above."""
    return softmax(_logs(probabilities) / temperature, axis=1)


def _logs(probabilities: Probabilities) -> np.ndarray:
    return np.log(np.maximum(probabilities, 1e-300))
