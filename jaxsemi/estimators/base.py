"""What all estimators share: their settings, their model and its file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.readers.objects import as_graphset
from jaxsemi.methods.model import Model, report_unknown, report_unusable
from jaxsemi.methods.registry import DEFAULT_METHOD, METHODS, Method, method_named
from jaxsemi.methods.storage import load_model, save_model
from jaxsemi.methods.task import Task
from jaxsemi.progress import Callbacks, progress_bar
from jaxsemi.targets.prediction import Prediction
from jaxsemi.training.settings import NetworkSettings, Settings, checked


@dataclass(eq=False, repr=False)
class Estimator(BaseEstimator):
    method: str = DEFAULT_METHOD
    random_state: int | None = 0
    verbose: bool = False

    _methods: ClassVar[Mapping[str, Method]] = METHODS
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
        return Task.of(graphs, y, drawn if self.random_state is None else self.random_state)

    def _train(self, task: Task) -> tuple[Any, dict[str, Any]]:
        """What the method gives, and the settings that it had."""
        method, settings = method_named(self.method, self._methods), checked(self, self._settings)
        with progress_bar(self.method, self.verbose) as progress:
            return method(task, settings, Callbacks(progress)), vars(settings)

    def _predict(self, X: Any, embed: bool = False) -> Prediction:
        prediction = self._model.predict(graphs := as_graphset(X), embed)
        report_unusable(graphs.unusable)
        report_unknown(prediction.unknown)
        return prediction


class Classifier(Estimator):
    @property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of `predict_proba`'s columns."""
        return self._model.kinds[0].names

    def predict(self, X: Any) -> np.ndarray:
        """The class of each graph, and None for one that has no nodes or could not be read."""
        probabilities = self.predict_proba(X)
        return self._model.kinds[0].decide(probabilities)

    def predict_proba(self, X: Any) -> np.ndarray:
        """A row of class probabilities for each graph, or of NaN where `predict` gives None."""
        return self._predict(X).outputs[0]
