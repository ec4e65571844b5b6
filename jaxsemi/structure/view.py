"""Fit the structure view to the targets of a collection, and predict for new graphs."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.tokens import sketch
from jaxsemi.records import stored
from jaxsemi.structure.block import Features, Transformer, side_by_side
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.features.ranked import Ranked
from jaxsemi.structure.head import Fitting, Head
from jaxsemi.structure.kernels import Matrix
from jaxsemi.structure.novelty import Outliers
from jaxsemi.structure.siblings import Siblings
from jaxsemi.targets.columns import Targets
from jaxsemi.targets.prediction import Prediction


@stored("structure", "blocks outliers heads siblings")
class StructureModel(NamedTuple):
    transformers: dict[str, Transformer]
    outliers: Outliers
    heads: tuple[Head, ...]
    siblings: Siblings | None = None

    def features(self, graphs: GraphSet) -> list[Features]:
        """For each head."""
        features: Features = {}
        for name, transformer in self.transformers.items():
            features[name] = transformer.transform(graphs, features)
        if not self.siblings:
            return [features]
        scores = [head.scores(features)[0] for head in self.siblings.heads]
        return [features | self.siblings.features(scores, i) for i in range(len(self.heads))]

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        features = self.features(graphs)
        outputs, far = zip(
            *(head(f) for head, f in zip(self.heads, features, strict=True)), strict=True
        )
        embeddings = self.embed(features[0]) if embed else None
        unfamiliar = self.outliers(features[0], graphs.sizes) | np.any(far, axis=0)
        return Prediction(outputs, {"structure": outputs}, unfamiliar, embeddings)

    def explain(self, graphs: GraphSet, column: int, aims: np.ndarray) -> np.ndarray:
        head, features = self.heads[column], self.features(graphs)[column]
        parts: dict[str, Any] = {}
        for name, part in head.parts(features, aims):
            parts[name] = parts[name] + part if name in parts else part
        blocks = (
            block.to_nodes(graphs, parts[name])
            for name, block in self.transformers.items()
            if name in parts
        )
        return sum(blocks, np.zeros(graphs.offsets[-1]))

    def embed(self, features: Features) -> Matrix:
        """Sketches of the subtrees and the dense blocks, added to the position."""
        names = (name for name, one in self.transformers.items() if isinstance(one, Ranked))
        dense, position = side_by_side(features, names).astype(np.float32), features["position"]
        columns = sketch(sp.eye_array(dense.shape[1], format="csr"), width := position.shape[1])
        return sketch(features["subtrees"], width) + (position + dense @ columns) / 2


class StructureFit(NamedTuple):
    model: StructureModel
    fittings: tuple[Fitting, ...]  # for each target
    features: list[Features]  # of the collection, for each head
    extras: tuple[str, ...]  # those that the labels showed to matter


def fit_structure(collection: Collection, targets: Targets) -> StructureFit:
    heads, fittings = zip(*(Head.fit(collection, target) for target in targets), strict=True)
    used, siblings, seen = _blocks_of(heads), None, [collection]
    if len(targets) > 1:
        siblings = Siblings.of(heads, fittings)
        seen = [siblings.extended(collection, fittings, i) for i in range(len(targets))]
        heads, fittings = zip(*map(Head.fit, seen, targets), strict=True)
        used |= _blocks_of(heads)
    spare = {block.name for block in collection.blocks if block.extra} - used
    transformers = {name: one for name, one in collection.transformers.items() if name not in spare}
    extras = dict.fromkeys(b.extra for b in collection.blocks if b.extra and b.name in used)
    model = StructureModel(transformers, collection.outliers, heads, siblings)
    return StructureFit(model, fittings, [one.features for one in seen], tuple(extras))


def _blocks_of(heads: tuple[Head, ...]) -> set[str]:
    processes = [head.process for head in heads] + [h.coverage.process for h in heads if h.coverage]
    return {term.block for process in processes for term in process.terms}
