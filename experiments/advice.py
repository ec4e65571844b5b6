"""How far to trust the structure view: unseen graphs, intervals, suggestions and suspects."""

import numpy as np
from jaxsemi.evaluation.scores import scores
from jaxsemi.structure.advice import estimate, label_next, suspects
from jaxsemi.structure.pool import Pool
from runs import Runs, load, parser
from tables import by_seed, markdown, paired, spread

import jaxsemi
from jaxsemi.data.labels import encode_labels
from jaxsemi.structure.view import fit_structure

DATASETS = ["NCI1", "NCI109", "COLLAB", "DBLP_v1", "Fingerprint", "Tox21_AHR", "BBBP", "HIV"]
RATE, FLIPPED, BATCH = 0.1, 0.1, 100


def measure(graphs: jaxsemi.GraphSet, seed: int) -> dict[str, dict]:
    """Scores by name. A random fifth of the graphs is kept out of the pool."""
    rng, (names, codes) = np.random.default_rng(seed), encode_labels(graphs.labels)
    unseen, seen = np.split(rng.permutation(len(graphs)), [len(graphs) // 5])
    pool, truth, classes = Pool.of(graphs[seen]), codes[seen], len(names)

    def showing(chosen: np.ndarray) -> np.ndarray:
        return np.where(np.isin(np.arange(len(seen)), chosen), truth, -1)

    def on_unseen(labels: np.ndarray) -> dict:
        model = fit_structure(pool, labels, classes).model
        return scores(model.predict(graphs[unseen])[0], codes[unseen])

    labels = showing(np.arange(count := round(RATE * len(seen))))
    fit = fit_structure(pool, labels, classes)
    found = {"pool": scores(fit.probabilities[count:], truth[count:])}
    found["unseen"] = scores(fit.model.predict(graphs[unseen])[0], codes[unseen])
    _, low, high = estimate(fit.probabilities, labels).accuracy
    found["covered"] = {"accuracy": float(low <= found["pool"]["accuracy"] <= high)}

    wrong = max(1, round(FLIPPED * count))
    labels[:wrong] = (labels[:wrong] + rng.integers(1, classes, wrong)) % classes
    ranked = suspects(fit_structure(pool, labels, classes), labels)[:wrong]
    found["real suspects"] = {"accuracy": np.sum(ranked < wrong) / max(len(ranked), 1)}

    labels = showing(first := np.arange(batch := min(BATCH, len(seen) // 4)))
    suggested = label_next(pool, fit_structure(pool, labels, classes), labels, batch)
    found["suggested"] = on_unseen(showing(np.append(first, suggested)))
    found["random"] = on_unseen(showing(np.arange(2 * batch)))
    return found


runs = Runs("advice", parser(__doc__, DATASETS).parse_args())
runs.epochs = None  # no network is trained
for dataset in runs.datasets:
    for seed in runs.missing(dataset, RATE, "random"):
        hiv = dataset == "HIV"
        graphs = jaxsemi.load(dataset, label_column="HIV_active") if hiv else load(dataset)
        for name, values in measure(graphs[graphs.usable], seed).items():
            runs.add(dataset, RATE, name, seed, values)

rows = runs.frame()
accuracy, auc = by_seed(rows), by_seed(rows, "roc_auc")
levels = accuracy[["pool", "unseen", "covered", "real suspects"]].assign(
    ECE=by_seed(rows, "calibration_error").pool
)
gains = accuracy[[]].assign(
    accuracy=accuracy.suggested - accuracy.random, roc_auc=auc.suggested - auc.random
)
runs.write(
    f"# Advice\n\nMean ± standard deviation in % (seeds).\n\n{markdown(levels, spread)}\n\n"
    f"The gain of {BATCH} suggested labels over {BATCH} random ones, after {BATCH} random ones, "
    f"with a 95% interval.\n\n{markdown(gains, paired)}\n\n"
    f"Over all {len(gains)} runs, the gain in accuracy is {paired(gains.accuracy)}."
)
