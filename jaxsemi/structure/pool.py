"""What the structure view learns from a collection before it sees a label."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Bool

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels
from jaxsemi.structure.diffusion import Diffusion, ShapeDiffusion
from jaxsemi.structure.kernels import Features
from jaxsemi.structure.novelty import Novelty
from jaxsemi.structure.shape import Table
from jaxsemi.structure.subtrees import Subtrees
from jaxsemi.structure.tables import Blocks, Tables


class Encoder(NamedTuple):
    """Gives any graph the features that it would have in the pool. None: does not apply."""

    subtrees: Subtrees
    coarse_subtrees: Subtrees | None
    edge_subtrees: Subtrees | None
    diffusion: Diffusion
    shape_diffusion: ShapeDiffusion | None
    tables: Tables

    def encode(self, graphs: GraphSet) -> Features:
        members = self.subtrees.encode(graphs)
        return self.complete(
            graphs, members, self.diffusion.positions(members), self.tables.encode(graphs)
        )

    def complete(
        self, graphs: GraphSet, members: sp.csr_array, position: Table, tables: Blocks
    ) -> Features:
        """Add the other blocks to those that `Pool.of` gets on its way."""
        nothing = np.empty((len(graphs), 0), np.float16)
        return Features(
            members,
            self.coarse_subtrees.encode(graphs) if self.coarse_subtrees else nothing,
            self.edge_subtrees.encode(graphs) if self.edge_subtrees else nothing,
            position,
            self.shape_diffusion.positions(tables.shape) if self.shape_diffusion else nothing,
            *tables,
            decisive=nothing,
        )


class Pool(NamedTuple):
    """The features of a collection, and what is needed to treat new graphs in the same way."""

    encoder: Encoder
    features: Features
    novelty: Novelty
    unfamiliar: Bool[np.ndarray, "graphs"]

    @classmethod
    def of(cls, graphs: GraphSet) -> Self:
        """Study graphs that each have a node. Their classes are not read."""
        by_degree, edge_labels = not has_node_labels(graphs), graphs.edge_labels
        can_coarsen = by_degree or graphs.node_labels.shape[1] > 1
        edges_differ = edge_labels is not None and (edge_labels != edge_labels[:1]).any()
        subtrees = Subtrees.of(graphs, by_degree)
        members = subtrees.encode(graphs)
        diffusion, position = Diffusion.of(members)
        tables, blocks = Tables.of(graphs, by_degree)
        encoder = Encoder(
            subtrees,
            Subtrees.of(graphs, by_degree, coarse=True) if can_coarsen else None,
            Subtrees.of(graphs, by_degree, edge_labels=True) if edges_differ else None,
            diffusion,
            ShapeDiffusion.of(blocks.shape) if by_degree else None,
            tables,
        )
        features = encoder.complete(graphs, members, position, blocks)
        return cls(encoder, features, *Novelty.of(features, graphs.sizes))
