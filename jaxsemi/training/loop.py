"""The driver: packs each seed's batches, runs the epochs, and keeps checkpoints."""

import logging
import time
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import flax.serialization
import jax
import jraph
import numpy as np

from jaxsemi.errors import InputError
from jaxsemi.files import atomic
from jaxsemi.graphs.dealing import Deal, Shape, shapes
from jaxsemi.graphs.packing import Packer
from jaxsemi.models.network import Params
from jaxsemi.progress import Callbacks
from jaxsemi.training.devices import Grid, room_on_device
from jaxsemi.training.settings import Schedule
from jaxsemi.training.trainer import Plan, State, Summary, Trainer

logger = logging.getLogger(__name__)

STACK_BYTES = 2**28  # the batches of one seed that go to a device in one piece
STEPS_PER_OCTAVE = 32  # batch shapes are rounded up by at most 2%
RECENT_BATCHES = 31  # whose median gives the norm statistics
CHECKPOINT_SECONDS = 2
STEPS_PER_CALL = 48  # a call maps its memory anew, which takes about as long as a step
RUNS_ONCE = {"xla_backend_optimization_level": 0}  # optimising would cost more than it saves

_init = jax.jit(
    lambda trainer, *arguments: trainer.init(*arguments),
    static_argnums=(0, 3, 4),
    compiler_options=RUNS_ONCE,
)


class Work(NamedTuple):
    """For each seed, its batches and what it is told of their graphs."""

    packer: Packer
    seeds: Sequence[int]
    deals: Sequence[Deal]
    supervisions: Sequence[Any]
    draws: int = 0  # if set, an epoch draws so many batches at random from one stack


class Trained(NamedTuple):
    params: Params
    statistics: Any
    history: Summary  # with a first axis of epochs


def train(
    trainer: Trainer, schedule: Schedule, work: Work, callbacks: Callbacks, grid: Grid | None = None
) -> Iterator[Trained]:
    """One run for each seed, each yielded as soon as it is done."""
    grid, batches = grid or Grid.of(len(work.seeds)), len(work.deals[0])
    passes, waves = schedule.epochs + 1, list(grid.waves(len(work.seeds)))
    sizes = len(work.packer.sizes), work.draws or min(batches, RECENT_BATCHES)
    common = shapes(work.packer, work.deals, STEPS_PER_OCTAVE, single=work.draws > 0)
    example = work.packer.pack(work.deals[0][0], common[0].capacity)
    for turn, wave in enumerate(waves):
        stacks = _stacks(grid, work, wave, common)
        supervision = grid.keep(grid.spread([work.supervisions[i] for i in wave]))
        fresh = [_init(trainer, jax.random.PRNGKey(work.seeds[i]), example, *sizes) for i in wave]
        state, history = _resume(grid.spread(fresh), callbacks.checkpoint)
        state, saved = grid.keep(state), time.monotonic()
        while len(history) < passes:
            for place, plan in _plans(schedule, len(history), batches, len(stacks)):
                arguments = stacks[place], supervision, grid.spread([plan] * len(wave))
                state, summaries = grid.map(trainer.epochs, donate=True)(state, *arguments)
                summaries = jax.device_get(summaries)  # waits, so streamed stacks do not pile up
            for epoch in range(plan.sweeps):
                history.append({name: leaf[:, :, epoch] for name, leaf in summaries.items()})
                if not np.isfinite(np.asarray(history[-1]["loss"])).all():
                    raise InputError(
                        f"The loss stopped being finite in epoch {len(history)}. "
                        "Try a lower learning rate."
                    )
            if callbacks.checkpoint and time.monotonic() - saved > CHECKPOINT_SECONDS:
                _save(state, history, callbacks.checkpoint)
                saved = time.monotonic()
            callbacks.progress(turn * passes + len(history), len(waves) * passes)
        curves = jax.tree.map(lambda *epochs: np.stack(epochs, axis=2), *history[:-1])
        del stacks  # before the next wave packs its own
        runs = grid.collect((state.params, state.totals.statistics, curves))
        for params, recent, curve in runs[: len(work.seeds) - turn * grid.places]:
            # Not the mean: one outsize graph can give its batch a thousand times the variance.
            yield Trained(params, _shaped_like(fresh[0].statistics, np.median(recent, 0)), curve)


def _plans(schedule: Schedule, epoch: int, batches: int, stacks: int) -> Iterator[tuple[int, Plan]]:
    """The next calls: one for each stack in an epoch, or one for several epochs of a lone stack."""
    most = -(-STEPS_PER_CALL // batches) if stacks == 1 else 1
    rates = np.array([schedule.rate(epoch + ahead) for ahead in range(most)], np.float32)
    sweeps = min(most, schedule.epochs + 1 - epoch)
    for turn, place in enumerate(np.random.default_rng(epoch).permutation(stacks).tolist(), 1):
        yield place, Plan(rates, sweeps, ends=turn == stacks)


def _stacks(
    grid: Grid, work: Work, wave: list[int], common: list[Shape]
) -> list[jraph.GraphsTuple]:
    """Every batch in stacks of one shape, on the device as far as it has room."""
    packer, deals, stacks = work.packer, [work.deals[i] for i in wave], []
    room = room_on_device() * grid.devices
    for places, capacity in common:
        size = _bytes(packer.pack(deals[0][places[0]], capacity))
        pieces = min(-(-size * len(places) // STACK_BYTES), len(places))
        for piece in np.array_split(places, 1 if work.draws else pieces):
            batches = ([packer.pack(one[i], capacity) for i in piece] for one in deals)
            stack = grid.spread([jax.tree.map(lambda *b: np.stack(b), *row) for row in batches])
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


def _save(state: State, history: list[Summary], path: Path) -> None:
    leaves = jax.device_get({"leaves": jax.tree.leaves(state), "history": history})
    data = flax.serialization.msgpack_serialize(leaves)
    with atomic(path) as temporary:
        temporary.write_bytes(sha256(data).digest() + data)


def _resume(state: State, path: Path | None) -> tuple[State, list[Summary]]:
    if path is None or not path.exists():
        return state, []
    whole, (fresh, structure) = path.read_bytes(), jax.tree.flatten(state)
    if whole.startswith(sha256(data := whole[sha256().digest_size :]).digest()):
        saved = flax.serialization.msgpack_restore(data)
        if [x.shape for x in saved["leaves"]] == [x.shape for x in fresh]:
            logger.info("Resuming from %s.", path)
            return jax.tree.unflatten(structure, saved["leaves"]), saved["history"]
    logger.warning("%s is damaged, or of other networks. Training starts again.", path)
    return state, []
