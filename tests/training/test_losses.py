"""Each loss against values worked by hand."""

from math import exp, log

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxsemi.training import losses
from jaxsemi.training.losses import Labelling

# Two views, three graphs, two classes. Graph 0 is labelled, with class 0.
LOG_P = jnp.log(
    jnp.array([[[0.8, 0.2], [0.9, 0.1], [0.5, 0.5]], [[0.6, 0.4], [0.3, 0.7], [0.5, 0.5]]])
)
TRUTH = Labelling(jnp.array([[0, -1, -1]]), jnp.array([[1.0, 0, 0]]))
NO_TRUTH = TRUTH._replace(weight=jnp.zeros((1, 3)))
PSEUDO = Labelling(jnp.array([[0, 1, 0], [0, 0, 0]]), jnp.array([[0, 0.25, 0], [0, 0.5, 0]]))

L_S = -log(0.8) - log(0.6)
L_PSEUDO = -0.25 * log(0.1) - 0.5 * log(0.3)


def h(p):
    return -p * log(p) - (1 - p) * log(1 - p)


JS = h(0.6) - (h(0.9) + h(0.3)) / 2  # of graph 1; the views agree on graph 2


def close(value):
    return pytest.approx(value, rel=1e-5, abs=1e-6)


class TestLosses(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_jensen_shannon(self):
        assert self.variant(losses.jensen_shannon)(LOG_P)[1:].tolist() == close([JS, 0])

    @chex.variants(with_jit=True, without_jit=True)
    def test_supervised(self):
        loss = self.variant(losses.supervised)
        assert loss(LOG_P, TRUTH) == close(L_S) and loss(LOG_P, NO_TRUTH) == 0

    @chex.variants(with_jit=True, without_jit=True)
    def test_weighted_cross_entropy(self):
        assert self.variant(losses.cross_entropy)(LOG_P, PSEUDO) == close(L_PSEUDO)

    @chex.variants(with_jit=True, without_jit=True)
    def test_teaching(self):
        loss = self.variant(losses.teaching)(LOG_P, jnp.array([[1, 0], [0.5, 0.5], [0, 1]]))
        assert loss.tolist() == close([L_S, -log(0.9 * 0.1 * 0.3 * 0.7) / 2, 2 * log(2)])


def test_a_measurement_is_taught_by_its_squared_error():
    scores = jnp.array([[[1.0], [2]], [[0], [2]]])
    assert losses.teaching(scores, jnp.array([[3.0], [2]])).tolist() == [13, 0]


def test_the_js_ramp():
    ramp = [float(losses.js_ramp(epoch, 30)) for epoch in (0, 15, 30, 99)]
    assert ramp == close([exp(-5), exp(-1.25), 1, 1])
    assert losses.js_ramp(0, 0) == 1


def test_a_saturated_softmax_keeps_losses_and_gradients_finite():
    def total(logits):
        log_p = jax.nn.log_softmax(logits)
        return losses.supervised(log_p, TRUTH) + losses.jensen_shannon(log_p).sum()

    value, gradient = jax.value_and_grad(total)(LOG_P * 1e5)
    assert np.isfinite(value) and np.isfinite(gradient).all()
