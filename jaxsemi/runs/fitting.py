"""`jaxsemi fit`: a partly labelled collection in, a folder of results out."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.tables import write_table
from jaxsemi.evaluation.search import Folds
from jaxsemi.methods import method_named
from jaxsemi.problem import Problem
from jaxsemi.progress import progress_bar
from jaxsemi.report.page import write_report
from jaxsemi.runs import folder, tables, worklists
from jaxsemi.runs.findings import Findings, find_out
from jaxsemi.storage import MODEL_FILE, save_model
from jaxsemi.training.loop import Watch
from jaxsemi.training.settings import Settings, as_json, checked, number

logger = logging.getLogger(__name__)


def fit_run(
    graphs: GraphSet,
    out: Path,
    *,
    method: str,
    settings: Settings,
    seed: int,
    suggestions: int,
    cross_validate: int | None,
    embeddings: bool,
    overwrite: bool,
    inputs: Sequence[Path],
) -> dict[str, Any]:
    """Train, or resume, or find the work done. Returns the run's record."""
    train, settings = method_named(method), checked(settings)
    if embeddings:
        tables.require_embeddings(method)
    problem = Problem.of(graphs, None, seed)
    folds = None if cross_validate is None else Folds(problem.task, cross_validate)
    asked = {"method": method, "seed": seed, "cross_validate": cross_validate}
    asked |= {"suggestions": number("suggestions", suggestions), "embeddings": embeddings}
    run = folder.RunFolder(out, graphs, asked | as_json(settings))
    if run.finished and not overwrite:
        logger.info("%s already holds this finished run. Nothing was changed.", out)
        return run.record
    run.claim(overwrite, inputs)

    if (checkpoint := out / folder.CHECKPOINT).exists():
        logger.info("Resuming from %s.", checkpoint)
    with progress_bar(method, True) as progress:
        [fit] = train(problem.task, settings, Watch(progress, checkpoint))
    model = problem.model(method, settings, fit)
    with progress_bar("cross-validation", folds is not None) as progress:
        found = find_out(problem, model, fit, suggestions, folds, Watch(progress))

    evidence = fit.evidence
    if evidence.vectors is None:
        evidence = evidence._replace(vectors=found.embeddings)
    prediction = model.spread(evidence, graphs, embeddings)
    save_model(model, out / MODEL_FILE)
    rows = tables.prediction_rows(model, graphs, prediction)
    write_table(out / folder.PREDICTIONS, tables.prediction_header(model, graphs), rows)
    if embeddings:
        rows = tables.embedding_rows(graphs, prediction.embeddings)
        write_table(out / folder.EMBEDDINGS, tables.embedding_header(prediction.embeddings), rows)
    worklists.write_label_next(out / folder.LABEL_NEXT, found)
    worklists.write_suspects(out / folder.SUSPECTS, found)
    write_report(out / folder.REPORT, found)
    run.finish(_summary(found))
    return run.record


def _summary(found: Findings) -> dict[str, Any]:
    return {
        "graphs": len(found.graphs) + len(found.skipped),
        "labelled": int((found.labels >= 0).sum()),
        "estimates": {
            name: {metric: interval._asdict() for metric, interval in estimate._asdict().items()}
            for name, estimate in found.estimates.items()
        },
    }
