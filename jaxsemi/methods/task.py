"""What a method is given, and what it gives back."""

import logging
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

from jaxsemi.data.graphset import GraphSet
from jaxsemi.methods.model import Model, report_unusable
from jaxsemi.progress import Callbacks
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.view import StructureFit, fit_structure
from jaxsemi.targets.columns import Target, Targets
from jaxsemi.targets.prediction import Fitted, Prediction
from jaxsemi.training.settings import Settings, checked_seed

logger = logging.getLogger(__name__)


class Fit(NamedTuple):
    """One run of a method: what it learnt, and what it says of the graphs that it trained on."""

    model: Fitted
    prediction: Prediction
    history: dict[str, Any] | None = None  # of the networks, by epoch


@dataclass(eq=False)
class Cohort:
    """Tasks on the same graphs, such as seeds or folds, and the work that they share."""

    tasks: list["Task"] = field(default_factory=list)
    studies: dict[Callable, Any] = field(default_factory=dict)
    training: Hashable = None
    trained: list[Any] = field(default_factory=list)
    pending: Iterator[Any] = field(default_factory=lambda: iter(()))


@dataclass(eq=False)
class Task:
    graphs: GraphSet  # all have nodes
    targets: Targets  # hidden labels are gone
    seed: int
    cohort: Cohort = field(repr=False)

    @classmethod
    def several(cls, graphs: GraphSet, runs: Sequence[Targets], seeds: Sequence[int]) -> list[Self]:
        cohort = Cohort()
        cohort.tasks += (
            tasks := [cls(graphs, *run, cohort) for run in zip(runs, seeds, strict=True)]
        )
        return tasks

    @classmethod
    def of(cls, graphs: GraphSet, y: Any, seed: int) -> Self:
        """A user's usable graphs, labels and seed, checked before anything trains on them."""
        target = Target.of(graphs, y)[graphs.usable]
        report_unusable(graphs.unusable)
        return cls.several(graphs[graphs.usable], [(target.narrowed(),)], [checked_seed(seed)])[0]

    def announce(self) -> None:
        if all(target.known.all() for target in self.targets):
            logger.info("Every graph has a label, so training is supervised.")

    def model(self, method: str, settings: dict[str, Any], fitted: Any) -> Model:
        kinds = tuple(target.kind for target in self.targets)
        return Model(False, method, settings, self.seed, self.graphs.schema, kinds, fitted)

    def shared[T](self, study: Callable[[GraphSet], T]) -> T:
        """What depends on the graphs alone, worked out once for the cohort."""
        if study not in self.cohort.studies:
            self.cohort.studies[study] = study(self.graphs)
        return self.cohort.studies[study]

    def together[T](self, key: Hashable, train: Callable[[list["Task"]], Iterator[T]]) -> T:
        """This task's part of training the whole cohort, which a device does all at once.

        The last training is kept, so `gin+` after `gin` costs only its SVM.
        """
        cohort = self.cohort
        if cohort.training != key:
            cohort.training, cohort.trained, cohort.pending = key, [], train(cohort.tasks)
        while len(cohort.trained) <= (place := cohort.tasks.index(self)):
            cohort.trained.append(next(cohort.pending))
        if len(cohort.trained) == len(cohort.tasks):
            cohort.pending = iter(())  # frees the batches
        return cohort.trained[place]

    @property
    def collection(self) -> Collection:
        return self.shared(Collection.of)

    @cached_property
    def structure(self) -> StructureFit:
        return fit_structure(self.collection, self.targets)


type Fitter = Callable[[Task, Settings, Callbacks], Fit]
