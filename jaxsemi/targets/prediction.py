"""What every fitted model can do, and what it answers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import scipy.sparse as sp
from jaxtyping import Bool

from jaxsemi.data.graphset import GraphSet

type Outputs = tuple[np.ndarray, ...]  # for each target, a row for each graph


class Prediction(NamedTuple):
    outputs: Outputs
    views: Mapping[str, Outputs] = {}  # what each voter says alone
    unfamiliar: Bool[np.ndarray, "graphs"] | None = None
    embeddings: Any = None  # a dense or sparse matrix
    unknown: int = 0  # node and edge labels that training never met

    @classmethod
    def joined(cls, parts: Sequence["Prediction"]) -> "Prediction":
        """Those of several chunks of graphs, without each view's own."""

        def stacked(pieces: Sequence[Any]) -> Any:
            if pieces[0] is None or len(pieces) == 1:
                return pieces[0]
            return sp.vstack(pieces, "csr") if sp.issparse(pieces[0]) else np.concatenate(pieces)

        outputs, _, unfamiliar, embeddings, unknown = zip(*parts, strict=True)
        columns = tuple(map(stacked, zip(*outputs, strict=True)))
        return cls(columns, {}, stacked(unfamiliar), stacked(embeddings), sum(unknown))


class Fitted(Protocol):
    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        """For graphs that all have nodes. Embeddings may be left out unless `embed` is set."""

    def explain(self, graphs: GraphSet, column: int, aims: np.ndarray) -> np.ndarray:
        """What each node adds to its graph's row of `aims` @ one target's latent scores."""
