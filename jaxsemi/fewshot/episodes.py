"""Episodes: a few classes, and of each a few support, unlabelled and query graphs."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from jaxsemi.data.labels import UNLABELLED
from jaxsemi.errors import InputError
from jaxsemi.fewshot.settings import DEFAULT_WAYS, FewShotSettings
from jaxsemi.targets.columns import Target


class Roles(NamedTuple):
    """An episode is a table with a row for each class, whose columns have these roles in turn."""

    ways: int
    shots: int
    unlabelled: int
    queries: int

    @classmethod
    def of(cls, s: FewShotSettings, classes: int) -> "Roles":
        """The episodes that `s` asks for, with no more ways than there are classes."""
        if s.ways == 1:
            raise InputError("ways must be at least 2: one class leaves nothing to tell apart.")
        return cls(min(s.ways or DEFAULT_WAYS, classes), s.shots, s.unlabelled, s.queries)

    @property
    def per_class(self) -> int:
        return self.shots + self.unlabelled + self.queries

    @property
    def labels(self) -> Int[np.ndarray, "examples"]:
        """All that a learner is told: the classes of the support graphs among the examples."""
        support = np.arange(self.shots + self.unlabelled) < self.shots
        return np.where(support, np.arange(self.ways)[:, None], UNLABELLED).ravel()

    @property
    def answers(self) -> Int[np.ndarray, "queries"]:
        return np.repeat(np.arange(self.ways), self.queries)

    def split(self, episode: Any) -> tuple[Any, Any]:
        """The examples (support and unlabelled graphs), and the queries."""
        return episode[:, : -self.queries].ravel(), episode[:, -self.queries :].ravel()

    def sample(
        self, target: Target, count: int, rng: np.random.Generator
    ) -> Int[np.ndarray, "episodes ways per_class"]:
        """Random episodes of graphs that are all labelled. None holds a graph twice."""
        groups = [np.flatnonzero(target.values == code) for code in range(target.kind.width)]
        if len(groups[rarest := np.argmin(list(map(len, groups)))]) < self.per_class:
            raise InputError(
                f"Class {target.names.tolist()[rarest]!r} has {len(groups[rarest])} graphs, "
                f"but an episode needs {self.per_class} of each class: {self.shots} shots, "
                f"{self.unlabelled} unlabelled and {self.queries} queries. "
                "Lower --shots, --unlabelled or --queries."
            )
        chosen = [rng.choice(len(groups), self.ways, replace=False) for _ in range(count)]
        return np.array(
            [[rng.choice(groups[c], self.per_class, replace=False) for c in row] for row in chosen]
        )
