"""What the structure view learns from a collection before it sees a label."""

from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Bool

from jaxsemi.data.graphset import GraphSet
from jaxsemi.structure.block import Block, Features, Transformer
from jaxsemi.structure.features import attributes, counts, diffusion, shape, subtrees
from jaxsemi.structure.novelty import Outliers

# A block may build on those before it. Their priors were tuned on the sets that the docs name.
BLOCKS = [
    subtrees.SUBTREES,
    subtrees.COARSE_SUBTREES,
    subtrees.EDGE_SUBTREES,
    diffusion.POSITION,
    shape.SHAPE,
    diffusion.SHAPE_POSITION,
    counts.COUNTS,
    attributes.MOMENTS,
    attributes.FOURIER,
]


class Collection(NamedTuple):
    """The features of some graphs, and what is needed to treat new graphs in the same way."""

    blocks: list[Block]  # those that apply
    transformers: dict[str, Transformer]
    features: Features
    outliers: Outliers
    unfamiliar: Bool[np.ndarray, "graphs"]

    @classmethod
    def of(cls, graphs: GraphSet) -> Self:
        """Study graphs that each have a node. Their labels are not read."""
        transformers: dict[str, Any] = {}
        features: Features = {}
        for block in BLOCKS:
            if fitted := block.fit(graphs, features):
                transformers[block.name], features[block.name] = fitted
        blocks = [
            block for block in BLOCKS if block.name in features and features[block.name].shape[1]
        ]
        outline = tuple(block.name for block in blocks if block.outlines)
        depths = transformers["subtrees"].colouring.depths
        outliers = Outliers.fit(features, graphs.sizes, outline, depths)
        return cls(blocks, transformers, features, *outliers)
