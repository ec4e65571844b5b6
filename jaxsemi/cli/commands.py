"""The commands."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import FlagCreatePairsOff, UseAppendAction, arg

import jaxsemi
from jaxsemi import FewShotSettings, InputError, Settings
from jaxsemi.cli import printing
from jaxsemi.cli.options import Cluster, Columns, Workers

Data = Annotated[str, arg(metavar="DATA")]
Run = Annotated[Path, arg(metavar="RUN")]
Task = Literal["classify", "regress"] | None
Networks = Annotated[Settings, arg(name="network")]
Flag = FlagCreatePairsOff[bool]

COLUMNS, CLUSTER, SETTINGS, FEW_SHOT_SETTINGS = Columns(), Cluster(), Settings(), FewShotSettings()
WORKERS = Workers()
DEFAULT_METHOD, METHODS = next(iter(jaxsemi.METHODS)), ", ".join(jaxsemi.METHODS)
FEW_SHOT_METHODS = ", ".join(jaxsemi.FEW_SHOT_METHODS)
COMPARED = ("three-view", "paper", "gin", "diffpool")

logger = logging.getLogger(__name__)


def fit(
    data: Data,
    /,
    *,
    out: Path,
    labels: UseAppendAction[tuple[Path, ...]] = (),
    task: Task = None,
    find: Annotated[str | None, arg(metavar="CLASS|high|low")] = None,
    method: Annotated[str, arg(help=f"One of {METHODS}.")] = DEFAULT_METHOD,
    seed: int = 0,
    suggestions: int = 50,
    cross_validate: Flag = False,
    folds: int = 5,
    embeddings: Flag = False,
    overwrite: Flag = False,
    columns: Columns = COLUMNS,
    settings: Networks = SETTINGS,
) -> None:
    """Train on a partly labelled collection, and write predictions, a model and a report.

    Args:
        data: A data set's name, or a path to molecules, an edge table, a TU set or adjacency lists.
        out: The folder for the results. The same command resumes a run that was cut short.
        labels: A table with the columns id,label, which replaces the labels in DATA; or a
            filled-in label_next.csv, which adds to them. Repeat it for several.
        task: Whether the labels are classes or measurements, where they could be either.
        find: Suggest the graphs most likely to be hits, and not those that teach most.
        seed: Fixes all randomness.
        suggestions: How many graphs to list in label_next.csv.
        cross_validate: Also estimate accuracy by training the whole method once for each fold.
        folds: How many folds that takes.
        embeddings: Also write embeddings.csv.
        overwrite: Replace an earlier run in the folder.
    """
    graphs = _labelled(data, labels, columns)
    record = jaxsemi.fit_run(
        graphs,
        out,
        method=method,
        seed=seed,
        task=task,
        find=find,
        suggestions=suggestions,
        cross_validate=folds if cross_validate else None,
        embeddings=embeddings,
        overwrite=overwrite,
        inputs=[Path(data), *labels, *filter(None, [columns.nodes])],
        **vars(settings),
    )
    printing.print_run(record, out)


def predict(
    run: Run,
    data: Data,
    /,
    *,
    out: Path,
    embeddings: Path | None = None,
    overwrite: Flag = False,
    columns: Columns = COLUMNS,
    workers: Workers = WORKERS,
) -> None:
    """Predict for new graphs with a trained model.

    Args:
        run: The folder that fit wrote, or a saved model.
        data: The new graphs, with the same features as the old.
        out: The table of predictions to write.
        embeddings: Also write the graphs' embeddings, to this table.
        overwrite: Replace those tables if they exist.
    """
    with workers.joined() as jobs:
        count = jaxsemi.predict_run(run, data, out, embeddings, overwrite, jobs, **columns.options)
    logger.info("Wrote %d rows to %s.", count, out)


def explain(
    run: Run,
    data: Data,
    /,
    *,
    out: Path,
    totals: Path | None = None,
    overwrite: Flag = False,
    columns: Columns = COLUMNS,
    workers: Workers = WORKERS,
) -> None:
    """Say how far each node pushes its graph towards the predicted class, or a higher value.

    Args:
        run: The folder that fit wrote, or a saved model.
        data: The graphs to explain.
        out: The table to write, with the columns id,node,contribution.
        totals: Also write each graph's score, and the remainder that no node accounts for.
        overwrite: Replace those tables if they exist.
    """
    with workers.joined() as jobs:
        count = jaxsemi.explain_run(run, data, out, totals, overwrite, jobs, **columns.options)
    logger.info("Explained %d graphs in %s.", count, out)


def evaluate(
    data: Data,
    /,
    *,
    label_rate: float = 0.1,
    label_count: int | None = None,
    task: Task = None,
    seeds: int = 10,
    method: Annotated[tuple[str, ...], arg(help=f"One or more of {METHODS}.")] = (DEFAULT_METHOD,),
    split: str = "random",
    json: Flag = False,
    columns: Columns = COLUMNS,
    settings: Networks = SETTINGS,
    cluster: Cluster = CLUSTER,
) -> None:
    """Hide most labels of a labelled collection, train, and score the hidden ones.

    Args:
        data: A data set's name, such as MiniGC or NCI1, or a path.
        label_rate: The share of each class that keeps its labels.
        label_count: Or else how many labels each column keeps.
        task: Whether the labels are classes or measurements, where they could be either.
        seeds: How many runs, with seeds from 0. They spread over all devices.
        split: random, scaffold (for molecules), or a table with the columns id,split.
        json: Print JSON, with each seed's scores.
    """
    first_host = cluster.join()
    result = {"data": data} | jaxsemi.evaluate(
        columns.load(data),
        methods=method,
        label_rate=label_rate,
        label_count=label_count,
        task=task,
        seeds=seeds,
        split=split,
        verbose=first_host,
        **vars(settings),
    )
    if first_host:
        printing.print_json(result) if json else printing.print_evaluation(result)


def fewshot(
    data: Data,
    /,
    *,
    test_classes: tuple[str, ...] = (),
    method: Annotated[tuple[str, ...], arg(help=f"One or more of {FEW_SHOT_METHODS}.")] = COMPARED,
    episodes: int = 500,
    seeds: int = 1,
    json: Flag = False,
    columns: Columns = COLUMNS,
    settings: FewShotSettings = FEW_SHOT_SETTINGS,
    cluster: Cluster = CLUSTER,
) -> None:
    """Train on some classes, and score how well the others are learnt from a few examples.

    Args:
        data: mini-REM12K, mini-MGCD, or any labelled collection by name or path.
        test_classes: The classes that training never sees. The two mini sets have their own.
        episodes: How many test episodes each seed has.
        seeds: How many runs, with seeds from 0. They spread over all devices.
        json: Print JSON, with each seed's scores.
    """
    first_host = cluster.join()
    result = {"data": data} | jaxsemi.evaluate_few_shot(
        data if data.casefold() in ("mini-rem12k", "mini-mgcd") else columns.load(data),
        test_classes=test_classes,
        methods=method,
        episodes=episodes,
        seeds=seeds,
        verbose=first_host,
        **vars(settings),
    )
    if first_host:
        printing.print_json(result) if json else printing.print_few_shot(result)


def inspect(data: Data, /, *, json: Flag = False, columns: Columns = COLUMNS) -> None:
    """Count the graphs, nodes, edges and classes of a collection.

    Args:
        data: A data set's name, or a path.
        json: Print JSON.
    """
    try:
        counts = jaxsemi.describe(columns.load(data))
    except InputError as error:
        if columns.label_column:
            raise
        # This raises again, unless the fault was in the labels.
        counts = jaxsemi.describe(columns.load(data, labelled=False))
        logger.warning("Classes are not counted. %s", error)
    printing.print_json(counts) if json else printing.print_counts(counts)


def _labelled(data: str, labels: tuple[Path, ...], columns: Columns) -> "jaxsemi.GraphSet":
    if not labels:
        return columns.load(data)
    graphs = columns.load(data, labelled=all(map(jaxsemi.adds_labels, labels)))
    return jaxsemi.relabel(graphs, labels, columns.label_column, columns.missing or None)
