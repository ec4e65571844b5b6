"""The tables that commands write, as named columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.diagnostics.findings import Findings
from jaxsemi.errors import InputError
from jaxsemi.methods.model import Model
from jaxsemi.methods.registry import METHODS
from jaxsemi.targets.prediction import Prediction

type Columns = dict[str, Any]

DECIMALS = 6


def predictions(model: Model, graphs: GraphSet, said: Prediction) -> Columns:
    known = graphs.usable & (said.unfamiliar is not None)
    marks = np.where(known, np.asarray(said.unfamiliar, bool).astype(int), np.array(None))
    about = {"label": graphs.labels, "status": graphs.status, "unfamiliar": marks}
    return _of(graphs, model.kinds[0].columns(said.outputs[0]) | about)


def embeddings(graphs: GraphSet, vectors: np.ndarray) -> Columns:
    return {"id": graphs.ids} | {f"e{i}": column for i, column in enumerate(vectors.T)}


def label_next(found: Findings) -> Columns:
    """The label column is blank, ready to be filled in and passed back."""
    blank = {"label": np.full(len(chosen := found.label_next), None)}
    return _of(found.graphs[chosen], blank | _verdict(found, found.probabilities[chosen]))


def suspects(found: Findings) -> Columns:
    """What the structure view says of a graph when its own label is left out."""
    chosen, labels = found.suspects, found.target.values[found.suspects]
    given = {"label": found.target.kind.names[labels], "p_label": found.held_out[chosen, labels]}
    return _of(found.graphs[chosen], given | _verdict(found, found.held_out[chosen]))


def rows(columns: Columns) -> Iterator[tuple]:
    """Numbers are rounded, and NaN is blank."""

    def cells(column: np.ndarray) -> np.ndarray:
        if column.dtype.kind != "f":
            return column
        return np.where(np.isnan(column), np.array(None), column.astype(float).round(DECIMALS))

    for start in range(0, len(columns["id"]), 1024):
        yield from zip(*(cells(c[start : start + 1024]) for c in columns.values()), strict=True)


def require_embeddings(method: str) -> None:
    if METHODS[method].sparse:
        raise InputError(f"{method}'s vectors are too wide for a table. Leave out --embeddings.")


def _of(graphs: GraphSet, columns: Columns) -> Columns:
    return (
        {"id": graphs.ids} | columns | ({} if graphs.smiles is None else {"smiles": graphs.smiles})
    )


def _verdict(found: Findings, outputs: np.ndarray) -> Columns:
    columns = found.target.kind.columns(outputs)
    return {name: columns[name] for name in ("prediction", "confidence")}
