"""Everything that one fit found out, from the labelled graphs alone."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from jaxsemi.data.graphset import GraphSet
from jaxsemi.diagnostics.suggestions import label_next
from jaxsemi.methods.task import Fit, Task
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.view import fit_structure
from jaxsemi.targets.classes import Probabilities
from jaxsemi.targets.columns import Target
from jaxsemi.targets.metrics import Estimate

LEAVE_ONE_OUT = "structure view, leave-one-out"
WITHOUT_UNLABELLED = "the same, without the unlabelled graphs"


class Findings(NamedTuple):
    """Rows are the usable graphs."""

    graphs: GraphSet
    target: Target
    probabilities: Probabilities
    unfamiliar: np.ndarray
    embeddings: np.ndarray  # dense, for the map
    views: dict[str, Probabilities]  # each view's own, by name
    history: dict[str, Any] | None
    estimates: dict[str, Estimate]  # by the name of how each was made
    held_out: Probabilities  # where labelled: the structure view's, with that label left out
    label_next: Int[np.ndarray, "suggestions"]
    suspects: Int[np.ndarray, "suspects"]


def find_out(task: Task, fit: Fit, suggestions: int, crossed: dict[str, np.ndarray]) -> Findings:
    """`crossed` holds any further out-of-sample outputs, by the name of how they were made."""
    [target], [left_out], said = task.targets, task.structure.left_out, fit.prediction
    [alone] = fit_structure(
        Collection.of(task.graphs[target.known]), (target[target.known],)
    ).left_out
    outputs = {LEAVE_ONE_OUT: left_out[target.known], WITHOUT_UNLABELLED: alone}
    outputs |= {name: one[target.known] for name, one in crossed.items()}
    dense = isinstance(said.embeddings, np.ndarray)
    wrong = np.flatnonzero(target.known & (left_out.argmax(1) != target.values))
    return Findings(
        graphs=task.graphs,
        target=target,
        probabilities=said.outputs[0],
        unfamiliar=task.collection.unfamiliar,
        embeddings=said.embeddings
        if dense
        else task.structure.model.embed(task.collection.features),
        views={name: one[0] for name, one in said.views.items()},
        history=fit.history,
        estimates={
            name: target.kind.estimate(one, target.observed) for name, one in outputs.items()
        },
        held_out=left_out,
        label_next=label_next(task, suggestions),
        suspects=wrong[np.argsort(left_out[wrong, target.values[wrong]])],
    )
