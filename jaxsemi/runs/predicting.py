"""`jaxsemi predict` and `explain`: graphs pass through a model a chunk at a time, into tables."""

import csv
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.readers.request import Chunk, Source
from jaxsemi.data.sources import chunks
from jaxsemi.data.tables import WriteRows, rows_of, table_writer
from jaxsemi.data.values import NUMBER
from jaxsemi.diagnostics import tables
from jaxsemi.diagnostics.explanations import explain
from jaxsemi.errors import InputError
from jaxsemi.files import atomic
from jaxsemi.methods.model import Model, report_unknown, report_unusable
from jaxsemi.methods.storage import load_model, model_file
from jaxsemi.runs.folder import OUTPUTS, RECORD
from jaxsemi.workers import spread_out

# For some graphs: a main table, a second one, and how many of their labels the model never met.
type Work = Callable[[GraphSet], tuple[tables.Columns, tables.Columns, int]]


def predict_run(
    run: Path,
    data: Source,
    out: Path,
    embeddings: Path | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    **options: Any,
) -> int:
    """`jaxsemi predict`, with the `options` of `load`. Returns the number of graphs.

    If anything fails, no file is changed.
    """
    model, paths = load_model(run), _checked(run, [data, options.get("nodes")], out, embeddings)
    if embeddings:
        tables.require_embeddings(model.method)
    work = partial(_predicted, model, embeddings is not None)
    return _write(work, _chunks_for(model, data, options), paths, overwrite, jobs)


def explain_run(
    run: Path,
    data: Source,
    out: Path,
    totals: Path | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    **options: Any,
) -> int:
    """`jaxsemi explain`, likewise."""
    model, paths = load_model(run), _checked(run, [data, options.get("nodes")], out, totals)
    return _write(
        partial(_explained, model), _chunks_for(model, data, options), paths, overwrite, jobs
    )


def _chunks_for(model: Model, data: Source, options: dict[str, Any]) -> Iterator[Chunk]:
    """The model knows its feature columns, so they need not be named again."""
    features = options.get("feature_column") or model.schema.graph_features
    return chunks(data, **options | {"labelled": False, "feature_column": features})


def _predicted(model: Model, embed: bool, graphs: GraphSet) -> tuple:
    said = model.predict(graphs, embed)
    vectors = tables.embeddings(graphs, said.embeddings) if embed else {}
    return tables.predictions(model, graphs, said), vectors, said.unknown


def _explained(model: Model, graphs: GraphSet) -> tuple:
    found, usable = explain(model, seen := model.conformed(graphs)), graphs.usable.any()
    seen = replace(seen, ids=graphs.ids[graphs.usable]) if usable else seen
    both = tables.contributions(model, seen, found), tables.totals(model, seen, found)
    return *(
        {name: column[: None if usable else 0] for name, column in table.items()} for table in both
    ), 0


def _done(work: Work, chunk: Chunk) -> tuple:
    return *work(graphs := chunk()), len(graphs), graphs.unusable


def _checked(run: Path, inputs: Sequence[Source], *outs: Path | None) -> list[Path | None]:
    """Not even --overwrite may replace an input, the model or the rest of its run."""
    model = model_file(run).resolve()
    of_run = [model.with_name(name) for name in (RECORD, *OUTPUTS)] * model.with_name(
        RECORD
    ).exists()
    taken = {
        model,
        *of_run,
        *(Path(path).resolve() for path in inputs if isinstance(path, str | Path)),
    }
    for path in map(Path, filter(None, outs)):
        if str(path) == "-":
            raise InputError(
                "A table cannot go to -, as it is written whole or not at all. Name a file."
            )
        if path.resolve() in taken or path.is_dir():
            raise InputError(
                f"{path} is a folder, an input, an output or a part of the run. Name another file."
            )
        taken.add(path.resolve())
    return [path and Path(path) for path in outs]


def _write(
    work: Work, pieces: Iterable[Chunk], paths: list[Path | None], overwrite: bool, jobs: int | None
) -> int:
    count, unknown, unusable = 0, 0, Counter[str]()
    writers: dict[Path, WriteRows] = {}
    with ExitStack() as files:
        for *parts, new, size, skipped in spread_out(partial(_done, work), pieces, jobs):
            for path, columns in zip(paths, parts, strict=True):
                if path and path not in writers:
                    temporary = files.enter_context(_new_or_same(path, overwrite))
                    writers[path] = files.enter_context(table_writer(temporary, list(columns)))
                if path:
                    writers[path](rows_of(columns))
            count, unknown, unusable = count + size, unknown + new, unusable + skipped
    report_unusable(unusable)
    report_unknown(unknown)
    return count


@contextmanager
def _new_or_same(path: Path, overwrite: bool) -> Iterator[Path]:
    """As `atomic`, but a file is replaced unasked only by its equal: commands can be repeated."""
    with atomic(path) as temporary:
        yield temporary
        taken = path.is_file() and path.stat().st_size and not overwrite
        if taken and not _same(temporary, path):
            raise InputError(f"{path} exists. Choose another name, or pass --overwrite.")


def _same(first: Path, second: Path) -> bool:
    """Up to the last digits, which depend on the order of sums, and so on threads and GPUs."""

    def alike(a: str, b: str) -> bool:
        measured = all("." in x and NUMBER.fullmatch(x) for x in (a, b))
        return a == b or (measured and math.isclose(float(a), float(b), rel_tol=1e-4, abs_tol=1e-6))

    with (
        first.open(encoding="utf-8") as new,
        second.open(encoding="utf-8", errors="replace") as old,
    ):
        cells = (chain.from_iterable(csv.reader(file)) for file in (new, old))
        return all(alike(a, b) for a, b in zip_longest(*cells, fillvalue="\0"))
