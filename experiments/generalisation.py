"""The default against the best of four classical rivals, on collections that chose nothing."""

from holdout import CHOOSING, REPORTED
from rivals import GRAPH_RIVALS
from runs import Runs, parser
from tables import by_seed, comparison, with_best_rival

flags = parser(__doc__, REPORTED + CHOOSING)
flags.add_argument("--methods", nargs="+", default=["three-view", "structure", *GRAPH_RIVALS])
flags.add_argument("--rates", nargs="+", type=float, default=[0.1])
args = flags.parse_args()
runs = Runs("generalisation", args)
for dataset in runs.datasets:
    for rate in args.rates:
        runs.evaluate(dataset, rate, args.methods)

scores = with_best_rival(by_seed(runs.frame(), order=["three-view", "structure"]))
text = comparison("Generalisation: accuracy", scores, "three-view")
for title, names in ("reported", REPORTED), ("choosing", CHOOSING):
    if (rows := scores.query(f"dataset in {names} and rate == 0.1")).size and "three-view" in rows:
        leads = (rows["three-view"] - rows.rival).groupby("dataset").mean().dropna()
        text += (
            f"\n\nOver the {len(leads)} {title} sets at 10%, three-view's lead has a median of "
            f"{leads.median():+.1f}, and runs from {leads.min():+.1f} to {leads.max():+.1f}."
        )
runs.write(text)
