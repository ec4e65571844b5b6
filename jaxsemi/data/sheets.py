"""The rows of a file or data frame, as text, before anyone knows which row is the header."""

import csv
import gzip
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize
from zipfile import ZipFile, is_zipfile

from jaxsemi.data.molecules import sdf_records
from jaxsemi.errors import InputError

HEADER_WITHIN = 500  # lines from the top
HEADER_CHARACTERS = 100_000  # above it: a wide table need not be searched to the last of those
LONGEST_LINE = 2**24  # characters; a gzip file could otherwise unpack to one endless line
LARGEST_WORKBOOK = 2**30  # bytes, unpacked: it is read whole
DELIMITERS = ",;\t|"
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

type Row = tuple[int, list[str]]  # with its line number


class Sheet(NamedTuple):
    """One way to read a source: with one delimiter, say, or one sheet of a workbook."""

    top: list[Row]  # those that may be the header
    below: Callable[[int], Iterator[Row]]  # the rows after a line
    delimiter: str = ""
    title: str = ""


def sheets(source: Any) -> list[Sheet]:
    """`source` is a path or a pandas DataFrame."""
    if not isinstance(source, Path):
        rows = source.astype(object).where(source.notna(), None).itertuples
        return [_of_values(lambda: chain([source.columns], rows(index=False)), headers=1)]
    if source.is_fifo() or source.is_char_device():  # a table is read several times
        raise InputError(f"{source} is a pipe, which can be read only once. Save it as a file.")
    if not source.is_file():
        raise InputError(f"Cannot read {source}: there is no such file. Check the path.")
    suffix = Path(source.name.lower().removesuffix(".gz")).suffix
    if suffix in WORKBOOKS:
        return _workbook(source)
    if suffix in (".parquet", ".pq"):
        return [_of_values(partial(_parquet, source), headers=1)]
    if suffix in (".sdf", ".sd"):
        return [_of_values(partial(_sdf, source, _sdf_names(source)), headers=1)]
    if suffix in (".smi", ".smiles", ".ism"):
        return [_smiles_file(source)]
    top = list(islice(lines(source), HEADER_WITHIN))
    top = top[: 1 + sum(size < HEADER_CHARACTERS for size in accumulate(map(len, top)))]
    return [
        Sheet(list(enumerate(_cells(top, each), 1)), partial(_delimited, source, each), each)
        for each in DELIMITERS
    ]


def opener(path: Path) -> Any:
    return gzip.open if path.suffix.lower() == ".gz" else open


def lines(path: Path) -> Iterator[str]:
    try:
        with opener(path)(path, "rt", encoding="utf-8-sig") as file:
            while line := file.readline(LONGEST_LINE):
                if len(line) == LONGEST_LINE:
                    raise InputError(f"{path} has a line of over {LONGEST_LINE:,} characters.")
                yield "\n" if line.isspace() else normalize("NFC", line)
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except (OSError, EOFError, zlib.error) as error:
        raise _unreadable(path, error) from None


def _cells(top: list[str], delimiter: str) -> Iterator[list[str]]:
    """Line by line, as a title may have quotes that never close."""
    for line in top:
        start = line[: csv.field_size_limit() - 1]
        yield next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))


def _delimited(path: Path, delimiter: str, after: int) -> Iterator[Row]:
    text, line = islice(lines(path), after, None), after + 1
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            yield line, row
            line = after + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check the quotes in this row.") from None


def _smiles_file(path: Path) -> Sheet:
    """A molecule and its name on each line. The header, if there is none, counts as line 0."""
    first = next((line for line in lines(path) if line.strip() and line[0] != "#"), "")
    separator, has_header = "\t" if "\t" in first else None, "smiles" in first.casefold()
    width = len(first.split(separator)) if has_header or separator else min(len(first.split()), 2)

    def below(after: int) -> Iterator[Row]:
        for number, line in islice(enumerate(lines(path), 1), after, None):
            if line.strip() and line[0] != "#":
                yield number, line.rstrip().split(separator, width - 1)

    names = ["smiles", "name", *(f"column {i}" for i in range(3, width + 1))][:width]
    return Sheet(list(islice(below(0), 1)) if has_header else [(0, names)], below, title="smi")


def _of_values(
    rows: Callable[[], Iterable[Iterable[Any]]], headers: int = HEADER_WITHIN, title: str = ""
) -> Sheet:
    def below(after: int) -> Iterator[Row]:
        for number, row in islice(enumerate(rows(), 1), after, None):
            yield number, list(map(_text, row))

    return Sheet(list(islice(below(0), headers)), below, title=title)


def _text(value: Any) -> str:
    """Workbooks and data frames hold the id 7 as 7.0."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None else normalize("NFC", str(value))


def _workbook(path: Path) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    if is_zipfile(path):
        with ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_WORKBOOK:
                raise InputError(
                    f"{path} unpacks to over {LARGEST_WORKBOOK:,} bytes. Save it as CSV."
                )
    try:
        with CalamineWorkbook.from_path(path) as book:
            every = {
                n: book.get_sheet_by_name(n, load_merged_cells=False).to_python(False)
                for n in book.sheet_names
            }
    except CalamineError as error:
        raise _unreadable(path, error) from None
    return [_of_values(rows.__iter__, title=name) for name, rows in every.items()]


def _parquet(path: Path) -> Iterator[Iterable[Any]]:
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:
            yield file.schema_arrow.names
            for batch in file.iter_batches(4096):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
    except ArrowException as error:
        raise _unreadable(path, error) from None


def _sdf_names(path: Path) -> list[str]:
    """Every property that any record has. The structure stands in for one that repeats it."""
    tags = (line.partition("<")[2].rpartition(">")[0] for line in lines(path) if line[0] == ">")
    return [name for name in dict.fromkeys(tags) if name and name.casefold() != "smiles"]


def _sdf(path: Path, names: list[str]) -> Iterator[Iterable[Any]]:
    yield "smiles", "title", *names
    for smiles, title, properties in sdf_records(lines(path)):
        yield smiles, title, *map(properties.get, names)


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"Cannot read {path} ({error}). Check that it is whole, and of this format.")
