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
from jaxsemi.model import Model, report_unknown, report_unusable
from jaxsemi.runs import tables


def predict_to_tables(
    model: Model, chunks: Iterable[GraphSet], out: Path, embeddings: Path | None, overwrite: bool
) -> int:
    """Returns the number of graphs. If anything fails, no file is changed."""
    if embeddings:
        tables.require_embeddings(model.method)
    count, unknown, unusable = 0, 0, Counter[str]()
    with ExitStack() as files:

        def table(path: Path, header: list[str]) -> WriteRows:
            temporary = files.enter_context(_new_or_same(path, overwrite))
            return files.enter_context(table_writer(temporary, header))

        for graphs in chunks:
            prediction = model.predict(graphs, embed=embeddings is not None)
            if count == 0:
                if embeddings:
                    header = tables.embedding_header(prediction.embeddings)
                    write_vectors = table(embeddings, header)
                write = table(out, tables.prediction_header(model, graphs))
            write(tables.prediction_rows(model, graphs, prediction))
            if embeddings:
                write_vectors(tables.embedding_rows(graphs, prediction.embeddings))
            count += len(graphs)
            unknown += model.unknown_labels(graphs)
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
