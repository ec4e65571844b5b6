"""Everything that one fit found out, from the labelled graphs alone."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from jaxsemi.data.graphset import GraphSet
from jaxsemi.evaluation.search import Folds
from jaxsemi.methods import Fit, method_named
from jaxsemi.model import Model
from jaxsemi.predictor import Probabilities
from jaxsemi.problem import Problem
from jaxsemi.structure import advice
from jaxsemi.structure.advice import Estimate
from jaxsemi.training.loop import Watch
from jaxsemi.training.settings import view_name
from jaxsemi.training.step import Summary

LEAVE_ONE_OUT = "structure view, leave-one-out"
WITHOUT_UNLABELLED = "the same, without the unlabelled graphs"


class Findings(NamedTuple):
    """Rows are the usable graphs; `skipped` holds the others."""

    model: Model
    graphs: GraphSet
    skipped: GraphSet
    labels: Int[np.ndarray, "graphs"]  # -1 where unlabelled
    probabilities: Probabilities
    unfamiliar: np.ndarray
    embeddings: np.ndarray  # dense, for the map
    views: dict[str, Probabilities]  # each view's own, by name
    history: Summary | None
    estimates: dict[str, Estimate]  # by the name of how each was made
    held_out: Probabilities  # where labelled: the structure view's, with that label left out
    label_next: Int[np.ndarray, "suggestions"]
    suspects: Int[np.ndarray, "suspects"]


def find_out(
    problem: Problem, model: Model, fit: Fit, suggestions: int, folds: Folds | None, watch: Watch
) -> Findings:
    task, evidence = problem.task, fit.evidence
    [labels], [structure] = task.labels, task.structure
    estimates = {
        LEAVE_ONE_OUT: advice.estimate(structure.probabilities, labels),
        WITHOUT_UNLABELLED: advice.without_unlabelled(task.graphs, labels, task.classes),
    }
    if folds is not None:
        crossed = folds.probabilities(method_named(model.method), model.settings, watch)
        name = f"{model.method}, {len(folds.held_out)}-fold cross-validation"
        estimates[name] = advice.estimate(crossed, labels)
    views = {} if evidence.structure is None else {"structure": evidence.structure}
    if (networks := model.predictor.networks) and evidence.networks is not None:
        for view, said in zip(networks.architecture.views, evidence.networks, strict=True):
            views[view_name(view) + " 2" * (view_name(view) in views)] = said
    dense = isinstance(evidence.vectors, np.ndarray)
    return Findings(
        model=model,
        graphs=task.graphs,
        skipped=problem.graphs[~problem.graphs.usable],
        labels=labels,
        probabilities=fit.probabilities,
        unfamiliar=structure.unfamiliar,
        embeddings=evidence.vectors if dense else structure.model.embed(task.graphs),  # type: ignore[arg-type]
        views=views,
        history=fit.history,
        estimates=estimates,
        held_out=structure.probabilities,
        label_next=advice.label_next(task.pool, structure, labels, suggestions),
        suspects=advice.suspects(structure, labels),
    )
