"""From the rows of runs to Markdown tables of means, deviations and paired differences."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from runs import DEFAULT, RIVALS
from scipy import stats

SPREAD = "Mean ± standard deviation in % (seeds, from 0)."
PAIRED = "Differences are paired by seed, with a 95% t interval."


def by_seed(rows: pd.DataFrame, score: str = "accuracy", order: Sequence[str] = ()) -> pd.DataFrame:
    """In %, with a row for each data set, rate and seed, and a column for each variant."""
    places = rows.variant.map({name: place for place, name in enumerate(order)})
    rows = rows.loc[places.sort_values(kind="stable").index]
    shortened = " (" + rows.epochs + " epochs)"
    rows = rows.assign(variant=rows.variant + shortened.where(rows.epochs != DEFAULT, ""))
    return 100 * rows.pivot_table(score, ["dataset", "rate", "seed"], "variant", sort=False)


def by_epochs(rows: pd.DataFrame) -> pd.DataFrame:
    """As `by_seed`, but runs of different lengths are in different rows, and are never paired."""
    keys = ["dataset", "rate", "epochs", "seed"]
    return 100 * rows.pivot_table("accuracy", keys, "variant", sort=False)


def with_best_rival(scores: pd.DataFrame) -> pd.DataFrame:
    """Keep as "rival" only the classical classifier that is best on each data set and rate."""
    if not (names := [name for name in scores if name.split()[0] in RIVALS]):
        return scores
    groups = scores[names].dropna().groupby(["dataset", "rate"])
    best = pd.concat([seeds[seeds.mean().idxmax()] for _, seeds in groups])
    return scores.drop(columns=names).assign(rival=best)


def spread(values: pd.Series) -> str:
    """Mean ± standard deviation (seeds)."""
    if (values := values.dropna()).empty:
        return ""
    deviation = f" ± {values.std():.1f}" if len(values) > 1 else ""
    return f"{values.mean():.1f}{deviation} ({len(values)})"


def paired(differences: pd.Series) -> str:
    """The mean of paired differences, and its 95% t interval."""
    if len(differences := differences.dropna()) < 2:
        return "".join(f"{value:+.1f}" for value in differences)
    mean, count = differences.mean(), len(differences)
    half = stats.t.ppf(0.975, count - 1) * differences.std() / np.sqrt(count)
    return f"{mean:+.1f} [{mean - half:+.1f}, {mean + half:+.1f}]"


def markdown(scores: pd.DataFrame, cell: Callable[[pd.Series], str]) -> str:
    """A line for each data set and rate, which sums up each column's seeds with `cell`."""
    lines = [[*where, *(cell(seeds[name]) for name in seeds)] for where, seeds in _groups(scores)]
    return _table(scores.columns, lines)


def comparison(title: str, scores: pd.DataFrame, *references: str) -> str:
    """Each variant's scores, and then how far each reference is ahead of those after it."""
    text = f"# {title}\n\n{SPREAD} Blank: not run.\n\n{markdown(scores, spread)}"
    for reference in references:
        first = next((name for name in scores if name.startswith(reference)), scores.columns[-1])
        leads = scores.loc[:, first:].iloc[:, 1:].rsub(scores[first], axis=0).dropna(how="all")
        if not leads.empty:
            text += f"\n\n## The lead of {first}\n\n{PAIRED}\n\n{markdown(leads, paired)}"
    return text


def changes(title: str, scores: pd.DataFrame, reference: str) -> str:
    """A line for each variant: its score, and how far that is above the reference's."""
    lines = []
    for (*where, epochs), seeds in _groups(scores, "epochs"):
        for name, values in seeds.dropna(axis=1, how="all").items():
            change = "" if name == reference else paired(values - seeds.get(reference, np.nan))
            lines.append([*where, epochs, name, spread(values), change])
    table = _table(["Epochs", "Variant", "Accuracy", "Change"], lines)
    return f"# {title}\n\n{SPREAD} A change is from the line `{reference}`. {PAIRED}\n\n{table}"


def _groups(scores: pd.DataFrame, *also: str) -> Iterator[tuple[list[str], pd.DataFrame]]:
    for (dataset, rate, *rest), seeds in scores.groupby(["dataset", "rate", *also]):
        yield (
            [
                dataset,
                f"{100 * rate:g}%" if rate < 1 else f"{rate:g}" + "-shot" * (rate <= 10),
                *rest,
            ],
            seeds,
        )


def _table(columns: Iterable[str], lines: list[list[str]]) -> str:
    header = ["Data set", "Labels", *columns]
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines])
