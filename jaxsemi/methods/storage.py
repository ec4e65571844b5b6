"""A model as one file: a zip of plain arrays, and JSON that says how they fit together.

Loading builds only records that are marked as `stored`, so it runs no code from the file.
"""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from jaxsemi.errors import InputError
from jaxsemi.files import atomic
from jaxsemi.methods.migrations import MIGRATIONS, Node, mapped
from jaxsemi.methods.model import Model
from jaxsemi.methods.registry import METHODS, Method
from jaxsemi.records import RECORDS

FORMAT_VERSION = 2
MODEL_FILE = "model.npz"
_INDEX = "model.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ValueError,
    LookupError,
    TypeError,
    EOFError,
    AttributeError,
)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write to the file `path`, or into it if it is a folder."""
    arrays: dict[str, Any] = {}
    index = {"format_version": FORMAT_VERSION, "model": _encode(model, arrays)}
    with atomic(model_file(path)) as temporary:
        with temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        with zipfile.ZipFile(temporary, "a") as archive:
            archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(index))  # undated, so fits repeat


def load_model(
    path: str | os.PathLike[str], views: Sequence[Any] = (), methods: Mapping[str, Method] = METHODS
) -> Model:
    """Read a model file, or that of a run. `views` supplies a user's own Flax modules."""
    if not (path := model_file(path)).is_file():
        raise InputError(f"There is no model at {path}. Give the --out folder of a finished fit.")
    modules = {_describe(view): view for view in views if is_dataclass(view)}
    try:
        document = _read(path)
        if document.few_shot == (methods is METHODS):
            right = "FewShotClassifier" if document.few_shot else "GraphClassifier"
            raise InputError(f"{path} holds another kind of model. Read it with {right}.load.")
        methods[document.method].load()  # which defines its records
        mapped(document, _define_networks)
        return mapped(document, lambda node: _build(node, modules))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged or is no jaxsemi model ({error!r}). Restore it, or repeat the fit."
        ) from None


def model_file(path: str | os.PathLike[str]) -> Path:
    return Path(path, MODEL_FILE) if Path(path).is_dir() else Path(path)


def _describe(module: Any) -> str:
    """A Flax module's class and its plain settings, which tell it from the other view."""
    plain = {field.name: getattr(module, field.name) for field in fields(module)}
    shown = [f"{k}={v!r}" for k, v in plain.items() if isinstance(v, int | float | str)]
    return f"{type(module).__name__}({', '.join(shown)})"


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if is_dataclass(value):
        return {"module": _describe(value)}
    if hasattr(value, "_fields"):
        [name] = (name for name, (kind, _) in RECORDS.items() if kind is type(value))
        items = _encode(list(value), arrays)
        return {"record": name, "fields": dict(zip(RECORDS[name][1], items, strict=True))}
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_encode(item, arrays) for item in value]
    if sp.issparse(value):
        return {"csr": _encode((value.data, value.indices, value.indptr, value.shape), arrays)}
    if (array := np.asarray(value)).dtype == object:
        return {"objects": _encode(array.tolist(), arrays)}
    arrays[name := str(len(arrays))] = array
    return {"array": name}


def _read(path: Path) -> Any:
    """The file's records, brought up to today's format."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
        index = json.loads(bytes(arrays[_INDEX]))
        if (version := index["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"{path} is in model format {version}, and this jaxsemi reads formats up to "
                f"{FORMAT_VERSION}. Upgrade jaxsemi."
            )
        document = _decode(index["model"], arrays)
    for older in range(version, FORMAT_VERSION):
        document = mapped(document, MIGRATIONS[older])
    return document


def _decode(node: Any, arrays: Any) -> Any:
    match node:
        case list():
            return tuple(_decode(item, arrays) for item in node)
        case {"record": name, "fields": dict(items)}:
            return Node(name, **_decode({"dict": items}, arrays))
        case {"dict": dict(items)}:
            return {key: _decode(item, arrays) for key, item in items.items()}
        case {"csr": parts}:
            *compressed, shape = _decode(parts, arrays)
            matrix = sp.csr_array(tuple(compressed), shape)
            matrix.check_format()
            return matrix
        case {"objects": items}:
            return np.array(items, object)
        case {"array": name}:
            return arrays[name][()]
        case {"module": description}:
            return Node("module", description=description)
    return node


def _define_networks(node: Node) -> None:
    """JAX is imported only for a model that has networks."""
    if node.record == "networks":
        import_module("jaxsemi.training.inference")


def _build(node: Node, modules: dict[str, Any]) -> Any:
    if node.record != "module":
        kind, names = RECORDS[node.record]
        return kind(*(node.fields[name] for name in names))
    if node.description not in modules:
        raise InputError(
            "The model uses a Flax module of your own. Load it from Python, with "
            f"GraphClassifier.load(path, views=[{node.description}])."
        )
    return modules[node.description]
