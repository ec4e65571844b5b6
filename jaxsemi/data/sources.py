"""A path or a name goes in, the reader of its format is chosen, and graphs come out."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from jaxsemi.data.adjacency_lists import read_adjacency_lists
from jaxsemi.data.archives import Member, members
from jaxsemi.data.edge_tables import EDGE_COLUMNS, NODE_COLUMNS, read_edges
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import mention_placeholders, one_spelling
from jaxsemi.data.minigc import minigc
from jaxsemi.data.molecule_tables import SMILES_NAMES, read_molecules
from jaxsemi.data.names import locate
from jaxsemi.data.tables import Table, exactly, no_header
from jaxsemi.data.tu import EDGES, INDICATOR, read_tu
from jaxsemi.errors import InputError

Source = str | os.PathLike[str]


def load(
    source: Source,
    *,
    smiles_column: str | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    nodes: Source | None = None,
    labelled: bool = True,
) -> GraphSet:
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
    parts = list(
        stream(
            source,
            smiles_column=smiles_column,
            label_column=label_column,
            id_column=id_column,
            nodes=nodes,
            labelled=labelled,
        )
    )
    graphs = parts[0] if len(parts) == 1 else GraphSet.concatenate(parts)
    if labelled:
        mention_placeholders(graphs.labels)
    return replace(graphs, labels=one_spelling(graphs.labels))


def stream(
    source: Source,
    *,
    smiles_column: str | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    nodes: Source | None = None,
    labelled: bool = True,
) -> Iterator[GraphSet]:
    """As `load`, but a table of molecules comes in chunks, and only one is held in memory."""
    for_molecules = {"--smiles-column": smiles_column, "--id-column": id_column}
    for_tables = for_molecules | {"--label-column": label_column, "--nodes": nodes}
    if isinstance(source, str) and source.casefold() == "minigc" and not Path(source).is_file():
        _refuse(for_tables, "MiniGC")
        yield minigc()
        return
    path = locate(source)
    table = _table(path, smiles_column)
    if table is None:
        _refuse(for_tables, f"{path}, which is no table")
        yield _read_text_files(path)
    elif smiles_column is None and all(map(table.columns, EDGE_COLUMNS)):
        _refuse(for_molecules, "a table of edges")
        node_table = None if nodes is None else Table.read(nodes, *NODE_COLUMNS)
        if not len(graphs := read_edges(table, node_table, label_column, labelled)):
            raise _no_rows(path)
        yield graphs
    else:
        _refuse({"--nodes": nodes}, "a table of molecules")
        if not any(table):
            raise _no_rows(path)
        yield from read_molecules(table, smiles_column, label_column, id_column, labelled)


def _table(path: Path, smiles_column: str | None) -> Table | None:
    """The table at `path`, or None where the path holds a TU set or adjacency lists."""
    if path.is_dir() or path.suffix.lower() == ".zip":
        return None
    if smiles_column is not None:
        if table := Table.find(path, exactly(smiles_column)):
            return table
        raise no_header(path, f"the column {smiles_column!r}")
    table = Table.find(path, *EDGE_COLUMNS) or Table.find(path, SMILES_NAMES)
    if table is None and path.suffix.lower() != ".txt":
        raise no_header(
            path, "a SMILES column (name it with --smiles-column) or graph,source,target"
        )
    return table


def _read_text_files(path: Path) -> GraphSet:
    if path.suffix.lower() == ".txt" and path.is_file():
        if not path.name.endswith((EDGES, INDICATOR)):
            return read_adjacency_lists(Member(path))
        raise InputError(f"{path} is one file of a TU set. Give its folder, {path.parent}.")
    files = members(path)
    names = {
        file.name.removesuffix(suffix)
        for file in files
        for suffix in (EDGES, INDICATOR)
        if file.name.endswith(suffix)
    }
    if len(names) > 1 or sum(file.name.endswith(EDGES) for file in files) > 1:
        raise InputError(f"{path} holds several TU sets ({', '.join(sorted(names))}). Give one.")
    if names:
        return read_tu(names.pop(), files)
    lists = [file for file in files if file.name == f"{path.stem}.txt"] or [
        file for file in files if "readme" not in file.name.lower()
    ]
    if len(lists) != 1:
        raise InputError(
            f"{path} holds neither a TU set (NAME{EDGES} and NAME{INDICATOR}) nor one .txt file "
            "of adjacency lists. For a table, give the path of the CSV file itself."
        )
    return read_adjacency_lists(lists[0])


def _refuse(options: dict[str, Any], what: str) -> None:
    if given := [flag for flag, value in options.items() if value is not None]:
        raise InputError(f"Leave out {' and '.join(given)}: there is no use for that with {what}.")


def _no_rows(path: Path) -> InputError:
    return InputError(f"{path} has a header but no rows. Give a table with graphs.")
