"""What any few-shot method leaves behind: some trained parts, and the rule for its prototypes."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Array

from jaxsemi.baselines.embedders import Embedder
from jaxsemi.data.graphset import GraphSet
from jaxsemi.fewshot import prototypes
from jaxsemi.fewshot.prototypes import Labels, Prototypes, Views
from jaxsemi.fewshot.structure import StructureEncoder, sketch
from jaxsemi.fewshot.training import Encoder


class Learner(NamedTuple):
    structure: StructureEncoder | None = None
    networks: Encoder | None = None
    embedder: Embedder | None = None
    scales: tuple[float, ...] = ()  # of the networks' embeddings, beside the structure view's
    top_k: int = 0

    def embed(self, graphs: GraphSet) -> list[np.ndarray]:
        """Vectors of graphs that all have nodes, for each view that has prototypes of its own."""
        if self.embedder is not None:
            return [_dense(self.embedder.embed(graphs))]
        if self.structure is None:
            return self.networks.embed(graphs) if self.networks else []
        views = self.networks.directions(graphs) if self.networks else []
        scaled = (x * scale for x, scale in zip(views, self.scales, strict=True))
        return [np.hstack([self.structure.embed(graphs), *scaled])]

    def prototypes(self, examples: Views, labels: Labels, classes: int, key: Array) -> Prototypes:
        if self.structure is not None:
            return prototypes.softly_refined(examples[0], labels, classes)
        if self.networks is None:
            return prototypes.unscaled(examples[0], labels, classes)
        if self.top_k == 0:  # a plain network makes no use of unlabelled graphs
            examples, labels = [x[labels >= 0] for x in examples], labels[labels >= 0]
        frames = tuple(map(prototypes.Frame.of, examples))
        examples = prototypes.framed(examples, frames)
        refined = prototypes.co_refined(examples, labels, classes, self.top_k, key)
        return refined._replace(frames=frames)


def _dense(vectors: np.ndarray | sp.csr_array) -> np.ndarray:
    if isinstance(vectors, np.ndarray):
        return vectors
    entries = vectors.tocoo()
    return sketch(entries.row, entries.col, entries.data, vectors.shape[0])
