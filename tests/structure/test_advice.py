import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from jaxsemi.structure import advice
from jaxsemi.structure.advice import estimate, label_next, suspects, without_unlabelled
from jaxsemi.structure.pool import Pool
from jaxsemi.structure.view import fit_structure
from tests.samples import random_graphs

GRAPHS = random_graphs(200, sizes=(6, 14))
TRUTH = np.arange(200) % 2
LABELS = np.where(np.arange(200) < 60, TRUTH, -1)


@given(st.integers(0, 1000))
def test_estimates_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.multinomial(7, [1 / 3] * 3, 80) / 7  # with ties
    labels = np.append(rng.integers(-1, 3, 77), range(3))
    result = estimate(probabilities, labels)
    probabilities, labels = probabilities[labels >= 0], labels[labels >= 0]
    said = probabilities.argmax(1)
    assert [score.value for score in result] == pytest.approx(
        [
            metrics.accuracy_score(labels, said),
            metrics.balanced_accuracy_score(labels, said),
            metrics.roc_auc_score(labels, probabilities, multi_class="ovr"),
        ]
    )
    assert all(0 <= low <= value <= high <= 1 for value, low, high in result)


def test_the_interval_is_wilsons_on_half_the_labels():
    said = np.append(TRUTH[:160], 1 - TRUTH[160:])
    expected = binomtest(80, 100).proportion_ci(0.9, "wilson")
    assert estimate(np.eye(2)[said], TRUTH).accuracy == pytest.approx((0.8, *expected), abs=1e-4)


def test_the_estimate_without_unlabelled_graphs_ignores_them():
    alone = without_unlabelled(GRAPHS[:60], LABELS[:60], 2)
    assert without_unlabelled(GRAPHS, LABELS, 2) == alone
    assert alone.accuracy.value > 0.85


def test_flipped_labels_are_the_first_suspects():
    labels = LABELS.copy()
    labels[[3, 10, 41]] ^= 1
    assert set(suspects(fit_structure(Pool.of(GRAPHS), labels, 2), labels)[:3]) == {3, 10, 41}


def test_suggestions_are_doubtful_and_not_copies_of_each_other():
    original = np.append(np.arange(200), np.repeat(np.arange(60, 200), 2))
    pool, labels = Pool.of(GRAPHS[original]), LABELS[original]
    fit = fit_structure(pool, labels, 2)
    picks, confidence = label_next(pool, fit, labels, 8), fit.probabilities.max(1)
    assert (labels[picks] < 0).all()
    assert len(set(original[picks])) == 8
    assert confidence[picks].max() < np.median(confidence)


@pytest.mark.parametrize(("unlabelled", "count"), [(0, 5), (3, 5), (50, 0), (50, 30)])
def test_there_are_as_many_suggestions_as_can_be(unlabelled, count, monkeypatch):
    monkeypatch.setattr(advice, "MOST_CANDIDATES", 20)
    pool, labels = Pool.of(GRAPHS), np.where(np.arange(200) < unlabelled, -1, TRUTH)
    picks = label_next(pool, fit_structure(pool, labels, 2), labels, count)
    assert len(picks) == len(set(picks) & set(range(unlabelled))) == min(unlabelled, count)
