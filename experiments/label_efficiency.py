"""Accuracy against the share of graphs that have labels."""

from figures import curve, panels
from runs import PAPER_SETS, Runs, parser
from tables import by_seed, comparison

METHODS = ["three-view", "paper", "gin", "wl-svm"]

flags = parser(__doc__, PAPER_SETS)
flags.add_argument("--methods", nargs="+", default=METHODS)
flags.add_argument("--rates", nargs="+", type=float, default=[0.01, 0.02, 0.05, 0.1, 0.2, 0.5])
args = flags.parse_args()
runs = Runs("label_efficiency", args)

for dataset in runs.datasets:
    for rate in args.rates[-2:] if args.quick else args.rates:
        runs.evaluate(dataset, rate, args.methods)

scores = by_seed(runs.frame(), order=METHODS)
runs.write(comparison("Accuracy against label rate", scores, "three-view", "paper"))
datasets = scores.reset_index().groupby("dataset")
figure, plots = panels(len(datasets))
for axes, (dataset, rows) in zip(plots, datasets, strict=True):
    for method in scores:
        curve(axes, 100 * rows.rate, rows[method], method, log=True)
    axes.set(title=dataset, xlabel="graphs with a label (%)")
figure.savefig(runs.path.with_suffix(".png"), dpi=130)
