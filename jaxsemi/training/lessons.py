"""Networks that learn given answers: classes, measurements, or several columns of them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import jax
import jraph
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxsemi.graphs.batches import PADDING
from jaxsemi.models.network import Forward
from jaxsemi.training import losses
from jaxsemi.training.trainer import State, Trainer


class Lesson(NamedTuple):
    """For one target: class probabilities or a standardised value, and where they are given."""

    answers: Float[Array | np.ndarray, "graphs outputs"]
    given: Bool[Array | np.ndarray, "graphs"]


@dataclass(frozen=True)
class LessonTrainer(Trainer):
    def step(
        self, state: State, batch: jraph.GraphsTuple, supervision: tuple[Lesson, ...], rate: Array
    ) -> State:
        (key, noise), real = jax.random.split(state.key), batch.globals.index != PADDING
        index, spans = batch.globals.index * real, pairwise(np.cumsum([0, *self.networks.outputs]))
        parts = list(zip(supervision, spans, strict=True))

        def loss(out: Forward) -> Array:
            total = losses.mean_over(real, out.penalty)
            for (answers, given), (start, end) in parts:
                errors = losses.teaching(out.scores[..., start:end], answers[index])
                total += losses.mean_over(real & given[index], errors)
            return total

        return self.descend(state, batch, loss, noise, rate)[0]._replace(key=key)
