"""A trained model, and what it says of any graphs, usable or not."""

import logging
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Bool, Float, Shaped

from jaxsemi.baselines.svm import Vectors
from jaxsemi.data.graphset import GraphSet, Schema
from jaxsemi.errors import InputError
from jaxsemi.predictor import Evidence, Predictor
from jaxsemi.training.settings import Settings

logger = logging.getLogger(__name__)


class Prediction(NamedTuple):
    """A row for each graph. That of a graph which cannot be classified holds NaN."""

    probabilities: Float[np.ndarray, "graphs classes"]
    unfamiliar: Bool[np.ndarray, "graphs"] | None  # known only with the structure view
    embeddings: Vectors | None


class Model(NamedTuple):
    method: str
    settings: Settings
    seed: int
    classes: Shaped[np.ndarray, "classes"]
    schema: Schema
    predictor: Predictor

    def predict(self, graphs: GraphSet, *, embed: bool = False) -> Prediction:
        usable = graphs[graphs.usable]
        if len(usable) == 0:
            return self.spread(self.predictor.examine(self._stand_in(), embed=embed), graphs, embed)
        usable = require_features(self.schema, usable)
        return self.spread(self.predictor.examine(usable, embed=embed), graphs, embed)

    def spread(self, evidence: Evidence, graphs: GraphSet, embed: bool) -> Prediction:
        """From evidence on the usable graphs to a prediction for all."""
        usable = graphs.usable
        return Prediction(
            _rows(self.predictor.combine(evidence), usable, np.nan),
            None if evidence.unfamiliar is None else _rows(evidence.unfamiliar, usable, False),
            _rows(evidence.vectors, usable, np.nan) if embed else None,
        )

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return decide(self.classes, probabilities)

    def unknown_labels(self, graphs: GraphSet) -> int:
        """How many node labels, degrees and edge labels the networks have never met."""
        networks, graphs = self.predictor.networks, graphs.conform(self.schema)
        return networks.encoding.encode(graphs).unknown if networks and graphs.usable.any() else 0

    def _stand_in(self) -> GraphSet:
        """A lone node, which shows how wide the outputs are when no graph is usable."""
        return GraphSet.from_edges(
            [1],
            np.empty((0, 2)),
            node_labels=np.zeros((1, len(self.schema.node_labels))),
            node_attributes=np.zeros((1, len(self.schema.node_attributes))),
            edge_labels=np.empty(0) if self.schema.edge_labels else None,
        )


def require_features(schema: Schema, graphs: GraphSet) -> GraphSet:
    """The graphs, ready for a model of this schema."""
    if (graphs := graphs.conform(schema)).schema != schema:
        raise InputError(
            f"The model was trained on graphs with {_describe(schema)}, but these have "
            f"{_describe(graphs.schema)}. Give graphs with the same features."
        )
    return graphs


def decide(classes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The most probable classes, and None for graphs without probabilities."""
    chosen, missing = classes[probabilities.argmax(1)], np.isnan(probabilities[:, 0])
    return np.where(missing, np.array(None), chosen) if missing.any() else chosen


def report_unusable(statuses: Counter) -> None:
    if statuses:
        reasons = "; ".join(f"{status}: {count}" for status, count in statuses.most_common(5))
        logger.warning("%d graphs cannot be classified (%s).", statuses.total(), reasons)


def report_unknown(count: int) -> None:
    if count:
        logger.warning(
            "%d node or edge labels (atoms, bonds or degrees) are new to the model. "
            "They count as unknown.",
            count,
        )


def _rows(values: Any, usable: np.ndarray, fill: Any) -> Any:
    """A row of `values` for each usable graph, and of `fill` (zeros, if sparse) for the others."""
    if usable.all() and len(usable):
        return values
    if sp.issparse(values):
        return sp.csr_array(values[(usable.cumsum() - 1).clip(0)] * usable[:, None])
    rows = np.full((len(usable), *values.shape[1:]), fill, values.dtype)
    rows[usable] = values[: usable.sum()]
    return rows


def _describe(schema: Schema) -> str:
    def columns(kind: str, names: tuple[str, ...]) -> str:
        listed = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
        return f"{len(names)} {kind} ({listed})" if names else f"no {kind}"

    return (
        f"{columns('node label columns', schema.node_labels)}, "
        f"{columns('node attributes', schema.node_attributes)} and "
        f"{'edge labels' if schema.edge_labels else 'no edge labels'}"
    )
