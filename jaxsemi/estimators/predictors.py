"""`GraphClassifier`, `GraphRegressor`, and `GraphPredictor` for columns of both kinds."""

import logging
from dataclasses import dataclass
from statistics import fmean
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, TransformerMixin

from jaxsemi.data.sources import as_graphset
from jaxsemi.data.values import class_key
from jaxsemi.diagnostics.findings import find_out, notices, summary
from jaxsemi.errors import InputError
from jaxsemi.estimators.answers import Answers
from jaxsemi.estimators.base import Classifier
from jaxsemi.methods.model import spread
from jaxsemi.targets.classes import Classes
from jaxsemi.targets.columns import targets_of
from jaxsemi.targets.measurements import points
from jaxsemi.training.settings import Settings

logger = logging.getLogger(__name__)


@dataclass(eq=False, repr=False)
class GraphPredictor(TransformerMixin, Answers, Settings):
    """Predicts for whole graphs, and tells classes from measurements in each column.

    Graphs are a `GraphSet`, a DataFrame, or a list of SMILES strings, RDKit molecules, networkx
    graphs, matrices, jraph or PyG objects. Every field of `Settings` is a keyword argument too.

    Attributes:
        transduction_: For each training graph its label, or else the prediction.
    """

    _goal: ClassVar[str | None] = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on all of `X`. `y` has one column or several, with None or NaN where unlabelled.

        Without `y`, the labels are the graphs' own.
        """
        task = self._task(graphs := as_graphset(X, y is None), y)
        fit, settings = self._train(task)
        self._graphs, self._found = graphs, find_out(task, fit, self.method)
        model = task.model(self.method, settings, fit.model)
        self.model_ = model._replace(estimates=summary(self._found))
        alarms = tuple(one.alarm for one in self._found if one.alarm)
        for note in notices(self._found):
            logger.log(logging.WARNING if note.endswith(alarms) else logging.INFO, note)
        self._outputs = spread(fit.prediction, graphs.usable).outputs
        self.transduction_ = self._decided(self._outputs).copy()
        for target, column in zip(
            task.targets, self.transduction_.reshape(len(graphs), -1).T, strict=True
        ):
            kind, given = target.kind, target.observed
            column[np.flatnonzero(graphs.usable)[target.known]] = (
                kind.names[given] if isinstance(kind, Classes) else points(given)
            )
        return self

    def transform(self, X: Any) -> Any:
        """A vector for each graph: the networks' if there are any, or else the structure view's."""
        return self._predict(X, embed=True).embeddings

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Accuracy or R squared on the usable graphs with a label, averaged over the columns."""
        from sklearn.metrics import r2_score

        graphs, scores = self._read(X, y is None), []
        targets, said = targets_of(graphs, y, self._goal, self.missing), self.predict(graphs)
        for target, column in zip(targets, said.reshape(len(graphs), -1).T, strict=True):
            if not (scored := target.known & graphs.usable).any():
                raise InputError("None of these graphs has a label, so there is nothing to score.")
            weights = None if sample_weight is None else np.asarray(sample_weight)[scored]
            if isinstance(target.kind, Classes):
                pairs = zip(column[scored], target.kind.names[target.values[scored]], strict=True)
                scores.append(
                    np.average([class_key(a) == class_key(b) for a, b in pairs], weights=weights)
                )
            else:
                scores.append(
                    r2_score(points(target.values[scored]), column[scored], sample_weight=weights)
                )
        return fmean(scores)


class GraphClassifier(ClassifierMixin, GraphPredictor, Classifier):
    """Classifies whole graphs, learning from unlabelled ones as well as labelled.

    >>> import jaxsemi
    >>> graphs = jaxsemi.minigc(80)
    >>> y = jaxsemi.hide_labels(graphs.labels, rate=0.5)
    >>> model = jaxsemi.GraphClassifier("structure").fit(graphs, y)
    >>> model.predict_proba(graphs[:3]).shape
    (3, 8)
    """

    _goal, score = "classify", GraphPredictor.score

    @property
    def label_distributions_(self) -> Any:
        """The class probabilities of the training graphs."""
        return self._ordered(self._outputs)


class GraphRegressor(RegressorMixin, GraphPredictor):
    """Predicts measurements of whole graphs. A label such as ">100" is a bound.

    >>> import jaxsemi
    >>> graphs = jaxsemi.minigc(80)
    >>> model = jaxsemi.GraphRegressor("structure").fit(graphs, graphs.edge_counts)
    >>> list(model.predict_frame(graphs[:3]))[:4]
    ['id', 'prediction', 'lower', 'upper']
    """

    _goal, score = "regress", GraphPredictor.score
