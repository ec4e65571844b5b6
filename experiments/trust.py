"""How far to trust the structure view, at 10% labels.

`covered` says whether the 90% interval held the pool's accuracy, and `excess` is confidence less
accuracy. `largest` and `smallest` are that excess on unmarked graphs when only such graphs have
labels. With a tenth of the labels flipped, `real` is the share of suspects that are mistakes,
`found` the share of mistakes that are suspects, and `listed` the suspects among unflipped labels.
"""

import numpy as np
from holdout import CHOOSING, REPORTED
from runs import Runs, load, parser
from tables import by_seed, markdown, spread

from jaxsemi import GraphClassifier, GraphSet, hide_labels

RATE, FLIPPED = 0.1, 0.1


def excess(model: GraphClassifier, graphs: GraphSet, rows: np.ndarray) -> float | None:
    gaps = model.label_distributions_.max(1) - (model.transduction_ == graphs.labels)
    return gaps[rows].mean() if rows.sum() >= 20 else None


def measure(graphs: GraphSet, seed: int, rate: float) -> dict[str, float | None]:
    y, rng = hide_labels(graphs.labels, rate, seed, "classify"), np.random.default_rng(seed)
    model, hidden = GraphClassifier("structure").fit(graphs, y), np.equal(y, None)
    accuracy, estimate = (
        np.mean((model.transduction_ == graphs.labels)[hidden]),
        model.estimate_.loc["accuracy"],
    )
    found = {
        "accuracy": accuracy,
        "largest class": np.unique_counts(graphs.labels[hidden]).counts.max() / hidden.sum(),
        "estimate": estimate.value if estimate.low else None,
        "covered": float(estimate.low <= accuracy <= estimate.high) if estimate.low else None,
        "excess": excess(model, graphs, hidden),
        "listed": len(model.suspects_) / (~hidden).sum(),
    }
    if (~hidden).sum() < 200:
        return found
    wrong = rng.permutation(np.flatnonzero(~hidden))[: round(FLIPPED * (~hidden).sum())]
    y[wrong] = [rng.choice(model.classes_[model.classes_ != label]) for label in y[wrong]]
    real = np.isin(GraphClassifier("structure").fit(graphs, y).suspects_.id, graphs.ids[wrong])
    found |= {"real": real.mean() if len(real) else None, "found": real.sum() / len(wrong)}
    order = np.argsort(graphs.sizes + rng.random(len(graphs)))
    for name, chosen in ("largest", order[-300:]), ("smallest", order[:300]):
        y = np.where(np.isin(np.arange(len(graphs)), chosen), graphs.labels, None)
        model = GraphClassifier("structure").fit(graphs, y)
        marked = model.unfamiliar(graphs).unfamiliar.to_numpy()
        found[name] = excess(model, graphs, np.equal(y, None) & ~marked)
    return found


runs = Runs("trust", parser(__doc__, REPORTED + CHOOSING).parse_args())
runs.epochs, rate = None, 0.3 if runs.quick else RATE  # no network is trained
for dataset in runs.datasets:
    for seed in runs.missing(dataset, rate, "listed"):
        for name, value in measure(load(dataset)[load(dataset).usable], seed, rate).items():
            runs.add(dataset, rate, name, seed, {"value": value})

scores = by_seed(runs.frame(), "value")
runs.write(
    f"# Trust\n\nMean ± standard deviation in % (seeds).\n\n{markdown(scores, spread)}\n\n"
    f"Over all {len(scores)} runs the interval covered the truth in {scores.covered.mean():.0f}%, "
    f"and confidence was {scores.excess.mean():+.1f} points off accuracy."
)
