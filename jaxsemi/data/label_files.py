"""Tables that give labels, or parts of a split, to graphs by id."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import LABEL_NAMES, cleaned, label_cells, without_missing
from jaxsemi.data.readers.columns import ID_NAMES, label_columns
from jaxsemi.data.tables import Table, exactly, no_header
from jaxsemi.data.values import NUMBER, class_key, plain_value
from jaxsemi.errors import InputError

logger = logging.getLogger(__name__)

_ID_NAMES = (*ID_NAMES, "graph|network|name")


def relabel(
    graphs: GraphSet,
    sources: Sequence[Any],
    label_column: Sequence[str] = (),
    missing: Collection[Any] | None = None,
) -> GraphSet:
    """The graphs with labels from tables, as `--labels` gives them.

    A filled-in `label_next.csv` or `suspect_labels.csv` adds to the labels. Any other table
    replaces those in the data. A later table corrects an earlier one.
    """
    tables = list(map(_with_ids, sources))
    own = dict(zip(graphs.label_names or ["label"], graphs.label_table.T.copy(), strict=True))
    if not all(map(adds_labels, tables)):
        if count := np.not_equal(graphs.labels, np.array(None)).sum():
            logger.info(
                "The %d labels in the data are set aside, as --labels replaces them.", count
            )
        own = {}
    for table in tables:
        rows, corrected = list(table), 0
        for name, column in _columns(table, list(own) or label_column, label_column).items():
            cells = without_missing(label_cells(table, rows, [column])[:, 0], missing)
            new, old = by_id(table, graphs, cells), own.setdefault(name, np.full(len(graphs), None))
            given = np.not_equal(new, np.array(None))
            pairs = zip(old[given], new[given], strict=True)
            corrected += sum(class_key(a) not in (None, class_key(b)) for a, b in pairs)
            old[given] = new[given]
        if corrected:
            logger.info("%s corrects %d earlier labels.", table.path, corrected)
    labels = cleaned(np.column_stack(list(own.values())), ())
    if set(map(class_key, labels.flat)) - {None, *map(class_key, graphs.labels.flat)}:
        graphs = replace(graphs, task=None)  # these are not the format's own classes
    return replace(graphs, labels=labels[:, 0] if len(own) == 1 else labels, label_names=tuple(own))


def adds_labels(source: Any) -> bool:
    """Whether a table is one that `fit` wrote to be filled in."""
    table = source if isinstance(source, Table) else _with_ids(source)
    return _is_ours(table) and not table.columns("status")


def by_id(table: Table, graphs: GraphSet, cells: Sequence[Any]) -> np.ndarray:
    """The one value that a table gives to each graph, or None. `cells` has one for each row."""
    values, first_line = np.full(len(graphs), None), dict[int, int]()
    for (line, indices), value in zip(_matches(table, graphs), cells, strict=True):
        if (key := class_key(value)) is None:
            continue
        if class_key(earlier := values[indices[0]]) not in (None, key):
            raise table.error(
                line,
                f"id {graphs.ids[indices[0]]!r} has the label {value!r} here, but {earlier!r} "
                f"in {table.path}, line {first_line[indices[0]]}. Keep one of them.",
            )
        values[indices] = value
        first_line.setdefault(indices[0], line)
    return values


def _with_ids(source: Any) -> Table:
    table = Table.find(source, "id") or Table.find(source, "|".join(_ID_NAMES))
    if table is None:
        raise no_header(source, "the columns id,label")
    return table


def _is_ours(table: Table) -> bool:
    return all(table.columns(f"(.*:)?({n})") for n in ("prediction", "confidence|lower", "label"))


def _columns(table: Table, known: Sequence[str], asked: Sequence[str]) -> dict[str, int]:
    """The table's label columns, by the name that each has among those that are `known`."""
    if prefixed := table.columns(".+:label"):
        return {table.header[column].rpartition(":")[0]: column for column in prefixed}
    if len(known) <= 1 and not (asked and table.columns(exactly(asked[0]))):
        taken = {table.choose("a column named id", None, *_ID_NAMES)}
        if not (found := table.columns(LABEL_NAMES)[:1] or label_columns(table, (), taken)):
            raise InputError(f"{table.path} needs the columns id,label, but has no labels.")
        return {known[0] if known else table.header[found[0]]: found[0]}
    present = [name for name in known if table.columns(exactly(name))]
    return {name: table.column(name) for name in present or known}


def _matches(table: Table, graphs: GraphSet) -> Iterator[tuple[int, list[int]]]:
    """For each row, its line and the graphs that have its id."""
    if graphs.numbered and not _is_ours(table):
        raise InputError(
            f"The ids in {table.path} could be positions, or the data's column "
            f"{graphs.numbered[0]!r}. Name it with --id-column, or pass --ignore-column."
        )
    column = table.choose("a column named id", None, *_ID_NAMES) or 0
    exact: dict[str | None, list[int]] = defaultdict(list)
    numeric: dict[float, set[str]] = defaultdict(set)  # a spreadsheet saves 007 as 7
    for index, name in enumerate(graphs.ids):
        exact[name].append(index)
        if NUMBER.fullmatch(name):
            numeric[float(name)].add(name)
    rows = [
        (row, name if (name := cells[column]) in exact else plain_value(name))
        for row, cells in table
    ]
    unknown = (name or "" for _, name in rows if name not in exact)
    stripped = any(NUMBER.fullmatch(name) and numeric[float(name)] for name in unknown)
    for line, name in rows:
        alike = numeric[float(name)] if stripped and name and NUMBER.fullmatch(name) else set()
        if len(alike) > 1:
            raise table.error(
                line,
                f"the id {name!r} could be {' or '.join(sorted(alike))}, if a spreadsheet dropped "
                "leading zeros. Save the ids as text.",
            )
        if (name := next(iter(alike), name)) not in exact:
            hint = f" With --id-column they could be {', '.join(graphs.unused)}." * bool(
                graphs.unused
            )
            raise table.error(
                line,
                f"no graph has the id {name!r}. Correct or remove the row. The ids of the data "
                f"run from {graphs.ids[0]!r} to {graphs.ids[-1]!r}.{hint}",
            )
        yield line, exact[name]
