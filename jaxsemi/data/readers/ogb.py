"""The raw folder of an Open Graph Benchmark set: CSV files without headers, mostly gzipped."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from jaxsemi.data.arcs import Direction
from jaxsemi.data.features import row_codes
from jaxsemi.data.graphset import GraphSet, offsets_of, positions
from jaxsemi.data.readers.archives import Member
from jaxsemi.data.readers.numbers import Numbers, not_whole
from jaxsemi.data.readers.request import Options, Source
from jaxsemi.data.sheets import lines
from jaxsemi.errors import InputError

MOST_LONE_NODES = 10_000_000
_NEEDED = ("num-node-list", "num-edge-list", "edge")
_KNOWN = (*_NEEDED, "node-feat", "edge-feat", "graph-label")


def read(source: Source, options: Options) -> list[GraphSet] | None:
    if not isinstance(source, Path) or not source.is_dir():
        return None
    folder = source / "raw" if (source / "raw").is_dir() else source
    files = {file.name.partition(".")[0]: file for file in sorted(folder.glob("*.csv*"))}
    if _NEEDED[0] not in files:
        return None
    options.allow(f"{source}, which is no table", "directed")
    if absent := [name for name in _NEEDED if name not in files]:
        raise InputError(f"{folder} has no {absent[0]}.csv.gz. Get a whole copy.")

    def table(name: str, rows: int) -> np.ndarray:
        if len(found := Numbers(Member(files[name])).table()) != rows:
            raise InputError(f"{files[name]} has {len(found)} rows, not {rows}. Get a whole copy.")
        return found

    sizes = Numbers(Member(files["num-node-list"])).integers(1)[:, 0]
    counts = table("num-edge-list", len(sizes))[:, 0].astype(int)
    if sizes.min(initial=0) < 0 or sizes.sum() > 2 * counts.sum() + MOST_LONE_NODES:
        raise InputError(f"{files['num-node-list']} counts far more nodes than edges. Check it.")
    edges = table("edge", counts.sum()).astype(int).reshape(-1, 2)
    if (wrong := ((edges < 0) | (edges >= sizes.repeat(counts)[:, None])).any(1)).any():
        raise InputError(
            f"{files['edge']}, line {wrong.argmax() + 1}: the edge names a missing node. "
            "Nodes count from 0 in each graph."
        )
    features: dict = {}  # whole numbers are labels
    if "node-feat" in files:
        nodes = table("node-feat", sizes.sum())
        features["node_attributes" if not_whole(nodes).any() else "node_labels"] = nodes
    if "edge-feat" in files:
        if not_whole(values := table("edge-feat", len(edges))).any():
            features["edge_values"] = dict(zip(positions(values.shape[1]), values.T, strict=True))
        else:
            features["edge_labels"] = row_codes(values)
    edges += offsets_of(sizes)[:-1].repeat(counts)[:, None]
    # An undirected set lists each edge once, and nothing in the folder says which kind it is.
    graphs = GraphSet.from_edges(
        sizes, edges, direction=Direction.of(bool(options.directed)), **features
    )
    graphs = replace(
        graphs, unused=tuple(f.name for name, f in files.items() if name not in _KNOWN)
    )
    if "graph-label" not in files:
        return [graphs]
    rows = [line.strip().replace('"', "").split(",") for line in lines(files["graph-label"])]
    if len(rows) != len(sizes) or len(set(map(len, rows))) > 1:
        raise InputError(f"{files['graph-label']} needs an equally long row for each graph.")
    labels = np.array(rows, object)
    names = tuple(positions(labels.shape[1]))
    return [replace(graphs, labels=labels if names[1:] else labels[:, 0], label_names=names)]
