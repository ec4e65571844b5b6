"""The whole loss of each phase against plain NumPy, and what each ablation switch removes."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from scipy.special import entr, softmax

from jaxsemi.models.architecture import Architecture
from jaxsemi.training.settings import Settings
from jaxsemi.training.step import CoTrainer
from tests.samples import one_batch, random_graphs

GRAPHS, CLASSES, SETTINGS = 9, 3, Settings(num_pre=4, num_warmup=4, top_k=1, lambda_co=0.1)
LABELS = np.array([0, 1, 2, 0, -1, -1, -1, -1, -1], np.int32)
BATCH, ENCODING = one_batch(random_graphs(GRAPHS, sizes=(3, 8)))
NETWORKS = Architecture(("gin", "diffpool"), (CLASSES,), 4, 1, 2).build()
RNG = np.random.default_rng(0)
EARLIER = softmax(2 * RNG.normal(size=(2, GRAPHS, CLASSES)), axis=-1)
SCORES = RNG.normal(size=(2, len(BATCH.n_node), CLASSES)).astype(np.float32)


@pytest.fixture(scope="module")
def start():
    trainer = CoTrainer(NETWORKS, ENCODING.tokens, SETTINGS)
    state = jax.jit(lambda: trainer.init(jax.random.PRNGKey(0), BATCH, GRAPHS, 1))()
    return state._replace(pseudo=state.pseudo._replace(seen=np.log(EARLIER).astype(np.float32)))


def in_epoch(start, epoch, settings=SETTINGS):
    trainer = CoTrainer(NETWORKS, ENCODING.tokens, settings)
    return trainer, trainer.end_epoch(start._replace(epoch=start.epoch + epoch - 1), LABELS)[0]


def terms(start, epoch, **switches):
    trainer, state = in_epoch(start, epoch, replace(SETTINGS, **switches))
    return np.array(trainer.terms(SCORES, BATCH.globals.index, state, LABELS))


def expected(scores, epoch, omega=True, gamma=True, keep_labels=True):
    """The labels' term, JS, L_pseudo and L_self."""
    p, pool, earlier = softmax(scores[:, :GRAPHS], axis=-1), range(4, GRAPHS), EARLIER
    supervised = -sum(np.log(p[v, i, LABELS[i]]) for v in (0, 1) for i in range(4)) / 4
    if epoch < 4:
        js = entr(p.mean(0)).sum(-1) - entr(p).sum(-1).mean(0)
        return [supervised, 10 * np.exp(-5 * (1 - epoch / 4) ** 2) * js[4:].mean(), 0, 0]
    for _ in range(10):
        earlier = earlier * np.array([2, 1, 1]) / earlier[:, 4:].sum(1, keepdims=True)
        earlier /= earlier.sum(-1, keepdims=True)
    said, pseudo, own = earlier.argmax(-1), 0, 0
    for v, other in (0, 1), (1, 0):
        sizes = np.bincount([*LABELS[:4], *said[other, 4:]]) if gamma else [GRAPHS / CLASSES] * 3
        for i in pool:
            sure = 1 - entr(earlier[other, i]).sum() / np.log(CLASSES) if omega else 1
            pseudo -= sure / sizes[said[other, i]] * np.log(p[v, i, said[other, i]]) / CLASSES
        for c in set(said[v, 4:]):
            surest = max((i for i in pool if said[v, i] == c), key=lambda i: earlier[v, i, c])
            own -= np.log(p[v, surest, c]) / 4
    return [(0.1 * GRAPHS / 4 + keep_labels) * supervised, 0, pseudo, own]


@pytest.mark.parametrize("epoch", [2, 5])
def test_a_step_descends_the_whole_loss_of_its_phase(start, epoch):
    trainer, state = in_epoch(start, epoch)
    noise = jax.random.split(state.key)[1]
    out, _ = jax.jit(NETWORKS.train)(state.params.used_by(BATCH), state.statistics, BATCH, noise)
    after = jax.jit(trainer.step)(state, BATCH, LABELS, 0.01)
    parts = expected(np.array(out.scores), epoch)
    assert float(after.totals.loss) == pytest.approx(
        float(sum(parts) + out.penalty[:GRAPHS].mean()), rel=1e-4
    )
    shares = trainer.end_epoch(after, LABELS)[1]["gradient_shares"]
    assert (shares > 0).tolist() == [part > 0 for part in parts]
    assert float(shares.sum()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("epoch", "switch", "term"),
    [
        (2, {"lambda_js": 0}, 1),
        (5, {"co_training": False}, 2),
        (5, {"self_training": False}, 3),
        (5, {"beta": 1}, 3),
    ],
)
def test_a_switch_removes_just_its_term(start, epoch, switch, term):
    whole = np.array(expected(SCORES, epoch))
    assert whole[term] > 0
    np.testing.assert_allclose(terms(start, epoch, **switch), whole * (np.arange(4) != term), 1e-4)


@pytest.mark.parametrize("switch", ["omega", "gamma", "keep_labels"])
def test_a_switch_changes_just_its_weight(start, switch):
    off = {switch: False}
    assert expected(SCORES, 5, **off) != expected(SCORES, 5)
    np.testing.assert_allclose(terms(start, 5, **off), expected(SCORES, 5, **off), 1e-4)
