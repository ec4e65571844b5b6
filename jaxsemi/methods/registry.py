"""The methods by name. Each is imported when it is used, with JAX only if it needs it."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from jaxsemi.errors import InputError

if TYPE_CHECKING:
    from jaxsemi.targets.columns import Targets


class Method(NamedTuple):
    """Where to find a function of a task, settings and callbacks."""

    path: str
    needs_gensim: bool = False
    sparse: bool = False  # its embeddings have a column for each colour
    measures: bool = False  # it learns measurements, and several columns at once

    @property
    def available(self) -> bool:
        return not self.needs_gensim or find_spec("gensim") is not None

    def load(self) -> Callable[..., Any]:
        return resolve_name(f"jaxsemi.{self.path}")


# The first is the default.
METHODS = {
    "three-view": Method("methods.three_view:three_view", measures=True),
    "structure": Method("methods.structure:structure", measures=True),
    "paper": Method("methods.networks:paper"),
    "gin": Method("methods.networks:gin", measures=True),
    "gin+": Method("methods.networks:gin_svm"),
    "diffpool": Method("methods.networks:diffpool", measures=True),
    "diffpool+": Method("methods.networks:diffpool_svm"),
    "graph2vec": Method("methods.embedders:graph2vec_svm", needs_gensim=True),
    "skipgram": Method("methods.embedders:skipgram_svm", needs_gensim=True),
    "rgm": Method("methods.embedders:rgm_svm", sparse=True),
    "wl-svm": Method("methods.embedders:wl_svm", sparse=True),
}
DEFAULT_METHOD = next(iter(METHODS))


def method_named(
    name: str, methods: Mapping[str, Method] = METHODS, targets: "Targets" = ()
) -> Callable[..., Any]:
    """Refuses a method that cannot run, before others have trained for hours."""
    from jaxsemi.targets.columns import is_one_class_column  # --help need not wait for NumPy

    if name not in list(methods):
        raise InputError(f"Unknown method {name!r}. Choose from {', '.join(methods)}.")
    if not methods[name].available:
        raise InputError(
            f"The {name} baseline needs gensim. With a C++ compiler, this builds it in a minute: "
            "python -m jaxsemi.baselines.install_gensim"
        )
    if targets and not (methods[name].measures or is_one_class_column(targets)):
        able = ", ".join(other for other, method in methods.items() if method.measures)
        raise InputError(
            f"The method {name} learns one column of classes. For measurements, or for several "
            f"columns, choose from {able}."
        )
    return methods[name].load()
