"""The commands. Each imports what it needs when it runs, which keeps `--help` quick."""

import json as json_module
import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from tyro.conf import FlagCreatePairsOff, UseAppendAction, arg

from jaxsemi.cli.options import Cluster, Columns
from jaxsemi.errors import InputError
from jaxsemi.training.settings import DEFAULT_METHOD, Settings

Data = Annotated[str, arg(metavar="DATA")]
Flag = FlagCreatePairsOff[bool]

COLUMNS, CLUSTER, SETTINGS = Columns(), Cluster(), Settings()

logger = logging.getLogger(__name__)


def fit(
    data: Data,
    /,
    *,
    out: Path,
    labels: UseAppendAction[tuple[Path, ...]] = (),
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    suggestions: int = 50,
    cross_validate: Flag = False,
    folds: int = 5,
    embeddings: Flag = False,
    overwrite: Flag = False,
    columns: Columns = COLUMNS,
    settings: Settings = SETTINGS,
) -> None:
    """Train on a partly labelled collection, and write predictions, a model and a report.

    Args:
        data: A data set's name, or a path to molecules, an edge table, a TU set or adjacency lists.
        out: The folder for the results. The same command resumes a run that was cut short.
        labels: A table with the columns id,label, which replaces the labels in DATA.
        method: three-view, structure, paper, gin, gin+, diffpool, diffpool+, graph2vec, skipgram,
            rgm or wl-svm.
        seed: Fixes all randomness.
        suggestions: How many graphs to list in label_next.csv.
        cross_validate: Also estimate accuracy by training the whole method once for each fold.
        folds: How many folds that takes.
        embeddings: Also write embeddings.csv.
        overwrite: Replace an earlier run in the folder.
    """
    from jaxsemi.cli.printing import print_run
    from jaxsemi.data.labels import read_labels
    from jaxsemi.runs.fitting import fit_run

    graphs = columns.load(data, labelled=not labels)
    record = fit_run(
        replace(graphs, labels=read_labels(labels, graphs)) if labels else graphs,
        out,
        method=method,
        settings=settings,
        seed=seed,
        suggestions=suggestions,
        cross_validate=folds if cross_validate else None,
        embeddings=embeddings,
        overwrite=overwrite,
        inputs=[Path(data), *labels, *filter(None, [columns.nodes])],
    )
    print_run(record, out)


def predict(
    run: Annotated[Path, arg(metavar="RUN")],
    data: Data,
    /,
    *,
    out: Path,
    embeddings: Path | None = None,
    overwrite: Flag = False,
    columns: Columns = COLUMNS,
) -> None:
    """Classify new graphs with a trained model.

    Args:
        run: The folder that fit wrote, or a saved model.
        data: The new graphs, with the same features as the old.
        out: The table of predictions to write.
        embeddings: Also write the graphs' embeddings, to this table.
        overwrite: Replace those tables if they exist.
    """
    from jaxsemi.runs.predicting import predict_to_tables
    from jaxsemi.storage import load_model

    paths = [path.resolve() for path in (Path(data), columns.nodes, out, embeddings) if path]
    if len(set(paths)) < len(paths) or any(p and p.is_dir() for p in (out, embeddings)):
        raise InputError(
            "--out and --embeddings must name files that differ from each other and DATA."
        )
    count = predict_to_tables(load_model(run), columns.stream(data), out, embeddings, overwrite)
    logger.info("Wrote %d rows to %s.", count, out)


def evaluate(
    data: Data,
    /,
    *,
    label_rate: float = 0.1,
    seeds: int = 10,
    method: tuple[str, ...] = (DEFAULT_METHOD,),
    split: str = "random",
    json: Flag = False,
    columns: Columns = COLUMNS,
    settings: Settings = SETTINGS,
    cluster: Cluster = CLUSTER,
) -> None:
    """Hide most labels of a labelled collection, train, and score the hidden ones.

    Args:
        data: A data set's name, such as MiniGC or NCI1, or a path.
        label_rate: The share of each class that keeps its labels.
        seeds: How many runs, with seeds from 0. They spread over all devices.
        method: One or more of three-view, structure, paper, gin, gin+, diffpool, diffpool+,
            graph2vec, skipgram, rgm and wl-svm.
        split: random, scaffold (for molecules), or a table with the columns id,split.
        json: Print JSON, with each seed's scores.
    """
    first_host = cluster.join()

    from jaxsemi.cli.printing import print_evaluation
    from jaxsemi.evaluation import protocol

    result = {"data": data} | protocol.evaluate(
        columns.load(data),
        methods=method,
        label_rate=label_rate,
        seeds=seeds,
        split=split,
        verbose=first_host,
        **vars(settings),
    )
    if first_host:
        print(json_module.dumps(result, indent=2)) if json else print_evaluation(result)


def inspect(data: Data, /, *, json: Flag = False, columns: Columns = COLUMNS) -> None:
    """Count the graphs, nodes, edges and classes of a collection.

    Args:
        data: A data set's name, or a path.
        json: Print JSON.
    """
    from jaxsemi.cli.printing import print_census
    from jaxsemi.data.census import census

    try:
        counts = census(columns.load(data))
    except InputError as error:
        if columns.label_column:
            raise
        counts = census(columns.load(data, labelled=False))  # raises again unless it was the labels
        logger.warning("Classes are not counted. %s", error)
    print(json_module.dumps(counts, indent=2)) if json else print_census(counts)
