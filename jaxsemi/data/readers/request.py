"""What a reader is asked to read."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.tables import Table, exactly, plain_name
from jaxsemi.errors import InputError

type Source = Any  # a path, the name of a data set, or a pandas DataFrame

_LISTS = ("label_column", "feature_column", "weight_column", "ignore_column")


class Options(NamedTuple):
    """The keyword arguments of `load`."""

    smiles_column: str | None = None
    label_column: Sequence[str] = ()
    id_column: str | None = None
    feature_column: Sequence[str] = ()
    graph_column: str | None = None
    source_column: str | None = None
    target_column: str | None = None
    weight_column: Sequence[str] = ()
    ignore_column: Sequence[str] = ()
    nodes: Source | None = None
    directed: bool | None = None
    missing: Sequence[Any] | None = None
    labelled: bool = True

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Where several columns may be named, so may one."""
        for name in _LISTS:
            names = given.get(name)
            given[name] = (
                (names,) if isinstance(names, str) else tuple(() if names is None else names)
            )
        self = cls(**given)
        if both := set(map(plain_name, self.label_column)) & set(
            map(plain_name, self.feature_column)
        ):
            raise InputError(f"{both.pop()!r} cannot be a label and a feature too.")
        return self

    def allow(self, what: str, *names: str) -> None:
        """Refuse all options but `names`, which are those that have a use with `what`."""
        given = [name for name, value in self._asdict().items() if value is not None]
        useless = [n for n in given if n not in ("labelled", "missing", *names)]
        if flags := [
            f"--{n.replace('_', '-')}" for n in useless if n not in _LISTS or getattr(self, n)
        ]:
            raise InputError(
                f"Leave out {' and '.join(flags)}: there is no use for that with {what}."
            )

    def ignored(self, *tables: Table | None) -> list[list[int]]:
        """For each table, its columns that are to be left alone."""
        found = [
            [t.columns(exactly(name)) if t else [] for t in tables] for name in self.ignore_column
        ]
        for name, places in zip(self.ignore_column, found, strict=True):
            if not any(places) and self.labelled:
                raise InputError(f"There is no column {name!r} to ignore. Check the name.")
        return [[c for places in found for c in places[i]] for i in range(len(tables))]


# Graphs that have been read, but are made only when called for, so that a worker can make them.
type Chunk = Callable[[], GraphSet]

# Gives the graphs, in one part or in many, or None where the source is not of its format.
type Reader = Callable[[Source, Options], Iterable[GraphSet | Chunk] | None]
