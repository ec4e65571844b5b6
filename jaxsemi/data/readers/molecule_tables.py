"""Tables with a molecule in each row."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import one_spelling
from jaxsemi.data.molecules import from_smiles
from jaxsemi.data.readers.archives import is_archive
from jaxsemi.data.readers.request import Options
from jaxsemi.data.tables import REMARK_NAMES, Table, exactly, no_header

logger = logging.getLogger(__name__)

CHUNK_ROWS = 2000
SMILES_NAMES = r"(\w+_)?(canonical|isomeric)?smiles(_\w+)?"

_ID_NAMES = r"(mol|molecule|compound|cmpd|chembl|molecule_chembl)_?id"
_LABEL_NAMES = r"label|class|y"
_NO_LABEL_NAMES = rf"{REMARK_NAMES}|(.*_)?(id|name)|{SMILES_NAMES}"


def read(path: Path, options: Options) -> Iterator[GraphSet] | None:
    if is_archive(path):
        return None
    named = options.smiles_column
    if not (table := Table.find(path, exactly(named) if named else SMILES_NAMES)):
        if named:
            raise no_header(path, f"the column {named!r}")
        return None
    options.allow("a table of molecules", "smiles_column", "label_column", "id_column")
    table.require_rows()
    return _chunks(table, options)


def _chunks(table: Table, options: Options) -> Iterator[GraphSet]:
    """The molecules, `CHUNK_ROWS` at a time."""
    smiles = _choose(table, "--smiles-column", options.smiles_column, "smiles", SMILES_NAMES)
    ids = _choose(table, "--id-column", options.id_column, "id", _ID_NAMES)
    labels = _label_column(table, options.label_column, options.labelled, taken={smiles, ids})
    if ids is not None:
        _check_ids(table, ids)
    rows = enumerate((cells for _, cells in table), 1)
    while chunk := list(islice(rows, CHUNK_ROWS)):
        yield replace(
            from_smiles([cells[smiles] for _, cells in chunk if smiles is not None]),
            ids=np.array([str(n) if ids is None else cells[ids] for n, cells in chunk], object),
            labels=one_spelling(None if labels is None else cells[labels] for _, cells in chunk),
        )


def _choose(table: Table, flag: str, name: str | None, *patterns: str) -> int | None:
    """The column that the user named, or else the one that fits the first pattern that any fits."""
    if name is not None:
        return table.column(name)
    return _only(table, flag, next(filter(None, map(table.columns, patterns)), []))


def _only(table: Table, flag: str, columns: list[int]) -> int | None:
    if len(columns) > 1:
        names = ", ".join(table.header[column] for column in columns)
        raise table.error(table.header_line, f"choose one of these columns with {flag}: {names}.")
    return columns[0] if columns else None


def _label_column(
    table: Table, name: str | None, labelled: bool, taken: set[int | None]
) -> int | None:
    if name is not None and (labelled or table.columns(exactly(name))):
        return table.column(name)
    named = [column for column in table.columns(_LABEL_NAMES) if column not in taken]
    if not labelled:
        return named[0] if len(named) == 1 else None
    others = set(range(len(table.header))) - taken - set(table.columns(_NO_LABEL_NAMES))
    column = _only(table, "--label-column", named or sorted(others))
    if column is not None and not named:
        logger.info("Labels come from the column %r.", table.header[column])
    return column


def _check_ids(table: Table, column: int) -> None:
    """Refuse blank and repeated ids before any molecule is parsed, in 8 bytes a row."""
    hashes = np.fromiter((hash(cells[column]) for _, cells in table), np.int64)
    hashes.sort()
    suspects = {hash(""), *hashes[1:][hashes[1:] == hashes[:-1]].tolist()}
    first_line: dict[str, int] = {}
    for line, cells in table:
        if not (name := cells[column]):
            raise table.error(line, "the id is blank. Give each molecule an id, or drop the row.")
        if hash(name) in suspects and first_line.setdefault(name, line) != line:
            raise table.error(
                line,
                f"the id {name!r} is also on line {first_line[name]}. "
                "Make the ids unique, or choose another column with --id-column.",
            )
