"""The structure view labels every graph, the networks learn from it, and all three vote."""

from dataclasses import replace

import numpy as np

from jaxsemi.methods.networks import ALONE, fit_networks
from jaxsemi.methods.structure import structure
from jaxsemi.methods.task import Fit, Task
from jaxsemi.methods.vote import Mixture, Vote
from jaxsemi.progress import Callbacks
from jaxsemi.targets.classes import Probabilities, tempered
from jaxsemi.training.settings import Schedule, Settings

STRUCTURE_WEIGHT = 4  # twice as much as both networks together
SHARPENING = 2  # the networks learn this power of their teacher's probabilities


def three_view(task: Task, s: Settings, callbacks: Callbacks) -> Fit:
    teacher, schedule = structure(task, s, callbacks), _schedule(len(task.graphs), s)
    pupils = fit_networks(task, replace(s, **ALONE), schedule, callbacks, _lesson)
    said, count = [teacher.prediction, pupils.prediction], len(s.views)
    rule = Mixture((STRUCTURE_WEIGHT, *[1] * count), (1, *[SHARPENING] * count))
    vote = Vote((teacher.model, pupils.model), (rule,))
    temperature = _matching_temperature(
        vote.combine(said).outputs[0], teacher.prediction.outputs[0]
    )
    vote = vote._replace(rules=(rule._replace(temperature=temperature),))
    return Fit(vote, vote.combine(said), pupils.history)


def _lesson(task: Task) -> Probabilities:
    [target], [guess] = task.targets, task.structure.left_out
    truth = np.eye(target.kind.width)[target.values]
    return np.where(target.known[:, None], truth, tempered(guess, 1 / SHARPENING)).astype("f")


def _schedule(graphs: int, s: Settings) -> Schedule:
    """With a teacher, some 300 to 4,000 steps do: small batches for few graphs, and few epochs
    for many."""
    epochs = s.epochs or min(max(500_000 // graphs, 5), 20)
    return Schedule(epochs, min(max(graphs // 16, 16), 128), 0.004, max(epochs // 5, 1))


def _matching_temperature(probabilities: Probabilities, calibrated: Probabilities) -> float:
    """The temperature that makes `probabilities` as confident on average as `calibrated`."""
    candidates, target = np.geomspace(0.25, 4, 81), calibrated.max(1).mean()
    gaps = [abs(tempered(probabilities, t).max(1).mean() - target) for t in candidates]
    return float(candidates[np.argmin(gaps)])
