"""Sensitivity of the paper's method to its sizes and loss weights."""

from figures import curve, panels
from runs import FEW_SHOT_SETS, Runs, parser
from tables import by_epochs, changes

from jaxsemi import FewShotClassifier, GraphClassifier

RATE, SHOTS = 0.1, 5
SWEEPS = {
    "alpha_diffpool": [0.05, 0.1, 0.15, 0.2, 0.25, 0.3],
    "alpha_gin": [3, 4, 5, 6, 7],
    "lambda_co": [0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01],
    "lambda_fs": [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000],
}
DEFAULTS = FewShotClassifier().get_params() | GraphClassifier().get_params()


def variant(setting: str, value: float) -> str:
    """The sweeps share their run at the defaults."""
    return "defaults" if value == DEFAULTS[setting] else f"{setting}={value}"


runs = Runs("sensitivity", parser(__doc__, ["NCI1", *FEW_SHOT_SETS]).parse_args())
sweeps = {"lambda_co": [0.001, 0.01], "lambda_fs": [20]} if runs.quick else SWEEPS
for dataset in runs.datasets:
    for setting, values in sweeps.items():
        few_shot = setting == "lambda_fs"
        evaluate, rate = (runs.evaluate_few_shot, SHOTS) if few_shot else (runs.evaluate, RATE)
        for value in values if few_shot == (dataset in FEW_SHOT_SETS) or runs.quick else []:
            evaluate(dataset, rate, ["paper"], variant(setting, value), **{setting: value})

names = {name: {variant(name, value): value for value in SWEEPS[name]} for name in SWEEPS}
order = ["defaults", *(name for sweep in names.values() for name in sweep if name != "defaults")]
rows = runs.frame()
runs.write(changes("Sensitivity", by_epochs(rows).reindex(columns=order), "defaults"))

figure, plots = panels(len(SWEEPS), columns=2)
for axes, (setting, values) in zip(plots, names.items(), strict=True):
    sweep = rows[rows.variant.isin(values) & ((rows.rate == SHOTS) == (setting == "lambda_fs"))]
    for (dataset, epochs), one in sweep.groupby(["dataset", "epochs"]):
        label, log = f"{dataset}, {epochs} epochs", setting.startswith("lambda")
        curve(axes, one.variant.map(values), 100 * one.accuracy, label, log)
    axes.set(xlabel=setting)
figure.savefig(runs.path.with_suffix(".png"), dpi=130)
