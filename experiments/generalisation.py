"""The default method on collections by which nothing was chosen, and on awkward ones.

NCI109-part is another random 600 graphs for each seed. In `attributes` and `edge-labels`, only
those carry the class. NAME-shuffled is NAME in a random order, with the same graphs labelled.
NAME-60-20 has 60 labels of its first class and 20 of its second, and NAME-20-60 the reverse.
"""

import numpy as np
from runs import QUICK, Runs, load, parser
from tables import by_seed, comparison, with_best_rival

import jaxsemi
from jaxsemi import GraphSet

WHOLE = ["MUTAG", "ENZYMES", "Cuneiform", "Tox21_AHR"]  # the same graphs for every seed
UNSEEN = [*WHOLE, "NCI109-part"]
AWKWARD = [
    "attributes",
    "edge-labels",
    "NCI1-shuffled",
    "REDDIT-BINARY-60-20",
    "REDDIT-BINARY-20-60",
]


def generated(signal: str, seed: int, count: int = 600) -> GraphSet:
    """Random trees with noise for labels and attributes, but for a shift in one feature."""
    rng = np.random.default_rng(seed)
    sizes, y = rng.integers(12, 30, count), np.arange(count) % 2
    first, of_node = np.repeat(np.cumsum(sizes) - sizes, sizes), np.repeat(y, sizes)
    child = np.flatnonzero(np.arange(len(first)) > first)
    attributes = rng.normal(size=(len(first), 4))
    attributes[:, 0] += 0.6 * of_node * (signal == "attributes")
    double = rng.random(len(child)) < 0.35 + 0.3 * of_node[child] * (signal == "edge-labels")
    return GraphSet.from_edges(
        sizes,
        np.stack([child, rng.integers(first[child], child)], axis=1),
        node_labels=rng.integers(0, 3, len(first)),
        node_attributes=attributes,
        edge_labels=double,
        labels=y.astype(str).tolist(),
    )


def case(name: str, rate: float, seed: int) -> tuple[GraphSet, np.ndarray]:
    """The graphs, and the labels that a method may see."""
    rng = np.random.default_rng([1, seed])
    match name.split("-"):
        case ["attributes"] | ["edge", "labels"]:
            graphs = generated(name, seed)
        case [*base, "part"]:
            whole = load("-".join(base))
            graphs = whole[rng.permutation(len(whole))[:600]]
        case [*base, "shuffled"]:
            graphs, y = case("-".join(base), rate, seed)
            order = rng.permutation(len(graphs))
            return graphs[order], y[order]
        case [*base, "60" | "20" as first, "60" | "20" as second]:
            graphs = load("-".join(base))
            y = np.full(len(graphs), None)
            for label, count in zip(sorted(set(graphs.labels)), (first, second), strict=True):
                y[rng.permutation(np.flatnonzero(graphs.labels == label))[: int(count)]] = label
            return graphs, y
        case _:
            graphs = load(name)
    return graphs, jaxsemi.hide_labels(graphs.labels, rate, seed)


flags = parser(__doc__, UNSEEN + AWKWARD, seeds=20)
flags.add_argument("--methods", nargs="+", default=["three-view", "structure", "paper", "rival"])
flags.add_argument("--rates", nargs="+", type=float, default=[0.1])
args = flags.parse_args()
runs = Runs("generalisation", args)

for dataset in ["attributes"] if runs.datasets == [QUICK] else runs.datasets:
    for rate in [0.04] if dataset.endswith(("-20", "-60")) else args.rates:
        if dataset in WHOLE:  # all seeds in one call compile the networks once
            runs.evaluate(dataset, rate, [name for name in args.methods if name != "rival"])
        for method in args.methods:
            for seed in runs.missing(dataset, rate, method):
                graphs, y = case(dataset, rate, seed)
                if method == "rival":
                    runs.add_rivals(dataset, rate, seed, graphs, y)
                else:
                    model = jaxsemi.GraphClassifier(method, seed, **runs.settings).fit(graphs, y)
                    right = (model.transduction_ == graphs.labels)[np.equal(y, None)]
                    runs.add(dataset, rate, method, seed, {"accuracy": right.mean()})

scores = with_best_rival(by_seed(runs.frame()))
runs.write(comparison("Generalisation: accuracy", scores, "three-view"))
