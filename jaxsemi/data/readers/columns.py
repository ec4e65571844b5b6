"""Columns that every kind of table may have, known by their usual names."""

import logging
from collections.abc import Collection, Sequence

import numpy as np

from jaxsemi.data.labels import LABEL_NAMES, RELATION_NAMES, companion
from jaxsemi.data.sheets import Row
from jaxsemi.data.tables import REMARK_NAMES, Table

logger = logging.getLogger(__name__)

SMILES_NAMES = r"(\w+_)?(canonical|isomeric)?smiles(_\w+)?"
# Of each kind, the surest comes first.
ID_NAMES = (
    "id",
    r"(mol|molecule|compound|cmpd|chembl|(molecule|cmpd)_chembl|drug|zinc|sample|graph)[_-]?id",
    r"(.*_)?sid",
    r"(.*_)?cid",
)
_LABEL_NAMES = (LABEL_NAMES, r"(.*_)?activity_outcome", "standard_value")
UNIT_NAMES = r"(.*_)?units?"
_NO_LABEL_NAMES = "|".join(
    [REMARK_NAMES, r"(.*_)?([sc]?id|name|inchi(_?key)?)", SMILES_NAMES, RELATION_NAMES, UNIT_NAMES]
)


def label_columns(table: Table, names: Sequence[str], taken: Collection[int | None]) -> list[int]:
    """Those that the user named, or one with a usual name, or else the only column that is left."""
    if names:
        return list(map(table.column, names))
    free = [column for column in range(len(table.header)) if column not in taken]
    usual = ([c for c in table.columns(pattern) if c in free] for pattern in _LABEL_NAMES)
    others = [column for column in free if column not in table.columns(_NO_LABEL_NAMES)]
    if (column := table.only("--label-column", next(filter(None, usual), others))) is None:
        return []
    if column not in table.columns(LABEL_NAMES):
        logger.info("Labels come from the column %r.", table.header[column])
    return [column]


def require_one_unit(table: Table, column: int) -> list[int | None]:
    """Refuse values of several units or assay types. Returns the columns that say which."""
    relation, unit = (companion(table, column, names) for names in (RELATION_NAMES, UNIT_NAMES))
    kind = None if unit is None else companion(table, column, r".*_type")
    for other in (c for c in (unit, kind) if c is not None):
        first: dict[str, int] = {}
        for line, cells in table:
            if (
                cells[column]
                and cells[other]
                and first.setdefault(cells[other], line)
                and len(first) > 1
            ):
                raise table.error(
                    line,
                    f"{table.header[other]} is {cells[other]!r} here, but {next(iter(first))!r} "
                    f"above, so {table.header[column]} mixes scales. Keep one kind.",
                )
    return [relation, unit, kind]


def graph_features(table: Table, rows: Sequence[Row], names: Sequence[str]) -> np.ndarray | None:
    """The columns of `--feature-column`. A gap is NaN."""
    remedy = "Give a category as columns of 0 and 1."
    columns = [table.numbers(rows, table.column(name), remedy, gaps=True) for name in names]
    return np.column_stack(columns) if columns else None


def mention(unused: Sequence[str]) -> None:
    if unused:
        logger.info("Not used: %s.", ", ".join(unused))


def unused(table: Table, taken: Collection[int | None]) -> tuple[str, ...]:
    return tuple(name for column, name in enumerate(table.header) if name and column not in taken)
