"""The TU format: NAME_A.txt, NAME_graph_indicator.txt and optional files of labels."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from jaxsemi.data.arcs import Direction
from jaxsemi.data.features import row_codes
from jaxsemi.data.graphset import GraphSet, positions
from jaxsemi.data.labels import one_spelling
from jaxsemi.data.readers.archives import Member, is_archive, members
from jaxsemi.data.readers.numbers import Numbers
from jaxsemi.data.readers.request import Options
from jaxsemi.errors import InputError

EDGES, INDICATOR = "_A.txt", "_graph_indicator.txt"
MAX_GRAPHS = 20_000_000
SPARE_NUMBERS = 10_000  # beyond the count of nodes: each one that is skipped is a graph without any
_NUMBERING = (
    "nodes are numbered from 1 across the whole set, by their line in the graph indicator, "
    "and do not start again in each graph. Renumber them."
)


def read(path: Path, options: Options) -> list[GraphSet] | None:
    if isinstance(path, Path) and path.name.endswith((EDGES, INDICATOR)) and path.is_file():
        raise InputError(f"{path} is one file of a TU set. Give its folder, {path.parent}.")
    files = members(path) if is_archive(path) else []
    ends = (EDGES, INDICATOR)
    names = {f.name.removesuffix(end) for f in files for end in ends if f.name.endswith(end)}
    if not names:
        return None
    if len(names) > 1 or sum(file.name.endswith(EDGES) for file in files) > 1:
        raise InputError(f"{path} holds several TU sets ({', '.join(sorted(names))}). Give one.")
    options.allow(f"{path}, which is no table", "directed")
    return [_collection(names.pop(), files, Direction.of(options.directed))]


def _collection(name: str, files: Sequence[Member], direction: Direction) -> GraphSet:
    """The collection whose files start with `name`."""
    part = {file.name.removeprefix(name): file for file in files}
    for suffix in (EDGES, INDICATOR):
        if suffix not in part:
            raise InputError(f"{name}{suffix} is missing beside {files[0]}. A TU set needs it.")
    graph_of_node = _indicator(Numbers(part[INDICATOR]))
    edges = _edges(Numbers(part[EDGES]), graph_of_node)

    def columns(suffix: str, of: str, rows: int) -> np.ndarray | None:
        if suffix not in part:
            return None
        numbers = Numbers(part[suffix])
        if len(numbers.widths) != rows:
            raise _wrong_length(part[suffix], len(numbers.widths), f"{part[of].name} has {rows}")
        return numbers.integers() if "labels" in suffix else numbers.table()

    node_labels = columns("_node_labels.txt", INDICATOR, len(graph_of_node))
    node_attributes = columns("_node_attributes.txt", INDICATOR, len(graph_of_node))
    edge_labels = columns("_edge_labels.txt", EDGES, len(edges))
    values = columns("_edge_attributes.txt", EDGES, len(edges))
    values = np.empty((len(edges), 0)) if values is None else values
    file = part.get("_graph_labels.txt") or part.get("_graph_attributes.txt")
    labels = None if file is None else _labels(file, graph_of_node.max() + 1)
    graphs = GraphSet.from_nodes(
        graph_of_node,
        edges,
        count=0 if labels is None else len(labels),
        node_labels=node_labels,
        node_attributes=node_attributes,
        edge_labels=None if edge_labels is None else row_codes(edge_labels),
        labels=labels,
        edge_values={
            f"value {n}": c for n, c in zip(positions(values.shape[1]), values.T, strict=True)
        },
        direction=direction,
    )
    read = rf"{INDICATOR}|{EDGES}|_(node|edge)_(labels|attributes).txt|(?i:.*readme.*)"
    unused = (f.name for end, f in part.items() if f is not file and not re.fullmatch(read, end))
    task = "classify" if "_graph_labels.txt" in part else None
    return replace(graphs, unused=tuple(unused), task=task)


def _indicator(numbers: Numbers) -> np.ndarray:
    graphs = numbers.integers(1)[:, 0]
    if not len(graphs):
        raise InputError(f"{numbers.file} is empty. It needs a line for each node.")
    numbers.refuse(
        (graphs < 1) | (graphs > MAX_GRAPHS),
        f"graphs are numbered from 1, up to the limit of {MAX_GRAPHS:,}. Renumber them.",
    )
    numbers.refuse(
        graphs > SPARE_NUMBERS + len(graphs),
        "the file has far fewer nodes than that. Number the graphs 1, 2, 3 and so on.",
    )
    return graphs - 1


def _edges(numbers: Numbers, graph_of_node: np.ndarray) -> np.ndarray:
    edges = numbers.integers(2)
    edges -= 1
    numbers.refuse(
        (edges < 0) | (edges >= len(graph_of_node)),
        f"the edge names a missing node: the graph indicator has nodes 1 to {len(graph_of_node)}. "
        "Correct the edge, or check that the indicator is whole.",
    )
    numbers.refuse(
        graph_of_node[edges[:, 0]] != graph_of_node[edges[:, 1]],
        f"the edge joins two graphs. Correct it, or the graph indicator: {_NUMBERING}",
    )
    sizes = np.bincount(graph_of_node)
    confined = (sizes > 1).sum() > 2 and len(edges) > sizes[0] and edges.max() < sizes.max()
    if confined and len(np.unique(edges, axis=0)) < len(edges):
        raise numbers.error(0, _NUMBERING)
    return edges


def _labels(file: Member, count: int) -> np.ndarray:
    """Labels beyond `count` belong to graphs with no nodes, which the indicator cannot show."""
    try:
        lines = [line.strip() for line in file.read().decode().splitlines()]
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    filled = [line for line in lines if line]
    if len(filled) >= count:
        return one_spelling(filled)
    if len(lines) < count or any(lines[count:]):
        raise _wrong_length(file, len(lines), f"there are {count} graphs")
    return one_spelling(lines[:count])  # blank lines stand for unlabelled graphs


def _wrong_length(file: Member, lines: int, expected: str) -> InputError:
    return InputError(
        f"{file} ends at line {lines}, but {expected}. "
        "A file is cut short or from another set: get a whole copy."
    )
