"""Tables, as people and spreadsheets save them. Every cell is text."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from jaxsemi.data.sheets import HEADER_WITHIN, Row, Sheet, sheets
from jaxsemi.data.values import NUMBER, Refusal, numbers, with_decimal_points
from jaxsemi.errors import InputError
from jaxsemi.files import atomic

REMARK_NAMES = r"|unnamed:_\d+|index|name|title|(.*_)?(note|comment|remark)s?"  # columns for people
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

WriteRows = Callable[[Iterable[Iterable[Any]]], None]


@dataclass(frozen=True)
class Table:
    """A source whose header has been found. Iterating reads its rows, one at a time."""

    path: str  # as messages name it
    header: tuple[str, ...]
    header_line: int
    sheet: Sheet

    @classmethod
    def candidates(cls, source: Any) -> list[Self]:
        """Every row that could be the header of a file or DataFrame, the likeliest first."""
        source = Path(source) if isinstance(source, str | os.PathLike) else source
        tables = [
            cls(name_of(source), tuple(map(_unescape, cells)), line, sheet)
            for sheet in sheets(source)
            for line, cells in sheet.top
        ]

        def rank(table: Table) -> tuple[bool, int, int]:
            named = sum(map(bool, table.header))
            return named <= 1, table.header_line, -named  # a lone cell may be a title

        return sorted(tables, key=rank)

    @classmethod
    def find(cls, source: Any, *patterns: str) -> Self | None:
        """The table under the first line that has, for each pattern, a column that matches it."""
        found = [table for table in cls.candidates(source) if all(map(table.columns, patterns))]
        if len(titles := dict.fromkeys(table.sheet.title for table in found)) > 1:
            raise InputError(
                f"{found[0].path} has such a table on each of the sheets {', '.join(titles)}. "
                "Save the one that you mean as a file of its own."
            )
        return found[0] if found else None

    @classmethod
    def read(cls, source: Any, *names: str) -> Self:
        """The table that has the named columns."""
        if (table := cls.find(source, *map(exactly, names))) is None:
            raise no_header(source, f"the columns {','.join(names)}")
        return table

    def columns(self, pattern: str) -> list[int]:
        """The columns whose name, as `plain_name` gives it, matches a regular expression."""
        return [i for i, name in enumerate(self.header) if re.fullmatch(pattern, plain_name(name))]

    def column(self, name: str) -> int:
        found = self.columns(exactly(name))
        found = [i for i in found if len(found) == 1 or self.header[i] == name]
        if len(found) != 1:
            raise self.error(
                self.header_line,
                f"exactly one column must be named {name!r}, but the columns are "
                f"{', '.join(self.header)}. Check the name.",
            )
        return found[0]

    def choose(self, flag: str, name: str | None, *patterns: str) -> int | None:
        """The column that the user named, or else the one that fits the earliest pattern."""
        if name is not None:
            return self.column(name)
        return self.only(flag, next(filter(None, map(self.columns, patterns)), []))

    def only(self, flag: str, columns: Sequence[int]) -> int | None:
        if len(columns) > 1:
            names = ", ".join(self.header[column] for column in columns)
            raise self.error(self.header_line, f"choose one of these columns with {flag}: {names}.")
        return columns[0] if columns else None

    def cells(self, rows: Sequence[Row], column: int) -> Sequence[str]:
        """A column of some rows, with any decimal commas made points."""
        cells = [row[column] for _, row in rows]
        return with_decimal_points(cells, self.sheet.delimiter, self._refusal(rows, column))

    def numbers(
        self, rows: Sequence[Row], column: int, remedy: str = "", gaps: bool = False
    ) -> np.ndarray:
        return numbers(self.cells(rows, column), self._refusal(rows, column, remedy), gaps)

    def _refusal(self, rows: Sequence[Row], column: int, remedy: str = "") -> Refusal:
        return lambda place, fault: self.error(
            rows[place][0], f"{self.header[column]} is {rows[place][1][column]!r}, {fault} {remedy}"
        )

    def require_rows(self) -> None:
        if not any(self):
            raise InputError(f"{self.path} has a header but no rows. Give a table with graphs.")

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {message}")

    def __iter__(self) -> Iterator[Row]:
        """Each row's line number and cells, one for each column. Blank lines are not rows."""
        header, width = list(self.header), len(self.header)
        for line, row in self.sheet.below(self.header_line):
            cells = [_unescape(cell) if "'" in cell else cell.strip() for cell in row]
            if len(cells) != width and any(cells):
                cells = self._fit(line, cells)
            # In a table of one column, "" is a row whose cell is empty.
            if (any(cells) or len(cells) == width == 1) and cells != header:
                yield line, cells

    def _fit(self, line: int, cells: list[str]) -> list[str]:
        width = len(self.header)
        if any(cells[width:]):
            raise self.error(
                line,
                f"the row has {len(cells)} cells and the header {width}. "
                f"Put quotes around cells that hold {self.sheet.delimiter!r}.",
            )
        return (cells + [""] * width)[:width]


def plain_name(name: str) -> str:
    """A column's name in lower case, with single underscores between its words."""
    return "_".join(name.casefold().replace("_", " ").split())


def exactly(name: str) -> str:
    """The pattern that matches one column name."""
    return re.escape(plain_name(name))


def name_of(source: Any) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else "The DataFrame"


def no_header(source: Any, needed: str) -> InputError:
    first = next((table for table in Table.candidates(source) if any(table.header)), None)
    start = first and (first.sheet.delimiter or ",").join(first.header)[:200]
    found = f"It starts with {start!r}." if first else "The file is empty."
    return InputError(
        f"{name_of(source)} needs a header row, in its first {HEADER_WITHIN} lines, with {needed}. "
        f"{found}"
    )


def write_table(
    path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Iterable[Any]]
) -> None:
    """Write a CSV row by row, whole or not at all."""
    with atomic(path) as temporary, table_writer(temporary, header) as write:
        write(rows)


def rows_of(columns: dict[str, np.ndarray]) -> Iterator[tuple]:
    """Named columns as rows to write. Numbers keep 7 significant digits, and NaN is blank."""

    def cells(column: np.ndarray) -> Any:
        if column.dtype.kind != "f":
            return column
        return [None if value != value else float(f"{value:.7g}") for value in column.tolist()]

    for start in range(0, len(columns["id"]), 1024):
        yield from zip(*(cells(c[start : start + 1024]) for c in columns.values()), strict=True)


@contextmanager
def table_writer(path: Path, header: Sequence[str]) -> Iterator[WriteRows]:
    """A function that appends rows to a new CSV. None becomes a blank.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `Table` removes.
    """
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_escape, header))
        yield lambda rows: writer.writerows(map(_escape, row) for row in rows)


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not NUMBER.fullmatch(text)


def _escape(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell


def _unescape(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell
