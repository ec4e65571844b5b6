"""One self-contained page on what a fit found out."""

from pathlib import Path

from jaxsemi.files import atomic
from jaxsemi.runs.findings import Findings


def write_report(path: Path, found: Findings) -> None:
    with atomic(path) as temporary:
        temporary.write_text(f"<!doctype html><p>{len(found.graphs)} graphs", encoding="utf-8")
