from math import log

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxsemi.training import pseudo_labels
from jaxsemi.training.settings import Settings

KEY = jax.random.key(0)
FIRST_CLASS = np.array([[0.99, 0.9, 0.8, 0.7, 0.2], [0.99, 0.4, 0.6, 0.1, 0.3]])
SEEN = jnp.log(np.stack([FIRST_CLASS, 1 - FIRST_CLASS], axis=-1))
LABELS = jnp.array([0, -1, -1, -1, -1])
START = pseudo_labels.init(2, 5, 2)._replace(seen=SEEN)
renew, aligned = pseudo_labels.renew, pseudo_labels.aligned


@pytest.fixture(autouse=True)
def unaligned(monkeypatch):
    """So that weights can be worked by hand. Alignment has a test of its own."""
    monkeypatch.setattr(pseudo_labels, "aligned", lambda log_p, labels: log_p)


def test_alignment_gives_the_pool_the_labels_shares_and_keeps_its_order():
    logits = np.random.default_rng(0).normal(size=(2, 50, 2)) + np.array([0, 2])
    labels = np.array([0, 0, 0, 1] + [-1] * 46)
    p = np.exp(aligned(jax.nn.log_softmax(logits), labels))
    np.testing.assert_allclose(p[:, 4:, 0].mean(1), 0.75, atol=1e-3)
    assert (p[..., 0].argsort() == (logits[..., 0] - logits[..., 1]).argsort()).all()


def omega(p):
    return 1 + (p * log(p) + (1 - p) * log(1 - p)) / log(2)


def test_each_view_gets_the_others_labels_weighted_by_omega_and_gamma():
    label, weight = renew(START, LABELS, 1, KEY, Settings()).from_other
    assert label[:, 1:].tolist() == [[1, 0, 1, 1], [0, 0, 0, 1]]
    from_second = [0, omega(0.4) / 3, omega(0.6) / 2, omega(0.1) / 3, omega(0.3) / 3]
    from_first = [0, omega(0.9) / 4, omega(0.8) / 4, omega(0.7) / 4, omega(0.2) / 1]
    np.testing.assert_allclose(weight, [from_second, from_first], atol=1e-6)


def test_omega_and_gamma_switch_off():
    assert pseudo_labels.offered(SEEN, LABELS, omega=False).weight[0].tolist() == [
        *(0, 0.25, 0.25, 0.25, 1)
    ]
    weight = pseudo_labels.offered(SEEN, LABELS, gamma=False).weight
    np.testing.assert_allclose(weight[0, 1], omega(0.9) / 2.5, rtol=1e-5)


def test_the_surest_of_each_class_join_until_the_reset():
    settings, pseudo, members = Settings(num_pre=2, top_k=1, beta=3), START, []
    for epoch in range(1, 7):
        pseudo = renew(pseudo, LABELS, epoch, KEY, settings)
        members.append(np.flatnonzero(pseudo.own.weight[0]).tolist())
    assert members == [[], [], [1, 4], [1, 2, 4], [], [1, 4]]


def test_a_member_keeps_the_label_that_it_joined_with():
    settings = Settings(num_pre=0, top_k=1, beta=0)
    pseudo = renew(START, LABELS, 1, KEY, settings)
    pseudo = renew(pseudo._replace(seen=SEEN[..., ::-1]), LABELS, 2, KEY, settings)
    assert pseudo.own.label[0, 1] == 0 and pseudo.own.weight[0, 1] == 1


def test_switched_off_parts_give_no_labels():
    settings = Settings(num_pre=0, co_training=False, self_training=False)
    pseudo = renew(START, LABELS, 1, KEY, settings)
    assert not pseudo.own.weight.any() and not pseudo.from_other.weight.any()


def test_top_k_may_exceed_the_pool():
    assert (pseudo_labels.surest(SEEN, LABELS < 0, 99, KEY) == (LABELS < 0)).all()


def test_neither_saturation_nor_position_decides_who_is_surest():
    saturated = jax.nn.log_softmax(jnp.array([[[50.0, 0], [70, 0], [60, 0]]]))
    assert pseudo_labels.surest(saturated, jnp.ones(3, bool), 1, KEY).argmax() == 1
    tied = jnp.log(jnp.tile(jnp.array([0.9, 0.1]), (1, 1000, 1)))
    assert (
        300 < np.flatnonzero(pseudo_labels.surest(tied, jnp.ones(1000, bool), 50, KEY)).mean() < 700
    )
