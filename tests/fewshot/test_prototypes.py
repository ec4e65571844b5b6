"""Prototypes and the episode's loss, against values worked by hand or in plain NumPy."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from scipy.stats import entropy

from jaxsemi.fewshot import prototypes
from jaxsemi.fewshot.episodes import Roles
from jaxsemi.fewshot.settings import FewShotSettings
from jaxsemi.fewshot.training import EpisodeTrainer

KEY = jax.random.PRNGKey(0)
LABELS = np.array([0, 1, -1, -1, -1])
FIRST = np.array([[0.0], [4], [1], [1.5], [3]])
SECOND = np.array([[0.0], [2], [1.9], [0.2], [0.6]])


def softly_refined(x, labels, classes):
    return prototypes.SoftKMeans()([x], labels, classes, KEY)


def co_refined(top_k):
    refined = jax.jit(lambda views: prototypes.CoRefinement(top_k).refined(views, LABELS, 2, KEY))
    return np.squeeze(refined([FIRST, SECOND]).centres)


def test_a_prototype_is_the_mean_of_its_support():
    x = np.array([[0.0, 0], [2, 0], [1, 2], [9, 9]])
    plain = prototypes.plain([x], np.array([0, 0, 1, -1]), 2)
    np.testing.assert_allclose(plain.centres[0], [[1, 0], [1, 2]])
    # The squared distances are 1 + 0.25 and 1 + 2.25.
    expected = [[1 / (1 + np.exp(-2)), 1 / (1 + np.exp(2))]]
    np.testing.assert_allclose(plain.probabilities([np.array([[0, 0.5]])]), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("top_k", "expected"),
    [
        (0, [[0, 4], [0, 2]]),
        # The second view is surest of graph 3 for class 0 and 2 for class 1; the first, of 2 and 4.
        (1, np.divide([[0.3 * 1.5, 4 + 0.3 * 1], [0.3 * 1.9, 2 + 0.3 * 0.6]], 1.3)),
        (9, np.divide([[0.3 * 4.5, 4 + 0.3 * 1], [0.3 * 2.1, 2 + 0.3 * 0.6]], [1.6, 1.3])),
    ],
)
def test_each_view_takes_the_graphs_that_the_other_is_surest_of(top_k, expected):
    np.testing.assert_allclose(co_refined(top_k), expected, rtol=1e-6)


def test_a_frame_standardises_by_the_examples_and_fixes_the_length():
    # The variances are 1 and 9, and a tenth of their mean is added to each.
    frame = prototypes.CoRefinement(3, ridge=None).frame(jnp.array([[1.0, 0], [3, 6]]))
    [[x]] = prototypes.framed([jnp.array([[4.0, 0]])], [frame])
    direction = np.array([2 / np.sqrt(1.5), -3 / np.sqrt(9.5)])
    np.testing.assert_allclose(x, np.sqrt(10) * direction / np.linalg.norm(direction), rtol=1e-3)


def test_whitening_evens_out_a_direction_that_rules_the_variance():
    rng = np.random.default_rng(0)
    x = 5 * rng.normal(size=(200, 1)) + rng.normal(size=(200, 4))

    def share(rule):
        variances = np.linalg.eigvalsh(np.cov(rule.frame(x)(x).T))
        return variances[-1] / variances.sum()

    assert (
        share(prototypes.CoRefinement(3))
        < 0.65
        < 0.8
        < share(prototypes.CoRefinement(3, ridge=None))
    )


def test_soft_refinement():
    # The graph at 1 is as good as certain to be of class 0, and counts 0.3 of a support graph.
    x, labels = np.array([[0.0], [10], [1]]), np.array([0, 1, -1])
    refined = softly_refined(jnp.asarray(x), labels, 2)
    np.testing.assert_allclose(refined.centres[0], [[0.3 / 1.3], [10]], rtol=1e-5)
    spacing, to_centres = (1 + 81) / 2, (4 - np.array([0.3 / 1.3, 10])) ** 2
    expected = softmax(-3 / x.var() * to_centres - np.array([16, 36]) / spacing)
    np.testing.assert_allclose(refined.probabilities([np.array([[4.0]])])[0], expected, rtol=1e-4)


def test_a_class_of_two_clusters_keeps_both():
    x, labels = jnp.array([[0.0], [0], [10], [10], [3], [3]]), np.array([0, 0, 0, 0, 1, 1])
    assert prototypes.plain([x], labels, 2).probabilities([x])[0].argmax() == 1
    assert (softly_refined(x, labels, 2).probabilities([x]).argmax(1) == labels).all()


def test_equal_examples_give_equal_probabilities():
    x = jnp.ones((3, 2))
    refined = softly_refined(x, np.array([0, 1, -1]), 2)
    np.testing.assert_allclose(refined.probabilities([x]), 0.5)


def test_the_loss_of_an_episode():
    # Each row: the support graph, an unlabelled one and the query.
    views = np.array([[[0, 0.5, 1], [2, 1.8, 1.5]], [[0, 0.2, 0.3], [1, 0.9, 0.4]]])

    def log_p(x, centres):
        return log_softmax(-((x[:, :, None] - centres[:, None]) ** 2), axis=-1)

    # Both views give each unlabelled graph to its row's class, so gamma is 1/2.
    queries = (
        -log_p(views[..., 2], views[..., :2] @ [1, 0.3] / 1.3)[:, [0, 1], [0, 1]].mean(1).sum()
    )
    p = np.exp(log_p(views[..., 1], views[..., 0]))
    omega = 1 - entropy(p, axis=-1) / np.log(2)
    pseudo = -(omega[::-1] / 2 * np.log(p[:, [0, 1], [0, 1]])).sum()
    js = (entropy(p.mean(0), axis=-1) - entropy(p, axis=-1).mean(0)).mean()
    trainer = EpisodeTrainer(None, 1, FewShotSettings(), Roles(2, 1, 1, 1))
    loss = jax.jit(trainer.loss)(list(views.reshape(2, 6, 1)), np.arange(6).reshape(2, 3), 4, KEY)
    assert loss == pytest.approx(20 * queries + pseudo + 10 * np.exp(-1.25) * js, rel=1e-5)
