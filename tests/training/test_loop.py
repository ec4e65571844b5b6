import chex
import jax
import numpy as np
import optax
import pytest

from jaxsemi.errors import InputError
from jaxsemi.graphs.dealing import deal
from jaxsemi.graphs.encoding import Encoding
from jaxsemi.graphs.folding import fold
from jaxsemi.graphs.packing import Packer
from jaxsemi.models.architecture import Architecture
from jaxsemi.models.network import Params
from jaxsemi.progress import Callbacks
from jaxsemi.training import loop, optimiser
from jaxsemi.training.devices import Grid
from jaxsemi.training.settings import Schedule, Settings
from jaxsemi.training.step import CoTrainer
from jaxsemi.training.trainer import Plan
from tests.samples import one_batch, random_graphs

GRAPHS = random_graphs(24, sizes=(6, 14), edge_labels=2)
ENCODING = Encoding.of(GRAPHS)
PACKER = Packer(fold(GRAPHS, ENCODING))
NETWORKS = Architecture(("gin", "diffpool"), (2,), 8, 1, 2).build()
TRAINER = CoTrainer(NETWORKS, ENCODING.tokens, Settings(num_pre=2, top_k=1, beta=2))
SCHEDULE = Schedule(epochs=5, batch_size=8, learning_rate=0.001, halve_every=3)


def supervision(seed):
    shown = np.roll(np.arange(24) < 8, 2 * seed)
    return np.where(shown, np.arange(24) % 2, -1).astype(np.int32)


def train(seeds=(0,), trainer=TRAINER, schedule=SCHEDULE, callbacks=None, grid=None):
    supervisions = [supervision(seed) for seed in seeds]
    deals = [deal(PACKER, [np.arange(24)], 3, seed) for seed in seeds]
    work = loop.Work(PACKER, seeds, deals, supervisions)
    return list(loop.train(trainer, schedule, work, callbacks or Callbacks(), grid))


def test_the_rate_halves_and_the_last_pass_moves_nothing():
    schedule = Schedule(200, 128, 0.001, 80)
    assert [schedule.rate(e) for e in (0, 79, 80, 199, 200)] == [0.001, 0.001, 0.0005, 0.00025, 0]


def test_the_step_is_traced_once_for_all_phases_and_seeds():
    class Counted(CoTrainer):
        step = chex.assert_max_traces(CoTrainer.step, n=1)

    chex.clear_trace_counter()
    runs = train((0, 1), Counted(NETWORKS, ENCODING.tokens, TRAINER.settings))
    assert [run.history["loss"].shape for run in runs] == [(5,), (5,)]


def test_a_vmapped_seed_equals_that_seed_alone():
    together = train((0, 1, 2), grid=Grid(hosts=1, devices=1, lanes=2))
    [alone] = train((1,))
    assert len(together) == 3
    np.testing.assert_allclose(together[1].history["loss"], alone.history["loss"], rtol=1e-3)
    chex.assert_trees_all_close(together[1].params.tables, alone.params.tables, atol=1e-4)
    assert abs(together[0].history["loss"] - alone.history["loss"]).max() > 0.01


def test_streaming_from_the_host_changes_nothing(monkeypatch):
    monkeypatch.setattr(loop, "STACK_BYTES", 1)
    kept = train()
    monkeypatch.setattr(loop, "room_on_device", lambda: 0)
    monkeypatch.setattr(Grid, "keep", spy := lambda self, tree: spy.seen.append(tree) or tree)
    spy.seen = []
    chex.assert_trees_all_equal(train(), kept)
    assert not any(hasattr(tree, "n_node") for tree in spy.seen)


def test_an_interrupted_run_resumes_to_the_same_result(tmp_path, monkeypatch):
    def stop(done, total):
        if done == 3:
            raise KeyboardInterrupt

    whole = train()
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(loop, "STEPS_PER_CALL", 1)
    checkpoint, epochs = tmp_path / "checkpoint", []
    with pytest.raises(KeyboardInterrupt):
        train(callbacks=Callbacks(stop, checkpoint))
    resumed = train(callbacks=Callbacks(lambda done, total: epochs.append(done), checkpoint))
    assert epochs == [4, 5, 6]
    chex.assert_trees_all_equal(resumed, whole)

    saved = checkpoint.read_bytes()
    for damaged in (saved[:100], saved[:5000] + b"\x7f" * 9 + saved[5009:]):
        checkpoint.write_bytes(damaged)
        chex.assert_trees_all_equal(train(callbacks=Callbacks(checkpoint=checkpoint)), whole)


def test_a_loss_that_is_not_finite_stops_the_run():
    with pytest.raises(InputError, match="stopped being finite in epoch 1"):
        train(schedule=SCHEDULE._replace(learning_rate=1e30))


@pytest.mark.parametrize("platform", ["tpu", "cuda"])
def test_the_training_program_lowers_for_accelerators(platform):
    plan = jax.device_put(Plan(np.ones(3, np.float32), 2, True))

    def stacked(tree, count):
        return jax.tree.map(lambda x: jax.ShapeDtypeStruct((count, *x.shape), x.dtype), tree)

    batch, _ = one_batch(GRAPHS)
    state = jax.eval_shape(lambda b: TRAINER.init(jax.random.PRNGKey(0), b, 24, 2), batch)
    ten_seeds = stacked((state, stacked(batch, 2), supervision(0), plan), 10)
    text = (
        jax.jit(jax.vmap(TRAINER.epochs))
        .trace(*ten_seeds)
        .lower(lowering_platforms=(platform,))
        .as_text()
    )
    assert "stablehlo.dot_general" in text and "cpu_csr" not in text


def test_the_optimiser_is_adamw_and_leaves_unused_rows_alone():
    batch, encoding = one_batch(GRAPHS)
    params = Params(np.ones((encoding.tokens, 1, 2), np.float32), {"w": np.ones(3, np.float32)})
    ours = theirs = jax.device_put(params)
    moments, adam = optimiser.init(ours), optax.adamw(0.1, weight_decay=1)
    state = adam.init(theirs)
    for step in range(1, 4):
        gradients = jax.tree.map(lambda p, step=step: p * step - 1.5, theirs)
        ours, moments = optimiser.update(ours, moments, gradients.used_by(batch), batch, 0.1)
        updates, state = adam.update(gradients, state, theirs)
        theirs = optax.apply_updates(theirs, updates)
    chex.assert_trees_all_close(ours.used_by(batch), theirs.used_by(batch), atol=1e-6)
    assert (ours.tables[0] == 1).all()


@pytest.mark.parametrize(("tokens", "floor"), [(512, 0), (1024, 5), (5120, 9)])
def test_in_a_large_vocabulary_a_faint_gradient_makes_a_short_step(tokens, floor):
    vocabulary = np.array([1, 2, tokens])  # the last is padding
    batch = one_batch(GRAPHS)[0]
    batch = batch._replace(nodes=batch.nodes._replace(vocabulary=vocabulary))
    params = jax.device_put(Params(np.zeros((tokens, 1, 1)), {"w": np.zeros(1)}))
    gradients = params._replace(tables=np.reshape([1, 1e-3, 0], (3, 1, 1)))
    moved, _ = optimiser.update(params, optimiser.init(params), gradients, batch, 1.0)
    expected = [-g / np.sqrt(g**2 + floor / 2) for g in (1, 1e-3)]
    np.testing.assert_allclose(moved.tables[1:3].ravel(), expected, rtol=1e-3)
