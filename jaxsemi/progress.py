"""Callbacks, and the progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

type Progress = Callable[[int, int], None]  # is told the work done, and the work in all


def silent(done: int, total: int) -> None:
    """Shows nothing."""


class Callbacks(NamedTuple):
    """What the outside sees of a run."""

    progress: Progress = silent
    checkpoint: Path | None = None  # for a single seed


@contextmanager
def progress_bar(title: str, show: bool | Progress) -> Iterator[Progress]:
    """A bar with the time spent and the time left, unless `show` is false or reports by itself."""
    if callable(show) or not show:
        yield show if callable(show) else silent
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        "spent,",
        progress.TimeRemainingColumn(),
        "left",
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
        bar.update(task, completed=1, total=1)
