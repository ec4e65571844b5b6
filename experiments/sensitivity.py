"""Sensitivity of the paper's method to its sizes and loss weights."""

from figures import curve, panels
from table import QUICK, Runs, by_seed, markdown, parser, spread

import jaxsemi

SWEEPS = {
    "alpha_diffpool": [0.05, 0.1, 0.15, 0.2, 0.25, 0.3],
    "alpha_gin": [3, 4, 5, 6, 7],
    "lambda_co": [0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01],
}
LAMBDA_FS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]
FEW_SHOT_RATE = 0.2  # 5 labelled graphs of a class, and 20 unlabelled

runs = Runs("sensitivity", parser(__doc__, ["NCI1", "mini-REM12K", "mini-MGCD"]).parse_args())
for dataset in runs.datasets:
    if not dataset.startswith("mini-"):
        for name, values in {"lambda_co": [0.001, 0.01]}.items() if runs.quick else SWEEPS.items():
            for value in values:
                runs.evaluate(dataset, 0.1, ["paper"], f"{name}={value}", **{name: value})
    if dataset.startswith("mini-") or runs.quick:
        data = "mini-MGCD" if dataset == QUICK else dataset
        for value in LAMBDA_FS[:1] if runs.quick else LAMBDA_FS:
            for seed in runs.missing(dataset, FEW_SHOT_RATE, variant := f"lambda_fs={value}"):
                settings = runs.settings | {"lambda_fs": value}
                result = jaxsemi.evaluate_few_shot(data, methods="paper", seeds=[seed], **settings)
                [accuracy] = result["results"]["paper"]["accuracy"]
                runs.add(dataset, FEW_SHOT_RATE, variant, seed, {"accuracy": accuracy})

rows = runs.frame()
rows[["setting", "value"]] = rows.variant.str.split("=", expand=True)
tables = (markdown(by_seed(sweep), spread) for _, sweep in rows.groupby("setting"))
runs.write("\n\n".join(["# Sensitivity: accuracy in %, mean ± deviation (seeds)", *tables]))
sweeps = rows.groupby("setting")
figure, plots = panels(len(sweeps))
for axes, (setting, sweep) in zip(plots, sweeps, strict=True):
    for (dataset, epochs), one in sweep.groupby(["dataset", "epochs"]):
        label, log = f"{dataset}, {epochs} epochs", setting.startswith("lambda")
        curve(axes, one.value.astype(float), 100 * one.accuracy, label, log)
    axes.set(xlabel=setting)
figure.savefig(runs.path.with_suffix(".png"), dpi=130)
