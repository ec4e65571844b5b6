"""Tables with an edge in each row, and optional tables with a node in each row."""

import logging
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import numpy as np

from jaxsemi.data.features import EDGE_LABEL_NAMES, is_label_name, text_codes, with_node_features
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import PLACEHOLDERS, class_key, one_spelling
from jaxsemi.data.readers.archives import is_archive
from jaxsemi.data.readers.request import Options
from jaxsemi.data.tables import NUMBER, REMARK_NAMES, Table, exactly, plain_name

logger = logging.getLogger(__name__)

EDGE_COLUMNS = ("graph", "source", "target")
NODE_COLUMNS = ("graph", "node")

# What people write for a quantity, readable or not. A leading zero, as in 007, marks a code.
_QUANTITY = re.compile(r"[^\w\s]?\s?(?!0\d)\d*([.,'\s]?\d)+([eE][+-]?\d+)?\s?[^\w\s]?")

type Row = tuple[int, list[str]]


def read(path: Path, options: Options) -> list[GraphSet] | None:
    if is_archive(path) or options.smiles_column or not (table := Table.find(path, *EDGE_COLUMNS)):
        return None
    options.allow("a table of edges", "label_column", "nodes")
    nodes = None if options.nodes is None else Table.read(options.nodes, *NODE_COLUMNS)
    if not len(graphs := _graphs(table, nodes, options.label_column, options.labelled)):
        table.require_rows()
    return [graphs]


def _graphs(
    table: Table, nodes: Table | None, label_column: str | None, labelled: bool
) -> GraphSet:
    """Graphs in order of first appearance, then those that only the table of nodes has."""
    edge_label = next((table.column(n) for n in EDGE_LABEL_NAMES if table.columns(n)), None)
    name = label_column or "label"
    wanted = labelled and (label_column or table.columns(exactly(name)))
    label = table.column(name) if wanted else None
    edge_label = None if edge_label == label else edge_label
    if unused := _other_columns(table, EDGE_COLUMNS, edge_label, label):
        logger.info("%s: these columns are not used: %s.", table.path, ", ".join(unused))

    node_rows = {} if nodes is None else _node_rows(nodes)
    features = {} if nodes is None else _other_columns(nodes, NODE_COLUMNS)
    number_of = {node: number for number, node in enumerate(node_rows)}
    label_of: dict[str, str] = {}
    ends, edge_labels = array("i"), []
    for (graph, source, target), (line, cells) in _keyed_rows(table, EDGE_COLUMNS):
        ends.append(number_of.setdefault((graph, source), len(number_of)))
        ends.append(number_of.setdefault((graph, target), len(number_of)))
        if nodes and features and len(number_of) > len(node_rows):
            missing = target if (graph, source) in node_rows else source
            raise table.error(
                line, f"node {missing!r} of graph {graph!r} is not in {nodes.path}. Add it there."
            )
        known = label_of.setdefault(graph, "")
        if label is not None and cells[label] != known and class_key(cells[label]) is not None:
            if class_key(known) not in (None, class_key(cells[label])):
                raise table.error(
                    line,
                    f"graph {graph!r} has the labels {known!r} and {cells[label]!r}. "
                    "If the column describes edges, name it edge_label.",
                )
            label_of[graph] = cells[label]
        if edge_label is not None:
            edge_labels.append(cells[edge_label])

    index_of = {graph: index for index, graph in enumerate(label_of)}
    graph_of_node = np.array([index_of.setdefault(g, len(index_of)) for g, _ in number_of], int)
    graphs = GraphSet.from_nodes(
        graph_of_node,
        np.asarray(ends).reshape(-1, 2),
        edge_labels=None if edge_label is None else text_codes(edge_labels),
        labels=one_spelling(map(label_of.get, index_of)),
    )
    graphs = replace(graphs, ids=np.array(list(index_of), object))
    if nodes is None or not features:
        return graphs
    rows = list(node_rows.values())
    return _described(graphs, nodes, [rows[i] for i in np.argsort(graph_of_node, kind="stable")])


def _keyed_rows(table: Table, names: Sequence[str]) -> Iterator[tuple[tuple[str, ...], Row]]:
    """Each row, after its cells in the named columns, which must not be blank."""
    pick = itemgetter(*map(table.column, names))
    for row in table:
        if not all(key := pick(row[1])):
            raise table.error(
                row[0],
                f"the {names[key.index('')]} is blank. Complete the row. "
                "A node with no edge belongs in the --nodes table.",
            )
        yield key, row


def _other_columns(table: Table, names: Sequence[str], *taken: int | None) -> dict[str, int]:
    used = {*map(table.column, names), *taken, *table.columns(REMARK_NAMES)}
    return {plain_name(n): i for i, n in enumerate(table.header) if i not in used}


def _node_rows(table: Table) -> dict[tuple[str, ...], Row]:
    rows: dict[tuple[str, ...], Row] = {}
    for (graph, node), (line, cells) in _keyed_rows(table, NODE_COLUMNS):
        first_line, first = rows.setdefault((graph, node), (line, cells))
        if first != cells:
            raise table.error(
                line, f"node {node!r} of graph {graph!r} is also on line {first_line}. Keep one."
            )
    return rows


def _described(graphs: GraphSet, table: Table, rows: list[Row]) -> GraphSet:
    """The graphs, with the features in `rows`, which follow the order of their nodes."""
    labels, attributes = {}, {}
    for name in _other_columns(table, NODE_COLUMNS):
        column = table.column(name)
        cells = [row[column] for _, row in rows]
        filled = {cell for cell in set(cells) if cell.casefold() not in ("", *PLACEHOLDERS)}
        if is_label_name(name) or 2 * sum(map(_is_quantity, filled)) < max(len(filled), 1):
            labels[name] = text_codes(cells)
        else:
            attributes[name] = _quantities(table, name, cells, rows)
    return with_node_features(graphs, labels, attributes)


def _is_quantity(cell: str) -> bool:
    return bool(_QUANTITY.fullmatch(cell))


def _quantities(table: Table, name: str, cells: list[str], rows: list[Row]) -> np.ndarray:
    # Spreadsheets that separate cells by semicolons write decimal commas.
    commas = table.delimiter == ";" and not any("." in cell for cell in cells)
    texts = (cell.replace(",", ".") for cell in cells) if commas else cells
    values = np.array([float(text) if NUMBER.fullmatch(text) else np.nan for text in texts])
    if not (finite := np.isfinite(values)).all():
        first = finite.argmin()
        raise table.error(
            rows[first][0],
            f"{name} is {cells[first]!r}, in a column of numbers. Write a plain finite number, "
            f"such as 1234.5, or name the column {name}_label if it holds categories.",
        )
    return values
