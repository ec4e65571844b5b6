"""What any few-shot method leaves behind: a way to embed graphs, and a rule for its prototypes."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from sklearn.preprocessing import normalize

from jaxsemi.data.graphset import GraphSet
from jaxsemi.fewshot.prototypes import ClassMeans, CoRefinement, Prototypes, SoftKMeans
from jaxsemi.fewshot.structure import SKETCH_WIDTH, StructureVectors, hashed
from jaxsemi.methods.model import report_unknown
from jaxsemi.records import stored
from jaxsemi.targets.prediction import Fitted, Prediction


@stored("network_vectors", "networks widths")
class NetworkVectors(NamedTuple):
    """Embeddings go through asinh, as sums over nodes grow without bound on a new kind of graph."""

    networks: Fitted
    widths: tuple[int, ...]

    def __call__(self, graphs: GraphSet) -> list[np.ndarray]:
        report_unknown((said := self.networks.predict(graphs, embed=True)).unknown)
        return np.hsplit(np.arcsinh(said.embeddings), np.cumsum(self.widths)[:-1])


@stored("joined_vectors", "structure networks scales")
class Joined(NamedTuple):
    """The structure view's vectors, beside the directions of any networks' embeddings."""

    structure: StructureVectors
    networks: NetworkVectors | None = None
    scales: tuple[float, ...] = ()

    def __call__(self, graphs: GraphSet) -> list[np.ndarray]:
        views = self.networks(graphs) if self.networks else []
        scaled = (normalize(x) * scale for x, scale in zip(views, self.scales, strict=True))
        return [np.hstack([self.structure.embed(graphs), *scaled])]


@stored("sketched", "model width")
class Sketched(NamedTuple):
    """A baseline's vectors, made dense."""

    model: Fitted
    width: int = SKETCH_WIDTH

    def __call__(self, graphs: GraphSet) -> list[np.ndarray]:
        if isinstance(x := self.model.predict(graphs, embed=True).embeddings, np.ndarray):
            return [x]
        x = x.tocoo()
        return [hashed(x.row, x.col, x.data, (len(graphs), self.width))]


@stored("learner", "encoder rule prototypes")
class Learner(NamedTuple):
    encoder: NetworkVectors | Joined | Sketched  # gives vectors for each view with prototypes
    rule: ClassMeans | CoRefinement | SoftKMeans
    prototypes: Prototypes | None = None  # of the classes that it was last adapted to

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        assert self.prototypes is not None
        views = list(map(jnp.asarray, self.encoder(graphs)))
        return Prediction((np.asarray(self.prototypes.probabilities(views), float),))
