"""Classes. Values are codes from 0, and outputs are probabilities."""

from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int, Shaped
from scipy.special import softmax

from jaxsemi.data.labels import UNLABELLED, encode_labels
from jaxsemi.errors import InputError
from jaxsemi.records import stored
from jaxsemi.targets import calibration, metrics

type Codes = Int[np.ndarray, "graphs"]
type Probabilities = Float[np.ndarray, "graphs classes"]

MAX_CLASSES = 1000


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
                "If they are measurements, group them into classes first."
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

    def regressand(self, codes: Codes) -> np.ndarray:
        """What a Gaussian process is fitted to."""
        return calibration.centred_one_hot(codes, self.width)

    def loss(self, scores: np.ndarray, codes: Codes) -> float:
        return calibration.log_loss(scores, codes)

    def link(self, scores: np.ndarray, codes: Codes, known: np.ndarray) -> tuple[Any, np.ndarray]:
        return calibration.Calibration.fit(scores, codes, known)

    def scores(self, probabilities: Probabilities, truth: Codes) -> dict[str, float | None]:
        return metrics.scores(probabilities, truth)

    def estimate(self, probabilities: Probabilities, truth: Codes) -> metrics.Estimate:
        return metrics.estimate(probabilities, truth)

    def decide(self, probabilities: Probabilities) -> np.ndarray:
        """The most probable classes, and None for graphs without probabilities."""
        chosen, missing = self.names[probabilities.argmax(1)], np.isnan(probabilities[:, 0])
        return np.where(missing, np.array(None), chosen) if missing.any() else chosen

    def columns(self, probabilities: Probabilities) -> dict[str, np.ndarray]:
        """Those of a table of predictions."""
        shares = {f"p_{name}": p for name, p in zip(self.names, probabilities.T, strict=True)}
        confidence = probabilities.max(1)
        return {"prediction": self.decide(probabilities), "confidence": confidence} | shares


def tempered(probabilities: Probabilities, temperature: float) -> Probabilities:
    """Sharper below a temperature of 1, and softer above."""
    return softmax(np.log(np.maximum(probabilities, 1e-300)) / temperature, axis=1)
