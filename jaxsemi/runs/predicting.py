"""`jaxsemi predict`: graphs pass through a model a chunk at a time, into tables."""

import filecmp
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.tables import WriteRows, table_writer
from jaxsemi.errors import InputError
from jaxsemi.files import atomic
from jaxsemi.methods.model import report_unknown, report_unusable
from jaxsemi.methods.storage import load_model
from jaxsemi.runs import tables


def predict_run(
    run: Path,
    chunks: Iterable[GraphSet],
    out: Path,
    embeddings: Path | None = None,
    overwrite: bool = False,
) -> int:
    """`jaxsemi predict`. Returns the number of graphs. If anything fails, no file is changed."""
    model, count, unknown, unusable = load_model(run), 0, 0, Counter[str]()
    if embeddings:
        tables.require_embeddings(model.method)
    writers: dict[Path, WriteRows] = {}
    with ExitStack() as files:
        for graphs in chunks:
            said = model.predict(graphs, embed=embeddings is not None)
            parts = {embeddings: tables.embeddings(graphs, said.embeddings)} if embeddings else {}
            for path, columns in (parts | {out: tables.predictions(model, graphs, said)}).items():
                if path not in writers:
                    temporary = files.enter_context(_new_or_same(Path(path), overwrite))
                    writers[path] = files.enter_context(table_writer(temporary, list(columns)))
                writers[path](tables.rows(columns))
            count, unknown = count + len(graphs), unknown + said.unknown
            unusable += graphs.unusable
    report_unusable(unusable)
    report_unknown(unknown)
    return count


@contextmanager
def _new_or_same(path: Path, overwrite: bool) -> Iterator[Path]:
    """As `atomic`, but a file is replaced unasked only by its equal: commands can be repeated."""
    with atomic(path) as temporary:
        yield temporary
        taken = path.is_file() and path.stat().st_size and not overwrite
        if taken and not filecmp.cmp(temporary, path, shallow=False):
            raise InputError(f"{path} exists. Choose another name, or pass --overwrite.")
