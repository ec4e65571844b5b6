"""ROC-AUC on molecule tables, against a random forest on Morgan fingerprints."""

from rivals import morgan_auc
from runs import Runs, parser, split
from tables import by_seed, comparison

import jaxsemi

LABEL_COLUMNS = {"HIV": "HIV_active"}
RATE = 0.1

flags = parser(__doc__, ["BBBP", "HIV"], seeds=3)
flags.add_argument("--methods", nargs="+", default=["three-view", "structure"])
args = flags.parse_args()
runs = Runs("molecules", args)

for dataset in runs.datasets:
    if runs.quick:
        graphs = jaxsemi.as_graphset(
            ["C" * length + end for length in range(1, 21) for end in "ON"]
        )
        graphs.labels[:] = ["alcohol", "amine"] * 20
    else:
        graphs = jaxsemi.load(dataset, label_column=LABEL_COLUMNS.get(dataset))
    runs.evaluate(dataset, RATE, args.methods, graphs=graphs)
    for seed in runs.missing(dataset, RATE, "forest"):
        y = jaxsemi.hide_labels(graphs.labels, RATE, seed)
        auc = morgan_auc(graphs[graphs.usable], *split(graphs, y))
        runs.add(dataset, RATE, "forest", seed, {"roc_auc": auc})
runs.write(comparison("Molecules: ROC-AUC", by_seed(runs.frame(), "roc_auc"), "three-view"))
