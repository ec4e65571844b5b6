"""`jaxsemi fit`: a partly labelled collection in, a folder of results out."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.tables import rows_of, write_table
from jaxsemi.diagnostics import tables
from jaxsemi.diagnostics.findings import find_out, notices, summary
from jaxsemi.diagnostics.suggestions import label_next, sought
from jaxsemi.evaluation.search import Folds
from jaxsemi.methods.model import spread
from jaxsemi.methods.registry import DEFAULT_METHOD, method_named
from jaxsemi.methods.storage import MODEL_FILE, save_model
from jaxsemi.methods.task import Task
from jaxsemi.progress import Callbacks, progress_bar
from jaxsemi.report.page import write_report
from jaxsemi.runs import folder
from jaxsemi.targets.columns import targets_of
from jaxsemi.training.settings import Settings, as_json, checked, number

logger = logging.getLogger(__name__)


def fit_run(
    graphs: GraphSet,
    out: Path,
    *,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    task: str | None = None,
    find: Any = None,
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
    s, whole = (
        checked(Settings(**settings), Settings),
        Task.of(graphs, targets_of(graphs, None, task), seed),
    )
    train = method_named(method, targets=whole.targets)
    if embeddings:
        tables.require_embeddings(method)
    if find is not None:
        sought(whole.targets, find)
    folds = None if cross_validate is None else Folds(whole, cross_validate)
    asked = {
        "method": method,
        "seed": seed,
        "task": task,
        "find": find,
        "cross_validate": cross_validate,
    }
    asked |= {"suggestions": number("suggestions", suggestions), "embeddings": embeddings}
    with folder.RunFolder(out := Path(out), graphs, asked | as_json(s)) as run:
        if run.finished and not overwrite:
            logger.info("%s already holds this finished run. Nothing was changed.", out)
            return run.record
        new = run.claim(overwrite, inputs)
        with progress_bar(method, True) as progress:
            fit = train(whole, s, Callbacks(progress, out / folder.CHECKPOINT))
        found = find_out(whole, fit, method)
        if folds:
            with progress_bar("cross-validation", True) as progress:
                for one, outputs in zip(
                    found, folds.outputs(train, s, Callbacks(progress)), strict=True
                ):
                    one.crossed[f"{method}, {cross_validate}-fold cross-validation"] = outputs

        model = whole.model(method, vars(s), fit.model)._replace(estimates=summary(found))
        said, suggested = (
            spread(fit.prediction, graphs.usable),
            label_next(found, suggestions, find),
        )
        written = {
            folder.PREDICTIONS: tables.predictions(model, graphs, said),
            folder.LABEL_NEXT: tables.label_next(found, suggested),
            folder.SUSPECTS: tables.suspects(found)[1],
        } | ({folder.EMBEDDINGS: tables.embeddings(graphs, said.embeddings)} if embeddings else {})
        save_model(model, new / MODEL_FILE)
        for name, columns in written.items():
            write_table(new / name, list(columns), rows_of(columns))
        write_report(new / folder.REPORT, model, found, graphs, suggested, find)
        run.finish(
            graphs=len(graphs),
            labelled=int(np.any([target.known for target in whole.targets], axis=0).sum()),
            copies=sum(int(one.target.known.sum()) - len(one.sample.rows) for one in found),
            conflicts=sum(one.conflicts for one in found),
            notices=notices(found),
            estimates=summary(found, every=True),
        )
        return run.record
