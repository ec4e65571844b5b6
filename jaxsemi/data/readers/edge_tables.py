"""Tables with an edge in each row, and optional tables with a node in each row."""

import logging
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np

from jaxsemi.data.arcs import Direction
from jaxsemi.data.conforming import WEIGHT_NAMES
from jaxsemi.data.features import EDGE_LABEL_NAMES, Codebook, is_label_name, with_node_features
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import label_cells
from jaxsemi.data.readers import columns
from jaxsemi.data.readers.archives import is_archive
from jaxsemi.data.readers.request import Options, Source
from jaxsemi.data.sheets import Row
from jaxsemi.data.tables import REMARK_NAMES, Table, exactly, plain_name
from jaxsemi.data.values import NUMBER, are_quantities, class_key

logger = logging.getLogger(__name__)

# For each role its usual names, the surest first.
_ROLES = {
    "graph": ("graph", r"(graph|network|case|subject)(_?id|_name)?"),
    "source": ("source", r"(source|src|from|sender|payer)(_?(id|node|account))?|node_?[1a]|u"),
    "target": (
        "target",
        r"(target|dst|dest(ination)?|to|receiver|recipient|payee)(_?(id|node|account))?|node_?[2b]|v",
    ),
    "node": ("node", r"(node|account)_?id|account", "id"),
}
_EDGE_ROLES = ("graph", "source", "target")
# Numbers that tell how a file was put together, and nothing of an edge.
_BOOKKEEPING = (
    rf"{REMARK_NAMES}|label|(.*_)?(id|key|no|number|row|order|time(stamp|set)?|date|year)"
)

type Node = tuple[str, str]  # its graph and its id


def read(source: Source, options: Options) -> list[GraphSet] | None:
    if is_archive(source) or options.smiles_column:
        return None
    named = {role: getattr(options, f"{role}_column") for role in _EDGE_ROLES}
    patterns = (exactly(name) if name else "|".join(_ROLES[role]) for role, name in named.items())
    if not (table := Table.find(source, *patterns)):
        return None
    options.allow("a table of edges", *set(options._fields) - {"smiles_column", "id_column"})
    keys = [_role(table, role, name) for role, name in named.items()]
    if (chosen := [table.header[key] for key in keys]) and tuple(
        map(plain_name, chosen)
    ) != _EDGE_ROLES:
        logger.info("Each row is an edge of the graph %r, from %r to %r.", *chosen)
    if not len(graphs := _graphs(table, keys, options)):
        table.require_rows()
    return [graphs]


def _role(table: Table, role: str, name: str | None = None) -> int:
    column = table.choose(f"--{role}-column", name, *_ROLES[role])
    return table.column(role) if column is None else column


def _graphs(table: Table, keys: list[int], options: Options) -> GraphSet:
    """Graphs in order of first appearance, then those that only the table of nodes has."""
    nodes, codes = _node_table(options, table.header[keys[0]]), Codebook()
    ignored, ignored_of_nodes = options.ignored(table, nodes and nodes[0])
    node_rows = _node_rows(*nodes) if nodes else {}
    described = _free(*nodes, *ignored_of_nodes) if nodes else {}
    rows, ends = list(table), array("i")
    number_of = {node: number for number, node in enumerate(node_rows)}
    for (graph, source, target), (line, _) in _keyed(table, rows, keys):
        ends.append(number_of.setdefault((graph, source), len(number_of)))
        ends.append(number_of.setdefault((graph, target), len(number_of)))
        if nodes and described and len(number_of) > len(node_rows):
            missing = target if (graph, source) in node_rows else source
            raise table.error(
                line,
                f"node {missing!r} of graph {graph!r} is not in {nodes[0].path}. Add it there.",
            )
    index_of: dict[str, int] = {}
    owners = np.array(
        [index_of.setdefault(cells[keys[0]], len(index_of)) for _, cells in rows], int
    )
    graph_of_node = np.array([index_of.setdefault(g, len(index_of)) for g, _ in number_of], int)

    asked = [
        name for name in options.label_column if options.labelled or table.columns(exactly(name))
    ]
    labels = list(map(table.column, asked)) or table.columns("label")[: options.labelled]
    features = list(map(table.column, options.feature_column))
    free = _free(table, keys, *labels, *features, *ignored)
    edges, direction = np.asarray(ends).reshape(-1, 2), Direction.of(options.directed)
    kind = next((free.pop(name) for name in EDGE_LABEL_NAMES if name in free), None)
    kinds = None if kind is None else [cells[kind] for _, cells in rows]
    if kinds and (said := {text.casefold() for text in kinds}) <= {"directed", "undirected"}:
        kinds = None
        if options.directed is None and len(said) == 1:
            direction = Direction.MAYBE if said == {"directed"} else Direction.NONE
    values = _values(table, rows, free, options.weight_column)
    node_ids = np.array([node for _, node in number_of], object)
    graphs = GraphSet.from_nodes(
        graph_of_node,
        edges,
        edge_labels=None if kinds is None else codes(kinds),
        edge_values=values,
        direction=direction,
        node_ids=node_ids,
        id_ranks=_ranks(node_ids),
        repeats=True,
    )
    if nodes and described:
        listed, order = list(node_rows.values()), np.argsort(graph_of_node, kind="stable")
        graphs = _described(graphs, nodes[0], [listed[i] for i in order], described, codes)

    def per_graph(cells: np.ndarray) -> np.ndarray:
        return _per_graph(table, rows, cells, owners, list(index_of))

    found = per_graph(label_cells(table, rows, labels)) if labels else graphs.label_table
    if (known := columns.graph_features(table, rows, options.feature_column)) is not None:
        known = per_graph(known).astype(float)
    used = {*keys, *labels, *features, *ignored, kind, *(free.get(name) for name in values)}
    return replace(
        graphs,
        ids=np.array(list(index_of), object),
        labels=found if len(labels) > 1 else found[:, 0],
        label_names=tuple(table.header[column] for column in labels),
        features=known,
        schema=graphs.schema._replace(
            graph_features=tuple(map(plain_name, options.feature_column))
        ),
        folded=dict(codes),
        unused=columns.unused(table, used),
    )


def _keyed(table: Table, rows: Sequence[Row], keys: Sequence[int]) -> Iterator[tuple[tuple, Row]]:
    """Each row, after its cells in some columns, which must not be blank."""
    pick = itemgetter(*keys)
    for row in rows:
        if not all(key := pick(row[1])):
            raise table.error(
                row[0],
                f"the {table.header[keys[key.index('')]]} is blank. Complete the row. "
                "A node with no edge belongs in the --nodes table.",
            )
        yield key, row


def _free(table: Table, keys: Sequence[int], *taken: int) -> dict[str, int]:
    used = {*keys, *taken, *table.columns(REMARK_NAMES)}
    return {plain_name(n): table.column(n) for i, n in enumerate(table.header) if i not in used}


def _values(
    table: Table, rows: list[Row], free: dict[str, int], asked: Sequence[str]
) -> dict[str, np.ndarray]:
    """The columns that were named, or else those that are named as weights or hold only numbers."""

    def holds_values(name: str) -> bool:
        if re.fullmatch(WEIGHT_NAMES, name):
            return are_quantities([cells[free[name]] for _, cells in rows])
        plain = all(NUMBER.fullmatch(cells[free[name]].replace(",", ".")) for _, cells in rows)
        return plain and not (re.fullmatch(_BOOKKEEPING, name) or is_label_name(name))

    names = map(plain_name, asked) if asked else filter(holds_values, free)
    remedy = "Or leave the column out, with --ignore-column."
    return {name: table.numbers(rows, table.column(name), remedy) for name in names}


def _per_graph(
    table: Table, rows: list[Row], cells: np.ndarray, owners: np.ndarray, ids: list[str]
) -> np.ndarray:
    """The one value that each graph has in each column, on any of its rows."""
    found = np.full((len(ids), cells.shape[1]), None)
    for column, kept in zip(cells.T.tolist(), found.T, strict=True):
        for (line, _), owner, cell in zip(rows, owners.tolist(), column, strict=True):
            if cell != kept[owner] and class_key(cell) is not None:
                if class_key(kept[owner]) not in (None, class_key(cell)):
                    raise table.error(
                        line,
                        f"graph {ids[owner]!r} has the labels {kept[owner]!r} and {cell!r}. "
                        "If the column describes edges, name it edge_label.",
                    )
                kept[owner] = cell
    return found


def _ranks(ids: np.ndarray) -> np.ndarray:
    """Each id's place when they are sorted as text, and with u9 before u10."""
    distinct, inverse = np.unique_inverse(ids.astype(str))
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) for name in distinct]
    return np.column_stack([inverse, np.argsort(np.argsort(padded))[inverse]])


def _node_table(options: Options, graph: str) -> tuple[Table, list[int]] | None:
    """The table of nodes, and its columns for the graph and the node."""
    if options.nodes is None:
        return None
    graphs = exactly(graph), *_ROLES["graph"]
    table = Table.find(options.nodes, "|".join(graphs), "|".join(_ROLES["node"]))
    table = table or Table.read(options.nodes, "graph", "node")
    return table, [table.choose("--graph-column", None, *graphs) or 0, _role(table, "node")]


def _node_rows(table: Table, keys: list[int]) -> dict[Node, Row]:
    rows: dict[Node, Row] = {}
    for (graph, node), (line, cells) in _keyed(table, list(table), keys):
        first_line, first = rows.setdefault((graph, node), (line, cells))
        if first != cells:
            raise table.error(
                line, f"node {node!r} of graph {graph!r} is also on line {first_line}. Keep one."
            )
    return rows


def _described(
    graphs: GraphSet, table: Table, rows: list[Row], free: dict[str, int], codes: Codebook
) -> GraphSet:
    """The graphs, with the features in `rows`, which follow the order of their nodes."""
    labels, attributes = {}, {}
    for name, column in free.items():
        cells = [row[column] for _, row in rows]
        if is_label_name(name) or not are_quantities(cells):
            labels[name] = codes(cells)
        else:
            remedy = f"If it holds categories, name the column {name}_label."
            attributes[name] = table.numbers(rows, column, remedy)
    return with_node_features(graphs, labels, attributes)
