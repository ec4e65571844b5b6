"""A path or a name goes in, the reader of its format is chosen, and graphs come out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import cleaned
from jaxsemi.data.minigc import minigc
from jaxsemi.data.readers import adjacency_lists, edge_tables, molecule_tables, ogb, tu
from jaxsemi.data.readers.columns import mention
from jaxsemi.data.readers.names import locate
from jaxsemi.data.readers.objects import from_objects
from jaxsemi.data.readers.request import Chunk, Options, Reader, Source
from jaxsemi.data.tables import no_header
from jaxsemi.errors import InputError

# The first that knows a source reads it.
READERS: list[Reader] = [
    tu.read,
    ogb.read,
    edge_tables.read,
    molecule_tables.read,
    adjacency_lists.read,
    molecule_tables.read_by_content,
]


def load(source: Source, **options: Any) -> GraphSet:
    """Read a collection of graphs.

    Args:
        source: A table of molecules or of edges (a file or a DataFrame), a TU or OGB folder,
            adjacency lists, or the name of a data set. A name is looked up in the folder
            `$JAXSEMI_DATA`, then in the user's cache, and is then downloaded.
        smiles_column, id_column, graph_column, source_column, target_column: A column, where
            neither its name nor its content says what it is.
        label_column: The column of classes or measurements, or a list of them.
        feature_column: Columns of numbers that describe a whole graph.
        weight_column: The columns of numbers that describe an edge.
        ignore_column: Columns to leave alone.
        nodes: For a table of edges, a table with the columns graph,node and any features.
        directed: Whether edges have a direction. By default the evidence decides.
        missing: The labels that mean unlabelled, in place of NA, nd and the like.
        labelled: False if labels will not be used, so that no label column has to be chosen.
    """
    parts = list(stream(source, **options))
    graphs = parts[0] if len(parts) == 1 else GraphSet.concatenate(parts)
    return replace(graphs, labels=cleaned(graphs.labels, options.get("missing")))


def stream(source: Source, **options: Any) -> Iterator[GraphSet]:
    """As `load`, but molecules come in chunks, and only one chunk is held in memory."""
    return (chunk() for chunk in chunks(source, **options))


def chunks(source: Source, **options: Any) -> Iterator[Chunk]:
    """As `stream`, but each chunk is a function that makes its graphs, which a worker can call."""
    for part in _parts(source, Options.of(**options)):
        yield partial(as_graphset, _mention_unused(part)) if isinstance(part, GraphSet) else part


def as_graphset(x: Any, labelled: bool = False, features: Sequence[str] = ()) -> GraphSet:
    """A `GraphSet` from one, from a DataFrame, or from a sequence of graphs of one kind.

    The kinds are `GraphSet`, networkx graphs, `jraph.GraphsTuple`, PyG `Data`, adjacency matrices,
    SMILES strings and RDKit molecules. Batches count as the graphs that they hold.
    `features` are the columns of a DataFrame that describe whole graphs.
    """
    if isinstance(x, GraphSet):
        return x
    if isinstance(x, str | os.PathLike):
        raise InputError(f"Got {x!r}, not graphs. Put SMILES in a list; read files with `load`.")
    is_table = hasattr(x, "columns") and x.shape[1] > 1
    graphs = (
        load(x, labelled=labelled, feature_column=features)
        if is_table
        else _mention_unused(from_objects(x))
    )
    if hasattr(x, "iloc") and len(x) == len(graphs) and (not is_table or graphs.smiles is not None):
        return replace(graphs, index=x.index.to_numpy())
    return graphs


def _parts(source: Source, asked: Options) -> Iterable[GraphSet | Chunk]:
    if isinstance(source, str) and source.casefold() == "minigc" and not Path(source).is_file():
        asked.allow("MiniGC")
        return [minigc()]
    source = source if hasattr(source, "columns") else locate(source)
    for read in READERS:
        if (parts := read(source, asked)) is not None:
            return parts
    raise no_header(
        source,
        "a SMILES column (name it with --smiles-column) or graph,source,target "
        "(--graph-column, --source-column, --target-column)",
    )


def _mention_unused(graphs: GraphSet) -> GraphSet:
    mention(graphs.unused)
    return graphs
