"""Few-shot classification: every method, on both sets, 4-way with 1, 5 and 10 shots."""

from table import QUICK, Runs, by_seed, comparison, parser

import jaxsemi

METHODS = [
    *("three-view", "structure", "paper", "gin", "diffpool"),
    *("graph2vec", "skipgram", "rgm", "wl-svm"),
]
UNLABELLED = 20

flags = parser(__doc__, ["mini-REM12K", "mini-MGCD"])
flags.add_argument("--methods", nargs="+", default=METHODS)
flags.add_argument("--shots", nargs="+", type=int, default=[1, 5, 10])
args = flags.parse_args()
runs = Runs("fewshot", args)

for dataset in runs.datasets:
    data = "mini-MGCD" if dataset == QUICK else dataset
    for shots in args.shots[:1] if runs.quick else args.shots:
        rate = round(shots / (shots + UNLABELLED), 3)
        for seed in range(runs.seeds):
            if methods := [m for m in args.methods if seed in runs.missing(dataset, rate, m)]:
                episode = {"shots": shots, "unlabelled": UNLABELLED}
                result = jaxsemi.evaluate_few_shot(
                    data, methods=methods, seeds=[seed], **episode, **runs.settings
                )
                for name, scores in result["results"].items():
                    [accuracy] = scores["accuracy"]
                    runs.add(dataset, rate, name, seed, scores | {"accuracy": accuracy})

title = f"Few-shot accuracy, by the share of labels: shots / (shots + {UNLABELLED} unlabelled)"
runs.write(comparison(title, by_seed(runs.frame()), "three-view"))
