"""The adjacency lists of the GIN and DGCNN repositories.

2             the count of graphs, then for each graph:
3 1           nodes label, then for each node:
0 2 1 2 0.5   tag degree neighbour... [attribute...]
"""

import numpy as np

from jaxsemi.data.archives import Member
from jaxsemi.data.graphset import GraphSet, offsets_of
from jaxsemi.data.labels import one_spelling
from jaxsemi.data.numbers import NOT_FINITE, Numbers, not_whole
from jaxsemi.errors import InputError


def read_adjacency_lists(file: Member) -> GraphSet:
    sizes, edges, tags, attributes, labels = _parse(Numbers(file))
    return GraphSet.from_edges(
        sizes, edges, node_labels=tags, node_attributes=attributes, labels=labels
    )


def _parse(numbers: Numbers) -> tuple[np.ndarray, ...]:
    values, starts = numbers.values, offsets_of(numbers.widths)
    heads, sizes = _graph_rows(numbers, values[starts[:-1]])
    rows = np.delete(np.arange(len(numbers.widths)), [0, *heads])
    form = "expected `tag degree neighbour...`. Complete the line, or correct the node count."
    numbers.refuse(numbers.widths[rows] < 2, form, rows)
    tags, degrees = values[starts[rows]], values[starts[rows] + 1]
    numbers.refuse(not_whole(tags) | not_whole(degrees) | (degrees < 0), form, rows)
    degrees = degrees.astype(np.int64)
    spare = numbers.widths[rows] - 2 - degrees
    numbers.refuse(
        (spare < 0) | (spare != spare[:1]),
        "the degree does not match the count of neighbours (and attributes). Correct the line.",
        rows,
    )
    first = starts[rows] + 2
    attributes = values[(first + degrees)[:, None] + np.arange(spare.max(initial=0))]
    numbers.refuse(~np.isfinite(attributes), NOT_FINITE, rows)

    bounds = np.column_stack([first, first + degrees]).ravel()
    runs = np.diff(bounds, prepend=0, append=len(values))
    neighbours = values[np.repeat(np.arange(len(runs)) % 2 == 1, runs)]
    sources = np.repeat(np.arange(len(rows), dtype=np.int32), degrees)
    counts = np.diff(offsets_of(degrees)[offsets_of(sizes)])
    missing = not_whole(neighbours) | (neighbours < 0) | (neighbours >= np.repeat(sizes, counts))
    if missing.any():
        raise numbers.error(
            rows[sources[missing.argmax()]],
            "a neighbour is missing from this graph, whose nodes count from 0. Correct the line.",
        )
    neighbours += np.repeat(offsets_of(sizes)[:-1].astype(np.int32), counts)
    labels = one_spelling(" ".join(text.split()[1:]) for text in numbers.texts(heads))
    return sizes, np.array([sources, neighbours], np.int32).T, tags, attributes, labels


def _graph_rows(numbers: Numbers, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row that opens each graph, and its count of nodes. `firsts` opens each row."""
    if not len(firsts):
        raise InputError(f"{numbers.file} is empty. Give a file with graphs.")
    is_count = ~not_whole(firsts) & (firsts >= 0)
    if numbers.widths[0] != 1 or not is_count[0] or firsts[0] == 0:
        raise numbers.error(0, "adjacency lists start with the count of graphs. Check the format.")
    heads, row, count = [], 1, int(firsts[0])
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
