"""Fit the structure view to the labels of a pool, and classify new graphs."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from jaxsemi.data.graphset import GraphSet
from jaxsemi.structure.calibration import Calibration, targets_of
from jaxsemi.structure.decisive import Decisive, choose_kernel
from jaxsemi.structure.novelty import Novelty
from jaxsemi.structure.pool import Encoder, Pool
from jaxsemi.structure.process import Process
from jaxsemi.structure.shape import Table

TUNING_LABELS = 800
EXTRA_NOISE = 2  # classes are no Gaussian targets, and the evidence fits them too closely


class StructureModel(NamedTuple):
    """All that is needed to classify new graphs, each of which needs a node."""

    encoder: Encoder
    novelty: Novelty
    decisive: Decisive
    process: Process
    calibration: Calibration

    def predict(self, graphs: GraphSet) -> tuple[np.ndarray, np.ndarray]:
        """Class probabilities, and which graphs are unlike any in the pool."""
        features = self.encoder.encode(graphs)
        scores = self.process.scores(self.decisive.added_to(features))
        unfamiliar = self.novelty.unfamiliar(features, graphs.sizes)
        return self.calibration.probabilities(scores), unfamiliar

    def embed(self, graphs: GraphSet) -> Table:
        """256 float32 numbers for each graph."""
        return self.encoder.encode(graphs).embedding()


class StructureFit(NamedTuple):
    """The model, and its answers for the pool: leave-one-out ones for labelled graphs."""

    model: StructureModel
    probabilities: Float[np.ndarray, "graphs classes"]
    unfamiliar: Bool[np.ndarray, "graphs"]


def fit_structure(pool: Pool, labels: np.ndarray, classes: int) -> StructureFit:
    """Fit to class codes from 0, where -1 marks an unlabelled graph."""
    known, unknown = _rare_classes_first(labels), np.flatnonzero(labels < 0)
    few = known[:TUNING_LABELS]
    decisive, weights = choose_kernel(pool.features.take(few), labels[few], classes)
    weights[-1] *= EXTRA_NOISE
    features, targets = decisive.added_to(pool.features), targets_of(labels[known], classes)
    scores = np.empty((len(labels), classes))
    process, scores[known] = Process.fit(features.take(known), targets, weights)
    scores[unknown] = process.scores(features.take(unknown))
    calibration, probabilities = Calibration.fit(scores, labels)
    model = StructureModel(pool.encoder, pool.novelty, decisive, process, calibration)
    return StructureFit(model, probabilities, pool.unfamiliar)


def _rare_classes_first(labels: np.ndarray) -> np.ndarray:
    """The labelled graphs, shuffled so that any first few hold enough of the rare classes."""
    known = np.flatnonzero(labels >= 0)
    class_size = np.bincount(labels[known])[labels[known]]
    return known[np.argsort(np.random.default_rng(0).random(len(known)) * np.sqrt(class_size))]
