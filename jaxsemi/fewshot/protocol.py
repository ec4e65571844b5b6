"""Train on some classes of a labelled collection, and score episodes of the others."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float, Int

from jaxsemi.data.conforming import prepared
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.sources import as_graphset
from jaxsemi.data.values import class_key
from jaxsemi.errors import InputError
from jaxsemi.evaluation.comparison import AfterRun, Scores, compare, named, seed_list
from jaxsemi.fewshot.benchmarks import BENCHMARKS
from jaxsemi.fewshot.episodes import Roles
from jaxsemi.fewshot.learner import Learner
from jaxsemi.fewshot.prototypes import Views
from jaxsemi.fewshot.settings import FEW_SHOT_METHODS, FewShotSettings
from jaxsemi.methods.model import report_unusable
from jaxsemi.methods.task import Task
from jaxsemi.targets.columns import the_classes
from jaxsemi.training.settings import as_json, checked, number


def evaluate_few_shot(
    graphs: Any,
    y: Any = None,
    *,
    test_classes: Sequence[Any] = (),
    methods: str | Sequence[str] = ("three-view", "paper", "gin", "diffpool"),
    episodes: int = 500,
    seeds: int | Sequence[int] = 1,
    verbose: bool = False,
    after_run: AfterRun | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Score methods on the same episodes. The result is what `jaxsemi fewshot --json` prints.

    Args:
        graphs: "mini-REM12K", "mini-MGCD", or anything that `GraphClassifier.fit` takes.
        y: Their labels, if not the `GraphSet`'s own.
        test_classes: The classes that training never sees. The two named sets have their own.
        methods: One name, or several.
        episodes: How many test episodes each seed has.
        seeds: How many, from 0; or which. A seed fixes the training and the test episodes.
        verbose: Whether to show progress.
        after_run: Is told the method, seed and scores of each run as it ends.
        settings: Fields of `FewShotSettings`.
    """
    s, seeds = checked(FewShotSettings(**settings), FewShotSettings), seed_list(seeds)
    chosen = named(methods, FEW_SHOT_METHODS)
    if (episodes := number("episodes", episodes)) < 2:
        raise InputError("episodes must be at least 2: one gives no interval.")
    source, test_classes = None, list(test_classes)
    if isinstance(graphs, str) and graphs.casefold() in BENCHMARKS:
        graphs, usual, source = BENCHMARKS[graphs.casefold()]()
        test_classes = test_classes or list(usual)
    target = the_classes(graphs := prepared(as_graphset(graphs, y is None)), y)
    report_unusable(graphs.unusable)
    is_new = _held_out(target.names, test_classes, s.ways or 2)[target.values]
    old_rows, new_rows = (part & target.known & graphs.usable for part in (~is_new, is_new))
    old, new, novel = target[old_rows].narrowed(), target[new_rows].narrowed(), graphs[new_rows]
    tasks = Task.several(graphs[old_rows], [(old,)] * len(seeds), seeds)
    roles = Roles.of(s, new.kind.width)
    tests = [roles.sample(new, episodes, np.random.default_rng([seed, 1])) for seed in seeds]

    def score(run: int, learner: Learner) -> Scores:
        right = accuracies(learner, novel, tests[run], roles)
        half_width = 1.96 * right.std(ddof=1) / episodes**0.5
        return {"accuracy": float(right.mean()), "interval": float(half_width)}

    protocol = {
        "ways": roles.ways,
        "episodes": episodes,
        "seeds": seeds,
        "training_classes": old.names.tolist(),
        "test_classes": new.names.tolist(),
    }
    return compare(chosen, tasks, s, score, verbose, after_run) | {
        "settings": as_json(s) | protocol,
        "source": source,
        "graphs": len(graphs),
    }


def accuracies(
    learner: Learner,
    graphs: GraphSet,
    episodes: Int[np.ndarray, "episodes ways per_class"],
    roles: Roles,
) -> Float[np.ndarray, "episodes"]:
    """The share of each episode's queries that is classified right. A graph is embedded once."""

    def right(views: Views, episode: Array, key: Array) -> Array:
        examples, queries = ([x[rows] for x in views] for rows in roles.split(episode))
        prototypes = learner.rule(examples, roles.labels, roles.ways, key)
        return prototypes.probabilities(queries).argmax(1) == roles.answers

    @jax.jit
    def every(views: Views, episodes: Array) -> Array:
        keys = jax.random.split(jax.random.PRNGKey(0), len(episodes))
        return jax.lax.map(lambda pair: right(views, *pair), (episodes, keys))

    used, places = np.unique(episodes, return_inverse=True)
    return np.asarray(every(learner.encoder(graphs[used]), places.reshape(episodes.shape))).mean(1)


def _held_out(classes: np.ndarray, test_classes: list[Any], ways: int) -> np.ndarray:
    """Which classes are for testing."""
    keys = [class_key(name) for name in classes]
    choices = f"The data has {len(keys)} classes: {', '.join(map(str, keys))}."
    for name in test_classes:
        if class_key(name) not in keys:
            raise InputError(f"There is no class {name!r} to test on. {choices}")
    wanted = set(map(class_key, test_classes))
    held_out = np.array([key in wanted for key in keys], bool)
    if held_out.sum() < ways:
        raise InputError(
            f"Episodes need {ways} test classes, but there are {held_out.sum()}: "
            f"{classes[held_out].tolist()}. Name more with --test-classes"
            f"{', or lower --ways' * (ways > 2)}. {choices}"
        )
    if (~held_out).sum() < 2:
        raise InputError(
            f"Training needs 2 classes, but the test classes leave {classes[~held_out].tolist()}. "
            f"Name fewer with --test-classes. {choices}"
        )
    return held_out
