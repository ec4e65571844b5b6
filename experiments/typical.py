"""Typical classification: every method, on the paper's data sets, at both label rates."""

from rivals import GRAPH_RIVALS
from runs import PAPER_SETS, Runs, available, parser
from tables import by_seed, comparison, with_best_rival

METHODS = [
    *("three-view", "structure", "paper", "gin", "gin+", "diffpool", "diffpool+"),
    *("graph2vec", "skipgram", "rgm", "wl-svm", *GRAPH_RIVALS),
]
RATES = {"MiniGC": [0.005, 0.01], "quick": [0.25]}

flags = parser(__doc__, [*PAPER_SETS, "MiniGC"])
flags.add_argument("--methods", nargs="+", default=available(METHODS))
flags.add_argument("--rates", nargs="+", type=float)
args = flags.parse_args()
runs = Runs("typical", args)
for dataset in runs.datasets:
    for rate in args.rates or RATES.get(dataset, [0.05, 0.1]):
        runs.evaluate(dataset, rate, args.methods)

scores = with_best_rival(by_seed(runs.frame(), order=METHODS))
runs.write(comparison("Typical classification: accuracy", scores, "three-view", "paper"))
