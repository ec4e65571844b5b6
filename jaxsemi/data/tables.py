"""CSV and TSV files, as people and spreadsheets save them. Every cell is text."""

import csv
import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

from jaxsemi.errors import InputError
from jaxsemi.files import atomic

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
REMARK_NAMES = r"|unnamed:_\d+|index|name|(.*_)?(note|comment|remark)s?"  # columns for people
HEADER_WITHIN = 50  # lines from the top

_DELIMITERS = ",;\t|"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")

WriteRows = Callable[[Iterable[Iterable[Any]]], None]


@dataclass(frozen=True)
class Table:
    """A file whose header has been found. Iterating reads its rows, one at a time."""

    path: Path
    header: tuple[str, ...]
    header_line: int
    delimiter: str

    @classmethod
    def find(cls, path: str | os.PathLike[str], *patterns: str) -> Self | None:
        """The table under the first line that has, for each pattern, a column that matches it."""
        path = Path(path)
        with closing(_lines(path)) as lines:
            top = list(islice(lines, HEADER_WITHIN))
        tables = [
            cls(path, _header(text, delimiter), line, delimiter)
            for line, text in enumerate(top, 1)
            for delimiter in _DELIMITERS
        ]
        found = [table for table in tables if all(map(table.columns, patterns))]

        def rank(table: Table) -> tuple[bool, int, int]:
            named = sum(map(bool, table.header))
            return named == 1, table.header_line, -named  # a lone cell may be a title

        return min(found, key=rank, default=None)

    @classmethod
    def read(cls, path: str | os.PathLike[str], *names: str) -> Self:
        """The table that has the named columns."""
        if (table := cls.find(path, *map(exactly, names))) is None:
            raise no_header(Path(path), f"the columns {','.join(names)}")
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

    def require_rows(self) -> None:
        if not any(self):
            raise InputError(f"{self.path} has a header but no rows. Give a table with graphs.")

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {message}")

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and cells, one for each column. Blank lines are not rows."""
        lines = islice(_lines(self.path), self.header_line, None)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        header, width = list(self.header), len(self.header)
        line = self.header_line + 1
        try:
            for row in reader:
                cells = [_unescape(cell) if "'" in cell else cell.strip() for cell in row]
                if len(cells) != width and any(cells):
                    cells = self._fit(line, cells)
                # In a table of one column, "" is a row whose cell is empty.
                if (any(cells) or len(cells) == width == 1) and cells != header:
                    yield line, cells
                line = self.header_line + reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"{error}. Check the quotes in this row.") from None

    def _fit(self, line: int, cells: list[str]) -> list[str]:
        width = len(self.header)
        if any(cells[width:]):
            raise self.error(
                line,
                f"the row has {len(cells)} cells and the header {width}. "
                f"Put quotes around cells that hold {self.delimiter!r}.",
            )
        return (cells + [""] * width)[:width]


def plain_name(name: str) -> str:
    """A column's name in lower case, with single underscores between its words."""
    return "_".join(name.casefold().replace("_", " ").split())


def exactly(name: str) -> str:
    """The pattern that matches one column name."""
    return re.escape(plain_name(name))


def no_header(path: Path, needed: str) -> InputError:
    first = next((line.strip() for line in _lines(path) if line.strip()), None)
    found = "The file is empty." if first is None else f"It starts with {first[:200]!r}."
    return InputError(f"{path} needs a header row with {needed}. {found}")


def write_table(
    path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Iterable[Any]]
) -> None:
    """Write a CSV row by row, whole or not at all."""
    with atomic(path) as temporary, table_writer(temporary, header) as write:
        write(rows)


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


def _header(line: str, delimiter: str) -> tuple[str, ...]:
    start = line[: csv.field_size_limit() - 1]
    cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
    return tuple(map(_unescape, cells))


def _lines(path: Path) -> Generator[str]:
    remedy = 'Save it as "CSV UTF-8".'
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f"{path} is a workbook, which cannot be read. {remedy}")
    if path.is_fifo() or path.is_char_device():  # a table is read several times
        raise InputError(f"{path} is a pipe, which can be read only once. Save it as a file.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ("\n" if line.isspace() else normalize("NFC", line) for line in file)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. {remedy}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
