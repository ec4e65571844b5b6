"""The names that records have in a model file, which are independent of those in the code."""

from collections.abc import Callable
from typing import Any

RECORDS: dict[str, tuple[Any, list[str]]] = {}


def stored[T](name: str, fields: str = "") -> Callable[[type[T]], type[T]]:
    """Let a named tuple be saved as `name`, with its fields, in their order, named as `fields`.

    Once released, a name keeps its fields and its meaning. Other behaviour needs another name, or
    another field that a migration fills in.
    """

    def register(kind: Any) -> Any:
        if len(fields.split()) != len(kind._fields):
            raise TypeError(f"The format's {name!r} must name each field of {kind.__name__}.")
        RECORDS[name] = kind, fields.split()
        return kind

    return register
