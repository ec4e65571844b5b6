"""Everything that one fit found out about one column, from the labelled graphs alone."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from jaxsemi.data.values import class_key
from jaxsemi.methods.task import Fit, Task
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.head import Fitting, Head
from jaxsemi.structure.sample import Sample
from jaxsemi.targets.columns import Target
from jaxsemi.targets.metrics import Estimate, Interval

LEAVE_ONE_OUT = "structure view, leave-one-out"
WITHOUT_UNLABELLED = "the same, without the unlabelled graphs"
LEAST_DOUBT = 0.3  # a label that is less likely than this to be wrong is not listed
NOTABLE = 0.05  # of the pool: if more is far from the labels, the estimate says so


@dataclass(eq=False)
class Findings:
    """Rows are the usable graphs."""

    task: Task
    fit: Fit
    method: str
    column: int
    crossed: dict[str, np.ndarray] = field(default_factory=dict)  # the method's own, out of sample

    @property
    def target(self) -> Target:
        return self.task.targets[self.column]

    @property
    def fitting(self) -> Fitting:
        return self.task.structure.fittings[self.column]

    @property
    def sample(self) -> Sample:
        return self.fitting.sample

    @property
    def outputs(self) -> np.ndarray:
        return self.fit.prediction.outputs[self.column]

    @cached_property
    def out_of_sample(self) -> dict[str, np.ndarray]:
        """Outputs that no graph's own label reached, by how they were made. Headline first."""
        structure, own = self.fitting.outputs, self.fit.left_out
        if own is None:
            return self.crossed | {
                f"{LEAVE_ONE_OUT} (not the saved {self.method} model)": structure
            }
        vote = (
            {}
            if own[self.column] is structure
            else {f"{self.method}, held-out labels": own[self.column]}
        )
        return vote | {LEAVE_ONE_OUT: structure} | self.crossed

    @property
    def held_out(self) -> np.ndarray:
        return next(iter(self.out_of_sample.values()))

    @property
    def describes_model(self) -> bool:
        """Whether the headline is that of the saved model."""
        return self.fit.left_out is not None or bool(self.crossed)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {name: self._estimate(one) for name, one in self.out_of_sample.items()}

    @cached_property
    def all_estimates(self) -> dict[str, Estimate]:
        """With one more fit, which shows what the unlabelled graphs add."""
        if len(self.task.targets) > 1 or not len(self.sample.pool):
            return self.estimates
        collection = Collection.of(self.task.graphs[self.target.known])
        outputs = np.zeros_like(self.outputs)
        near = self.sample.within(self.target.known)
        outputs[self.target.known] = Head.fit(collection, self.target[self.target.known], near)[
            1
        ].outputs
        return self.estimates | {WITHOUT_UNLABELLED: self._estimate(outputs)}

    @property
    def headline(self) -> Estimate:
        return next(iter(self.estimates.values()))

    @property
    def has_skill(self) -> bool:
        return self.target.kind.has_skill(self.headline, self.sample.values)

    @cached_property
    def testable(self) -> np.ndarray:
        """Which of the sample can be judged when left out: not the only label of a class."""
        values = self.sample.values
        if self.target.kind.width == 1:
            return np.ones(len(values), bool)
        shared = (counts := np.bincount(values))[values] > 1
        return shared & ((counts > 1).sum() > 1)

    @cached_property
    def doubts(self) -> np.ndarray:
        """The chance that each label is wrong, and 0 where there is none."""
        doubts, known = (
            np.zeros(len(self.outputs)),
            self.target.known & self.testable[self.sample.place],
        )
        doubts[known] = self.target.kind.doubts(
            self.fitting.outputs[known], self.target.values[known]
        )
        return doubts

    @property
    def suspects(self) -> np.ndarray:
        return most_doubted(self.doubts)

    @property
    def conflicts(self) -> int:
        """How many groups of copies have labels that differ."""
        labels = map(class_key, self.target.kind.spelled(self.target.observed))
        pairs = set(zip(self.sample.place[self.target.known].tolist(), labels, strict=True))
        return int((np.bincount([place for place, _ in pairs]) > 1).sum())

    @property
    def alarm(self) -> str | None:
        """Why the predictions should not be relied on at all, if so."""
        if not self.testable.any():
            return (
                "No estimate can be made, as that takes two labels in each of two classes. "
                "The figures below are those of guessing."
            )
        if self.has_skill:
            return None
        whose = "The model" if self.describes_model else "The structure view"
        return (
            f"{whose} is not clearly better than always answering {self.target.kind.constant}. "
            "Label more graphs before you rely on its predictions."
        )

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before any figure."""
        pool, notes = self.sample.pool, [self.alarm] if self.alarm else []
        if not self.describes_model:
            notes.append(
                f"The estimate is the structure view's, and not that of the saved {self.method} "
                "model, which --cross-validate measures."
            )
        if len(pool) and (far := self.fitting.unfamiliar[pool].mean()) > NOTABLE:
            notes.append(
                f"The labelled graphs are unlike the rest. The estimate speaks only for the "
                f"{1 - far:.0%} of unlabelled graphs that resemble them; the others are "
                "marked unfamiliar."
            )
        return notes

    @property
    def remarks(self) -> list[str]:
        """How the labels were counted."""
        notes, count = [], len(self.sample.rows)
        if copies := int(self.target.known.sum()) - count:
            notes.append(
                f"{copies} labelled rows are copies of others, and count once. "
                f"{self.conflicts} graphs have copies whose labels conflict."
            )
        if (close := count - int(self.sample.apart.sum())) > NOTABLE * count:
            notes.append(
                f"{close} labelled graphs are near copies of others, and are left out with them."
            )
        if self.testable.any() and (lone := int((~self.testable).sum())):
            notes.append(f"{lone} classes have one label each, and are not in the estimate.")
        if getattr(self.target.kind, "log", False):
            notes.append(
                "Values are modelled on a log scale, so R squared and RMSE are those of log10."
            )
        return notes

    def _estimate(self, outputs: np.ndarray) -> Estimate:
        sample, kind, kept = self.sample, self.target.kind, self.testable
        if not kept.any():
            guess = Interval(1 / kind.width, 0.0, 1.0)
            return {
                "accuracy": guess,
                "balanced_accuracy": guess,
                "roc_auc": Interval(0.5, 0.0, 1.0),
            }
        independent = max(int(sample.apart[kept].sum()), 1)
        return kind.estimate(outputs[sample.rows[kept]], sample.values[kept], independent)


def most_doubted(doubts: np.ndarray) -> np.ndarray:
    return np.argsort(-doubts, kind="stable")[: (doubts >= LEAST_DOUBT).sum()]


def find_out(task: Task, fit: Fit, method: str) -> list[Findings]:
    return [Findings(task, fit, method, column) for column in range(len(task.targets))]


def summary(found: list[Findings], every: bool = False) -> dict[str, dict[str, Any]]:
    """The estimates as plain data, headlines first. Among several columns, each is named."""
    ranked = [
        (place, prefix(found, one, ": ") + name, estimate)
        for one in found
        for place, (name, estimate) in enumerate(
            (one.all_estimates if every else one.estimates).items()
        )
    ]
    return {
        name: {metric: interval._asdict() for metric, interval in estimate.items()}
        for _, name, estimate in sorted(ranked, key=lambda entry: entry[0])
    }


def notices(found: list[Findings]) -> list[str]:
    """What to tell the user, the most pressing first."""
    task = found[0].task
    notes = [prefix(found, one, ": ") + note for one in found for note in one.warnings]
    notes += [prefix(found, one, ": ") + note for one in found for note in one.remarks]
    for extra in dict.fromkeys(block.extra for block in task.collection.blocks if block.extra):
        used = "uses" if extra in task.structure.extras else "gains nothing from"
        notes.append(f"The model {used} the graphs' {extra}.")
    if all(target.known.all() for target in task.targets):
        notes.append("Every graph has a label, so training is supervised.")
    return notes


def prefix(found: list[Findings], one: Findings, separator: str = ":") -> str:
    return one.target.name + separator if len(found) > 1 else ""
