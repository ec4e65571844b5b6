"""The values on a graph's edges, and their direction."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels, label_colours
from jaxsemi.graphs.ranks import Ranks
from jaxsemi.graphs.summaries import Flow, Weights
from jaxsemi.hashes import combine, mix
from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features, Holders
from jaxsemi.structure.features.attributes import Moments
from jaxsemi.structure.features.counts import Counts, Families
from jaxsemi.structure.features.ranked import Ranked
from jaxsemi.structure.features.shape import Shape, shape_features
from jaxsemi.structure.kernels import Matrix, Radial

MOST_BINNED = 4  # columns of values; any others reach the model through their moments
MOST_KINDS = 192


@stored("summary_moments", "summary moments")
class SummaryMoments(NamedTuple):
    """The moments, over a graph's nodes, of what their edges say of them."""

    summary: Weights | Flow
    moments: Moments

    def __call__(self, graphs: GraphSet) -> Matrix:
        return self.moments(replace(graphs, node_attributes=self.summary(graphs)))

    def holders(self, graphs: GraphSet) -> Holders:
        return self.moments.holders(replace(graphs, node_attributes=self.summary(graphs)))


@stored("value_kinds", "weights by_degree bins columns")
class ValueKinds(NamedTuple):
    """An edge's kind is the quantile bin of its value, alone and with the labels of its ends."""

    weights: Weights
    by_degree: bool
    bins: int = 16
    columns: int = MOST_BINNED

    def __call__(self, graphs: GraphSet) -> Families:
        ends, ranks = self.weights.edges(graphs)
        order = np.argsort(ends[:, 0], kind="stable")
        labels = np.frexp(graphs.degrees)[1] if self.by_degree else label_colours(graphs, False)
        pairs = mix(labels)[ends[order]].sum(1)
        for column, values in enumerate(ranks[order].T[: self.columns]):
            kinds = combine(
                (values * self.bins).astype(int).clip(max=self.bins - 1), np.array(column)
            )
            yield ends[order, 0], kinds
            yield ends[order, 0], combine(kinds, pairs)


@stored("backbone", "weights ranges")
class Backbone(NamedTuple):
    """The shape of the strongest edges, and of the weakest: a complete graph has no other."""

    weights: Weights
    ranges: tuple[tuple[float, float], ...] = ((0.85, 1), (0.6, 1), (0, 0.2))  # of the first value

    def parts(self, graphs: GraphSet) -> list[GraphSet]:
        ends, ranks = self.weights.edges(graphs)
        kept = ((low <= ranks[:, 0]) & (ranks[:, 0] <= high) for low, high in self.ranges)
        return [GraphSet.from_edges(graphs.sizes, ends[chosen]) for chosen in kept]

    def __call__(self, graphs: GraphSet) -> Matrix:
        return np.hstack(list(map(shape_features, self.parts(graphs))))

    def holders(self, graphs: GraphSet) -> Holders:
        groups, claims = zip(*map(Shape().holders, self.parts(graphs)), strict=True)
        shifted = [group + i * claims[0].shape[1] for i, group in enumerate(groups)]
        return Holders(np.concatenate(shifted), np.hstack(claims))


def _moments(
    kind: type[Weights | Flow], graphs: GraphSet, earlier: Features
) -> tuple[Ranked, Matrix] | None:
    if (summary := kind.of(graphs)) is None:
        return None
    moments = Moments(Ranks.of(summary(graphs)), plain=False)
    return Ranked.fit(SummaryMoments(summary, moments), graphs)


def _values(graphs: GraphSet, earlier: Features) -> tuple[Ranked, Matrix] | None:
    if not graphs.schema.edge_values or not (weights := Weights.of(graphs)):
        return None
    kinds = ValueKinds(weights, not has_node_labels(graphs))
    return Ranked.fit(Counts.of(graphs, kinds, MOST_KINDS), graphs)


def _backbone(graphs: GraphSet, earlier: Features) -> tuple[Ranked, Matrix] | None:
    if not graphs.schema.edge_values or not (weights := Weights.of(graphs)):
        return None
    return Ranked.fit(Backbone(weights), graphs)


_optional = partial(Block, kernel=Radial(), selectable=True)
EDGE_MOMENTS = _optional("edge_moments", partial(_moments, Weights), prior=0.5, extra="weights")
EDGE_VALUES = _optional("edge_values", _values, prior=1.5, extra="weights")
BACKBONE = _optional("backbone", _backbone, prior=0.5, extra="weights")
FLOW = _optional("flow", partial(_moments, Flow), prior=1.5, extra="direction")
