"""Hits in three plates of 50, after 150 random labels. A hit is a one, or a value in the top 5%."""

import numpy as np
from rivals import MOLECULE_RIVALS, Rival
from runs import ASSAYS, QUICK, Runs, load, parser
from tables import by_seed, comparison

from jaxsemi import GraphPredictor, GraphSet

FIRST, PLATES, PLATE = 150, 3, 50


def plate(method: str, graphs: GraphSet, y: np.ndarray, binary: bool, size: int) -> np.ndarray:
    """The rows to test next. The others have None for a label."""
    if method in MOLECULE_RIVALS:
        said = Rival(method).fit(graphs, y if binary else y.astype(float)).predict(graphs)
        rest = np.flatnonzero(np.equal(y, None))
        return rest[np.argsort(-(said[:, 1] if binary else said)[rest])[:size]]
    picks = GraphPredictor(method).fit(graphs, y).suggest(size, find=1 if binary else "high")
    return np.flatnonzero(np.isin(graphs.ids, picks.id))


flags = parser(__doc__, ["ESOL", "Lipophilicity", *(f"Tox21:{a}" for a in ASSAYS)], seeds=5)
flags.add_argument("--methods", nargs="+", default=["structure", *MOLECULE_RIVALS])
args = flags.parse_args()
runs = Runs("hits", args)
for dataset in runs.datasets:
    whole, (first, size) = (
        load(f"{QUICK}:y" if runs.quick else dataset),
        (20, 5) if runs.quick else (FIRST, PLATE),
    )
    graphs = whole[np.not_equal(whole.labels, None)]
    values = graphs.labels.astype(float)
    binary = set(values) <= {0, 1}
    hits = values == 1 if binary else values >= np.quantile(values, 0.95)
    for method in args.methods:
        for seed in runs.missing(dataset, first, method):
            rows = np.random.default_rng(seed).permutation(len(graphs))[:first]
            for _ in range(PLATES):
                y = np.where(np.isin(np.arange(len(graphs)), rows), values, None)
                rows = np.append(rows, plate(method, graphs, y, binary, size))
            runs.add(dataset, first, method, seed, {"value": hits[rows[first:]].sum()})

counts = by_seed(runs.frame(), "value") / 100
means = ", ".join(f"{name} {value:.1f}" for name, value in counts.dropna().mean().items())
runs.write(f"{comparison('Hits found', counts).replace(' in %', '')}\n\nOn average: {means}.")
