"""The files of a folder or zip, read in place and within limits."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from jaxsemi.data.sheets import opener
from jaxsemi.errors import InputError

MAX_BYTES = 2 * 2**30  # of one text file, and of all that a zip holds
MAX_RATIO = 200  # of unpacked to packed size, for a zip that unpacks to more than...
RATIO_FROM_BYTES = 100 * 2**20


@dataclass(frozen=True)
class Member:
    """A file on disk, or an entry of the zip at `path`."""

    path: Path
    entry: zipfile.ZipInfo | None = None

    @property
    def name(self) -> str:
        return self.path.name if self.entry is None else _entry_path(self.entry).name

    def __str__(self) -> str:
        return str(self.path) if self.entry is None else f"{self.name} in {self.path}"

    def read(self) -> bytes:
        """The text, without a byte order mark and with "\\n" for every line end."""
        try:
            data = self._bytes()
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read {self}: {error}. Check the path.") from None
        data = data.removeprefix(b"\xef\xbb\xbf")
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data

    def _bytes(self) -> bytes:
        if self.entry is None:
            _check_size(self.path, self.path.stat().st_size)
            with opener(self.path)(self.path, "rb") as file:
                data = file.read(MAX_BYTES + 1 if self.path.suffix == ".gz" else -1)
            _check_size(self.path, len(data))
            return data
        try:
            with zipfile.ZipFile(self.path) as archive, archive.open(self.entry) as file:
                return file.read(self.entry.file_size)  # no more than was declared and checked
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise _damaged(self.path, error) from None


def is_archive(path: object) -> bool:
    return isinstance(path, Path) and (path.is_dir() or path.suffix.lower() == ".zip")


def members(path: Path) -> list[Member]:
    """The text files of a zip, or of a folder. A folder without any is searched further down."""
    if path.is_dir():
        levels = (sorted(path.glob(f"{'*/' * depth}*.txt")) for depth in range(3))
        found = [Member(file) for file in next(filter(None, levels), [])]
    else:
        found = [Member(path, entry) for entry in zip_entries(path)]
    return [m for m in found if m.name.endswith(".txt") and not m.name.startswith(".")]


def zip_entries(path: Path) -> list[zipfile.ZipInfo]:
    """What a zip holds, if it is whole and safe to read."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
    except (zipfile.BadZipFile, OSError, NotImplementedError, UnicodeDecodeError) as error:
        raise _damaged(path, error) from None
    for entry in entries:
        if (name := _entry_path(entry)).is_absolute() or ".." in name.parts:
            raise InputError(f"{path} holds {entry.filename!r}, a path outside it. Pack it anew.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path} is not compressed by deflate. Unpack it and give the folder.")
    _check_size(path, size := sum(entry.file_size for entry in entries))
    if size > max(RATIO_FROM_BYTES, MAX_RATIO * path.stat().st_size):
        raise InputError(
            f"{path} unpacks to {size:,} bytes, beyond the limit of {MAX_RATIO} times its size. "
            "If you trust it, unpack it and give the folder."
        )
    return entries


def verify_zip(path: Path) -> None:
    """Read all of its text, which checks it."""
    for entry in zip_entries(path):
        Member(path, entry).read()


def _entry_path(entry: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(entry.filename.replace("\\", "/"))


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} holds {size:,} bytes, beyond the limit of {MAX_BYTES:,}. Use a part of it."
        )


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} cannot be read as a zip ({error}). Get a whole copy of it.")
