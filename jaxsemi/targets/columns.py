"""`Targets`: columns of values, each with a mask of what is observed."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from jaxtyping import Bool, Num

from jaxsemi.data.graphset import GraphSet
from jaxsemi.errors import InputError
from jaxsemi.targets.classes import Classes

type Mask = Bool[np.ndarray, "graphs"]


@dataclass(frozen=True, eq=False)
class Target:
    """One column. A value that is not known is 0, so a hidden label leaves no trace."""

    kind: Classes
    values: Num[np.ndarray, "graphs"]
    known: Mask

    @classmethod
    def of(cls, graphs: GraphSet, y: Any = None) -> Self:
        """From `y`, or else from the graphs' own labels."""
        target = cls(*Classes.encode(graphs.labels if y is None else y))
        if len(target.known) != len(graphs):
            raise InputError(
                f"There are {len(graphs)} graphs but {len(target.known)} labels. Give one for each "
                "graph, with None or NaN where it is unknown."
            )
        return target

    @property
    def observed(self) -> np.ndarray:
        return self.values[self.known]

    @property
    def codes(self) -> Any:
        """Classes as a compiled program takes them: in one array, with -1 where unknown."""
        return np.where(self.known, self.values, -1).astype(np.int32)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, values=self.values[rows], known=self.known[rows])

    def showing(self, shown: Mask) -> Self:
        """With every other label hidden."""
        return replace(self, values=np.where(shown, self.values, 0), known=self.known & shown)

    def narrowed(self) -> Self:
        """With a kind that covers just what is observed, which must be enough to learn from."""
        values = np.zeros_like(self.values)
        kind, values[self.known] = self.kind.narrowed(self.observed)
        return replace(self, kind=kind, values=values)


type Targets = tuple[Target, ...]
