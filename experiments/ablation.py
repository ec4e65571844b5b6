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

runs = Runs("ablation", parser(__doc__, ["NCI1"]).parse_args())
for dataset in runs.datasets:
    for name, settings in WITHOUT.items():
        runs.evaluate(dataset, 0.1, ["paper"], name, **settings)
runs.write(changes("Ablation", by_epochs(runs.frame()), "paper"))
