"""The columns of the tables of predictions and embeddings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jaxsemi.baselines.embedders import BASELINES
from jaxsemi.data.graphset import GraphSet
from jaxsemi.errors import InputError
from jaxsemi.model import Model, Prediction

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
        *smiles_cell(graphs),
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
            *smiles_cell(graphs, i),
        ]


def require_embeddings(method: str) -> None:
    if method in BASELINES and BASELINES[method].sparse:
        raise InputError(f"{method}'s vectors are too wide for a table. Leave out --embeddings.")


def embedding_header(embeddings: Any) -> list[str]:
    return ["id", *(f"e{column}" for column in range(embeddings.shape[1]))]


def embedding_rows(graphs: GraphSet, embeddings: Any) -> Iterator[Row]:
    for name, usable, vector in zip(graphs.ids, graphs.usable, embeddings, strict=True):
        yield [
            name,
            *(vector.astype(float).round(DECIMALS).tolist() if usable else [None] * len(vector)),
        ]


def smiles_cell(graphs: GraphSet, row: int | None = None) -> Row:
    """A last column that only molecules have: its name, or its cell in a row."""
    return [] if graphs.smiles is None else ["smiles" if row is None else graphs.smiles[row]]
