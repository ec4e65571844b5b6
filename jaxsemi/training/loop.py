"""The driver: deals each seed's batches, runs the epochs, and keeps checkpoints."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import flax.serialization
import jax
import jraph
import numpy as np

from jaxsemi.errors import InputError
from jaxsemi.files import atomic
from jaxsemi.graphs.dealing import Deal, Shape, deal, shapes
from jaxsemi.graphs.packing import Packer
from jaxsemi.models.network import Params
from jaxsemi.progress import Report, silent
from jaxsemi.training.devices import Grid, room_on_device
from jaxsemi.training.step import Plan, State, Summary, Supervision, Trainer

STACK_BYTES = 2**28  # the batches of one seed that go to a device in one piece
STEPS_PER_OCTAVE = 32  # batch shapes are rounded up by at most 2%
CHECKPOINT_SECONDS = 2
STEPS_PER_CALL = 48  # a call maps its memory anew, which takes about as long as a step
RUNS_ONCE = {"xla_backend_optimization_level": 0}  # optimising would cost more than it saves

_init = jax.jit(Trainer.init, static_argnums=(0, 3, 4), compiler_options=RUNS_ONCE)


class Schedule(NamedTuple):
    epochs: int
    batch_size: int
    learning_rate: float
    halve_every: int
    labelled_only: bool = False

    def rate(self, epoch: int) -> float:
        """After the last epoch comes a pass at rate 0, which measures the norm statistics."""
        return self.learning_rate * 0.5 ** (epoch // self.halve_every) * (epoch < self.epochs)


class Watch(NamedTuple):
    """What the outside sees of a run."""

    progress: Report = silent
    checkpoint: Path | None = None  # for a single seed


class Trained(NamedTuple):
    params: Params
    statistics: Any
    history: Summary  # with a first axis of epochs


def train(
    trainer: Trainer,
    schedule: Schedule,
    packer: Packer,
    supervisions: Sequence[Supervision],
    seeds: Sequence[int],
    watch: Watch,
    grid: Grid | None = None,
) -> Iterator[Trained]:
    """One run for each seed and its supervision, each yielded as soon as it is done."""
    grid = grid or Grid.of(len(seeds))
    deals = _deals(packer, schedule, supervisions, seeds)
    common = shapes(packer, deals, STEPS_PER_OCTAVE)
    passes, waves = schedule.epochs + 1, list(grid.waves(len(seeds)))
    for turn, wave in enumerate(waves):
        stacks = _stacks(grid, packer, [deals[i] for i in wave], common)
        supervision = grid.keep(grid.spread([supervisions[i] for i in wave]))
        example = packer.pack(deals[0][0], common[0].capacity)
        keys = [jax.random.PRNGKey(seeds[i]) for i in wave]
        fresh = [_init(trainer, key, example, len(packer.sizes), len(deals[0])) for key in keys]
        state, history = _resume(grid.spread(fresh), watch.checkpoint)
        state = grid.keep(state)
        saved = time.monotonic()
        while len(history) < passes:
            for place, plan in _plans(schedule, len(history), len(deals[0]), len(stacks)):
                arguments = stacks[place], supervision, grid.spread([plan] * len(wave))
                state, summaries = grid.map(trainer.epochs, donate=True)(state, *arguments)
                summaries = jax.device_get(summaries)  # waits, so streamed stacks do not pile up
            for epoch in range(plan.sweeps):
                history.append(Summary(*(leaf[:, :, epoch] for leaf in summaries)))
                require_finite(history[-1].loss, len(history) - 1)
            if watch.checkpoint and time.monotonic() - saved > CHECKPOINT_SECONDS:
                _save(state, history, watch.checkpoint)
                saved = time.monotonic()
            watch.progress(turn * passes + len(history), len(waves) * passes)
        curves = jax.tree.map(lambda *epochs: np.stack(epochs, axis=2), *history[:-1])
        del stacks  # before the next wave packs its own
        runs = grid.collect((state.params, state.tally.statistics, curves))
        for params, recent, curve in runs[: len(seeds) - turn * grid.places]:
            # Not the mean: one outsize graph can give its batch a thousand times the variance.
            yield Trained(params, _shaped_like(fresh[0].statistics, np.median(recent, 0)), curve)


def _plans(schedule: Schedule, epoch: int, batches: int, stacks: int) -> Iterator[tuple[int, Plan]]:
    """The next calls: one for each stack in an epoch, or one for several epochs of a lone stack."""
    most = -(-STEPS_PER_CALL // batches) if stacks == 1 else 1
    rates = np.array([schedule.rate(epoch + ahead) for ahead in range(most)], np.float32)
    sweeps = min(most, schedule.epochs + 1 - epoch)
    for turn, place in enumerate(np.random.default_rng(epoch).permutation(stacks).tolist(), 1):
        yield place, Plan(rates, sweeps, ends=turn == stacks)


def _deals(
    packer: Packer, schedule: Schedule, supervisions: Sequence[Supervision], seeds: Sequence[int]
) -> list[Deal]:
    groups = [
        [np.flatnonzero(s.labels >= 0), np.flatnonzero(s.labels < 0)][: 2 - schedule.labelled_only]
        for s in supervisions
    ]
    counts = [sum(map(len, group)) for group in groups]
    batches = min(-(-max(counts) // schedule.batch_size), *counts)
    return [deal(packer, group, batches, seed) for group, seed in zip(groups, seeds, strict=True)]


def _stacks(
    grid: Grid, packer: Packer, deals: list[Deal], common: list[Shape]
) -> list[jraph.GraphsTuple]:
    """Every batch, in stacks of one shape. Those that a device has room for stay on it."""

    def packed() -> Iterator[jraph.GraphsTuple]:
        for places, capacity in common:
            size = _bytes(packer.pack(deals[0][places[0]], capacity))
            pieces = min(-(-size * len(places) // STACK_BYTES), len(places))
            for piece in np.array_split(places, pieces):
                batches = ([packer.pack(one[i], capacity) for i in piece] for one in deals)
                yield grid.spread([jax.tree.map(lambda *b: np.stack(b), *row) for row in batches])

    stacks, room = [], room_on_device() * grid.devices
    for stack in packed():
        room -= _bytes(stack)
        stacks.append(grid.keep(stack) if room >= 0 else stack)
    return stacks


def _shaped_like(tree: Any, flat: np.ndarray) -> Any:
    """Undo `ravel_pytree` in NumPy, where its own inverse would compile for a second."""
    leaves, structure = jax.tree.flatten(tree)
    parts = np.split(flat, np.cumsum([leaf.size for leaf in leaves], dtype=int))[:-1]
    pairs = zip(parts, leaves, strict=True)
    return jax.tree.unflatten(structure, [p.reshape(x.shape).astype(x.dtype) for p, x in pairs])


def _bytes(tree: Any) -> int:
    return sum(leaf.nbytes for leaf in jax.tree.leaves(tree))


def require_finite(loss: Any, epoch: int) -> None:
    if not np.isfinite(loss).all():
        raise InputError(
            f"The loss stopped being finite in epoch {epoch + 1}. Try a lower learning rate."
        )


def _save(state: State, history: list[Summary], path: Path) -> None:
    leaves = jax.device_get({"state": jax.tree.leaves(state), "history": list(map(list, history))})
    with atomic(path) as temporary:
        temporary.write_bytes(flax.serialization.msgpack_serialize(leaves))


def _resume(state: State, path: Path | None) -> tuple[State, list[Summary]]:
    if path is None or not path.exists():
        return state, []
    try:
        saved = flax.serialization.msgpack_restore(path.read_bytes())
        leaves = saved["state"]
        if [x.shape for x in leaves] != [x.shape for x in jax.tree.leaves(state)]:
            raise ValueError("it belongs to other networks")
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"Cannot resume from {path} ({error}). Delete it to start anew.") from None
    state = jax.tree.unflatten(jax.tree.structure(state), leaves)
    return state, [Summary(*summary) for summary in saved["history"]]
