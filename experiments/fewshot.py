"""Few-shot classification: every method, on both sets, 4-way with 1, 5 and 10 shots."""

from runs import FEW_SHOT_SETS, Runs, available, parser
from tables import by_seed, comparison

METHODS = [
    *("three-view", "structure", "paper", "gin", "diffpool"),
    *("graph2vec", "skipgram", "rgm", "wl-svm"),
]

flags = parser(__doc__, FEW_SHOT_SETS)
flags.add_argument("--methods", nargs="+", default=available(METHODS))
flags.add_argument("--shots", nargs="+", type=int, default=[1, 5, 10])
args = flags.parse_args()
runs = Runs("fewshot", args)

for dataset in runs.datasets:
    for shots in args.shots[:1] if runs.quick else args.shots:
        runs.evaluate_few_shot(dataset, shots, args.methods)

scores = by_seed(runs.frame(), order=METHODS)
runs.write(comparison("Few-shot classification: 4-way accuracy", scores, "three-view", "paper"))
