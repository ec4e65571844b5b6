import numpy as np
import pytest
from sklearn import metrics

import jaxsemi
from jaxsemi.evaluation.search import Folds
from jaxsemi.methods.task import Task
from jaxsemi.targets.columns import targets_of
from jaxsemi.targets.metrics import calibration_error, scores, screening
from tests.samples import random_graphs

GRAPHS = random_graphs(60, sizes=(8, 16))


def test_average_precision_agrees_with_scikit_learn_on_ties():
    rng = np.random.default_rng(0)
    hits = rng.random(200) < 0.2
    merits = rng.integers(8, size=200) / 4 + hits
    expected = metrics.average_precision_score(hits, merits)
    assert screening(merits, hits)["average_precision"] == pytest.approx(expected)


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    p, truth = rng.dirichlet([1, 1, 1], 200), rng.choice(3, 200, p=[0.7, 0.2, 0.1])
    ours = scores(p, truth)
    assert ours["accuracy"] == metrics.accuracy_score(truth, p.argmax(1))
    balanced = metrics.balanced_accuracy_score(truth, p.argmax(1))
    assert ours["balanced_accuracy"] == pytest.approx(balanced)
    assert ours["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, p, multi_class="ovr"))


def test_calibration_error_by_hand():
    confidence, right = np.array([0.95, 1.0, 0.55, 0.55]), np.array([1, 0, 1, 1])
    assert calibration_error(confidence, right) == pytest.approx((0.95 + 0.9) / 4)


def test_evaluate_scores_what_the_estimator_says_of_the_hidden_graphs():
    result = jaxsemi.evaluate(GRAPHS, methods="wl-svm", label_rate=0.2, seeds=2)
    assert result["labelled"] == [12, 12] and result["scored"] == [48, 48]
    for seed, accuracy in enumerate(result["results"]["wl-svm"]["accuracy"]):
        y = jaxsemi.hide_labels(GRAPHS.labels, 0.2, seed)
        model = jaxsemi.GraphClassifier("wl-svm", seed).fit(GRAPHS, y)
        assert accuracy == (model.transduction_ == GRAPHS.labels)[np.equal(y, None)].mean()


def test_a_users_split_trains_on_train_and_scores_on_test(tmp_path):
    rows = [f"{i},{'train' if i <= 10 else 'test'}" for i in range(1, 31)]
    (split := tmp_path / "split.csv").write_text("\n".join(["id,split", *rows]))
    lies = np.where(np.arange(60) >= 10, GRAPHS.labels[::-1], GRAPHS.labels)
    honest, misled = (
        jaxsemi.evaluate(GRAPHS, y, methods="structure", seeds=1, split=split) for y in (None, lies)
    )
    assert honest["labelled"] == [10] and honest["scored"] == [20]
    [right], [wrong] = (run["results"]["structure"]["accuracy"] for run in (honest, misled))
    assert right + wrong == pytest.approx(1)


@pytest.mark.parametrize("rate", [0, 1, 10, float("nan")])
def test_a_rate_must_be_a_share(rate):
    with pytest.raises(jaxsemi.InputError, match="between 0 and 1"):
        jaxsemi.evaluate(GRAPHS, label_rate=rate)


def test_folds_hide_each_label_once_and_keep_every_class():
    task = Task.of(GRAPHS, targets_of(GRAPHS, jaxsemi.hide_labels(GRAPHS.labels, 0.1)), 0)
    folds = Folds(task, 3)
    assert ((folds.folds[0] >= 0) == task.targets[0].known).all()
    for fold, one in enumerate(folds.tasks):
        [target], held = one.targets, folds.folds[0] == fold
        assert not target.known[held].any() and not target.values[held].any()
        assert set(target.observed) == {0, 1} and set(one.graphs.labels) == {None}


class Denser:
    """A user's estimator, which notes what it was shown."""

    shown = []  # noqa: RUF012

    def fit(self, graphs, y):
        self.shown.append((set(graphs.labels), y))

    def predict(self, graphs):
        return np.where(graphs.edge_counts > 1.4 * graphs.sizes, "b", "a")


def test_a_users_estimator_meets_the_same_split_and_no_hidden_label():
    result = jaxsemi.evaluate(GRAPHS, methods=["structure", Denser()], label_rate=0.2, seeds=[3])
    [(labels, y)] = Denser.shown
    assert labels == {None} and (y == jaxsemi.hide_labels(GRAPHS.labels, 0.2, 3)).all()
    right = Denser().predict(GRAPHS) == GRAPHS.labels
    assert result["results"]["Denser"]["accuracy"] == [right[np.equal(y, None)].mean()]


def test_grid_search_puts_the_setting_that_learns_first():
    grid, y = {"learning_rate": [1e-9, 0.02]}, jaxsemi.hide_labels(GRAPHS.labels, 0.5)
    best, worst = jaxsemi.grid_search(
        GRAPHS, y, grid, method="gin", epochs=40, width=8, alpha_gin=1
    )
    assert best.settings == {"learning_rate": 0.02}
    assert best.accuracy > max(0.9, worst.accuracy)
