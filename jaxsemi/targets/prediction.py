"""What every fitted model can do, and what it answers."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from jaxtyping import Bool

from jaxsemi.data.graphset import GraphSet

type Outputs = tuple[np.ndarray, ...]  # for each target, a row for each graph


class Prediction(NamedTuple):
    outputs: Outputs
    views: Mapping[str, Outputs] = {}  # what each voter says alone
    unfamiliar: Bool[np.ndarray, "graphs"] | None = None
    embeddings: Any = None  # a dense or sparse matrix
    unknown: int = 0  # node and edge labels that training never met


class Fitted(Protocol):
    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        """For graphs that all have nodes. Embeddings may be left out unless `embed` is set."""

    def explain(self, graphs: GraphSet, column: int, aims: np.ndarray) -> np.ndarray:
        """What each node adds to its graph's row of `aims` @ one target's latent scores."""
