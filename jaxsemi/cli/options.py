"""Groups of flags that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from tyro.conf import FlagCreatePairsOff, UseAppendAction, arg

import jaxsemi

Names = Annotated[UseAppendAction[tuple[str, ...]], arg(metavar="NAME")]
Name = Annotated[str | None, arg(metavar="NAME")]


@dataclass
class Columns:
    """How to read the data. Most files need none of these."""

    label_column: Names = ()
    """A column of classes or measurements. Repeat it for several."""
    missing: Annotated[UseAppendAction[tuple[str, ...]], arg(metavar="VALUE")] = ()
    """A label that means unlabelled, in place of NA, nd and the like. Repeat it for several."""
    feature_column: Names = ()
    """A column of numbers that describes a whole graph, such as a dose."""
    ignore_column: Names = ()
    """A column to leave alone."""
    smiles_column: Name = None
    """The column of molecules."""
    id_column: Name = None
    """The column that names the molecules. Without one, ids are positions from 1."""
    graph_column: Name = None
    """In a table of edges, the graph that an edge belongs to."""
    source_column: Name = None
    """The node that it starts from."""
    target_column: Name = None
    """The node that it goes to."""
    weight_column: Names = ()
    """A column of numbers that describes an edge."""
    nodes: Path | None = None
    """For a table of edges: a table with the columns graph,node and any features."""
    directed: FlagCreatePairsOff[bool] = False
    """Edges have a direction. By default the labels decide whether it matters."""
    undirected: FlagCreatePairsOff[bool] = False
    """Edges have none."""

    def load(self, data: str, labelled: bool = True) -> "jaxsemi.GraphSet":
        return jaxsemi.load(data, labelled=labelled, **self.options)

    @property
    def options(self) -> dict[str, Any]:
        options = vars(self) | {"missing": self.missing or None, "directed": self.directed or None}
        if options.pop("undirected"):
            if self.directed:
                raise jaxsemi.InputError("Give --directed or --undirected, not both.")
            options["directed"] = False
        return options


@dataclass
class Workers:
    """Where the work is done."""

    jobs: int | None = None
    """How many processes, or -1 for all cores. By default all, for 16,000 molecules or more."""
    scheduler: Annotated[str | None, arg(metavar="ADDRESS")] = None
    """A Dask scheduler, whose workers have jaxsemi installed."""

    @contextmanager
    def joined(self) -> Iterator[int | None]:
        """Gives the number of jobs."""
        with jaxsemi.dask_cluster(self.scheduler) if self.scheduler else nullcontext():
            yield self.jobs or (-1 if self.scheduler else self.jobs)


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
