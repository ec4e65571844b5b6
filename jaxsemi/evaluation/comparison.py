"""Several methods on the same tasks: what both protocols do once they have their splits."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from jaxsemi.methods.registry import Method, method_named
from jaxsemi.methods.task import Task
from jaxsemi.progress import Callbacks, Progress, progress_bar
from jaxsemi.training.devices import Grid
from jaxsemi.training.settings import NetworkSettings, checked_seed, number

type Scores = dict[str, Any]
type AfterRun = Callable[[str, int, Scores], None]  # is told a run's method, seed and scores


def compare(
    methods: Mapping[str, Callable],
    tasks: Sequence[Task],
    settings: NetworkSettings,
    score: Callable[[int, Any], Scores],
    verbose: bool | Progress,
    after_run: AfterRun | None,
) -> dict[str, Any]:
    """Time each method on each task. `score` is given the task's place and the method's result."""
    results, grid = {}, Grid.of(len(tasks))
    for name, method in methods.items():
        done = []
        with progress_bar(name, verbose) as progress:
            for run, task in enumerate(tasks):
                start = time.perf_counter()
                scores = score(run, method(task, settings, Callbacks(progress)))
                done.append(scores | {"seconds": time.perf_counter() - start})
                if after_run:
                    after_run(name, task.seed, done[-1])
                if verbose is True:  # a method without epochs shows progress too
                    progress(run + 1, len(tasks))
        results[name] = {metric: [scores[metric] for scores in done] for metric in done[0]}
    devices = grid.hosts * grid.devices
    return {"results": results, "devices": devices, "platform": jax.default_backend()}


def named(names: str | Sequence[str], methods: Mapping[str, Method]) -> dict[str, Callable]:
    return {name: method_named(name, methods) for name in np.atleast_1d(names).tolist()}


def seed_list(seeds: int | Sequence[int]) -> list[int]:
    listed = list(seeds if np.iterable(seeds) else range(number("seeds", seeds)))  # type: ignore[arg-type]
    number("The number of seeds", len(listed))
    return [checked_seed(seed) for seed in listed]
