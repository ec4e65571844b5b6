"""What any method leaves behind: some trained parts, and the one rule that combines them."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy.special import softmax

from jaxsemi.baselines.embedders import Embedder
from jaxsemi.baselines.svm import Svm, Vectors
from jaxsemi.data.graphset import GraphSet
from jaxsemi.structure.view import StructureModel
from jaxsemi.training.inference import TrainedNetworks

Probabilities = Float[np.ndarray, "graphs classes"]

STRUCTURE_WEIGHT = 4  # twice as much as both networks together
SHARPENING = 2  # taught networks learn this power of the structure view's probabilities


class Evidence(NamedTuple):
    """What each part says of some graphs. A method has only some of the parts."""

    structure: Probabilities | None = None
    unfamiliar: Bool[np.ndarray, "graphs"] | None = None
    networks: Float[np.ndarray, "views graphs classes"] | None = None
    vectors: Vectors | None = None


class Predictor(NamedTuple):
    structure: StructureModel | None = None
    networks: TrainedNetworks | None = None
    embedder: Embedder | None = None
    svm: Svm | None = None
    temperature: float = 1.0

    def examine(self, graphs: GraphSet, *, embed: bool = False) -> Evidence:
        """Apply each part to graphs that all have nodes."""
        structure = unfamiliar = networks = vectors = None
        if self.structure is not None:
            structure, unfamiliar = self.structure.predict(graphs)
        if self.networks is not None:
            networks, vectors = self.networks.infer(graphs)
        elif self.embedder is not None:
            vectors = self.embedder.embed(graphs)
        elif self.structure is not None and embed:
            vectors = self.structure.embed(graphs)
        return Evidence(structure, unfamiliar, networks, vectors)

    def combine(self, evidence: Evidence) -> Probabilities:
        """The SVM's verdict where there is one, and else the mean of the views."""
        if self.svm is not None:
            return self.svm.predict_proba(evidence.vectors)
        views = [] if evidence.networks is None else list(evidence.networks)
        if evidence.structure is not None:
            views = [tempered(view, SHARPENING) for view in views]  # back on the teacher's scale
            views += [evidence.structure] * STRUCTURE_WEIGHT
        return tempered(np.mean(views, axis=0), self.temperature)


def tempered(probabilities: Probabilities, temperature: float) -> Probabilities:
    """Sharper below a temperature of 1, and softer above."""
    return softmax(np.log(np.maximum(probabilities, 1e-300)) / temperature, axis=1)
