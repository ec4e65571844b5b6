"""The graphs that the page holds, as data for its script."""

from typing import Any

import numpy as np

from jaxsemi.diagnostics import explanations
from jaxsemi.diagnostics.findings import Findings
from jaxsemi.errors import InputError
from jaxsemi.methods.model import Model
from jaxsemi.report.drawings import drawing
from jaxsemi.structure.block import take

MOST_ROWS, FEWEST_ROWS = 500, 100  # of all columns together, and of each
MOST_NODES = 60_000  # of the rows together, as they have to be explained
SHOWN, NEAREST = 8, 3


def column_data(found: Findings, model: Model, suggested: np.ndarray) -> dict[str, Any]:
    """Rows with their contributions, and a drawing of each and of its nearest labelled graphs."""
    graphs, target, kind = found.task.graphs, found.target, found.target.kind
    try:
        common = explanations.substructures(found, model, SHOWN // 2)
    except InputError:  # a baseline that cannot be explained
        common = []
    first = [*suggested[:SHOWN], *found.suspects[:SHOWN], *(one.graph for one in common)]
    rows = _chosen(
        found, np.array(first, int), max(MOST_ROWS // len(found.task.targets), FEWEST_ROWS)
    )
    outputs, part = found.outputs[rows], graphs[rows]
    try:
        effects = explanations.contributions(model, part, found.column, kind.aims(outputs))
    except InputError:
        effects = np.zeros(part.offsets[-1])
    features = take(found.task.collection.features, rows)
    near, alike = explanations.nearest(found, features, NEAREST + 1)
    labels = np.full(len(graphs), None)
    labels[target.known] = kind.spelled(target.observed).astype(str)
    said, directed = kind.columns(outputs), "direction" in found.task.structure.extras
    held, unfamiliar = kind.decide(found.fitting.outputs[rows]), found.task.unfamiliar
    listed, drawings = [], dict[int, Any]()
    for i, (row, nodes) in enumerate(
        zip(rows.tolist(), np.split(effects, part.offsets[1:-1]), strict=True)
    ):
        drawings[row] = picture = drawing(graphs[row], directed, nodes)
        picture["effects"] = [float(f"{effect:.3g}") for effect in nodes[picture["nodes"]]]
        others = [
            (int(j), round(float(s), 2)) for j, s in zip(near[i], alike[i], strict=True) if j != row
        ]
        cells = {name: column[i] for name, column in said.items() if not name.startswith("p_")}
        about = {"unfamiliar": unfamiliar[row], "doubt": found.doubts[row], "held": held[i]}
        listed.append({"graph": row, "near": others[:NEAREST]} | cells | about)
    for row in {j for one in listed for j, _ in one["near"]} - set(drawings):
        drawings[row] = drawing(graphs[row], directed)
    for row, picture in drawings.items():
        picture |= {"id": graphs.ids[row], "label": labels[row], "nodes": len(picture["nodes"])}
        picture["smiles"] = None if graphs.smiles is None else graphs.smiles[row][:300]
    return {
        "rows": listed,
        "drawings": drawings,
        "suggested": suggested[:SHOWN],
        "suspects": found.suspects[:SHOWN],
        "substructures": [one._asdict() for one in common],
    }


def _chosen(found: Findings, first: np.ndarray, most: int) -> np.ndarray:
    """After `first`, the surest of each class or the extreme values, the least sure, the
    unfamiliar and random graphs take turns."""
    count, pool = len(found.outputs), found.sample.pool
    latent = found.target.kind.latent(found.outputs[pool])
    ranks = np.argsort(
        np.argsort(-(latent if latent.shape[1] > 1 else np.hstack([latent, -latent])), 0), 0
    )
    turns = np.argsort(np.argsort(found.task.collection.keys)).astype(float)
    turns[pool] = np.minimum(turns[pool], ranks.min(1, initial=count) * ranks.shape[1] / 2)
    if latent.shape[1] > 1:
        turns[pool] = np.minimum(turns[pool], np.argsort(np.argsort(latent.max(1))))
    strange = np.flatnonzero(found.task.unfamiliar)
    turns[strange], turns[first] = np.minimum(turns[strange], np.arange(len(strange))), -1
    rows = np.argsort(turns, kind="stable")[:most]
    fits = found.task.graphs.sizes[rows].cumsum() <= MOST_NODES
    return np.sort(rows[fits | (np.arange(len(rows)) <= len(first))])
