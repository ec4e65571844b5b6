"""The columns of the tables that users get."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.tables import write_table
from jaxsemi.errors import InputError
from jaxsemi.model import Model, Prediction

if TYPE_CHECKING:  # predicting needs none of the training code behind it
    from jaxsemi.runs.findings import Findings

DECIMALS = 6

Row = list[Any]


def prediction_header(model: Model, graphs: GraphSet) -> list[str]:
    shares = [f"p_{name}" for name in model.classes]
    return [
        "id",
        "prediction",
        "confidence",
        *shares,
        "label",
        "status",
        "unfamiliar",
        *_smiles(graphs),
    ]


def prediction_rows(model: Model, graphs: GraphSet, prediction: Prediction) -> Iterator[Row]:
    p, unfamiliar = prediction.probabilities, prediction.unfamiliar
    numbers = np.column_stack([p.max(1), p]).round(DECIMALS)
    for i, (decided, usable) in enumerate(zip(model.decide(p), graphs.usable, strict=True)):
        answer = numbers[i].tolist() if usable else [None] * numbers.shape[1]
        mark = int(unfamiliar[i]) if usable and unfamiliar is not None else None
        yield [
            graphs.ids[i],
            decided,
            *answer,
            graphs.labels[i],
            graphs.status[i],
            mark,
            *_smiles(graphs, i),
        ]


def embedding_header(embeddings: Any) -> list[str]:
    if sp.issparse(embeddings):
        raise InputError("This method's vectors are too wide for a table. Leave out --embeddings.")
    return ["id", *(f"e{column}" for column in range(embeddings.shape[1]))]


def embedding_rows(graphs: GraphSet, embeddings: Any) -> Iterator[Row]:
    for name, usable, vector in zip(graphs.ids, graphs.usable, embeddings, strict=True):
        yield [
            name,
            *(vector.astype(float).round(DECIMALS).tolist() if usable else [None] * len(vector)),
        ]


def write_label_next(path: Path, found: "Findings") -> None:
    """The label column is blank, ready to be filled in and passed back."""
    header = ["id", "label", "prediction", "confidence", *_smiles(found.graphs)]
    rows = (
        [
            found.graphs.ids[i],
            None,
            *_verdict(found, found.probabilities[i]),
            *_smiles(found.graphs, i),
        ]
        for i in found.label_next
    )
    write_table(path, header, rows)


def write_suspects(path: Path, found: "Findings") -> None:
    """What the structure view says of a graph when its own label is left out."""
    header = ["id", "label", "p_label", "prediction", "confidence", *_smiles(found.graphs)]

    def row(i: int) -> Row:
        label, p = found.labels[i], found.held_out[i]
        given = [found.model.classes[label], round(float(p[label]), DECIMALS)]
        return [found.graphs.ids[i], *given, *_verdict(found, p), *_smiles(found.graphs, i)]

    write_table(path, header, map(row, found.suspects))


def _verdict(found: "Findings", p: np.ndarray) -> Row:
    return [found.model.classes[p.argmax()], round(float(p.max()), DECIMALS)]


def _smiles(graphs: GraphSet, row: int | None = None) -> Row:
    """A last column that only molecules have: its name, or its cell in a row."""
    return [] if graphs.smiles is None else ["smiles" if row is None else graphs.smiles[row]]
