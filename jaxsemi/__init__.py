"""Classify whole graphs when only a few have labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxsemi.data.graphset import GraphSet as GraphSet
    from jaxsemi.data.minigc import minigc as minigc
    from jaxsemi.data.sources import load as load
    from jaxsemi.errors import InputError as InputError
    from jaxsemi.estimator import GraphClassifier as GraphClassifier
    from jaxsemi.evaluation.protocol import evaluate as evaluate
    from jaxsemi.evaluation.protocol import hide_labels as hide_labels
    from jaxsemi.evaluation.search import grid_search as grid_search
    from jaxsemi.fewshot.estimator import FewShotClassifier as FewShotClassifier
    from jaxsemi.fewshot.protocol import evaluate_few_shot as evaluate_few_shot

# Names are imported on first use, so that `jaxsemi --help` does not wait for JAX.
_HOMES = {
    "FewShotClassifier": "fewshot.estimator",
    "GraphClassifier": "estimator",
    "GraphSet": "data.graphset",
    "InputError": "errors",
    "evaluate": "evaluation.protocol",
    "evaluate_few_shot": "fewshot.protocol",
    "grid_search": "evaluation.search",
    "hide_labels": "evaluation.protocol",
    "load": "data.sources",
    "minigc": "data.minigc",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'jaxsemi' has no attribute {name!r}")
    return getattr(import_module(f"jaxsemi.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
