"""A user's graphs, labels and seed, checked before anything trains on them."""

import logging
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Shaped

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import encode_labels
from jaxsemi.errors import InputError
from jaxsemi.methods import Fit
from jaxsemi.model import Model, report_unusable
from jaxsemi.task import Task
from jaxsemi.training.settings import Settings, number

MAX_CLASSES = 1000

logger = logging.getLogger(__name__)


class Problem(NamedTuple):
    """A user's graphs and labels, checked."""

    graphs: GraphSet
    classes: Shaped[np.ndarray, "classes"]
    task: Task  # one run, on the usable graphs

    @classmethod
    def of(cls, graphs: GraphSet, y: Any, seed: int) -> "Problem":
        classes, labels = usable_codes(graphs, y)
        if (labels >= 0).all():
            logger.info("Every graph has a label, so training is supervised.")
        task = Task(graphs[graphs.usable], labels[None], len(classes), [checked_seed(seed)])
        return cls(graphs, classes, task)

    def model(self, method: str, settings: Settings, fit: Fit) -> Model:
        seed = self.task.seeds[0]
        return Model(method, settings, seed, self.classes, self.graphs.schema, fit.predictor)


def class_codes(graphs: GraphSet, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The classes and each graph's code, from `y` or else from the graphs' own labels."""
    classes, codes = encode_labels(graphs.labels if y is None else y)
    if len(codes) != len(graphs):
        raise InputError(
            f"There are {len(graphs)} graphs but {len(codes)} labels. Give one for each graph, "
            "with None or NaN where it is unknown."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The labels hold {len(classes)} classes, and the limit is {MAX_CLASSES}. "
            "If they are measurements, group them into classes first."
        )
    return classes, codes


def usable_codes(graphs: GraphSet, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """As `class_codes`, for the usable graphs alone, which must hold two classes."""
    classes, codes = class_codes(graphs, y)
    report_unusable(graphs.unusable)
    present, labels = np.unique(np.append(codes[graphs.usable], -1), return_inverse=True)
    require_two(classes[present[1:]])
    return classes[present[1:]], labels[:-1] - 1


def require_two(classes: np.ndarray) -> None:
    if len(classes) < 2:
        found = (
            f"Every label is {classes.tolist()[0]!r}" if len(classes) else "No graph has a label"
        )
        raise InputError(f"{found}. Label at least one graph in each of two classes (--labels).")


def checked_seed(seed: Any) -> int:
    if (seed := number("The seed", seed, zero=True)) >= 2**32:
        raise InputError(f"The seed must be below 2**32, not {seed}.")
    return seed
