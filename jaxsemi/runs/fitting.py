"""`jaxsemi fit`: a partly labelled collection in, a folder of results out."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.tables import write_table
from jaxsemi.diagnostics.findings import Findings, find_out
from jaxsemi.evaluation.search import Folds
from jaxsemi.methods.model import spread
from jaxsemi.methods.registry import DEFAULT_METHOD, method_named
from jaxsemi.methods.storage import MODEL_FILE, save_model
from jaxsemi.methods.task import Task
from jaxsemi.progress import Callbacks, progress_bar
from jaxsemi.report.page import write_report
from jaxsemi.runs import folder, tables
from jaxsemi.training.settings import Settings, as_json, checked, number

logger = logging.getLogger(__name__)


def fit_run(
    graphs: GraphSet,
    out: Path,
    *,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    suggestions: int = 50,
    cross_validate: int | None = None,
    embeddings: bool = False,
    overwrite: bool = False,
    inputs: Sequence[Path] = (),
    **settings: Any,
) -> dict[str, Any]:
    """`jaxsemi fit`: train, or resume, or find the work done. Returns what `run.json` holds.

    `cross_validate` is a number of folds, and `inputs` are files that must not be overwritten.
    """
    train, s = method_named(method), checked(Settings(**settings), Settings)
    if embeddings:
        tables.require_embeddings(method)
    (task := Task.of(graphs, None, seed)).announce()
    folds = None if cross_validate is None else Folds(task, cross_validate)
    asked = {"method": method, "seed": seed, "cross_validate": cross_validate}
    asked |= {"suggestions": number("suggestions", suggestions), "embeddings": embeddings}
    run = folder.RunFolder(out := Path(out), graphs, asked | as_json(s))
    if run.finished and not overwrite:
        logger.info("%s already holds this finished run. Nothing was changed.", out)
        return run.record
    run.claim(overwrite, inputs)

    if (checkpoint := out / folder.CHECKPOINT).exists():
        logger.info("Resuming from %s.", checkpoint)
    with progress_bar(method, True) as progress:
        fit, crossed = train(task, s, Callbacks(progress, checkpoint)), {}
    if folds:
        with progress_bar("cross-validation", True) as progress:
            name = f"{method}, {cross_validate}-fold cross-validation"
            crossed[name] = folds.outputs(train, s, Callbacks(progress))
    model, found = task.model(method, vars(s), fit.model), find_out(task, fit, suggestions, crossed)

    said = spread(fit.prediction, graphs.usable)
    written = {
        folder.PREDICTIONS: tables.predictions(model, graphs, said),
        folder.LABEL_NEXT: tables.label_next(found),
        folder.SUSPECTS: tables.suspects(found),
    } | ({folder.EMBEDDINGS: tables.embeddings(graphs, said.embeddings)} if embeddings else {})
    save_model(model, out / MODEL_FILE)
    for name, columns in written.items():
        write_table(out / name, list(columns), tables.rows(columns))
    write_report(out / folder.REPORT, model, found, graphs.unusable)
    run.finish({"graphs": len(graphs)} | _summary(found))
    return run.record


def _summary(found: Findings) -> dict[str, Any]:
    return {
        "labelled": int(found.target.known.sum()),
        "estimates": {
            name: {metric: interval._asdict() for metric, interval in estimate.items()}
            for name, estimate in found.estimates.items()
        },
    }
