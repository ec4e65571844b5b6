"""Labels: which values are one class, which mean none, and the columns that hold them."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Int, Shaped

from jaxsemi.data.sheets import Row
from jaxsemi.data.tables import Table, plain_name
from jaxsemi.data.values import (
    FEW_KINDS,
    MEASUREMENT,
    MISSING,
    NUMBER,
    are_quantities,
    class_key,
    plain_value,
)
from jaxsemi.errors import InputError

logger = logging.getLogger(__name__)

UNLABELLED = -1
LABEL_NAMES = r"label|class|y"
RELATION_NAMES = r"(.*_)?(relation|qualifier|operator|modifier)"
_RELATION = re.compile(r"['\"]?([<>≤≥=~]*)['\"]?")


def encode_labels(y: Any) -> tuple[Shaped[np.ndarray, "classes"], Int[np.ndarray, "graphs"]]:
    """The classes, and the position among them of each label, or -1 where there is none.

    Classes are in numeric order if all are numbers. Each keeps its type. A number is spelled in
    its shortest way, and a word in its commonest.
    """
    values = as_values(y)
    keys = [class_key(value) for value in values]
    counts = Counter((key, type(v), v) for key, v in zip(keys, values, strict=True) if key)

    def preference(spelling: tuple) -> tuple:
        key, kind, value = spelling
        count = 0 if NUMBER.fullmatch(key) else counts[spelling]
        return -count, len(str(value)), str(value), kind is str

    spellings = {key: value for key, _, value in sorted(counts, key=preference, reverse=True)}
    order = sorted(spellings, key=lambda key: str(spellings[key]).strip())
    if all(map(NUMBER.fullmatch, order)):
        order.sort(key=float)
    code_of = {None: UNLABELLED} | {key: code for code, key in enumerate(order)}
    classes = [spellings[key] for key in order]
    numeric = all(isinstance(value, int | float | np.number | np.bool) for value in classes)
    return (
        np.array(classes, None if numeric else object),
        np.array([code_of[key] for key in keys], np.int64),
    )


def are_measurements(labels: Iterable[Any]) -> bool:
    """Whether labels, none of them missing, are amounts and not names of classes."""
    texts = [plain_value(label) or "" for label in labels]
    parsed = [found for text in set(texts) if (found := MEASUREMENT.fullmatch(text))]
    if len(parsed) < len(distinct := set(texts)):  # some may be mistyped, which an error will name
        fractional = len(distinct) > 2 and any(re.search(r"\d[.,]\d", text) for text in distinct)
        many = len(distinct) > FEW_KINDS or (fractional and 2 * len(distinct) > len(texts))
        return many and (2 * len(parsed) > len(distinct) or are_quantities(texts))
    values = np.array([float(found["number"]) for found in parsed])
    repeated = 4 * len(values) <= len(texts)
    if len(values) <= 2 or any(re.match(r"0\d", text) for text in texts):
        return False
    if any(found["relation"] for found in parsed) or (values % 1).any():
        return len(values) > FEW_KINDS / 2 or not repeated
    if values.min() in (0, 1) and np.ptp(values) + 1 == len(values):  # numbered classes
        return False
    sparse = np.ptp(values) > 2 * len(values)
    return (
        bool(sparse or not repeated)
        if len(values) > FEW_KINDS
        else bool(sparse and len(values) == len(texts) > FEW_KINDS / 2)
    )


def one_spelling(labels: Iterable[str | None]) -> Shaped[np.ndarray, "graphs"]:
    """Labels as a `GraphSet` holds them: one spelling for each class, and None for no class."""
    classes, codes = encode_labels([label and " ".join(label.split()) for label in labels])
    return np.array([*classes, None], object)[codes]


def cleaned(labels: np.ndarray, missing: Collection[Any] | None) -> np.ndarray:
    """One or more columns of text, without placeholders and in one spelling."""
    return np.apply_along_axis(lambda c: one_spelling(without_missing(c, missing)), 0, labels)


def without_missing(values: Sequence[Any] | np.ndarray, missing: Collection[Any] | None) -> list:
    """With None for each value that means unlabelled. A message counts those."""
    marks = set(map(class_key, MISSING if missing is None else missing))
    found = [
        bool(key := class_key(value)) and " ".join(str(key).split()) in marks for value in values
    ]
    if counts := Counter(str(value) for value, gone in zip(values, found, strict=True) if gone):
        listed = ", ".join(f"{text!r}: {count}" for text, count in counts.most_common())
        logger.info("%d labels count as missing (%s). See --missing.", counts.total(), listed)
    return [None if gone else value for value, gone in zip(values, found, strict=True)]


def label_cells(table: Table, rows: Sequence[Row], columns: Sequence[int]) -> np.ndarray:
    """A row of labels for each row. A relation such as > joins the value that it belongs to."""
    cells = np.full((len(rows), len(columns)), None)
    for place, column in enumerate(columns):
        cells[:, place] = table.cells(rows, column)
        if (relation := companion(table, column, RELATION_NAMES)) is not None:
            for row, (_, found) in zip(cells, rows, strict=True):
                sign = _RELATION.fullmatch(found[relation])
                if sign and sign[1].strip("=~") and NUMBER.fullmatch(row[place]):
                    row[place] = sign[1] + row[place]
    return cells


def companion(table: Table, column: int, pattern: str) -> int | None:
    """The column that says more of a label column, as `IC50 relation` does of `IC50 value`."""
    stem = re.split(r"[_(]", plain_name(table.header[column]))[0]
    found = [other for other in table.columns(pattern) if other != column]
    own = [other for other in found if plain_name(table.header[other]).startswith(f"{stem}_")]
    bare = [other for other in found if "_" not in plain_name(table.header[other])]
    return min(own or bare, key=lambda other: abs(other + 0.1 - column), default=None)


def as_values(y: Any) -> list[Any]:
    """One column of labels as plain Python values. What is masked is None."""
    if np.ma.isMaskedArray(y):
        y = np.where(np.ma.getmaskarray(y), np.array(None), y.data.astype(object))
    # A pandas column of whole numbers with gaps turns into floats unless asked for objects.
    array = y.to_numpy(object) if hasattr(y, "iloc") and y.ndim == 1 else np.asarray(y, object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"Labels must be one value for each graph, not of shape {array.shape}.")
    return [
        value.item() if getattr(value, "shape", None) in ((), (1,)) else value for value in array
    ]
