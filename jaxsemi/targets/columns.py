"""`Targets`: columns of values, each with a mask of what is observed."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from jaxtyping import Bool, Num

from jaxsemi.data.graphset import GraphSet, positions
from jaxsemi.data.labels import are_measurements, as_values, without_missing
from jaxsemi.data.values import NUMBER, class_key
from jaxsemi.errors import InputError
from jaxsemi.targets.classes import Classes
from jaxsemi.targets.measurements import Measurements

logger = logging.getLogger(__name__)

type Mask = Bool[np.ndarray, "graphs"]
type Kind = Classes | Measurements

KINDS: dict[str, Any] = {"classify": Classes, "regress": Measurements}


@dataclass(frozen=True, eq=False)
class Target:
    """One column. A value that is not known is 0, so a hidden label leaves no trace."""

    kind: Kind
    values: Num[np.ndarray, "graphs ..."]
    known: Mask
    name: str = "label"

    @property
    def observed(self) -> np.ndarray:
        return self.values[self.known]

    @property
    def names(self) -> np.ndarray:
        """Of the classes."""
        assert isinstance(self.kind, Classes)
        return self.kind.names

    @property
    def codes(self) -> Any:
        """Classes as a compiled program takes them: in one array, with -1 where unknown."""
        return np.where(self.known, self.values, -1).astype(np.int32)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, values=self.values[rows], known=self.known[rows])

    def showing(self, shown: Mask) -> Self:
        """With every other label hidden."""
        return replace(self, values=np.where(shown, self.values.T, 0).T, known=self.known & shown)

    def narrowed(self) -> Self:
        """With a kind that covers just what is observed, which must be enough to learn from."""
        values = np.zeros_like(self.values)
        try:
            kind, values[self.known] = self.kind.narrowed(self.observed)
        except InputError as error:
            raise InputError(f"{self.name}: " * (self.name != "label") + str(error)) from None
        return replace(self, kind=kind, values=values)


type Targets = tuple[Target, ...]


def targets_of(
    graphs: GraphSet, y: Any = None, task: str | None = None, missing: Collection[Any] | None = None
) -> Targets:
    """From `y`, or else from the graphs' own labels. Without a `task`, the values decide."""
    if task is not None and task not in KINDS:
        raise InputError(f"The task must be classify or regress, not {task!r}.")
    if y is None:
        columns = dict(zip(graphs.label_names or ["label"], graphs.label_table.T, strict=True))
        task, missing = task or graphs.task, missing or ()  # reading has dealt with placeholders
    else:
        columns = columns_of(y)
    found = []
    for name, column in columns.items():
        if len(values := without_missing(as_values(column), missing)) != len(graphs):
            raise InputError(
                f"There are {len(graphs)} graphs but {len(values)} labels. Give one for each "
                "graph, with None or NaN where it is unknown."
            )
        kind = KINDS[task or _task_of(name, values)]
        if missing is None and kind is Classes:
            _refuse_unclear_minus_one(values)
        found.append(replace(Target(*kind.encode(values)), name=name))
    return tuple(found)


def is_one_class_column(targets: Targets) -> bool:
    return len(targets) == 1 and isinstance(targets[0].kind, Classes)


def the_classes(graphs: GraphSet, y: Any = None, missing: Collection[Any] | None = None) -> Target:
    """For what works on one column of classes only."""
    if len(targets := targets_of(graphs, y, "classify", missing)) > 1:
        raise InputError(f"This needs one column of labels, not {len(targets)}.")
    return targets[0]


def columns_of(y: Any) -> dict[str, Any]:
    if hasattr(y, "columns"):
        return {str(name): y[name] for name in y.columns}
    if (table := y if np.ma.isMaskedArray(y) else np.asarray(y, object)).ndim == 2 and table.shape[
        1
    ] > 1:
        return dict(zip(positions(table.shape[1]), table.T, strict=True))
    return {str(getattr(y, "name", None) or "label"): y}


def _task_of(name: str, values: list[Any]) -> str:
    keys = [key for value in values if (key := class_key(value))]
    if measured := are_measurements(keys):
        logger.info("%r holds measurements. If they are classes, pass --task classify.", name)
    elif len(set(keys)) > 2 and all(map(NUMBER.fullmatch, set(keys))):
        logger.info("%r holds classes. If they are measurements, pass --task regress.", name)
    return "regress" if measured else "classify"


def _refuse_unclear_minus_one(values: list[Any]) -> None:
    keys = list(map(class_key, values))
    if 2 * keys.count("-1") > len(keys) and None not in keys and len(set(keys)) > 2:
        raise InputError(
            "Most labels are -1, which scikit-learn uses for unlabelled, but could be a class. "
            "Pass missing=[-1] if it means unlabelled, or missing=[] if it is a class."
        )
