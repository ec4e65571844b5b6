"""What all estimators share: their settings, their model and its file."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.sources import as_graphset
from jaxsemi.errors import InputError
from jaxsemi.methods.model import Model, report_unknown, report_unusable
from jaxsemi.methods.registry import DEFAULT_METHOD, METHODS, Method, method_named
from jaxsemi.methods.storage import load_model, save_model
from jaxsemi.methods.task import Task
from jaxsemi.progress import Callbacks, progress_bar
from jaxsemi.targets.classes import Classes
from jaxsemi.targets.columns import KINDS, targets_of
from jaxsemi.targets.prediction import Outputs, Prediction
from jaxsemi.training.settings import NetworkSettings, Settings, checked
from jaxsemi.workers import spread_out

CHUNK = 2000  # graphs that are predicted at a time


@dataclass(eq=False, repr=False)
class Estimator(BaseEstimator):
    method: str = DEFAULT_METHOD
    random_state: int | None = 0
    verbose: bool = False
    n_jobs: int | None = None  # processes that predict; by default all cores, for many graphs
    missing: Sequence[Any] | None = (
        None  # the labels that mean unlabelled, in place of NA and the like
    )

    _methods: ClassVar[Mapping[str, Method]] = METHODS
    _goal: ClassVar[str | None] = "classify"
    _settings: ClassVar[type[NetworkSettings]] = Settings

    __eq__, __hash__ = object.__eq__, object.__hash__  # not those of the settings

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file of plain arrays and JSON."""
        save_model(self._model, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], views: Sequence[Any] = ()) -> Self:
        """Read a saved model, or that of a run. Pass as `views` any modules of your own."""
        model, names = (
            load_model(path, views, cls._methods),
            [f.name for f in fields(cls._settings)],
        )
        self = cls(
            model.method, model.seed, **{k: v for k, v in model.settings.items() if k in names}
        )
        if self._goal and not all(isinstance(kind, KINDS[self._goal]) for kind in model.kinds):
            raise InputError(
                f"{path} is no model for {cls.__name__}. GraphClassifier loads classes, "
                "GraphRegressor measurements, and GraphPredictor any."
            )
        self.model_ = model
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    @property
    def _model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def _task(self, graphs: GraphSet, y: Any) -> Task:
        drawn = int(np.random.default_rng().integers(2**32))
        return Task.of(
            graphs,
            targets_of(graphs, y, self._goal, self.missing),
            drawn if self.random_state is None else self.random_state,
        )

    def _train(self, task: Task) -> tuple[Any, dict[str, Any]]:
        """What the method gives, and the settings that it had."""
        method, settings = (
            method_named(self.method, self._methods, task.targets),
            checked(self, self._settings),
        )
        with progress_bar(self.method, self.verbose) as progress:
            return method(task, settings, Callbacks(progress)), vars(settings)

    def predict(self, X: Any) -> np.ndarray:
        """Each graph's class or value, in one column for each label column if there are several.

        A graph that has no nodes, or could not be read, gets None or NaN.
        """
        return self._decided(self._predict(X).outputs)

    def _decided(self, outputs: Outputs) -> np.ndarray:
        said = [kind.decide(one) for kind, one in zip(self._model.kinds, outputs, strict=True)]
        return np.column_stack(said) if len(said) > 1 else said[0]

    def _read(self, X: Any, labelled: bool = False) -> GraphSet:
        """New graphs, with the feature columns that the model had."""
        return as_graphset(X, labelled, self._model.schema.graph_features)

    def _predict(self, X: Any, embed: bool = False) -> Prediction:
        smiles = isinstance(X, list | np.ndarray) and len(X) and isinstance(X[0], str)
        X = X if smiles else self._read(X)  # molecules are best parsed by the workers
        parts = (X[start : start + CHUNK] for start in range(0, max(len(X), 1), CHUNK))
        work = partial(_predicted, self._model, embed)
        said, unusable = zip(
            *spread_out(work, parts, self.n_jobs if len(X) > CHUNK else 1), strict=True
        )
        prediction = Prediction.joined(said)
        report_unusable(sum(unusable, Counter()))
        report_unknown(prediction.unknown)
        return prediction


class Classifier(Estimator):
    """With several columns, `classes_` and `predict_proba` give a list, as in scikit-learn."""

    @property
    def classes_(self) -> Any:
        """The classes, in the order of `predict_proba`'s columns."""
        return one_or_all([np.sort(names) if _sortable(names) else names for names in self._names])

    def predict_proba(self, X: Any) -> Any:
        """A row of class probabilities for each graph, or of NaN where `predict` gives None."""
        return self._ordered(self._predict(X).outputs)

    @property
    def _names(self) -> list[np.ndarray]:
        return [kind.names for kind in self._model.kinds if isinstance(kind, Classes)]

    def _ordered(self, outputs: Outputs) -> Any:
        """scikit-learn's scorers take it for granted that "10" comes before "2"."""
        pairs = zip(self._names, outputs, strict=True)
        return one_or_all(
            [p[:, np.argsort(names)] if _sortable(names) else p for names, p in pairs]
        )


def _predicted(model: Model, embed: bool, X: Any) -> tuple[Prediction, Counter]:
    return model.predict(graphs := as_graphset(X), embed), graphs.unusable


def one_or_all(columns: list[Any]) -> Any:
    return columns[0] if len(columns) == 1 else columns


def _sortable(names: np.ndarray) -> bool:
    return len({isinstance(name, str) for name in names}) == 1
