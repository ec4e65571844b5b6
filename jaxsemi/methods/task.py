"""What a method is given, and what it gives back."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from jaxsemi.data.conforming import prepared
from jaxsemi.data.graphset import GraphSet
from jaxsemi.errors import InputError
from jaxsemi.graphs.summaries import EXTRAS
from jaxsemi.methods.model import Model, report_unusable
from jaxsemi.progress import Callbacks
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.copies import content_keys
from jaxsemi.structure.features.shape import shape_features
from jaxsemi.structure.view import StructureFit, fit_structure
from jaxsemi.targets.columns import Targets
from jaxsemi.targets.prediction import Outputs, Prediction
from jaxsemi.training.settings import Settings, checked_seed

FEW_GRAPHS = 10  # more than so many, all alike, are no accident


class Fit(NamedTuple):
    """One run of a method: what it learnt, and what it says of the graphs that it trained on."""

    model: Any
    prediction: Prediction
    history: dict[str, Any] | None = None  # of the networks, by epoch
    left_out: Outputs | None = None  # out of sample for labelled graphs too, if the method can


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
        """`graphs` have been prepared. They lose their own labels, some of which may be hidden."""
        cohort, graphs = Cohort(), replace(graphs, labels=np.full(len(graphs), None))
        cohort.tasks += (
            tasks := [cls(graphs, *run, cohort) for run in zip(runs, seeds, strict=True)]
        )
        return tasks

    @classmethod
    def of(cls, graphs: GraphSet, targets: Targets, seed: int) -> Self:
        """A user's usable graphs, labels and seed, checked before anything trains on them."""
        report_unusable(graphs.unusable)
        usable = tuple(target[graphs.usable].narrowed() for target in targets)
        task = cls.several(prepared(graphs[graphs.usable]), [usable], [checked_seed(seed)])[0]
        if len(task.graphs) > FEW_GRAPHS and _all_alike(task.graphs):
            raise InputError(
                "All the graphs are identical, so nothing can be learnt. If they differ in "
                "edge weights, node features or a column, check that those were read (--nodes, "
                "--weight-column, --feature-column, --directed)."
            )
        return task

    def model(self, method: str, settings: dict[str, Any], fitted: Any) -> Model:
        kinds, names = zip(*((target.kind, target.name) for target in self.targets), strict=True)
        return Model(False, method, settings, self.seed, self.graphs.schema, kinds, names, fitted)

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

    @property
    def unfamiliar(self) -> np.ndarray:
        """Which graphs are unlike the collection, or unlike the labelled ones."""
        far = [fitting.unfamiliar for fitting in self.structure.fittings]
        return self.collection.unfamiliar | np.any(far, axis=0)

    @property
    def extras(self) -> tuple[str, ...]:
        """Which of `EXTRAS` the labels show to matter."""
        return self.structure.extras if self.shared(_has_extras) else ()


def _all_alike(graphs: GraphSet) -> bool:
    same_size = not np.ptp(graphs.sizes) and not np.ptp(graphs.edge_counts)
    return (
        same_size
        and not np.ptp(content_keys(graphs)[0])
        and not np.ptp(shape_features(graphs), axis=0).any()
    )


def _has_extras(graphs: GraphSet) -> bool:
    return any(kind.of(graphs) is not None for kind in EXTRAS.values())


type Fitter = Callable[[Task, Settings, Callbacks], Fit]
