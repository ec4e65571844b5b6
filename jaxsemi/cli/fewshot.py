"""The few-shot command."""

import json as json_module
from statistics import mean
from typing import Any

from jaxsemi.cli.commands import CLUSTER, COLUMNS, Data, Flag
from jaxsemi.cli.options import Cluster, Columns
from jaxsemi.fewshot.settings import DEFAULT_METHODS, FewShotSettings

SETTINGS = FewShotSettings()


def fewshot(
    data: Data,
    /,
    *,
    test_classes: tuple[str, ...] = (),
    method: tuple[str, ...] = DEFAULT_METHODS,
    episodes: int = 500,
    seeds: int = 1,
    json: Flag = False,
    columns: Columns = COLUMNS,
    settings: FewShotSettings = SETTINGS,
    cluster: Cluster = CLUSTER,
) -> None:
    """Train on some classes, and score how well the others are learnt from a few examples.

    Args:
        data: mini-REM12K, mini-MGCD, or any labelled collection by name or path.
        test_classes: The classes that training never sees. The two mini sets have their own.
        method: One or more of three-view, structure, paper, gin, diffpool, graph2vec, skipgram,
            rgm and wl-svm.
        episodes: How many test episodes each seed has.
        seeds: How many runs, with seeds from 0. They spread over all devices.
        json: Print JSON, with each seed's scores.
    """
    first_host = cluster.join()

    from jaxsemi.fewshot.benchmarks import BENCHMARKS
    from jaxsemi.fewshot.protocol import evaluate_few_shot

    result = {"data": data} | evaluate_few_shot(
        data if data.casefold() in BENCHMARKS else columns.load(data),
        test_classes=test_classes,
        methods=method,
        episodes=episodes,
        seeds=seeds,
        verbose=first_host,
        **vars(settings),
    )
    if first_host:
        print(json_module.dumps(result, indent=2)) if json else _print(result)


def _print(result: dict[str, Any]) -> None:
    from jaxsemi.cli.printing import print_table

    s, source = result["settings"], f" (from {result['source']})" if result["source"] else ""
    print(
        f"{result['data']}{source}: {s['ways']}-way {s['shots']}-shot on the classes "
        f"{', '.join(map(str, s['test_classes']))}.\n"
        f"Accuracy in %, with the 95% interval of a mean over {s['episodes']} episodes."
    )
    several = len(s["seeds"]) > 1

    def row(accuracy: list[float], interval: list[float], seconds: list[float]) -> list[str]:
        extremes = [f"{100 * min(accuracy):.1f}-{100 * max(accuracy):.1f}"] * several
        return [
            f"{100 * mean(accuracy):.1f} ± {100 * mean(interval):.1f}",
            *extremes,
            f"{sum(seconds):.1f}",
        ]

    header = ["method", "accuracy", *[f"range of {len(s['seeds'])} seeds"] * several, "seconds"]
    print_table(header, ([name, *row(**scores)] for name, scores in result["results"].items()))
