"""Several methods, each run with the same seeds: what both protocols do once they have splits."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import jax
import numpy as np

from jaxsemi.problem import checked_seed
from jaxsemi.progress import Report, progress_bar
from jaxsemi.training.devices import Grid
from jaxsemi.training.settings import number

Scores = dict[str, Any]
AfterRun = Callable[[str, int, Scores], None]  # is told a run's method, seed and scores


def run_methods(
    methods: Iterable[str],
    runs: Callable[[str, Report], Iterator[Scores]],
    seeds: Sequence[int],
    verbose: bool | Report,
    after_run: AfterRun | None,
) -> dict[str, Any]:
    """Time and gather what `runs` yields for each method: the scores of one seed after another."""
    results, grid = {}, Grid.of(len(seeds))
    for method in methods:
        done, start = [], time.perf_counter()
        with progress_bar(method, verbose) as progress:
            for scores, seed in zip(runs(method, progress), seeds, strict=True):
                done.append(scores | {"seconds": time.perf_counter() - start})
                if after_run:
                    after_run(method, seed, done[-1])
                start = time.perf_counter()
        results[method] = {metric: [scores[metric] for scores in done] for metric in done[0]}
    return {
        "results": results,
        "devices": grid.hosts * grid.devices,
        "platform": jax.default_backend(),
    }


def seed_list(seeds: int | Sequence[int]) -> list[int]:
    listed = list(seeds if np.iterable(seeds) else range(number("seeds", seeds)))  # type: ignore[arg-type]
    number("The number of seeds", len(listed))
    return [checked_seed(seed) for seed in listed]
