"""Ablation: the paper's method without each of its parts."""

from runs import Runs, parser
from tables import by_epochs, changes

WITHOUT = {
    "paper": {},
    "no pre-training": {"num_pre": 0},
    "no JS": {"lambda_js": 0},
    "no co-training": {"co_training": False},
    "no self-training": {"self_training": False},
    "no omega": {"omega": False},
    "no gamma": {"gamma": False},
    "no reset": {"beta": 0},
    "no true labels in L'": {"keep_labels": False},
}

NULL, OTHER_SEEDS = "paper, on other seeds", 50

flags = parser(__doc__, ["NCI1"])
flags.add_argument("--variants", nargs="+", default=list(WITHOUT))
args = flags.parse_args()
runs = Runs("ablation", args)
for dataset in runs.datasets:
    for name in args.variants:
        runs.evaluate(dataset, 0.1, ["paper"], name, **WITHOUT[name])
    runs.evaluate(dataset, 0.1, ["paper"], NULL, first=OTHER_SEEDS)
rows = runs.frame()
rows.seed %= OTHER_SEEDS  # so the null line shows what a change of seeds alone does
runs.write(changes("Ablation", by_epochs(rows), "paper"))
