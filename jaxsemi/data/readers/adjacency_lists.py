"""The adjacency lists of the GIN and DGCNN repositories.

The file starts with the count of graphs. Each graph is a line `nodes label`, and then a line
`tag degree neighbour... [attribute...]` for each node, with nodes counted from 0.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from jaxsemi.data.graphset import GraphSet, offsets_of, positions, spans
from jaxsemi.data.readers.archives import Member, is_archive, members
from jaxsemi.data.readers.numbers import NOT_FINITE, Numbers, not_whole
from jaxsemi.data.readers.request import Options
from jaxsemi.errors import InputError

_PART_VALUES = 2**18  # graphs are built a few at a time, which keeps the work in cache


def read(path: Path, options: Options) -> list[GraphSet] | None:
    if not isinstance(path, Path) or not (is_archive(path) or path.suffix.lower() == ".txt"):
        return None
    options.allow(f"{path}, which is no table")
    files = members(path) if is_archive(path) else [Member(path)]
    lists = [file for file in files if Path(file.name).stem == path.stem] or [
        file for file in files if "readme" not in file.name.lower()
    ]
    if len(lists) != 1:
        raise InputError(
            f"{path} holds neither a TU set (NAME_A.txt and NAME_graph_indicator.txt) nor one .txt "
            "file of adjacency lists. For a table, give the path of the CSV file itself."
        )
    graphs = GraphSet.concatenate(list(_parts(Numbers(lists[0]))))
    return [replace(graphs, ids=positions(len(graphs)), task="classify")]


def _parts(numbers: Numbers) -> Iterator[GraphSet]:
    values, starts = numbers.values, offsets_of(numbers.widths)
    heads, sizes = _graph_rows(numbers, values[starts[:-1]])
    labels = [" ".join(text.split()[1:]) for text in numbers.texts(heads)]
    rows = np.delete(np.arange(len(numbers.widths)), [0, *heads])
    tags, degrees, attributes = _nodes(numbers, rows, starts[rows])
    runs = np.column_stack([starts[rows] + 2, starts[rows] + 2 + degrees]).ravel()
    offsets = offsets_of(sizes)
    cuts = np.flatnonzero(np.diff(starts[heads] // _PART_VALUES, prepend=-1))
    for first, last in pairwise([*cuts, len(heads)]):
        nodes = np.arange(offsets[first], offsets[last])
        neighbours = values[spans(runs, 2 * nodes)]
        yield GraphSet.from_edges(
            sizes[first:last],
            _edges(numbers, rows[nodes], sizes[first:last], degrees[nodes], neighbours),
            node_labels=tags[nodes],
            node_attributes=attributes[nodes],
            labels=labels[first:last],
        )


def _graph_rows(numbers: Numbers, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row that opens each graph, and its count of nodes. `firsts` opens each row."""
    if not len(firsts):
        raise InputError(f"{numbers.file} is empty. Give a file with graphs.")
    is_count = ~not_whole(firsts) & (firsts >= 0)
    if numbers.widths[0] != 1 or not is_count[0] or firsts[0] == 0:
        raise numbers.error(
            0,
            "adjacency lists start with the count of graphs, and tables with a header that has a "
            "SMILES column or graph,source,target. Add that line.",
        )
    heads: list[int] = []
    row, count = 1, int(firsts[0])
    while row < len(firsts) and len(heads) < count:
        if numbers.widths[row] > 2 or not is_count[row]:
            raise numbers.error(row, "expected `nodes label`. Check the last graph's node count.")
        heads.append(row)
        row += 1 + int(firsts[row])
    if row > len(firsts) or len(heads) < count:
        raise numbers.error(
            len(firsts) - 1, f"the file ends before its {count} graphs do. Get a whole copy."
        )
    if row < len(firsts):
        raise numbers.error(row, f"there are more than {count} graphs. Correct the first line.")
    return np.array(heads), firsts[heads].astype(np.int32)


def _nodes(numbers: Numbers, rows: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, ...]:
    """The tags, degrees and attributes in the rows of nodes, whose values begin at `starts`."""
    form = "expected `tag degree neighbour...`. Complete the line, or correct the node count."
    numbers.refuse(numbers.widths[rows] < 2, form, rows)
    tags, degrees = numbers.values[starts], numbers.values[starts + 1]
    numbers.refuse(not_whole(tags) | not_whole(degrees) | (degrees < 0), form, rows)
    degrees = degrees.astype(np.int64)
    spare = numbers.widths[rows] - 2 - degrees
    numbers.refuse(
        (spare < 0) | (spare != spare[:1]),
        "the degree does not match the count of neighbours (and attributes). Correct the line.",
        rows,
    )
    attributes = numbers.values[(starts + 2 + degrees)[:, None] + np.arange(spare.max(initial=0))]
    numbers.refuse(~np.isfinite(attributes), NOT_FINITE, rows)
    return tags, degrees, attributes


def _edges(
    numbers: Numbers,
    rows: np.ndarray,
    sizes: np.ndarray,
    degrees: np.ndarray,
    neighbours: np.ndarray,
) -> np.ndarray:
    """Pairs of nodes, numbered across the graphs of the given sizes."""
    offsets = offsets_of(sizes).astype(np.int32)
    counts = np.diff(offsets_of(degrees)[offsets])
    sources = np.repeat(np.arange(len(rows), dtype=np.int32), degrees)
    missing = not_whole(neighbours) | (neighbours < 0) | (neighbours >= np.repeat(sizes, counts))
    if missing.any():
        raise numbers.error(
            rows[sources[missing.argmax()]],
            "a neighbour is missing from this graph, whose nodes count from 0. Correct the line.",
        )
    return np.array([sources, neighbours + np.repeat(offsets[:-1], counts)], np.int32).T
