"""`FewShotClassifier`, which learns on some classes and then classifies graphs into others."""

from dataclasses import dataclass
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from sklearn.exceptions import NotFittedError

from jaxsemi.data.conforming import conform
from jaxsemi.data.labels import UNLABELLED
from jaxsemi.data.sources import as_graphset
from jaxsemi.estimators.base import Classifier
from jaxsemi.fewshot.settings import FEW_SHOT_METHODS, FewShotSettings
from jaxsemi.methods.model import report_unusable
from jaxsemi.methods.task import Task
from jaxsemi.targets.columns import the_classes
from jaxsemi.targets.prediction import Prediction


@dataclass(eq=False, repr=False)
class FewShotClassifier(Classifier, FewShotSettings):
    """`fit` learns how to compare graphs, and `adapt` learns new classes from a few examples.

    Graphs are anything that `GraphClassifier` takes. Every field of `FewShotSettings` is a
    keyword argument too.

    >>> import jaxsemi
    >>> graphs = jaxsemi.minigc(80)
    >>> new = (graphs.labels == "wheel") | (graphs.labels == "clique")
    >>> model = jaxsemi.FewShotClassifier("structure").fit(graphs[~new])
    >>> model.adapt(graphs[new][:4]).predict(graphs[new][4:6]).tolist()
    ['wheel', 'clique']
    """

    _methods, _settings = FEW_SHOT_METHODS, FewShotSettings

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on the labelled graphs of `X`. Without `y`, the labels are the `GraphSet`'s own."""
        whole = self._task(as_graphset(X, y is None), y)
        known = whole.targets[0].known
        [task] = Task.several(whole.graphs[known], [(whole.targets[0][known],)], [whole.seed])
        learner, settings = self._train(task)
        self.model_ = task.model(self.method, settings, learner)._replace(few_shot=True, kinds=())
        return self

    def adapt(self, X: Any, y: Any = None, unlabelled: Any = None) -> Self:
        """From now on predict the classes of these examples. Nothing is trained.

        Graphs with None or NaN in `y`, and all of `unlabelled`, refine the prototypes. They should
        belong to the same classes.
        """
        model, examples = self._model, as_graphset(X, y is None)
        report_unusable(examples.unusable)
        target = the_classes(examples, y, self.missing)[examples.usable].narrowed()
        parts, learner = [examples[examples.usable]], model.fitted
        if unlabelled is not None and len(unlabelled):
            report_unusable((others := as_graphset(unlabelled)).unusable)
            parts.append(others[others.usable])
        embedded = [learner.encoder(conform(part, model.schema)) for part in parts if len(part)]
        views = list(map(jnp.vstack, zip(*embedded, strict=True)))
        codes = np.pad(target.codes, (0, sum(map(len, parts[1:]))), constant_values=UNLABELLED)
        prototypes = learner.rule(views, codes, target.kind.width, jax.random.PRNGKey(model.seed))
        learner = learner._replace(prototypes=jax.device_get(prototypes))
        self.model_ = model._replace(kinds=(target.kind,), fitted=learner)
        return self

    @property
    def classes_(self) -> np.ndarray:
        """The classes of the last `adapt`, in the order of `predict_proba`'s columns."""
        if not self._model.kinds:
            raise NotFittedError("Call adapt with examples of the classes to predict first.")
        return super().classes_

    def _predict(self, X: Any, embed: bool = False) -> Prediction:
        _ = self.classes_  # which refuses a model that has none yet
        return super()._predict(X)
