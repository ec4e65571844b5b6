"""A model as one file: a zip of plain arrays, and JSON that says how they fit together.

Loading builds only the record types that `Model`'s own annotations name, so it runs no code
from the file. The names of those types and of their fields are the format.
"""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_type_hints

import flax.linen as nn
import numpy as np
import scipy.sparse as sp

from jaxsemi.errors import InputError
from jaxsemi.files import atomic
from jaxsemi.model import Model
from jaxsemi.training.settings import view_name

FORMAT_VERSION = 1
MODEL_FILE = "model.npz"
_INDEX = "model.json"


def save_model(model: tuple, path: str | os.PathLike[str]) -> None:
    """Write to the file `path`, or into it if it is a folder."""
    arrays: dict[str, Any] = {}
    index = {"format_version": FORMAT_VERSION, "model": _encode(model, arrays)}
    with atomic(_file(path)) as temporary:
        with temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        with zipfile.ZipFile(temporary, "a") as archive:
            archive.writestr(_INDEX, json.dumps(index))


def load_model(path: str | os.PathLike[str], views: Sequence[Any] = (), kind: type = Model) -> Any:
    """Read a model file, or that of a run. `views` supplies a user's own Flax modules."""
    if not (path := _file(path)).is_file():
        raise InputError(f"There is no model at {path}. Give the --out folder of a finished fit.")
    modules = {_describe(view): view for view in views if isinstance(view, nn.Module)}
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            index = json.loads(bytes(arrays[_INDEX]))
            if (version := index["format_version"]) > FORMAT_VERSION:
                raise InputError(
                    f"{path} is in model format {version}, and this jaxsemi reads formats up to "
                    f"{FORMAT_VERSION}. Upgrade jaxsemi."
                )
            return _decode(index["model"], kind, arrays, modules)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError, EOFError) as error:
        raise InputError(
            f"{path} is damaged or is no jaxsemi model ({error!r}). Restore it, or fit again."
        ) from None


def _file(path: str | os.PathLike[str]) -> Path:
    return Path(path, MODEL_FILE) if Path(path).is_dir() else Path(path)


def _describe(module: nn.Module) -> str:
    """A module's class and its plain settings, which tell it from the other view."""
    plain = {field.name: getattr(module, field.name) for field in fields(module)}
    shown = [f"{k}={v!r}" for k, v in plain.items() if isinstance(v, int | float | str)]
    return f"{view_name(module)}({', '.join(shown)})"


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    def each(items: dict[str, Any]) -> dict[str, Any]:
        return {name: _encode(item, arrays) for name, item in items.items()}

    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, nn.Module):
        return {"module": _describe(value)}
    if hasattr(value, "_asdict") or is_dataclass(value):
        items = vars(value) if is_dataclass(value) else value._asdict()
        return {"record": type(value).__name__, "fields": each(items)}
    if isinstance(value, dict):
        return {"dict": each(value)}
    if isinstance(value, tuple | list):
        return [_encode(item, arrays) for item in value]
    if sp.issparse(value):
        return {"csr": _encode((value.data, value.indices, value.indptr, value.shape), arrays)}
    if (array := np.asarray(value)).dtype == object:
        return {"objects": _encode(array.tolist(), arrays)}
    arrays[name := str(len(arrays))] = array
    return {"array": name}


def _decode(node: Any, hint: Any, arrays: Any, modules: dict[str, nn.Module]) -> Any:
    match node:
        case list():
            return tuple(_decode(item, hint, arrays, modules) for item in node)
        case {"record": name, "fields": dict(items)}:
            record = {kind.__name__: kind for kind in _records(hint)}[name]
            hints = get_type_hints(record)
            return record(**{k: _decode(v, hints[k], arrays, modules) for k, v in items.items()})
        case {"dict": dict(items)}:
            return {key: _decode(item, hint, arrays, modules) for key, item in items.items()}
        case {"csr": parts}:
            *compressed, shape = _decode(parts, None, arrays, modules)
            matrix = sp.csr_array(tuple(compressed), shape)
            matrix.check_format()
            return matrix
        case {"objects": items}:
            return np.array(items, object)
        case {"array": name}:
            return arrays[name][()]
        case {"module": description}:
            if description not in modules:
                raise InputError(
                    "The model uses a Flax module of your own. Load it from Python, with "
                    f"GraphClassifier.load(path, views=[{description}])."
                )
            return modules[description]
    return node


def _records(hint: Any) -> Iterator[Any]:
    """The record types that an annotation allows."""
    if hasattr(hint, "_fields") or is_dataclass(hint):
        yield hint
    for argument in get_args(hint):
        yield from _records(argument)
