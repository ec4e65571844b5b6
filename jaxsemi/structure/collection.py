"""What the structure view learns from a collection before it sees a label."""

from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Bool, UInt64

from jaxsemi.data.arcs import Direction
from jaxsemi.data.graphset import GraphSet
from jaxsemi.structure.block import Block, Features, Transformer, take
from jaxsemi.structure.copies import copy_keys
from jaxsemi.structure.features import (
    attributes,
    counts,
    diffusion,
    edges,
    properties,
    shape,
    stereo,
    subtrees,
)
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
    properties.DESCRIPTORS,
    properties.DESCRIPTOR_TRENDS,
    properties.COLUMNS,
    properties.COLUMN_TRENDS,
    edges.EDGE_MOMENTS,
    edges.EDGE_VALUES,
    edges.BACKBONE,
    edges.FLOW,
    stereo.STEREO,
]


class Collection(NamedTuple):
    """The features of some graphs, and what is needed to treat new graphs in the same way."""

    blocks: list[Block]  # those that apply
    transformers: dict[str, Transformer]
    features: Features
    keys: UInt64[np.ndarray, "graphs"]  # equal for copies, and otherwise as good as random
    outliers: Outliers
    unfamiliar: Bool[np.ndarray, "graphs"]
    given: tuple[str, ...]  # extras that the user has asked for

    @classmethod
    def of(cls, graphs: GraphSet) -> Self:
        """Study graphs that each have a node. Copies count once, and labels are not read."""
        _, first, inverse, _ = np.unique_all(keys := copy_keys(graphs))
        distinct, copy_of = graphs[np.sort(first)], np.argsort(np.argsort(first))[inverse]
        transformers: dict[str, Any] = {}
        features: Features = {}
        for block in BLOCKS:
            if fitted := block.fit(distinct, features):
                transformers[block.name], features[block.name] = fitted
        blocks = [b for b in BLOCKS if b.name in features and features[b.name].shape[1]]
        outline = tuple(block.name for block in blocks if block.outlines)
        depths = transformers["subtrees"].colouring.depths
        outliers, unfamiliar = Outliers.fit(features, distinct.sizes, outline, depths)
        features = features if distinct is graphs else take(features, copy_of)
        given = ("direction",) * (graphs.direction == Direction.GIVEN)
        return cls(blocks, transformers, features, keys, outliers, unfamiliar[copy_of], given)
