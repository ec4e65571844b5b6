"""Every setting, once: each is an argument of `GraphClassifier` and a command-line flag."""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

from jaxsemi.errors import InputError

if TYPE_CHECKING:
    from flax.linen import Module

    View = str | Module
else:
    View = str  # all that a command line can give


@dataclass(kw_only=True, unsafe_hash=True)
class NetworkSettings:
    """Which networks there are, and how large."""

    views: tuple[View, ...] = ("gin", "diffpool")
    """The two networks: any of gin, diffpool, gcn and sage."""
    width: int = 64
    """The width of every layer."""
    alpha_gin: int = 5
    """The depth of GIN."""
    clusters: int = 16
    """How many clusters DIFFPOOL pools a graph to."""
    alpha_diffpool: float | None = None
    """If given, clusters = this times the 95th percentile of graph size."""


@dataclass(kw_only=True, unsafe_hash=True)
class Settings(NetworkSettings):
    """Settings of the networks and their training. None leaves the choice to the method."""

    epochs: int | None = None
    """Passes over the graphs: 200 for paper, 300 for one view, 5 to 60 for three-view."""
    batch_size: int | None = None
    """Graphs in a batch: 128, and at most that for three-view."""
    learning_rate: float | None = None
    """Adam's first rate: 0.001, or 0.004 for three-view."""
    halve_every: int | None = None
    """Epochs between halvings of the rate: 80, or a quarter of the epochs for three-view."""

    num_pre: int = 30
    """Epochs of pre-training; 0 switches it off."""
    num_warmup: int = 30
    """Epochs over which the weight of the JS loss rises."""
    lambda_js: float = 10.0
    """The full weight of the JS loss; 0 switches it off."""
    lambda_co: float = 0.001
    """The weight of the supervised loss in co-training."""
    top_k: int = 5
    """Graphs of each class that join a view's own labelled set after an epoch."""
    beta: int = 5
    """Epochs between resets of that set; 0 never resets it."""
    co_training: bool = True
    """Whether each view learns from the other's pseudo-labels."""
    self_training: bool = True
    """Whether each view learns from its own surest pseudo-labels."""
    omega: bool = True
    """Whether pseudo-labels are weighted by their certainty."""
    gamma: bool = True
    """Whether pseudo-labels are weighted against the size of their class."""
    keep_labels: bool = True
    """Whether a view's own labelled set always holds the true labels."""


class Schedule(NamedTuple):
    epochs: int
    batch_size: int
    learning_rate: float
    halve_every: int
    labelled_only: bool = False

    def rate(self, epoch: int) -> float:
        """After the last epoch comes a pass at rate 0, which measures the norm statistics."""
        return self.learning_rate * 0.5 ** (epoch // self.halve_every) * (epoch < self.epochs)

    def overridden(self, s: NetworkSettings) -> "Schedule":
        given = {name: getattr(s, name, None) for name in self._fields}
        return self._replace(**{name: value for name, value in given.items() if value is not None})


_MAY_BE_ZERO = {"num_pre", "num_warmup", "lambda_js", "lambda_co", "top_k", "beta", "unlabelled"}


def checked[S: NetworkSettings](source: Any, kind: type[S]) -> S:
    """The settings of `source` as plain Python values, or an error that names the bad one."""
    values: dict[str, Any] = {}
    for field in fields(kind):
        name, value = field.name, getattr(source, field.name)
        if name == "views":
            values[name] = _views(value)
        elif field.type is bool:
            values[name] = bool(value)
        elif value is not None or field.default is not None:
            whole = field.type in (int, int | None)
            values[name] = number(name, value, whole=whole, zero=name in _MAY_BE_ZERO)
    return kind(**values)


def number(name: str, value: Any, *, whole: bool = True, zero: bool = False) -> Any:
    """`value` if it is a number above zero, whole or zero as allowed. Otherwise an error."""
    valid = isinstance(value, Integral if whole else Real) and math.isfinite(value)
    if not valid or value < 0 or (value == 0 and not zero):
        kind, bound = "a whole number" if whole else "a number", "from" if zero else "above"
        raise InputError(f"{name} must be {kind} {bound} 0, not {value!r}.")
    return int(value) if whole else float(value)


def checked_seed(seed: Any) -> int:
    if (seed := number("The seed", seed, zero=True)) >= 2**32:
        raise InputError(f"The seed must be below 2**32, not {seed}.")
    return seed


def _views(views: Any) -> tuple[Any, ...]:
    if not isinstance(views, tuple | list) or len(views) not in (1, 2):
        raise InputError(f"views must be two networks, such as gin and diffpool, not {views!r}.")
    return tuple(view.lower() if isinstance(view, str) else view for view in views)


def as_json(settings: NetworkSettings) -> dict[str, Any]:
    return vars(settings) | {"views": [view_name(view) for view in settings.views]}


def view_name(view: View) -> str:
    return view if isinstance(view, str) else type(view).__name__
