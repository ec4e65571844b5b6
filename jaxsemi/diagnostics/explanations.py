"""Why a graph got its prediction: its nodes, the labels near it, and common substructures."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.molecules import fragment
from jaxsemi.diagnostics.findings import Findings
from jaxsemi.graphs.colours import has_node_labels, label_colours, refinements
from jaxsemi.hashes import combine
from jaxsemi.methods.model import Model
from jaxsemi.structure.block import Features, row_count, take
from jaxsemi.structure.kernels import chunks
from jaxsemi.structure.process import similarities

STUDIED = 400  # graphs, picked at random, whose contributions rank the substructures
LEAST_SUPPORT = 3  # labelled graphs that must have a substructure


class Explanation(NamedTuple):
    """A graph's score is the sum of its nodes' contributions and a remainder."""

    outputs: np.ndarray
    scores: Float[np.ndarray, "graphs"]
    contributions: Float[np.ndarray, "nodes"]
    remainders: Float[np.ndarray, "graphs"]


class Substructure(NamedTuple):
    """A node with its neighbours."""

    description: str
    effect: float  # what such a node contributes, on average
    towards: str
    support: int  # labelled graphs that have it
    graph: int  # an example
    node: int


def explain(model: Model, graphs: GraphSet) -> list[Explanation]:
    """For each column, and for graphs that the model has conformed."""
    found = []
    for column, outputs in enumerate(model.fitted.predict(graphs).outputs):
        kind = model.kinds[column]
        nodes = contributions(model, graphs, column, aims := kind.aims(outputs))
        scores = (aims * kind.latent(outputs)).sum(1)
        found.append(
            Explanation(
                outputs, scores, nodes, scores - np.add.reduceat(nodes, graphs.offsets[:-1])
            )
        )
    return found


def contributions(model: Model, graphs: GraphSet, column: int, aims: np.ndarray) -> np.ndarray:
    parts = chunks(np.arange(len(graphs)))
    return np.concatenate(
        [model.fitted.explain(graphs[rows], column, aims[rows]) for rows in parts]
    )


def nearest(found: Findings, features: Features, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each graph, the labelled ones that the structure view finds nearest, and how near."""
    structure, rows = found.task.structure, found.sample.rows
    head = structure.model.heads[found.column]
    labelled = head.selection.added_to(take(found.task.collection.features, rows))
    places, values = [], []
    for part in chunks(np.arange(row_count(features))):
        alike = similarities(
            head.selection.added_to(take(features, part)), labelled, head.process.terms
        )
        places.append(np.argsort(-alike, kind="stable")[:, :count])
        values.append(np.take_along_axis(alike, places[-1], 1))
    return rows[np.vstack(places)], np.vstack(values)


def substructures(found: Findings, model: Model, count: int) -> list[Substructure]:
    """Up to `count` that raise the score most and as many that lower it; none without skill.

    With more than two classes, a score is that of each graph's own predicted class.
    """
    if not found.has_skill:
        return []
    everything, kind = found.task.graphs, found.target.kind
    rows = np.unique(found.task.collection.keys, return_index=True)[1][
        : max(STUDIED // len(found.task.targets), STUDIED // 4)
    ]
    graphs, outputs = everything[rows], found.outputs[rows]
    if kind.width == 2:
        outputs = kind.answers(np.full(len(rows), int(found.sample.values.mean() <= 0.5)))
    towards = (
        kind.decide(outputs).astype(str) if kind.width > 1 else np.full(len(rows), "a higher value")
    )
    effects = contributions(model, graphs, found.column, kind.aims(outputs))

    def colours(of: GraphSet) -> np.ndarray:
        return next(
            islice(refinements(of, label_colours(of, not has_node_labels(everything))), 1, None)
        )

    own, theirs = colours(graphs), colours(labelled := everything[found.sample.rows])
    holders = np.sort(
        theirs[np.unique(combine(theirs, labelled.graph_of_node), return_index=True)[1]]
    )
    aimed = np.unique_inverse(towards).inverse_indices[graphs.graph_of_node]
    _, first, group, sizes = np.unique_all(combine(own, aimed))
    support = holders.searchsorted(own[first], "right") - holders.searchsorted(own[first])
    means = np.bincount(group, effects) / sizes
    weights = means * np.sqrt(np.minimum(sizes, support)) * (support >= LEAST_SUPPORT)
    order = np.argsort(-weights)
    listed = [g for g in order[:count] if weights[g] > 0] + [
        g for g in order[-count:] if weights[g] < 0
    ]
    owners = graphs.graph_of_node[first]
    return [
        Substructure(
            _described(graphs, first[g]),
            float(means[g]),
            str(towards[owners[g]]),
            int(support[g]),
            int(rows[owners[g]]),
            int(first[g] - graphs.offsets[owners[g]]),
        )
        for g in listed
    ]


def node_ids(graphs: GraphSet) -> np.ndarray:
    """The input's own, or else positions from 0."""
    if graphs.node_ids is not None:
        return graphs.node_ids
    return np.arange(graphs.offsets[-1]) - graphs.offsets[graphs.graph_of_node]


def _described(graphs: GraphSet, node: int) -> str:
    if graphs.smiles is not None:
        return fragment(graphs.smiles[graphs.graph_of_node[node]], int(node_ids(graphs)[node]))
    return f"a node with {graphs.degrees[node]} neighbours"
