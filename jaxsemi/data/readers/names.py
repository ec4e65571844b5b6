"""Data sets by name: from the folder JAXSEMI_DATA, the user's cache, or a download."""

import logging
import os
import re
from contextlib import suppress
from pathlib import Path

from jaxsemi.data.readers.archives import verify_zip
from jaxsemi.errors import InputError
from jaxsemi.files import atomic, cache_folder

logger = logging.getLogger(__name__)

DEFAULT_URL = "https://www.chrsmrrs.com/graphkerneldatasets"
SUFFIXES = (".zip", ".csv", ".tsv", ".txt")

_TIMEOUT_SECONDS = 30


def locate(source: str | os.PathLike[str], *, download: bool = True) -> Path:
    """The file or folder that a path or a name stands for. Without `download` it may not exist."""
    path = Path(source).expanduser()
    if os.fspath(source) and path.exists():
        return path
    name = os.fspath(source)
    if folder := os.environ.get("JAXSEMI_DATA"):
        for suffix in (*SUFFIXES, "") if name and name == path.name else ():
            if (found := Path(folder).expanduser() / f"{name}{suffix}").exists():
                return found
    if not isinstance(source, str) or not re.fullmatch(r"\w[\w-]*", name, re.ASCII):
        raise InputError(f"There is no file or folder {name!r}. Check the path.")
    return _cached(name, download)


def _cached(name: str, download: bool) -> Path:
    import pooch

    path = cache_folder() / f"{name}.zip"
    if not download:
        return path
    with suppress(InputError):  # a copy that is absent or damaged is downloaded
        verify_zip(path)
        return path
    url = f"{(os.environ.get('JAXSEMI_URL') or DEFAULT_URL).rstrip('/')}/{name}.zip"
    logger.info("Downloading %s to %s.", url, path)
    try:
        with atomic(path) as temporary:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(url, str(temporary), None)
            verify_zip(temporary)
    except (OSError, InputError) as error:
        raise InputError(
            f"{name!r} is no file or folder, and could not be downloaded from {url}. Check the "
            f"name, or put {name}.zip in a folder and set JAXSEMI_DATA to it. Cause: {error}"
        ) from None
    return path
