"""Groups of flags that several commands share."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import jaxsemi


@dataclass
class Columns:
    """How to read a table of molecules or edges."""

    smiles_column: str | None = None
    """The column of molecules, where its name does not say so."""
    label_column: str | None = None
    """The column of classes, where there are several candidates."""
    id_column: str | None = None
    """The column that names the molecules. Without one, ids are positions from 1."""
    nodes: Path | None = None
    """For a table of edges: a table with the columns graph,node and any features."""

    def load(self, data: str, labelled: bool = True) -> "jaxsemi.GraphSet":
        return jaxsemi.load(data, labelled=labelled, **vars(self))

    def stream(self, data: str) -> Iterator["jaxsemi.GraphSet"]:
        return jaxsemi.stream(data, labelled=False, **vars(self))


@dataclass
class Cluster:
    """Several hosts. TPU pods and Slurm jobs are detected, and need none of these."""

    coordinator: str | None = None
    """HOST:PORT of process 0."""
    num_processes: int | None = None
    """How many processes run this command."""
    process_id: int | None = None
    """Which of them this is, from 0."""

    def join(self) -> bool:
        """Connect to the other hosts, if any. True on the one that prints the results."""
        return jaxsemi.join_cluster(self.coordinator, self.num_processes, self.process_id)
