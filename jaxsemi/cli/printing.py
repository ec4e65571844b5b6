"""Results as tables, on standard output."""

import json
from collections.abc import Iterable
from pathlib import Path
from statistics import mean, stdev
from typing import Any

# Each metric's title, and the factor that it is shown with.
METRICS = {
    "accuracy": ("accuracy", 100),
    "balanced_accuracy": ("balanced accuracy", 100),
    "roc_auc": ("ROC-AUC", 100),
    "average_precision": ("average precision", 100),
    "enrichment_1": ("top 1% enrichment", 1),
    "enrichment_5": ("top 5% enrichment", 1),
    "r2": ("R squared", 100),
    "rmse": ("RMSE", 1),
    "spearman": ("rank correlation", 100),
    "coverage": ("90% coverage", 100),
}


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, indent=2))


def print_evaluation(result: dict[str, Any]) -> None:
    seeds = len(result["settings"]["seeds"])
    print(
        f"{result['data']}: {result['graphs']} graphs, {result['labelled'][0]} labelled. "
        f"Mean ± standard deviation over {seeds} seed{'s' * (seeds > 1)}, in % but for RMSE."
    )
    shown = [metric for metric in METRICS if metric in next(iter(result["results"].values()))]
    rows = (
        [name, *(_spread(m, scores[m]) for m in shown), f"{sum(scores['seconds']):.1f}"]
        for name, scores in result["results"].items()
    )
    print_table(["method", *(METRICS[metric][0] for metric in shown), "seconds"], rows)


def print_few_shot(result: dict[str, Any]) -> None:
    s, source = result["settings"], f" (from {result['source']})" if result["source"] else ""
    print(
        f"{result['data']}{source}: {s['ways']}-way {s['shots']}-shot on the classes "
        f"{', '.join(map(str, s['test_classes']))}.\n"
        f"Accuracy in %, with the 95% interval of a mean over {s['episodes']} episodes."
    )
    several = len(s["seeds"]) > 1

    def row(accuracy: list[float], interval: list[float], seconds: list[float]) -> list[str]:
        extremes = [f"{100 * min(accuracy):.1f}-{100 * max(accuracy):.1f}"] * several
        return [
            f"{100 * mean(accuracy):.1f} ± {100 * mean(interval):.1f}",
            *extremes,
            f"{sum(seconds):.1f}",
        ]

    header = ["method", "accuracy", *[f"range of {len(s['seeds'])} seeds"] * several, "seconds"]
    print_table(header, ([name, *row(**scores)] for name, scores in result["results"].items()))


def print_run(record: dict[str, Any], out: Path) -> None:
    for note in record["notices"]:
        print(note)
    print(
        f"{record['graphs']} graphs, {record['labelled']} labelled. "
        "Out-of-sample estimates with 90% intervals (in %, but for RMSE and enrichment):"
    )
    estimates, names = record["estimates"], list(METRICS)
    for group in names[:3], names[3:6], names[6:9]:
        rows = [
            [name, *(_interval(metric, **estimate[metric]) for metric in group)]
            for name, estimate in estimates.items()
            if group[0] in estimate
        ]
        if rows:
            print_table(["", *(METRICS[metric][0] for metric in group)], rows)
    print(f"In {out}: {', '.join(record['files'])}")


def print_counts(counts: dict[str, Any]) -> None:
    for name, value in counts.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key}: {count}" for key, count in value.items()) or "none"
        print(f"{name.replace('_', ' '):20}{value}")


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    from rich import box, console  # which `--help` need not wait for
    from rich import table as tables

    table = tables.Table(header[0], box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header[1:]:
        table.add_column(name, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*row)
    out = console.Console(markup=False, highlight=False)
    if not out.is_terminal:
        out.width = 120
    out.print(table)


def _spread(metric: str, values: list[float]) -> str:
    if None in values:
        return "-"
    return f"{_shown(metric, mean(values))} ± {_shown(metric, stdev(values) if values[1:] else 0)}"


def _interval(metric: str, value: float, low: float, high: float) -> str:
    return f"{_shown(metric, value)} ({_shown(metric, low)} to {_shown(metric, high)})"


def _shown(metric: str, value: float) -> str:
    return f"{100 * value:.1f}" if METRICS[metric][1] == 100 else f"{value:.3g}"
