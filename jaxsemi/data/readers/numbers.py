"""Text files whose lines are numbers, parsed a block at a time so that the work stays in cache."""

import io
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np
from jaxtyping import Bool, Int, Num

from jaxsemi.data.readers.archives import Member
from jaxsemi.errors import InputError

NOT_FINITE = "a value is not a finite number. Replace it with one."

_BLOCK_BYTES = 2**18
_MAX_DIGITS = 9  # what 32 bits always hold


class Numbers:
    """The values of a file, end to end. A row is a line that is not blank.

    Commas and white space separate values, and a word that is no number has the value NaN.
    """

    def __init__(self, file: Member) -> None:
        self.file, self._data = file, file.read()
        if b"\0" in self._data:
            raise InputError(f"{file} is not plain text. Save it as UTF-8.")
        values, widths = zip(*map(_parse, _blocks(self._data)), strict=True)
        self.values: Num[np.ndarray, "values"] = np.concatenate(values)
        self._line_widths = np.concatenate(widths)
        self.widths: Int[np.ndarray, "rows"] = self._line_widths[self._line_widths > 0]

    def table(self, width: int | None = None) -> Num[np.ndarray, "rows width"]:
        """The rows, which must be finite numbers and as long as `width`, or else as the first."""
        width = width or (int(self.widths[0]) if len(self.widths) else 1)
        self.refuse(self.widths != width, f"expected {width} values. Complete or remove the line.")
        table = self.values.reshape(-1, width)
        self.refuse(~np.isfinite(table), NOT_FINITE)
        return table

    def integers(self, width: int | None = None) -> Int[np.ndarray, "rows width"]:
        table = self.table(width)
        self.refuse(not_whole(table), "expected whole numbers of up to 15 digits. Correct it.")
        return table if table.dtype.kind == "i" else table.astype(np.int64)

    def texts(self, rows: Int[np.ndarray, "chosen"]) -> Iterator[str]:
        """The lines of some rows, in rising order, as they are written."""
        lines = io.BytesIO(self._data)
        for step in np.diff(self._lines[rows], prepend=-1).tolist():
            yield next(islice(lines, step - 1, None)).decode(errors="replace").strip()

    def refuse(
        self, wrong: Bool[np.ndarray, "rows ..."], message: str, rows: np.ndarray | None = None
    ) -> None:
        """Fail at the first row where anything is wrong. `rows` says which rows `wrong` covers."""
        if wrong.any():
            first = int(np.unravel_index(wrong.argmax(), wrong.shape)[0])
            raise self.error(first if rows is None else rows[first], message)

    def error(self, row: int, message: str) -> InputError:
        text = next(self.texts(np.array([row])))
        return InputError(f"{self.file}, line {self._lines[row] + 1} ({text[:40]!r}): {message}")

    @cached_property
    def _lines(self) -> Int[np.ndarray, "rows"]:
        return np.flatnonzero(self._line_widths)


def not_whole(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "i":
        return np.zeros(values.shape, bool)
    return (values != np.round(values)) | (np.abs(values) >= 1e15)


def _blocks(data: bytes) -> Iterator[bytes]:
    """Whole lines, the last one included, with a space in place of each comma."""
    start = 0
    while end := data.find(b"\n", start + _BLOCK_BYTES) + 1:
        yield data[start:end].replace(b",", b" ")
        start = end
    yield data[start:].replace(b",", b" ") + b"\n"


def _parse(block: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The values of a block, and how many each line has."""
    chars = np.frombuffer(block, np.uint8)
    inside = (chars != 32) & (chars - 9 > 4)  # neither a space nor one of \t \n \v \f \r
    ends = np.flatnonzero(inside[:-1] > inside[1:])
    widths = np.diff(np.searchsorted(ends, np.flatnonzero(chars == 10)), prepend=0)
    values = _naturals(chars, inside, ends)
    return _floats(block.split()) if values is None else values, widths.astype(np.int32)


def _naturals(chars: np.ndarray, inside: np.ndarray, ends: np.ndarray) -> np.ndarray | None:
    """The words that end at `ends`, if all are short runs of digits: the usual case, made fast."""
    digits = (chars - ord("0")) * inside
    if digits.max() > 9:
        return None
    values, reaches = np.zeros(len(ends), np.int32), inside.copy()
    for place in range(_MAX_DIGITS):
        # reaches[i]: the word at i began at least `place` characters earlier.
        shifted = np.roll(digits, place) * reaches
        values += shifted.take(ends) * np.int32(10**place)
        reaches &= np.roll(inside, place + 1)
        if not reaches.any():
            return values
    return None


def _floats(words: list[bytes]) -> np.ndarray:
    return np.fromiter(map(_float, words), np.float64, len(words))


def _float(word: bytes) -> float:
    try:
        return float(word)
    except ValueError:
        return np.nan
