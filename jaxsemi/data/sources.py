"""A path or a name goes in, the reader of its format is chosen, and graphs come out."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import mention_placeholders, one_spelling
from jaxsemi.data.minigc import minigc
from jaxsemi.data.readers import adjacency_lists, edge_tables, molecule_tables, tu
from jaxsemi.data.readers.names import locate
from jaxsemi.data.readers.request import Options, Reader, Source
from jaxsemi.data.tables import no_header

# The first that knows a file reads it.
READERS: list[Reader] = [tu.read, edge_tables.read, molecule_tables.read, adjacency_lists.read]


def load(source: Source, **options: Any) -> GraphSet:
    """Read a collection of graphs.

    Args:
        source: A TU folder or zip, adjacency lists, a table of molecules or of edges, or the name
            of a data set. A name is looked up in the folder `$JAXSEMI_DATA`, then in the user's
            cache, and is then downloaded. "MiniGC" is generated.
        smiles_column: The column of molecules, where its name does not say so.
        label_column: The column of classes, where there are several candidates.
        id_column: The column that names molecules. Without one, ids are positions from 1.
        nodes: For a table of edges, a table with the columns graph,node and any features.
        labelled: False if labels will not be used, so that no label column has to be chosen.
    """
    parts = list(stream(source, **options))
    graphs = parts[0] if len(parts) == 1 else GraphSet.concatenate(parts)
    if Options(**options).labelled:
        mention_placeholders(graphs.labels)
    return replace(graphs, labels=one_spelling(graphs.labels))


def stream(source: Source, **options: Any) -> Iterator[GraphSet]:
    """As `load`, but a table of molecules comes in chunks, and only one is held in memory."""
    asked = Options(**options)
    if isinstance(source, str) and source.casefold() == "minigc" and not Path(source).is_file():
        asked.allow("MiniGC")
        return iter([minigc()])
    path = locate(source)
    for read in READERS:
        if (parts := read(path, asked)) is not None:
            return iter(parts)
    raise no_header(path, "a SMILES column (name it with --smiles-column) or graph,source,target")
