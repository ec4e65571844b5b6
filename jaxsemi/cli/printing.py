"""Results as tables, on standard output."""

from collections.abc import Iterable
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

METRICS = {"accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "roc_auc": "ROC-AUC"}


def print_evaluation(result: dict[str, Any]) -> None:
    seeds = len(result["settings"]["seeds"])
    print(
        f"{result['data']}: {result['graphs']} graphs, {result['labelled'][0]} labelled. "
        f"Mean ± standard deviation in % over {seeds} seed{'s' * (seeds > 1)}."
    )
    rows = (
        [name, *(_spread(scores[metric]) for metric in METRICS), f"{sum(scores['seconds']):.1f}"]
        for name, scores in result["results"].items()
    )
    print_table(["method", *METRICS.values(), "seconds"], rows)


def print_run(record: dict[str, Any], out: Path) -> None:
    print(
        f"{record['graphs']} graphs, {record['labelled']} labelled. "
        "Out-of-sample estimates in %, with 90% intervals:"
    )
    rows = (
        [name, *(_interval(**estimate[metric]) for metric in METRICS)]
        for name, estimate in record["estimates"].items()
    )
    print_table(["", *METRICS.values()], rows)
    print(f"In {out}: {', '.join(record['files'])}")


def print_census(counts: dict[str, Any]) -> None:
    for name, value in counts.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key}: {count}" for key, count in value.items()) or "none"
        print(f"{name.replace('_', ' '):20}{value}")


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    table = Table(header[0], box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header[1:]:
        table.add_column(name, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False)
    if not console.is_terminal:
        console.width = 120
    console.print(table)


def _spread(values: list[float]) -> str:
    if None in values:
        return "-"
    return f"{100 * mean(values):.1f} ± {100 * stdev(values) if len(values) > 1 else 0:.1f}"


def _interval(value: float, low: float, high: float) -> str:
    return f"{100 * value:.1f} ({100 * low:.1f}-{100 * high:.1f})"
