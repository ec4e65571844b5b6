"""Curves of a mean score, with a band of one standard deviation over seeds."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def panels(count: int, columns: int = 3) -> tuple[Figure, list[Axes]]:
    """Room for `count` plots, `columns` to a row."""
    columns, rows = min(count, columns), -(-count // columns)
    figure = Figure(figsize=(1.5 + 4 * columns, 3.3 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def curve(axes: Axes, x: pd.Series, scores: pd.Series, label: str, log: bool) -> None:
    summary = scores.groupby(x.to_numpy()).agg(["mean", "std"]).dropna(subset="mean").fillna(0)
    [line] = axes.plot(summary["mean"], marker="o", markersize=4, label=label)
    low, high = summary["mean"] - summary["std"], summary["mean"] + summary["std"]
    axes.fill_between(summary.index, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set(xscale="log" if log else "linear", ylabel="accuracy (%)")
    axes.set_xticks(ticks := sorted(set(x)), [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
