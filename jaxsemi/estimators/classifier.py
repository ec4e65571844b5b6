"""`GraphClassifier`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, TransformerMixin

from jaxsemi.data.labels import class_key
from jaxsemi.data.readers.objects import as_graphset
from jaxsemi.errors import InputError
from jaxsemi.estimators.base import Classifier
from jaxsemi.methods.model import spread
from jaxsemi.targets.columns import Target
from jaxsemi.training.settings import Settings


@dataclass(eq=False, repr=False)
class GraphClassifier(ClassifierMixin, TransformerMixin, Classifier, Settings):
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
        transduction_: For each training graph its label, or else the predicted class.
        label_distributions_: The class probabilities of the training graphs.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on all of `X`. None or NaN in `y` marks an unlabelled graph; -1 is a class.

        Without `y`, the labels are the `GraphSet`'s own.
        """
        task = self._task(graphs := as_graphset(X), y)
        task.announce()
        (fit, settings), [target] = self._train(task), task.targets
        self.model_ = task.model(self.method, settings, fit.model)
        [self.label_distributions_] = spread(fit.prediction, graphs.usable).outputs
        self.transduction_ = target.kind.decide(self.label_distributions_)
        self.transduction_[np.flatnonzero(graphs.usable)[target.known]] = self.classes_[
            target.observed
        ]
        return self

    def transform(self, X: Any) -> Any:
        """A vector for each graph: the views' embeddings, side by side."""
        return self._predict(X, embed=True).embeddings

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Accuracy on the graphs that have a label and can be classified."""
        target = Target.of(graphs := as_graphset(X), y)
        if not (scored := target.known & graphs.usable).any():
            raise InputError("None of these graphs has a label, so there is nothing to score.")
        pairs = zip(
            self.predict(graphs[scored]), target.kind.names[target.values[scored]], strict=True
        )
        right = [class_key(predicted) == class_key(true) for predicted, true in pairs]
        weights = None if sample_weight is None else np.asarray(sample_weight)[scored]
        return float(np.average(right, weights=weights))
