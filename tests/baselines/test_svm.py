import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import make_blobs, make_circles
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from jaxsemi.baselines import svm
from tests import samples


def fit_svm(x, codes, count, seed):
    return svm.fit_svm(x, samples.classes(codes, count), seed)


def hide(y, keep):
    return np.where(np.arange(len(y)) < keep, y, -1)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_decides_as_scikit_learn_does_with_the_chosen_settings(classes, form):
    x, y = make_blobs(150, 4, centers=classes, cluster_std=6, random_state=0)
    model = fit_svm(form(x), hide(y, 40), classes, 0)
    rbf, scale = model.kernel
    machine = SVC(C=model.penalty, kernel="rbf" if rbf else "linear", gamma=1.0)
    reference = OneVsRestClassifier(machine).fit(x[:40] * scale**0.5, y[:40])
    probabilities = model.predict_proba(form(x))
    np.testing.assert_allclose(probabilities.sum(1), 1)
    np.testing.assert_array_equal(probabilities.argmax(1), reference.predict(x * scale**0.5))


@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_cross_validation_finds_a_curved_boundary_in_any_unit(unit):
    x, y = make_circles(200, noise=0.05, factor=0.4, random_state=0)
    model = fit_svm(x * unit, hide(y, 50), 2, 0)
    assert (model.predict_proba(x * unit).argmax(1) == y).mean() > 0.95


def test_cross_validation_can_overrule_the_first_setting(monkeypatch):
    monkeypatch.setattr(svm, "GAMMAS", (1e6,))
    x, y = make_blobs(40, centers=2, random_state=1)
    assert not fit_svm(x, y, 2, 0).kernel.rbf


def test_unlabelled_rows_play_no_part():
    x, y = make_blobs(60, centers=2, cluster_std=4, random_state=0)
    alone, among = fit_svm(x[:20], y[:20], 2, 0), fit_svm(x, hide(y, 20), 2, 0)
    np.testing.assert_array_equal(alone.predict_proba(x), among.predict_proba(x))


@pytest.mark.parametrize("labels", [[0, 1], [3, 0, 1], [0, 0, 0, 2], [2], [1, 1]])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_classes_with_one_label_or_none(labels, form):
    x = form(np.eye(4)[labels])
    probabilities = fit_svm(x, np.array(labels), 4, 0).predict_proba(x)
    assert probabilities.argmax(1).tolist() == labels
    assert not np.delete(probabilities, labels, axis=1).any()


@pytest.mark.parametrize("value", [0.0, 0.1])
def test_equal_vectors_give_the_majority(value):
    x = np.full((7, 3), value)
    model = fit_svm(x, np.array([1, 1, 1, 1, 1, 0, 0]), 2, 0)
    assert model.predict_proba(x).argmax(1).tolist() == [1] * 7


@pytest.mark.parametrize("curved", [False, True])
def test_many_labels_need_no_full_kernel_matrix(monkeypatch, curved):
    for name in ("MAX_EXACT", "MAX_TUNED", "LANDMARKS", "CHUNK"):
        monkeypatch.setattr(svm, name, 40)
    if curved:
        x, y = make_circles(300, noise=0.05, factor=0.4, random_state=0)
    else:
        x, y = make_blobs(300, 5, centers=3, random_state=0)
        x = sp.csr_array(x)
    model = fit_svm(x, hide(y, 200), 3, 0)
    assert model.support.shape[0] == (40 if curved else 3)
    assert (model.predict_proba(x).argmax(1) == y).mean() > 0.95


@pytest.mark.parametrize("far", [1e3, 1e6, 1e12])
def test_one_far_vector_does_not_blind_the_machine_to_the_rest(far):
    truth = np.arange(200) % 2
    x = np.random.default_rng(0).normal(size=(200, 4)) + 3 * truth[:, None]
    x[0] = far
    model = fit_svm(x, hide(truth, 60), 2, 0)
    assert (model.predict_proba(x).argmax(1) == truth)[60:].mean() > 0.95
