"""Episodes: a few classes, and of each a few support, unlabelled and query graphs."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int, Shaped

from jaxsemi.data.labels import UNLABELLED
from jaxsemi.errors import InputError
from jaxsemi.fewshot.settings import DEFAULT_WAYS, FewShotSettings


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


class Members(NamedTuple):
    """Some classes, and which graphs belong to them."""

    classes: Shaped[np.ndarray, "classes"]
    codes: Int[np.ndarray, "graphs"]

    def require(self, roles: Roles) -> None:
        counts = np.bincount(self.codes, minlength=len(self.classes))
        if counts.min() < roles.per_class:
            raise InputError(
                f"Class {self.classes.tolist()[counts.argmin()]!r} has {counts.min()} graphs, but "
                f"an episode needs {roles.per_class} of each class: {roles.shots} shots, "
                f"{roles.unlabelled} unlabelled and {roles.queries} queries. "
                "Lower --shots, --unlabelled or --queries."
            )

    def sample(
        self, roles: Roles, count: int, rng: np.random.Generator
    ) -> Int[np.ndarray, "episodes ways per_class"]:
        """Random episodes. None holds a graph twice."""
        self.require(roles)
        groups = [np.flatnonzero(self.codes == code) for code in range(len(self.classes))]
        chosen = [rng.choice(len(groups), roles.ways, replace=False) for _ in range(count)]
        return np.array(
            [[rng.choice(groups[c], roles.per_class, replace=False) for c in row] for row in chosen]
        )
