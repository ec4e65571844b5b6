"""Fit the structure view to the targets of a collection, and predict for new graphs."""

from itertools import chain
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
from jaxsemi.targets.prediction import Outputs, Prediction


@stored("structure", "blocks outliers heads siblings")
class StructureModel(NamedTuple):
    transformers: dict[str, Transformer]
    outliers: Outliers
    heads: tuple[Head, ...]
    siblings: Siblings | None = None

    def features(self, graphs: GraphSet) -> Features:
        features: Features = {}
        for name, transformer in self.transformers.items():
            features[name] = transformer.transform(graphs, features)
        return features

    def outputs(self, features: Features) -> tuple[Outputs, np.ndarray]:
        """With a mark on the graphs that are far from the labels of any column."""
        scores, deviations = zip(*(head.scores(features) for head in self.heads), strict=True)
        trusts = [head.trust(features) for head in self.heads]
        mixed = self.siblings(scores) if self.siblings else scores
        return tuple(map(Head.outputs, self.heads, mixed, deviations, trusts)), np.min(
            trusts, 0
        ) < 1

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        outputs, far = self.outputs(features := self.features(graphs))
        unfamiliar = far | self.outliers(features, graphs.sizes)
        return Prediction(
            outputs, {"structure": outputs}, unfamiliar, self.embed(features) if embed else None
        )

    def explain(self, graphs: GraphSet, column: int, aims: np.ndarray) -> np.ndarray:
        features, parts = self.features(graphs), dict[str, Any]()
        each = [aims * getattr(self.heads[column].link, "sharpness", 1)]
        if self.siblings:
            ends = np.cumsum([head.kind.width for head in self.heads])[:-1]
            each = np.hsplit(each[0] @ self.siblings.weights[column].T, ends)
        for name, part in chain.from_iterable(
            h.parts(features, a) for h, a in zip(self.heads, each, strict=True)
        ):
            parts[name] = parts[name] + part if name in parts else part
        return np.sum(
            [self.transformers[name].to_nodes(graphs, part) for name, part in parts.items()], 0
        )

    def embed(self, features: Features) -> Matrix:
        """Sketches of the subtrees and the dense blocks, added to the position."""
        names = (name for name, one in self.transformers.items() if isinstance(one, Ranked))
        dense, position = side_by_side(features, names).astype(np.float32), features["position"]
        columns = sketch(sp.eye_array(dense.shape[1], format="csr"), width := position.shape[1])
        return sketch(features["subtrees"], width) + (position + dense @ columns) / 2


class StructureFit(NamedTuple):
    model: StructureModel
    fittings: tuple[Fitting, ...]  # for each target
    extras: tuple[str, ...]  # those that the labels showed to matter


def fit_structure(collection: Collection, targets: Targets) -> StructureFit:
    heads, fittings = zip(*(Head.fit(collection, target) for target in targets), strict=True)
    used, siblings = _blocks_of(heads), None
    if len(targets) > 1:
        siblings, scores = Siblings.fit(
            [target.kind for target in targets], fittings, collection.keys
        )
        measured = np.array([one.sample.place >= 0 for one in fittings])
        heads, fittings = zip(
            *map(_relinked, heads, fittings, scores, measured.sum(0) > measured), strict=True
        )
    spare = {block.name for block in collection.blocks if block.extra} - used
    transformers = {name: one for name, one in collection.transformers.items() if name not in spare}
    extras = dict.fromkeys(b.extra for b in collection.blocks if b.extra and b.name in used)
    model = StructureModel(transformers, collection.outliers, heads, siblings)
    return StructureFit(model, fittings, tuple(extras))


def _relinked(
    head: Head, fitting: Fitting, scores: tuple, helped: np.ndarray
) -> tuple[Head, Fitting]:
    """The head is for new graphs. Those that a measurement has `helped` get a link of their own."""
    (head, plain), (_, informed) = (head.linked(fitting._replace(scores=one)) for one in scores)
    return head, informed._replace(
        outputs=np.where(helped[:, None], informed.outputs, plain.outputs)
    )


def _blocks_of(heads: tuple[Head, ...]) -> set[str]:
    processes = [head.process for head in heads] + [h.coverage.process for h in heads if h.coverage]
    return {term.block for process in processes for term in process.terms}
