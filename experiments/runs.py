"""What the experiment scripts share: their flags, and a CSV that grows run by run."""

import argparse
import csv
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
from rivals import GRAPH_RIVALS, MOLECULE_RIVALS, Rival

import jaxsemi

RESULTS = Path(__file__).parent / "results"
PAPER_SETS = ["NCI1", "NCI109", "DD", "COLLAB", "REDDIT-MULTI-12K-sample", "DBLP_v1"]
FEW_SHOT_SETS = ["mini-REM12K", "mini-MGCD"]
COLUMNS = {
    "HIV": "HIV_active",
    "Lipophilicity": "exp",
    "ESOL": "measured log solubility in mols per litre",
}
ASSAYS = [
    *("NR-AR", "NR-AR-LBD", "NR-AhR", "NR-Aromatase", "NR-ER", "NR-ER-LBD", "NR-PPAR-gamma"),
    *("SR-ARE", "SR-ATAD5", "SR-HSE", "SR-MMP", "SR-p53"),
]
KEYS = ["dataset", "rate", "variant", "epochs", "seed"]
SCORES = [
    "accuracy",
    "balanced_accuracy",
    "roc_auc",
    "calibration_error",
    "r2",
    "coverage",
    "seconds",
    "value",
]
RIVALS = [*GRAPH_RIVALS, *MOLECULE_RIVALS]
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


def available(methods: Sequence[str]) -> list[str]:
    """Two baselines need gensim, which may be missing."""
    return [name for name in methods if name in RIVALS or jaxsemi.METHODS[name].available]


@cache
def tox21() -> jaxsemi.GraphSet:
    graphs = jaxsemi.load("Tox21", label_column=ASSAYS)
    return graphs[graphs.usable]


@lru_cache(1)
def load(name: str) -> jaxsemi.GraphSet:
    """A table's column follows its name, as in Tox21:SR-MMP."""
    table, _, column = name.partition(":")
    if table == "Tox21":
        return replace(
            tox21(), labels=tox21().labels[:, ASSAYS.index(column)], label_names=(column,)
        )
    if table == QUICK and column:
        smiles = [f"{'C' * (1 + n % 20)}{'ON'[n // 20 % 2]}{'C' * (n // 40)}" for n in range(80)]
        return jaxsemi.load(pd.DataFrame({"smiles": smiles, "y": [int("O" in s) for s in smiles]}))
    if table == QUICK:
        return jaxsemi.minigc(64)
    graphs = jaxsemi.load(table, label_column=column or COLUMNS.get(table))
    return graphs[graphs.usable] if graphs.smiles is not None else graphs


class Runs:
    """One row for each run. A script that is started again skips the runs that it finds."""

    def __init__(self, name: str, args: argparse.Namespace) -> None:
        self.quick = args.quick
        self.datasets = [QUICK] if args.quick else args.datasets if args.seeds else []
        self.seeds = min(args.seeds, 1) if args.quick else args.seeds
        self.epochs = 2 if args.quick else args.epochs
        sizes = QUICK_SIZES if args.quick else {}
        self.settings = sizes | ({"epochs": self.epochs} if self.epochs else {})
        self.path = (args.out or (Path(QUICK) if args.quick else RESULTS)) / f"{name}.csv"
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._append(KEYS + SCORES)

    def frame(self) -> pd.DataFrame:
        return pd.read_csv(self.path, dtype=dict.fromkeys(["dataset", "variant", "epochs"], str))

    def missing(self, dataset: str, rate: float, variant: str, first: int = 0) -> list[int]:
        rows = self.frame()
        key = [dataset, rate, variant, str(self.epochs or DEFAULT)]
        same = (rows[KEYS[:-1]] == key).all(axis=1)
        return sorted(set(range(first, first + self.seeds)) - set(rows.seed[same]))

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
        """Run what is missing. Rows are named by `variant`, or else by their method.

        A rate from 1 is a count of labels. The argument `first` is the seed to start from.
        """
        graphs = load(dataset) if graphs is None else graphs
        amount = {"label_rate": rate} if rate < 1 else {"label_count": rate}

        def protocol(methods: list[str], **options: Any) -> None:
            named = {name: Rival(name) if name in RIVALS else name for name in methods}
            jaxsemi.evaluate(graphs, methods=named, **amount | options)

        self._complete(protocol, dataset, rate, methods, variant, arguments)

    def evaluate_few_shot(
        self, dataset: str, shots: int, methods: list[str], variant: str = "", **arguments: Any
    ) -> None:
        """As `evaluate`. The shots stand in the column of the rate."""
        name = "mini-MGCD" if self.quick else dataset
        protocol = partial(jaxsemi.evaluate_few_shot, name, shots=shots)
        self._complete(protocol, dataset, shots, methods, variant, arguments)

    def write(self, text: str) -> None:
        """The table that goes with the CSV."""
        self.path.with_suffix(".md").write_text(text + "\n", encoding="utf-8")
        print(text)

    def _complete(
        self,
        protocol: Callable,
        dataset: str,
        rate: float,
        methods: list[str],
        variant: str,
        arguments: dict[str, Any],
    ) -> None:
        def record(method: str, seed: int, scores: dict) -> None:
            self.add(dataset, rate, variant or method, seed, scores)

        first = arguments.pop("first", 0)
        options = self.settings | arguments | {"after_run": record}
        # Methods that run in one call share work: `gin+` reuses the networks of `gin`.
        for seeds, group in groupby(
            methods, lambda m: self.missing(dataset, rate, variant or m, first)
        ):
            if seeds:
                protocol(methods=list(group), seeds=seeds, **options)

    def _append(self, row: list[Any]) -> None:
        with self.path.open("a", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow(row)
