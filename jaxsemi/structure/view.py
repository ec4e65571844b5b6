"""Fit the structure view to the targets of a collection, and predict for new graphs."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.tokens import sketch
from jaxsemi.records import stored
from jaxsemi.structure.block import Features, Transformer, side_by_side, take
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.features.ranked import Ranked
from jaxsemi.structure.kernels import Matrix
from jaxsemi.structure.novelty import Outliers
from jaxsemi.structure.process import Process
from jaxsemi.structure.selection import Selection, choose_kernel
from jaxsemi.targets.calibration import Calibration
from jaxsemi.targets.columns import Target, Targets
from jaxsemi.targets.prediction import Outputs, Prediction

TUNING_LABELS = 800  # the kernel weights have settled by then, and their cost is cubic
EXTRA_NOISE = (
    2  # classes are no Gaussian targets, and the marginal likelihood fits them too closely
)


@stored("structure_head", "selection process link")
class Head(NamedTuple):
    """From features to the outputs for one target."""

    selection: Selection
    process: Process
    link: Calibration

    @classmethod
    def fit(cls, collection: Collection, target: Target) -> tuple[Self, np.ndarray]:
        """The head, and its outputs for the collection, with each graph's own label left out."""
        known, unknown = _rare_values_first(target), np.flatnonzero(~target.known)
        few = known[:TUNING_LABELS]
        choice = choose_kernel(collection.blocks, take(collection.features, few), target[few])
        features = choice.selection.added_to(collection.features)
        regressand = target.kind.regressand(target.values[known])
        scores = np.empty((len(target.known), target.kind.width))
        process, scores[known] = Process.fit(
            take(features, known), regressand, choice.terms, EXTRA_NOISE * choice.noise
        )
        scores[unknown] = process.scores(take(features, unknown))
        link, outputs = target.kind.link(scores, target.values, target.known)
        return cls(choice.selection, process, link), outputs

    def __call__(self, features: Features) -> np.ndarray:
        return self.link(self.process.scores(self.selection.added_to(features)))


@stored("structure", "blocks outliers heads")
class StructureModel(NamedTuple):
    transformers: dict[str, Transformer]
    outliers: Outliers
    heads: tuple[Head, ...]

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        features: Features = {}
        for name, transformer in self.transformers.items():
            features[name] = transformer.transform(graphs, features)
        outputs = tuple(head(features) for head in self.heads)
        embeddings = self.embed(features) if embed else None
        unfamiliar = self.outliers(features, graphs.sizes)
        return Prediction(outputs, {"structure": outputs}, unfamiliar, embeddings)

    def embed(self, features: Features) -> Matrix:
        """Sketches of the subtrees and the dense blocks, added to the position."""
        names = (name for name, one in self.transformers.items() if isinstance(one, Ranked))
        dense, position = side_by_side(features, names).astype(np.float32), features["position"]
        columns = sketch(sp.eye_array(dense.shape[1], format="csr"), width := position.shape[1])
        return sketch(features["subtrees"], width) + (position + dense @ columns) / 2


class StructureFit(NamedTuple):
    model: StructureModel
    left_out: Outputs  # for the collection; a labelled graph's are made without its label


def fit_structure(collection: Collection, targets: Targets) -> StructureFit:
    heads, left_out = zip(*(Head.fit(collection, target) for target in targets), strict=True)
    return StructureFit(
        StructureModel(collection.transformers, collection.outliers, heads), left_out
    )


def _rare_values_first(target: Target) -> np.ndarray:
    """The labelled graphs, shuffled so that any first few hold enough of the rare classes."""
    _, _, kind, counts = np.unique_all(target.observed)
    noise = np.random.default_rng(0).random(len(kind))
    return np.flatnonzero(target.known)[np.argsort(noise * np.sqrt(counts[kind]))]
