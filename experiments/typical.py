"""Typical classification: every method, on every data set, at both label rates."""

from runs import PAPER_SETS, Runs, available, load, parser
from tables import by_seed, comparison, with_best_rival

from jaxsemi import hide_labels

METHODS = [
    *("three-view", "structure", "paper", "gin", "gin+", "diffpool", "diffpool+"),
    *("graph2vec", "skipgram", "rgm", "wl-svm", "rival"),
]
RATES = {"MiniGC": [0.005, 0.01], "quick": [0.25]}

flags = parser(__doc__, [*PAPER_SETS, "MiniGC"])
flags.add_argument("--methods", nargs="+", default=available(METHODS))
flags.add_argument("--rates", nargs="+", type=float)
args = flags.parse_args()
runs = Runs("typical", args)

for dataset in runs.datasets:
    graphs = load(dataset)
    for rate in args.rates or RATES.get(dataset, [0.05, 0.1]):
        runs.evaluate(dataset, rate, [name for name in args.methods if name != "rival"])
        for seed in runs.missing(dataset, rate, "rival") if "rival" in args.methods else []:
            runs.add_rivals(dataset, rate, seed, graphs, hide_labels(graphs.labels, rate, seed))

scores = with_best_rival(by_seed(runs.frame(), order=METHODS))
runs.write(comparison("Typical classification: accuracy", scores, "three-view", "paper"))
