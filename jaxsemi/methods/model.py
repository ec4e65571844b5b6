"""A fitted model with its settings and targets, and what it says of any graphs, usable or not."""

import logging
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from jaxsemi.data.conforming import conform
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.molecules import from_smiles
from jaxsemi.data.schema import Schema
from jaxsemi.records import stored
from jaxsemi.targets.columns import Kind
from jaxsemi.targets.prediction import Prediction

logger = logging.getLogger(__name__)


@stored("model", "few_shot method settings seed schema targets columns fitted estimates")
class Model(NamedTuple):
    few_shot: bool
    method: str
    settings: dict[str, Any]  # a record of how it was trained: no prediction depends on them
    seed: int
    schema: Schema
    kinds: tuple[Kind, ...]  # of its targets
    columns: tuple[str, ...]  # their names
    fitted: Any
    estimates: dict[str, dict[str, dict[str, float]]] = {}  # noqa: RUF012

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        return spread(self.fitted.predict(self.conformed(graphs), embed), graphs.usable)

    def conformed(self, graphs: GraphSet) -> GraphSet:
        """The usable graphs. If there are none, a lone node shows how wide the outputs are."""
        return conform(
            graphs[graphs.usable] if graphs.usable.any() else self._lone_node(), self.schema
        )

    def _lone_node(self) -> GraphSet:
        schema = self.schema._replace()
        node = (
            from_smiles(["C"])
            if schema.parents
            else GraphSet.from_edges(
                [1],
                np.empty((0, 2)),
                node_labels=np.zeros((1, len(schema.node_labels))),
                node_attributes=np.zeros((1, len(schema.node_attributes))),
            )
        )
        return replace(node, schema=schema, features=np.zeros((1, len(schema.graph_features))))


def spread(said: Prediction, usable: np.ndarray) -> Prediction:
    """From rows for the usable graphs to rows for all. Those of the others hold NaN."""
    return Prediction(
        outputs=tuple(_rows(one, usable, np.nan) for one in said.outputs),
        unfamiliar=_rows(said.unfamiliar, usable, False),
        embeddings=_rows(said.embeddings, usable, np.nan),
        unknown=said.unknown if usable.any() else 0,
    )


def report_unusable(statuses: Counter) -> None:
    if statuses:
        reasons = "; ".join(f"{status}: {count}" for status, count in statuses.most_common(5))
        logger.warning("%d graphs get no prediction (%s).", statuses.total(), reasons)


def report_unknown(count: int) -> None:
    if count:
        logger.warning(
            "%d node or edge labels (atoms, bonds or degrees) are new to the model. "
            "They count as unknown.",
            count,
        )


def _rows(values: Any, usable: np.ndarray, fill: Any) -> Any:
    """A row of `values` for each usable graph, and of `fill` (zeros, if sparse) for the others."""
    if values is None or (usable.all() and len(usable)):
        return values
    if sp.issparse(values):
        return sp.csr_array(values[(usable.cumsum() - 1).clip(0)] * usable[:, None])
    rows = np.full((len(usable), *values.shape[1:]), fill, values.dtype)
    rows[usable] = values[: usable.sum()]
    return rows
