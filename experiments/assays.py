"""Tox21's twelve assays together against one at a time, on 3,000 molecules, by ROC-AUC.

Each scored column has 300 labels. The others have 300 each too (`together`), or are 40% full
(`others full`, for three of the assays). `unrelated` adds one column of coin tosses.
"""

import numpy as np
from runs import QUICK, Runs, load, parser, tox21
from sklearn.metrics import roc_auc_score
from tables import by_seed, comparison

from jaxsemi import GraphClassifier, GraphSet

MOLECULES, LABELS, FULL = 3000, 300, 0.4


def measure(graphs: GraphSet, truth: np.ndarray, labels: int, rng: np.random.Generator) -> dict:
    def shown(count: float) -> np.ndarray:
        draws = np.where(np.isnan(truth), 2, rng.random(truth.shape))
        return np.where(draws.argsort(0).argsort(0) < count, truth, np.nan)

    def areas(y: np.ndarray, *columns: int) -> list[float]:
        """`columns` are those of the truth that the first ones of `y` hold."""
        said = GraphClassifier("structure").fit(graphs, y).label_distributions_
        said, hidden = said if y.ndim > 1 else [said], np.isnan(few) & ~np.isnan(truth)
        return [
            roc_auc_score(truth[hidden[:, c], c], p[hidden[:, c], 1])
            for c, p in zip(columns, said, strict=False)
        ]

    few, full, every = shown(labels), shown(FULL * len(truth)), range(truth.shape[1])
    coins = np.where(rng.random(len(truth)) < FULL, rng.integers(0, 2, len(truth)), np.nan)
    alone, some = np.ravel([areas(few[:, c], c) for c in every]), every[::4]
    beside = {
        "others full": lambda c: np.delete(full, c, 1),
        "unrelated": lambda c: coins,
    }
    gains = {
        name: np.ravel([areas(np.column_stack([few[:, c], others(c)]), c) for c in some])
        - alone[some]
        for name, others in beside.items()
    }
    gains["together"] = areas(few, *every) - alone
    return {"alone": alone.mean()} | {
        name: alone.mean() + gain.mean() for name, gain in gains.items()
    }


runs = Runs("assays", parser(__doc__, ["Tox21"], seeds=3).parse_args())
for dataset in runs.datasets:
    whole, labels = (load(f"{QUICK}:y"), 20) if runs.quick else (tox21(), LABELS)
    for seed in runs.missing(dataset, labels, "together"):
        rng = np.random.default_rng(seed)
        graphs = whole[rng.permutation(len(whole))[:MOLECULES]]
        truth = np.tile(graphs.label_table, 2 if runs.quick else 1).astype(float)
        for name, area in measure(graphs, truth, labels, rng).items():
            runs.add(dataset, labels, name, seed, {"roc_auc": area})
runs.write(comparison("Several assays: ROC-AUC", by_seed(runs.frame(), "roc_auc"), "alone"))
