"""Results as named columns: what the commands write, and what the estimators give as DataFrames."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.diagnostics.explanations import Explanation, node_ids
from jaxsemi.diagnostics.findings import LEAST_DOUBT, Findings, most_doubted
from jaxsemi.errors import InputError
from jaxsemi.methods.model import Model
from jaxsemi.methods.registry import METHODS
from jaxsemi.targets.prediction import Prediction

type Columns = dict[str, Any]

BLANK = np.array(None)


def predictions(model: Model, graphs: GraphSet, said: Prediction) -> Columns:
    known = graphs.usable & (said.unfamiliar is not None)
    marks = np.where(known, np.asarray(said.unfamiliar, bool).astype(int), BLANK)
    given = dict(zip(graphs.label_names, graphs.label_table.T, strict=False))
    if len(model.columns) == 1 and graphs.labels.ndim == 1:
        given = {model.columns[0]: graphs.labels}
    parts = (
        kind.columns(outputs) | {"label": given.get(name, np.full(len(graphs), None))}
        for kind, name, outputs in zip(model.kinds, model.columns, said.outputs, strict=True)
    )
    return _of(
        graphs, _joined(model.columns, parts) | {"status": graphs.status, "unfamiliar": marks}
    )


def embeddings(graphs: GraphSet, vectors: np.ndarray) -> Columns:
    return {"id": graphs.ids} | {f"e{i}": column for i, column in enumerate(vectors.T)}


def label_next(found: list[Findings], chosen: np.ndarray) -> Columns:
    """The labels are blank, ready to be filled in and passed back."""
    blank = {"label": np.full(len(chosen), None)}
    return _by_column(found, chosen, (blank | _verdict(one, one.outputs[chosen]) for one in found))


def suspects(found: list[Findings]) -> tuple[np.ndarray, Columns]:
    """The rows, and what the structure view says of each when its own label is left out."""
    chosen = most_doubted(np.max([one.doubts for one in found], axis=0))

    def part(one: Findings) -> Columns:
        values, outputs, kind = (
            one.target.values[chosen],
            one.fitting.outputs[chosen],
            one.target.kind,
        )
        given = {"label": kind.spelled(values)}
        given |= {"p_label": outputs[np.arange(len(chosen)), values]} if kind.width > 1 else {}
        columns = given | _verdict(one, outputs) | {"p_wrong": one.doubts[chosen]}
        listed = one.doubts[chosen] >= LEAST_DOUBT
        return {
            n: c if listed.all() else np.where(listed, c, np.nan if c.dtype == float else BLANK)
            for n, c in columns.items()
        }

    return chosen, _by_column(found, chosen, map(part, found))


def contributions(model: Model, graphs: GraphSet, found: list[Explanation]) -> Columns:
    """A row for each node."""
    parts = ({"contribution": one.contributions} for one in found)
    return {"id": graphs.ids[graphs.graph_of_node], "node": node_ids(graphs)} | _joined(
        model.columns, parts
    )


def totals(model: Model, graphs: GraphSet, found: list[Explanation]) -> Columns:
    """A row for each graph: the score that its nodes and the remainder add up to."""
    parts = (
        {"prediction": kind.decide(one.outputs), "score": one.scores, "remainder": one.remainders}
        for kind, one in zip(model.kinds, found, strict=True)
    )
    return {"id": graphs.ids} | _joined(model.columns, parts)


def require_embeddings(method: str) -> None:
    if METHODS[method].sparse:
        raise InputError(f"{method}'s vectors are too wide for a table. Leave out --embeddings.")


def _joined(names: tuple[str, ...], parts: Iterable[Columns]) -> Columns:
    """Among several label columns, each one's name goes in front."""
    return {
        f"{name}:" * (len(names) > 1) + key: column
        for name, part in zip(names, parts, strict=True)
        for key, column in part.items()
    }


def _by_column(found: list[Findings], chosen: np.ndarray, parts: Iterable[Columns]) -> Columns:
    return _of(
        found[0].task.graphs[chosen], _joined(tuple(one.target.name for one in found), parts)
    )


def _of(graphs: GraphSet, columns: Columns) -> Columns:
    smiles = {} if graphs.smiles is None else {"smiles": graphs.smiles}
    return {"id": graphs.ids} | columns | smiles


def _verdict(found: Findings, outputs: np.ndarray) -> Columns:
    return {n: c for n, c in found.target.kind.columns(outputs).items() if not n.startswith("p_")}
