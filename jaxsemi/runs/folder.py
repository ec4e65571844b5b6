"""The folder of a run: whose it is, whether it is finished, and what may be overwritten."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.errors import InputError
from jaxsemi.files import atomic
from jaxsemi.methods.storage import MODEL_FILE

RECORD = "run.json"
CHECKPOINT = "checkpoint.msgpack"
PREDICTIONS = "predictions.csv"
EMBEDDINGS = "embeddings.csv"
LABEL_NEXT = "label_next.csv"
SUSPECTS = "suspect_labels.csv"
REPORT = "report.html"
OUTPUTS = (PREDICTIONS, MODEL_FILE, LABEL_NEXT, SUSPECTS, REPORT, EMBEDDINGS)


class RunFolder:
    """`run.json` is written first, to claim the folder, and again last, to list the results."""

    def __init__(self, path: Path, graphs: GraphSet, settings: dict[str, Any]) -> None:
        self.path = path
        self.identity = {"graphs": _graphs_digest(graphs), "labels": _digest([graphs.labels])}
        self.identity |= settings
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Give a folder as --out.")
        try:
            self.record = dict(json.loads((path / RECORD).read_bytes()))
        except FileNotFoundError, ValueError, TypeError:
            self.record = {}

    @property
    def finished(self) -> bool:
        files = self.record.get("files", {})
        same = self.record.get("identity") == self.identity
        return same and bool(files) and all((self.path / name).exists() for name in files)

    def claim(self, overwrite: bool, inputs: Iterable[Path]) -> None:
        """Make the folder this run's, or refuse. An unfinished run of the same kind resumes."""
        earlier = self.record.get("identity")
        if earlier != self.identity and not overwrite:
            self._refuse_if_taken(earlier)
        self._refuse_to_lose(inputs)
        if earlier != self.identity or overwrite:
            for name in (CHECKPOINT, *OUTPUTS):
                (self.path / name).unlink(missing_ok=True)
        for leftover in self._leftovers():
            leftover.unlink()
        self._write({})

    def finish(self, summary: dict[str, Any]) -> None:
        written = [name for name in OUTPUTS if (self.path / name).exists()]
        self._write(
            {"files": {name: _file_digest(self.path / name) for name in written}, **summary}
        )
        (self.path / CHECKPOINT).unlink(missing_ok=True)

    def _refuse_if_taken(self, earlier: dict[str, Any] | None) -> None:
        remedy = "Choose another --out, or pass --overwrite."
        if earlier is not None:
            changed = ", ".join(k for k, value in self.identity.items() if earlier.get(k) != value)
            raise InputError(f"{self.path} holds a run with other {changed}. {remedy}")
        if set(self.path.glob("*")) - set(self._leftovers()):
            raise InputError(f"{self.path} holds other files. {remedy}")

    def _refuse_to_lose(self, inputs: Iterable[Path]) -> None:
        """Not even --overwrite may cost a user their data, or labels that they have filled in."""
        inputs = {path.resolve() for path in inputs}
        for name in OUTPUTS:
            file, written = self.path / name, self.record.get("files", {}).get(name)
            edited = name in (LABEL_NEXT, SUSPECTS) and written and file.exists()
            if file.resolve() in inputs or (edited and _file_digest(file) != written):
                raise InputError(
                    f"{file} holds your own work, which this fit would replace. "
                    "Move it, or choose another --out."
                )

    def _leftovers(self) -> list[Path]:
        """Half-written files of a run that was killed."""
        stems = (Path(name).stem for name in (RECORD, CHECKPOINT, *OUTPUTS))
        return [file for stem in stems for file in self.path.glob(f".{stem}.*.partial.*")]

    def _write(self, results: dict[str, Any]) -> None:
        self.record = {"identity": self.identity, **results}
        with atomic(self.path / RECORD) as temporary:
            temporary.write_text(json.dumps(self.record, indent=2) + "\n")


def _graphs_digest(graphs: GraphSet) -> str:
    edges = graphs.adjacency.indptr, graphs.adjacency.indices, graphs.edge_labels
    nodes = graphs.offsets, graphs.node_labels, graphs.node_attributes
    return _digest([*edges, *nodes, graphs.ids, graphs.smiles, graphs.schema])


def _digest(parts: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        array = np.ascontiguousarray(part, None if isinstance(part, np.ndarray) else object)
        digest.update(repr(array.tolist()).encode() if array.dtype == object else array.data)
    return digest.hexdigest()


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
