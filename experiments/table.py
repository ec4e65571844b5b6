"""What the experiment scripts share: their flags, a CSV that grows run by run, and its summary."""

import argparse
import csv
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rivals import Rivals
from scipy import stats

import jaxsemi
from jaxsemi.data.labels import encode_labels

RESULTS = Path(__file__).parent / "results"
PAPER_SETS = ["NCI1", "NCI109", "DD", "COLLAB", "REDDIT-MULTI-12K-sample", "DBLP_v1"]
KEYS = ["dataset", "rate", "variant", "epochs", "seed"]
SCORES = ["accuracy", "balanced_accuracy", "roc_auc", "calibration_error", "seconds"]
RIVALS = ["wl_svm", "wl_forest", "profile_forest"]
DEFAULT = "default"  # in the epochs column: the method's own number
QUICK = "quick"  # the generated data set of --quick
QUICK_SIZES = {"width": 8, "alpha_gin": 1, "clusters": 2}


def parser(doc: str | None, datasets: Sequence[str], seeds: int = 10) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=doc)
    flags.add_argument("--out", type=Path, help="the folder for the CSV, tables and figures")
    flags.add_argument("--seeds", type=int, default=seeds, help="0 only rebuilds the tables")
    flags.add_argument("--datasets", nargs="+", default=list(datasets))
    flags.add_argument("--epochs", type=int, help="fewer than the protocol's")
    flags.add_argument("--quick", action="store_true", help="a trial on generated data")
    return flags


@lru_cache(1)
def load(name: str) -> jaxsemi.GraphSet:
    return jaxsemi.minigc(64) if name == QUICK else jaxsemi.load(name)


def split(graphs: jaxsemi.GraphSet, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a rival: the class codes of the usable graphs, and which of them it may learn from."""
    shown = np.not_equal(y, None)
    return encode_labels(graphs.labels)[1][graphs.usable], np.flatnonzero(shown[graphs.usable])


@lru_cache(1)
def _rivals(graphs: jaxsemi.GraphSet) -> Rivals:
    return Rivals(graphs[graphs.usable])


class Runs:
    """One row for each run. A script that is started again skips the runs that it finds."""

    def __init__(self, name: str, args: argparse.Namespace) -> None:
        self.quick = args.quick
        self.datasets = [QUICK] if args.quick else args.datasets if args.seeds else []
        self.seeds = min(args.seeds, 1) if args.quick else args.seeds
        self.epochs = 2 if args.quick else args.epochs
        self.settings = QUICK_SIZES if self.quick else {}
        self.settings = self.settings | ({"epochs": self.epochs} if self.epochs else {})
        self.path = (args.out or (Path(QUICK) if args.quick else RESULTS)) / f"{name}.csv"
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._append(KEYS + SCORES)

    def frame(self) -> pd.DataFrame:
        return pd.read_csv(self.path, dtype=dict.fromkeys(["dataset", "variant", "epochs"], str))

    def missing(self, dataset: str, rate: float, variant: str) -> list[int]:
        rows, variant = self.frame(), RIVALS[-1] if variant == "rival" else variant
        key = [dataset, rate, variant, str(self.epochs or DEFAULT)]
        same = (rows[KEYS[:-1]] == key).all(axis=1)
        return sorted(set(range(self.seeds)) - set(rows.seed[same]))

    def add(self, dataset: str, rate: float, variant: str, seed: int, scores: dict) -> None:
        values = [None if scores.get(name) is None else round(scores[name], 4) for name in SCORES]
        self._append([dataset, rate, variant, self.epochs or DEFAULT, seed, *values])
        print(dataset, rate, variant, seed, values[0], flush=True)

    def evaluate(
        self,
        dataset: str,
        rate: float,
        methods: list[str],
        variant: str = "",
        graphs: Any = None,
        **arguments: Any,
    ) -> None:
        """Run what is missing. Rows are named by `variant`, or else by their method."""

        def record(method: str, seed: int, scores: dict) -> None:
            self.add(dataset, rate, variant or method, seed, scores)

        graphs = load(dataset) if graphs is None else graphs
        options = {"graphs": graphs, "label_rate": rate, "after_run": record}
        # Methods that run in one call share work: `gin+` reuses the networks of `gin`.
        for seeds, group in groupby(methods, lambda m: self.missing(dataset, rate, variant or m)):
            if seeds:
                jaxsemi.evaluate(
                    methods=list(group), seeds=seeds, **self.settings | options | arguments
                )

    def add_rivals(
        self, dataset: str, rate: float, seed: int, graphs: jaxsemi.GraphSet, y: np.ndarray
    ) -> None:
        """The three classical classifiers, given the labels `y`."""
        for name, accuracy in _rivals(graphs).accuracies(*split(graphs, y)).items():
            self.add(dataset, rate, name, seed, {"accuracy": accuracy})

    def write(self, text: str) -> None:
        """The table that goes with the CSV."""
        self.path.with_suffix(".md").write_text(text + "\n", encoding="utf-8")
        print(text)

    def _append(self, row: list[Any]) -> None:
        with self.path.open("a", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow(row)


def by_seed(rows: pd.DataFrame, score: str = "accuracy") -> pd.DataFrame:
    """In %, with a row for each data set, rate and seed, and a column for each variant."""
    shortened = " (" + rows.epochs + " epochs)"
    rows = rows.assign(variant=rows.variant + shortened.where(rows.epochs != DEFAULT, ""))
    return 100 * rows.pivot_table(score, ["dataset", "rate", "seed"], "variant", sort=False)


def with_best_rival(scores: pd.DataFrame) -> pd.DataFrame:
    """Keep as "rival" only the classical classifier that is best on each data set and rate."""
    if not (names := [name for name in scores if name.split()[0] in RIVALS]):
        return scores
    groups = scores[names].dropna().groupby(["dataset", "rate"])
    best = pd.concat([seeds[seeds.mean().idxmax()] for _, seeds in groups])
    return scores.drop(columns=names).assign(rival=best)


def spread(values: pd.Series) -> str:
    """Mean ± standard deviation (seeds)."""
    if (values := values.dropna()).empty:
        return ""
    deviation = f" ± {values.std():.1f}" if len(values) > 1 else ""
    return f"{values.mean():.1f}{deviation} ({len(values)})"


def paired(differences: pd.Series) -> str:
    """The mean of paired differences, and its 95% t interval."""
    if len(differences := differences.dropna()) < 2:
        return "".join(f"{value:+.1f}" for value in differences)
    mean, count = differences.mean(), len(differences)
    half = stats.t.ppf(0.975, count - 1) * differences.std() / np.sqrt(count)
    return f"{mean:+.1f} [{mean - half:+.1f}, {mean + half:+.1f}]"


def markdown(scores: pd.DataFrame, cell: Callable[[pd.Series], str]) -> str:
    """A line for each data set and rate, which sums up each column's seeds with `cell`."""
    lines = [["Data set", "Labels", *scores.columns], ["---"] * (len(scores.columns) + 2)]
    for (dataset, rate), seeds in scores.groupby(["dataset", "rate"]):
        lines.append([dataset, f"{100 * rate:g}%", *(cell(seeds[name]) for name in seeds)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def comparison(title: str, scores: pd.DataFrame, reference: str) -> str:
    """Each variant's scores, and then how far `reference` is ahead of it on the same splits."""
    text = f"# {title}\n\nMean ± standard deviation in % (seeds, from 0). Blank: not run.\n\n"
    text += markdown(scores, spread)
    if first := next((name for name in scores if name.startswith(reference)), None):
        leads = scores.drop(columns=first).rsub(scores[first], axis=0)
        text += f"\n\nThe lead of {first} over each, paired by seed, with a 95% interval.\n\n"
        text += markdown(leads, paired)
    return text
