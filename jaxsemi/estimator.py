"""`GraphClassifier`, the scikit-learn face of every method."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from jaxsemi.data.labels import class_key
from jaxsemi.data.objects import as_graphset
from jaxsemi.errors import InputError
from jaxsemi.methods import method_named
from jaxsemi.model import Model, Prediction, report_unknown, report_unusable
from jaxsemi.problem import Problem, class_codes
from jaxsemi.progress import progress_bar
from jaxsemi.storage import load_model, save_model
from jaxsemi.training.loop import Watch
from jaxsemi.training.settings import DEFAULT_METHOD, Settings, checked


@dataclass(eq=False, repr=False)
class GraphClassifier(ClassifierMixin, TransformerMixin, BaseEstimator, Settings):
    """Classifies whole graphs, learning from unlabelled ones as well as labelled.

    Graphs are a `GraphSet`, or a list of SMILES strings, networkx graphs, SciPy matrices, jraph or
    PyG objects. Every field of `Settings` is a keyword argument too.

    >>> import jaxsemi
    >>> graphs = jaxsemi.minigc(80)
    >>> y = jaxsemi.hide_labels(graphs.labels, rate=0.5)
    >>> model = jaxsemi.GraphClassifier("structure").fit(graphs, y)
    >>> model.predict_proba(graphs[:3]).shape
    (3, 8)

    Attributes:
        classes_: The classes, in the order of `predict_proba`'s columns.
        transduction_: For each training graph its label, or else the predicted class.
        label_distributions_: The class probabilities of the training graphs.
    """

    method: str = DEFAULT_METHOD
    random_state: int | None = 0
    verbose: bool = False

    __eq__, __hash__ = object.__eq__, object.__hash__  # not those of Settings

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on all of `X`. None or NaN in `y` marks an unlabelled graph; -1 is a class.

        Without `y`, the labels are the `GraphSet`'s own.
        """
        method, settings = method_named(self.method), checked(self)
        seed = self.random_state
        seed = int(np.random.default_rng().integers(2**32)) if seed is None else seed
        problem = Problem.of(graphs := as_graphset(X), y, seed)
        with progress_bar(self.method, self.verbose) as progress:
            [fit] = method(problem.task, settings, Watch(progress))
        self.model_ = problem.model(self.method, settings, fit)
        self.label_distributions_ = self.model_.spread(fit.evidence, graphs, False).probabilities
        self.transduction_ = self.model_.decide(self.label_distributions_)
        [labels] = problem.task.labels
        known = np.flatnonzero(graphs.usable)[labels >= 0]
        self.transduction_[known] = self.classes_[labels[labels >= 0]]
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self._model.classes

    def predict(self, X: Any) -> np.ndarray:
        """The class of each graph, and None for one that has no nodes or could not be read."""
        return self._model.decide(self.predict_proba(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """A row of class probabilities for each graph, or of NaN where `predict` gives None."""
        return self._predict(X, embed=False).probabilities

    def transform(self, X: Any) -> Any:
        """A vector for each graph: the views' embeddings, side by side."""
        return self._predict(X, embed=True).embeddings

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Accuracy on the graphs that have a label and can be classified."""
        classes, codes = class_codes(graphs := as_graphset(X), y)
        if not (scored := (codes >= 0) & graphs.usable).any():
            raise InputError("None of these graphs has a label, so there is nothing to score.")
        pairs = zip(self.predict(graphs[scored]), classes[codes[scored]], strict=True)
        right = [class_key(predicted) == class_key(true) for predicted, true in pairs]
        weights = None if sample_weight is None else np.asarray(sample_weight)[scored]
        return float(np.average(right, weights=weights))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file of plain arrays and JSON."""
        save_model(self._model, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], views: Sequence[Any] = ()) -> Self:
        """Read a saved model, or that of a run. Pass as `views` any modules of your own."""
        model = load_model(path, views)
        self = cls(model.method, model.seed, **vars(model.settings))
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

    def _predict(self, X: Any, embed: bool) -> Prediction:
        prediction = self._model.predict(graphs := as_graphset(X), embed=embed)
        report_unusable(graphs.unusable)
        report_unknown(self._model.unknown_labels(graphs))
        return prediction
