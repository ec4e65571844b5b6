"""ROC-AUC and R squared on tables of molecules, against two forests."""

from rivals import MOLECULE_RIVALS
from runs import ASSAYS, QUICK, Runs, parser
from tables import by_seed, comparison

TABLES = ["ESOL", "Lipophilicity", "BBBP", *(f"Tox21:{assay}" for assay in ASSAYS), "HIV"]

flags = parser(__doc__, TABLES, seeds=5)
flags.add_argument("--methods", nargs="+", default=["three-view", *MOLECULE_RIVALS])
args = flags.parse_args()
runs = Runs("molecules", args)
for dataset in [f"{QUICK}:y"] if runs.quick else runs.datasets:
    for labels in [0.1] if dataset == "HIV" or runs.quick else [100, 300]:
        runs.evaluate(dataset, labels, args.methods)

rows = runs.frame()
rows["value"] = rows.roc_auc.fillna(rows.r2)
runs.write(comparison("Molecules: ROC-AUC, or R squared", by_seed(rows, "value"), "three-view"))
