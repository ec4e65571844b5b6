"""A batch: folded graphs as one padded `jraph.GraphsTuple`.

    nodes, edges         `Inputs`, and edge tokens; a view gets both embedded
    senders, receivers   node numbers within the batch, sorted by receiver
    n_node, n_edge       jraph's convention: real graphs, one that owns all padding, empty ones
    globals              `Layout`

Labels are never in a batch: training finds them through `Layout.index`.

After k layers, nodes with the same WL colour of depth k are still equal, even in different graphs.
So where colours recur, the first layers compute one row for each, and only later ones a row for
each node. A `Level` describes the rows of a layer:

    tokens  --layer 1-->  colours of depth 1  --layer 2-->  of depth 2  --layer 3-->  nodes ...
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Float, Int

from jaxsemi.graphs.sparse import Matrix

PADDING = np.iinfo(np.int32).max  # an index past any array: reads give a fill, writes are dropped


class Inputs(NamedTuple):
    """The inputs of the first level's rows. A step touches only the tokens in `vocabulary`."""

    vocabulary: Int[Array, "tokens"]
    labels: Matrix  # rows x tokens
    labels_around: Matrix  # those of a row's neighbours and edges, counted
    attributes: Float[Array, "rows attributes"]
    attributes_around: Float[Array, "rows attributes"]  # summed over its neighbours


class Level(NamedTuple):
    """The rows that a layer computes. The last level is the nodes, and serves all later layers."""

    multiplicity: Float[Array, "rows"]  # how many nodes a row stands for; 0 for padding
    degrees: Float[Array, "rows"]
    readout: Matrix  # graphs x rows: how many of them each graph has
    own: Matrix | None  # next level's rows x these rows; None for the last level
    neighbours: Matrix  # likewise, counted
    incident: Matrix | None  # next level's rows x tokens: the labels of their edges, counted


class Layout(NamedTuple):
    """Which graphs a batch holds, and the matrices that sum over their parts."""

    # Each graph's position in the collection, or PADDING.
    index: Int[Array, "graphs"]  # type: ignore[assignment]
    mean_size: Float[Array, ""]
    levels: tuple[Level, ...]
    to_nodes: Matrix | None  # nodes x the first level's rows, unless those are the nodes
    to_chunks: Matrix  # (chunks * chunk length) x nodes: pads each graph to whole chunks
    chunk_sum: Matrix  # graphs x chunks
    table: Float[Array, "tokens width"] | None = None  # the embeddings of the view in hand

    def level(self, layer: int) -> Level:
        return self.levels[min(layer, len(self.levels) - 1)]


class Capacity(NamedTuple):
    """How much a batch holds of each thing that is padded."""

    graphs: int
    nodes: int
    edges: int
    chunks: int
    tokens: int
    around: int  # entries of `labels_around`
    incident: int
    first_rows: int
    second_rows: int
    second_edges: int
