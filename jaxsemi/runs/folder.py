"""The folder of a run: whose it is, whether it is finished, and what may be overwritten."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock, Timeout

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.tables import Table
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
USERS_MAY_EDIT = (PREDICTIONS, LABEL_NEXT, SUSPECTS, EMBEDDINGS)
NEXT, LOCK, PLAN = ".next", ".lock", "plan.json"

logger = logging.getLogger(__name__)


class RunFolder:
    """A run is built in the folder `.next`, under a lock, and then takes the old one's place.

    `run.json` lists each result with its checksum. Until a first run ends, it is only a claim.
    """

    def __init__(self, path: Path, graphs: GraphSet, settings: dict[str, Any]) -> None:
        self.path, self.next = path, path / NEXT
        labels = _digest([graphs.labels, graphs.label_names if graphs.labels.ndim > 1 else ()])
        self.identity = {"graphs": _graphs_digest(graphs), "labels": labels} | settings
        if str(path) == "-" or (path.exists() and not path.is_dir()):
            raise InputError(
                f"{path} is no folder, and a run has several files. Give a folder as --out."
            )

    def __enter__(self) -> Self:
        self.path.mkdir(parents=True, exist_ok=True)
        self.lock = FileLock(self.path / LOCK)
        try:
            self.lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another fit is writing to {self.path}. Wait, or choose another --out."
            ) from None
        self.record = _read(self.path / RECORD)
        if _read(self.next / RECORD):  # a fit was killed as it moved in
            self._swap()
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(OSError):  # Windows keeps a locked file
            (self.path / LOCK).unlink()
        self.lock.release()

    @property
    def finished(self) -> bool:
        files = self.record.get("files")
        if self.record.get("identity") != self.identity or not files:
            return False
        broken = [name for name in files if not self._intact(name) and not self._edited(name)]
        if broken:
            logger.warning("Missing or damaged, and so made again: %s.", ", ".join(broken))
        return not broken

    def claim(self, overwrite: bool, inputs: Iterable[Path]) -> Path:
        """The folder to build in, or a refusal. An unfinished run of the same kind resumes."""
        same = self.record.get("identity") == self.identity
        if not same and not overwrite:
            self._refuse_if_taken()
        inputs = {path.resolve() for path in inputs}
        # Mending the same run leaves the user's edits as they are. Nothing else may cost them.
        mending = same and not overwrite and "files" in self.record
        for name in OUTPUTS:
            if (self.path / name).resolve() in inputs or (self._edited(name) and not mending):
                raise InputError(
                    f"{self.path / name} holds your own work, which this fit would replace. "
                    "Move it, or choose another --out."
                )
        if _read(self.next / PLAN) != self.identity:
            (self.path / CHECKPOINT).unlink(missing_ok=True)
        shutil.rmtree(self.next, ignore_errors=True)
        for leftover in self._leftovers():
            leftover.unlink()
        _write(self.next / PLAN, self.identity)
        if "files" not in self.record:
            _write(self.path / RECORD, {"identity": self.identity})
        return self.next

    def finish(self, **summary: Any) -> None:
        files = {
            name: _file_digest(self.next / name) for name in OUTPUTS if (self.next / name).exists()
        }
        _write(self.next / RECORD, {"identity": self.identity, "files": files, **summary})
        self._swap()

    def _swap(self) -> None:
        """Each step can be repeated, so a swap that is cut short is completed later."""
        record = _read(self.next / RECORD)
        for name in OUTPUTS:
            old, new, digest = self.path / name, self.next / name, record["files"].get(name)
            if digest and not new.exists():
                continue
            if self._edited(name) and record["identity"] == self.record.get("identity"):
                continue
            if (
                name in USERS_MAY_EDIT
                and old.exists()
                and not self._intact(name)
                and (found := _file_digest(old)) != digest
            ):
                kept = old.replace(old.with_stem(f"{old.stem}.kept-{found[:8]}"))
                logger.warning("%s was not as a fit had left it, and is now %s.", old, kept.name)
            new.replace(old) if digest else old.unlink(missing_ok=True)
        (self.path / CHECKPOINT).unlink(missing_ok=True)
        (self.next / RECORD).replace(self.path / RECORD)
        shutil.rmtree(self.next)
        self.record = record

    def _intact(self, name: str) -> bool:
        file = self.path / name
        return file.is_file() and _file_digest(file) == self.record.get("files", {}).get(name)

    def _edited(self, name: str) -> bool:
        """Whether a table has been changed by hand, and not merely cut short."""
        file, known = self.path / name, name in self.record.get("files", {})
        if name not in USERS_MAY_EDIT or not file.is_file() or self._intact(name):
            return False
        if name in (LABEL_NEXT, SUSPECTS) and known:
            return file.stat().st_size > 0
        try:
            table = Table.read(file, "id")
            rows = [cells for _, cells in table]
        except InputError:
            return False
        if name == LABEL_NEXT:
            return any(cells[column] for column in table.columns("(.*:)?label") for cells in rows)
        return known and len(rows) >= self.record["graphs"]

    def _refuse_if_taken(self) -> None:
        remedy, earlier = "Choose another --out, or pass --overwrite.", self.record.get("identity")
        if earlier is None and set(self.path.glob("*")) - {
            self.next,
            self.path / LOCK,
            *self._leftovers(),
        }:
            raise InputError(f"{self.path} holds other files, or a damaged {RECORD}. {remedy}")
        # What another release left unfinished starts again.
        if earlier is not None and (
            "files" in self.record or earlier.keys() == self.identity.keys()
        ):
            changed = ", ".join(k for k, value in self.identity.items() if earlier.get(k) != value)
            raise InputError(f"{self.path} holds a run with other {changed}. {remedy}")

    def _leftovers(self) -> list[Path]:
        """Half-written files of a run that was killed."""
        stems = (Path(name).stem for name in (RECORD, CHECKPOINT, *OUTPUTS))
        return [file for stem in stems for file in self.path.glob(f".{stem}.*.partial.*")]


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        return {}


def _write(path: Path, record: dict[str, Any]) -> None:
    with atomic(path) as temporary:
        temporary.write_text(json.dumps(record, indent=2) + "\n")


def _graphs_digest(graphs: GraphSet) -> str:
    edges = graphs.adjacency.indptr, graphs.adjacency.indices, graphs.edge_labels
    nodes = graphs.offsets, graphs.node_labels, graphs.node_attributes
    more = graphs.arc_ends, graphs.arc_values, graphs.direction, graphs.features
    return _digest([*edges, *nodes, *more, graphs.ids, graphs.smiles, repr(graphs.schema)])


def _digest(parts: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        array = np.ascontiguousarray(part, None if isinstance(part, np.ndarray) else object)
        digest.update(repr(array.tolist()).encode() if array.dtype == object else array.data)
    return digest.hexdigest()


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
