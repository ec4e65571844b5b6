"""The classes of graphs: which values are one class, and files that assign them by id."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from jaxtyping import Int, Shaped

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.tables import NUMBER, Table
from jaxsemi.errors import InputError

logger = logging.getLogger(__name__)

UNLABELLED = -1
PLACEHOLDERS = ("na", "n/a", "#n/a", "nan", "null", "?")  # what other tools write for no value

_WHOLE = re.compile(r"\+?(0|-?[1-9]\d*)(\.0*)?", re.ASCII)


def class_key(value: Any) -> str | None:
    """Text that is equal for all spellings of a class, and None for no class.

    1, 1.0 and "1.0" give "1". Other text, such as "007", "1e5" or "None", stays as it is.
    """
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    text = str(value).strip()
    if text in ("", "nan", "NaN"):
        return None
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def encode_labels(y: Any) -> tuple[Shaped[np.ndarray, "classes"], Int[np.ndarray, "graphs"]]:
    """The classes, and the position among them of each label, or -1 where there is none.

    Classes are in numeric order if all are numbers. Each keeps its type and its shortest spelling.
    """
    values = _values(y)
    keys = [class_key(value) for value in values]
    spellings: dict[str, Any] = {}
    for key, value in zip(keys, values, strict=True):
        if key is not None and _brevity(value) <= _brevity(spellings.get(key, value)):
            spellings[key] = value
    order = sorted(spellings)
    if all(map(NUMBER.fullmatch, order)):
        order.sort(key=float)
    code_of = {None: UNLABELLED} | {key: code for code, key in enumerate(order)}
    classes = [spellings[key] for key in order]
    numeric = all(isinstance(value, int | float | np.number | np.bool) for value in classes)
    return (
        np.array(classes, None if numeric else object),
        np.array([code_of[key] for key in keys], np.int64),
    )


def one_spelling(labels: Iterable[str | None]) -> Shaped[np.ndarray, "graphs"]:
    """Labels as a `GraphSet` holds them: one spelling for each class, and None for no class."""
    classes, codes = encode_labels(list(labels))
    return np.array([*classes, None], object)[codes]


def read_labels(
    paths: Sequence[str | os.PathLike[str]], graphs: GraphSet
) -> Shaped[np.ndarray, "graphs"]:
    """Each graph's label from tables with the columns id,label. Omitted or blank is None."""
    labels = one_spelling(read_by_id(paths, graphs, "label"))
    mention_placeholders(labels)
    return labels


def mention_placeholders(labels: Iterable[str | None]) -> None:
    """Point out a class that may have been meant as no class."""
    for label in set(labels):
        if label and label.casefold() in PLACEHOLDERS:
            logger.warning("%r counts as a class. If it means unlabelled, leave it blank.", label)


def read_by_id(
    paths: Sequence[str | os.PathLike[str]], graphs: GraphSet, column: str, *, fold: bool = False
) -> Shaped[np.ndarray, "graphs"]:
    """The one value that tables give to each graph, or None. `fold` puts values in lower case."""
    values = np.full(len(graphs), None)
    origins: dict[int, tuple[Table, int]] = {}
    for table, line, index, value in _rows_by_id(paths, graphs, column):
        value = value.casefold() if fold else value
        if (key := class_key(value)) is None:
            continue
        first, first_line = origins.setdefault(index, (table, line))
        if class_key(values[index]) not in (None, key):
            raise table.error(
                line,
                f"id {graphs.ids[index]!r} has the {column} {value!r} here, but {values[index]!r} "
                f"in {first.path}, line {first_line}. Keep one of them.",
            )
        values[index] = value
    return values


def _rows_by_id(
    paths: Sequence[str | os.PathLike[str]], graphs: GraphSet, column: str
) -> Iterator[tuple[Table, int, int, str]]:
    index_of = {name: index for index, name in enumerate(graphs.ids)}
    for path in paths:
        table = Table.read(path, "id", column)
        id_column, value_column = table.column("id"), table.column(column)
        for line, cells in table:
            name = cells[id_column]
            # A data frame with a gap in its ids writes 7 as 7.0.
            if (index := index_of.get(name, index_of.get(class_key(name)))) is None:
                raise table.error(
                    line,
                    f"no graph has the id {name!r}. Correct or remove the row. The ids of the data "
                    f"run from {graphs.ids[0]!r} to {graphs.ids[-1]!r}.",
                )
            yield table, line, index, cells[value_column]


def _values(y: Any) -> list[Any]:
    # A pandas column of whole numbers with gaps turns into floats unless asked for objects.
    array = y.to_numpy(object) if hasattr(y, "iloc") and y.ndim == 1 else np.asarray(y, object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"Labels must be one value for each graph, not of shape {array.shape}.")
    return [
        value.item() if getattr(value, "shape", None) in ((), (1,)) else value for value in array
    ]


def _brevity(value: Any) -> tuple[int, str, bool]:
    return len(text := str(value)), text, isinstance(value, str)
