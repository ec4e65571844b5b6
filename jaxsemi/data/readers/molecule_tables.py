"""Tables with a molecule in each row."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import batched, dropwhile, islice
from typing import Any

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import LABEL_NAMES, label_cells
from jaxsemi.data.molecules import canonical, from_smiles, is_smiles
from jaxsemi.data.readers import columns
from jaxsemi.data.readers.archives import is_archive
from jaxsemi.data.readers.columns import ID_NAMES, SMILES_NAMES
from jaxsemi.data.readers.request import Chunk, Options, Source
from jaxsemi.data.sheets import Row
from jaxsemi.data.tables import Table, exactly, no_header, plain_name

logger = logging.getLogger(__name__)

CHUNK_ROWS = 2000
SAMPLE_ROWS = 50  # that show what a column holds
FEW_ROWS = 5  # among fewer, mostly invalid molecules point to no common cause


def read(source: Source, options: Options) -> Iterator[Chunk] | None:
    if is_archive(source):
        return None
    named = options.smiles_column
    if not (table := Table.find(source, exactly(named) if named else SMILES_NAMES)):
        if named:
            raise no_header(source, f"the column {named!r}")
        return None
    return _chunks(
        table, table.choose("--smiles-column", named, "smiles", SMILES_NAMES) or 0, options
    )


def read_by_content(source: Source, options: Options) -> Iterator[Chunk] | None:
    """For a table whose column of molecules has some other name."""
    for table in Table.candidates(source)[:5] if find_spec("rdkit") else ():
        width = len(table.header)
        rows = [cells for _, cells in islice(table.sheet.below(table.header_line), SAMPLE_ROWS)]
        rows = [cells for cells in rows if len(cells) == width]
        # A short code, such as N for no, may be a molecule by accident.
        valid = Counter(
            i for r in rows for i, c in enumerate(r) if c.strip()[2:] and is_smiles(c.strip())
        )
        found = [i for i in valid if 2 * valid[i] > len(rows) and not is_smiles(table.header[i])]
        if (smiles := table.only("--smiles-column", found)) is not None:
            logger.info("Molecules come from the column %r.", table.header[smiles])
            return _chunks(table, smiles, options)
    return None


def _chunks(table: Table, smiles: int, options: Options) -> Iterator[Chunk]:
    """The molecules, `CHUNK_ROWS` at a time."""
    flags = ("smiles_column", "label_column", "id_column", "feature_column", "ignore_column")
    options.allow("a table of molecules", *flags)
    table.require_rows()
    [ignored] = options.ignored(table)
    ids = _id_column(table, options.id_column, smiles, ignored)
    taken = {smiles, ids, *ignored, *map(table.column, options.feature_column)}
    labels = _label_columns(table, options, taken)
    for column in labels if options.labelled else ():
        taken |= {column, *columns.require_one_unit(table, column)}
    unused = columns.unused(table, {*taken, *labels})
    columns.mention(unused)
    numbered = _numbered(table, {*taken, *labels}) if ids is None else ()
    _require_molecules(table, list(islice(_rows(table, smiles, ids), CHUNK_ROWS // 10)), smiles)
    for part, rows in enumerate(batched(_rows(table, smiles, ids), CHUNK_ROWS, strict=False)):
        numbered_rows = enumerate(rows, part * CHUNK_ROWS + 1)
        names = [str(n) if ids is None else cells[ids] for n, (_, cells) in numbered_rows]
        found = label_cells(table, rows, labels) if labels else np.full((len(rows), 1), None)
        yield partial(
            _molecules,
            [cells[smiles] for _, cells in rows],
            tuple(map(plain_name, options.feature_column)),
            ids=np.array(names, object),
            labels=found if len(labels) > 1 else found[:, 0],
            label_names=tuple(table.header[column] for column in labels),
            features=columns.graph_features(table, rows, options.feature_column),
            unused=unused,
            numbered=numbered,
        )


def _molecules(smiles: list[str], graph_features: tuple[str, ...], /, **fields: Any) -> GraphSet:
    graphs = from_smiles(smiles)
    return replace(graphs, schema=graphs.schema._replace(graph_features=graph_features), **fields)


def _require_molecules(table: Table, rows: list[Row], smiles: int) -> None:
    bad = [
        (line, cells[smiles])
        for line, cells in rows
        if cells[smiles] and not is_smiles(cells[smiles])
    ]
    if 2 * len(bad) > max(len(rows), 2 * FEW_ROWS):
        raise table.error(
            bad[0][0],
            f"{bad[0][1][:60]!r} is no SMILES, and nor is most of its column. The cells may hold "
            "a name too, or be split wrongly. If the column is wrong, pass --smiles-column.",
        )


def _rows(table: Table, smiles: int, ids: int | None) -> Iterator[Row]:
    """Without those under the header that only describe the columns, as by their units."""
    return dropwhile(lambda row: ids is not None and not (row[1][smiles] or row[1][ids]), table)


def _id_column(table: Table, name: str | None, smiles: int, ignored: Sequence[int]) -> int | None:
    """The one that is named or plainly the id, or else the first likely one that can serve."""
    if (column := table.choose("--id-column", name, "id")) is not None and column not in ignored:
        if fault := _id_fault(table, column, smiles):
            raise table.error(*fault)
        return column
    titles = r"name|title" if table.sheet.title == "smi" else "title"
    for pattern in (*ID_NAMES[1:], r".*[_-]id|identifier", titles):
        for column in table.columns(pattern):
            if column in ignored:
                continue
            if not (fault := _id_fault(table, column, smiles)):
                logger.info("Ids come from the column %r.", table.header[column])
                return column
            if pattern == ID_NAMES[1]:
                raise table.error(*fault)
    return None


def _id_fault(table: Table, column: int, smiles: int) -> tuple[int, str] | None:
    """A blank id, or one that two molecules share. Looking takes 8 bytes a row."""
    hashes = np.fromiter((hash(cells[column]) for _, cells in table), np.int64)
    hashes.sort()
    repeated = set(hashes[1:][hashes[1:] == hashes[:-1]].tolist())
    first: dict[str, tuple[int, str]] = {}
    for line, cells in _rows(table, smiles, column):
        if not (name := cells[column]):
            return line, "the id is blank. Give each molecule an id, or drop the row."
        if hash(name) in repeated:
            earlier, molecule = first.setdefault(name, (line, cells[smiles]))
            if molecule != cells[smiles] and canonical(molecule) != canonical(cells[smiles]):
                return line, (
                    f"the id {name!r} is also on line {earlier}, with another molecule. "
                    "Make the ids unique, or choose another column with --id-column."
                )
    return None


def _label_columns(table: Table, options: Options, taken: set[int | None]) -> list[int]:
    names = options.label_column
    if options.labelled:
        return columns.label_columns(table, names, taken)
    if names and all(table.columns(exactly(name)) for name in names):
        return list(map(table.column, names))
    usual = [column for column in table.columns(LABEL_NAMES) if column not in taken]
    return usual if len(usual) == 1 else []


def _numbered(table: Table, taken: set[int | None]) -> tuple[str, ...]:
    """Unused columns of distinct whole numbers other than the positions, which could be ids."""
    rows = [cells for _, cells in islice(table, CHUNK_ROWS)]
    positions = [str(n) for n in range(1, len(rows) + 1)]
    return tuple(
        table.header[column]
        for column, cells in enumerate(map(list, zip(*rows, strict=True)))
        if column not in taken
        and all(map(str.isdigit, cells))
        and len(set(cells)) == len(cells) > 1
        and cells != positions
    )
