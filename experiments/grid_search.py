"""The paper's grid search, scored by cross-validation inside the labelled graphs."""

from itertools import product

from runs import Runs, load, parser
from tables import by_epochs, changes

import jaxsemi

GRID = {"alpha_gin": [3, 5, 7], "alpha_diffpool": [0.1, 0.2, 0.3], "lambda_co": [1e-4, 1e-3, 1e-2]}
RATE = 0.1

runs = Runs("grid_search", parser(__doc__, ["NCI1"], seeds=1).parse_args())
grid = {"lambda_co": [1e-3, 1e-2]} if runs.quick else GRID
for dataset in runs.datasets:
    graphs, rate = load(dataset), 0.5 if runs.quick else RATE
    for values in product(*grid.values()):
        point = {name: [value] for name, value in zip(grid, values, strict=True)}
        variant = " ".join(f"{name}={value}" for name, [value] in point.items())
        for seed in runs.missing(dataset, rate, variant):
            y = jaxsemi.hide_labels(graphs.labels, rate, seed)
            [trial] = jaxsemi.grid_search(graphs, y, point, seed=seed, **runs.settings)
            runs.add(dataset, rate, variant, seed, {"accuracy": trial.accuracy})

scores = by_epochs(runs.frame())
scores = scores[scores.mean().sort_values(ascending=False).index]
runs.write(changes("Grid search, cross-validated: best first", scores, scores.columns[0]))
