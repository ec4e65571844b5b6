"""The two tables that ask a user to look at some graphs: to label them, or to check a label."""

from pathlib import Path

import numpy as np

from jaxsemi.data.tables import write_table
from jaxsemi.runs.findings import Findings
from jaxsemi.runs.tables import DECIMALS, Row, smiles_cell


def write_label_next(path: Path, found: Findings) -> None:
    """The label column is blank, ready to be filled in and passed back."""
    header = ["id", "label", "prediction", "confidence", *smiles_cell(found.graphs)]
    rows = (
        [
            found.graphs.ids[i],
            None,
            *_verdict(found, found.probabilities[i]),
            *smiles_cell(found.graphs, i),
        ]
        for i in found.label_next
    )
    write_table(path, header, rows)


def write_suspects(path: Path, found: Findings) -> None:
    """What the structure view says of a graph when its own label is left out."""
    header = ["id", "label", "p_label", "prediction", "confidence", *smiles_cell(found.graphs)]

    def row(i: int) -> Row:
        label, p = found.labels[i], found.held_out[i]
        given = [found.model.classes[label], round(float(p[label]), DECIMALS)]
        return [found.graphs.ids[i], *given, *_verdict(found, p), *smiles_cell(found.graphs, i)]

    write_table(path, header, map(row, found.suspects))


def _verdict(found: Findings, p: np.ndarray) -> Row:
    return [found.model.classes[p.argmax()], round(float(p.max()), DECIMALS)]
