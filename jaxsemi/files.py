"""Files that are either whole or absent."""

import errno
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path to write to, which replaces `path` if the block ends without an error.

    It keeps the suffix of `path`, for writers that choose a format by it. Missing folders are made.
    """
    path = Path(path)
    if path.exists() and not path.is_file() and not path.is_dir():
        yield path  # a pipe or device, such as /dev/null, must not be replaced
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not error.filename:
            error.filename = str(path)  # a failed write does not say where
        raise
    finally:
        temporary.unlink(missing_ok=True)


def cache_folder() -> Path:
    """Where downloads and compiled programs are kept."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("JAXSEMI_CACHE") or user_cache_path("jaxsemi")).expanduser()


def keep_compiled_programs() -> None:
    """Have JAX cache its programs on disk. It reads this when it is imported, later or never."""
    folder = Path(
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache_folder() / "compiled"))
    )
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    show = warnings.showwarning

    def mend(message: Warning | str, *details: Any) -> None:
        """JAX warns of a damaged entry and compiles again, but would never replace it."""
        if damaged := re.match(
            r"Error reading persistent compilation cache entry for '(\w+)'", str(message)
        ):
            for entry in folder.glob(f"{damaged[1]}-*-cache"):
                entry.unlink(missing_ok=True)
        else:
            show(message, *details)

    warnings.showwarning = mend  # type: ignore[assignment]
