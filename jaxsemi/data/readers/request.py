"""What a reader is asked to read."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from jaxsemi.data.graphset import GraphSet
from jaxsemi.errors import InputError

type Source = str | os.PathLike[str]


class Options(NamedTuple):
    """The keyword arguments of `load`."""

    smiles_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    nodes: Source | None = None
    labelled: bool = True

    def allow(self, what: str, *names: str) -> None:
        """Refuse all options but `names`, which are those that have a use with `what`."""
        given = [name for name, value in self._asdict().items() if value is not None]
        if flags := [f"--{n.replace('_', '-')}" for n in given if n not in ("labelled", *names)]:
            raise InputError(
                f"Leave out {' and '.join(flags)}: there is no use for that with {what}."
            )


# Gives the graphs, in one part or in many, or None where the file is not of its format.
type Reader = Callable[[Path, Options], Iterable[GraphSet] | None]
