import numpy as np
import pytest
import scipy.sparse as sp
from scipy.special import softmax
from scipy.stats import multivariate_normal

from jaxsemi.structure import process
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.process import Process, Term, most_probable
from jaxsemi.targets import calibration
from jaxsemi.targets.calibration import Calibration, centred_one_hot
from tests.samples import random_graphs

COLLECTION = Collection.of(random_graphs(30, sizes=(4, 12)))
FEATURES, PRIORS = COLLECTION.features, [block.prior for block in COLLECTION.blocks]
TARGETS = centred_one_hot(np.arange(30) % 2, 2)
WEIGHTS = np.array([1, 0.3, 0.5, 0.2, 0.4])


def terms(weights):
    return tuple(Term(b.name, b.kernel, w) for b, w in zip(COLLECTION.blocks, weights, strict=True))


def gram(weights):
    return 1 + sum(
        w * t.gram(FEATURES, FEATURES) for t in terms(weights[:-1]) for w in [np.float64(t.weight)]
    )


def refits(predict):
    return [predict(np.arange(30) != i)[i] for i in range(30)]


def test_scores_and_left_out_scores_match_refitting():
    kernel = gram(WEIGHTS)

    def predict(kept):
        noisy = kernel[kept][:, kept] + 0.4 * np.eye(kept.sum())
        levelled = TARGETS[kept] - TARGETS[kept].mean(0) + TARGETS.mean(0)
        return kernel[:, kept] @ np.linalg.solve(noisy, levelled)

    fitted, left_out = Process.fit(FEATURES, TARGETS, terms(WEIGHTS[:-1]), WEIGHTS[-1])
    np.testing.assert_allclose(fitted.predict(FEATURES)[0], predict(np.ones(30, bool)), atol=1e-4)
    np.testing.assert_allclose(left_out.scores, refits(predict), atol=1e-4)
    posterior = kernel - kernel @ np.linalg.solve(kernel + 0.4 * np.eye(30), kernel)
    np.testing.assert_allclose(fitted.covariance(FEATURES), posterior, atol=1e-4)


def test_a_left_out_class_is_not_held_against_its_graph():
    """A kernel that knows nothing would else always name the other class."""
    _, left_out = process.leave_out(np.ones((30, 30)) + np.eye(30), TARGETS)
    np.testing.assert_allclose(left_out.scores, 0, atol=1e-9)


def test_beyond_the_landmarks_every_label_counts(monkeypatch):
    monkeypatch.setattr(process, "LANDMARKS", 10)
    kernel = gram(WEIGHTS)[:, :10]

    def predict(kept):
        precision = kernel[kept].T @ kernel[kept] + 0.4 * (kernel[:10] + 0.01 * np.eye(10))
        return kernel @ np.linalg.solve(precision, kernel[kept].T @ TARGETS[kept])

    fitted, left_out = Process.fit(FEATURES, TARGETS, terms(WEIGHTS[:-1]), WEIGHTS[-1])
    np.testing.assert_allclose(fitted.predict(FEATURES)[0], predict(np.ones(30, bool)), atol=1e-4)
    np.testing.assert_allclose(left_out.scores, refits(predict), atol=1e-4)


@pytest.mark.parametrize("landmarks", [30, 10])
def test_near_copies_are_left_out_together(monkeypatch, landmarks):
    monkeypatch.setattr(process, "LANDMARKS", landmarks)
    kernel, trio = gram(WEIGHTS)[:, :landmarks], np.arange(30) // 3
    near, values = sp.csr_array(trio[:, None] == trio), TARGETS[:, :1]
    _, left_out = Process.fit(FEATURES, values, terms(WEIGHTS[:-1]), WEIGHTS[-1], near)
    for i in (0, 13, 29):
        rows, jitter = kernel[trio != trio[i]], 0.01 * (landmarks < 30) * np.eye(landmarks)
        precision = rows.T @ rows + 0.4 * (kernel[:landmarks] + jitter)
        expected = kernel[i] @ np.linalg.solve(precision, rows.T @ values[trio != trio[i]])
        np.testing.assert_allclose(left_out.scores[i], expected, atol=1e-3)


def test_deviations_are_those_of_the_posterior():
    kernel = gram(WEIGHTS)
    fitted, _ = Process.fit(FEATURES, TARGETS, terms(WEIGHTS[:-1]), WEIGHTS[-1])
    posterior = kernel - kernel @ np.linalg.solve(kernel + 0.4 * np.eye(30), kernel)
    deviations = fitted.with_deviations().predict(FEATURES)[1]
    np.testing.assert_allclose(deviations**2, posterior.diagonal() + 0.4, atol=2e-3)


def test_the_weights_are_the_most_probable_ones():
    def log_posterior(weights):
        evidence = multivariate_normal(cov=gram(weights) + weights[-1] * np.eye(30))
        drift = np.log(weights / [*PRIORS, 0.5]) / process.PRIOR_WIDTH
        return evidence.logpdf(2 * TARGETS[:, 0]) - drift @ drift / 2

    grams = [term.gram(FEATURES, FEATURES) for term in terms(PRIORS)] + [np.eye(30)]
    best = most_probable(grams, TARGETS, priors := np.array([*PRIORS, 0.5]), priors)
    for step in np.vstack([np.eye(5), -np.eye(5)]):
        assert log_posterior(best * 1.3**step) < log_posterior(best)


def two_bells(share, apart=2.0):
    rng = np.random.default_rng(0)
    truth = (rng.random(6000) < share).astype(int)
    score = (apart * (truth - 0.5) + rng.normal(size=6000)) / 4
    return np.column_stack([-score, score]), truth


def test_calibration_recovers_the_true_probabilities():
    scores, truth = two_bells(0.3)
    _, probabilities = Calibration.fit(scores, truth, np.arange(6000) < 2000)
    exact = softmax(4 * scores + np.log([0.7, 0.3]), axis=1)
    assert np.abs(probabilities - exact).mean() < 0.02


def test_doubt_of_any_skill_lowers_confidence_and_changes_no_answer(monkeypatch):
    chance = 0.2 * np.random.default_rng(0).normal(size=(30, 500, 1)) * [-1, 1]
    labels, known = np.arange(500) % 2, np.arange(500) < 20
    wary = np.array([Calibration.fit(scores, labels, known)[1] for scores in chance])
    monkeypatch.setattr(calibration, "DOUBT_IN_CONFIDENCE", calibration.DOUBT_IN_ANSWERS)
    bold = np.array([Calibration.fit(scores, labels, known)[1] for scores in chance])
    np.testing.assert_array_equal(wary.argmax(2), bold.argmax(2))
    assert wary.max(2).mean() < 0.53 < bold.max(2).mean()


@pytest.mark.parametrize(("share", "counts"), [(0.5, (150, 50)), (0.1, (100, 100))])
def test_labels_picked_by_class_do_not_set_the_pools_shares(share, counts):
    scores, truth = two_bells(share)
    labels = np.full(6000, -1)
    for c, count in enumerate(counts):
        labels[np.flatnonzero(truth == c)[:count]] = c
    assert Calibration.fit(scores, labels, labels >= 0)[1][:, 1].mean() == pytest.approx(
        share, abs=0.05
    )


def test_labels_picked_for_doubt_do_not_set_the_pools_shares():
    scores, truth = two_bells(0.2)
    chosen = (np.abs(scores[:, 1] - 0.17) < 0.05) | (np.arange(6000) < 200)
    _, probabilities = Calibration.fit(scores, truth, chosen)
    assert probabilities[:, 1].mean() == pytest.approx(0.2, abs=0.04)
