"""The estimate, the confidence and the suspects, on labels that would fool them."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV

import jaxsemi
from jaxsemi import GraphClassifier, InputError, LabelledKFold
from tests.samples import TINY, first, molecules, random_graphs

SMILES = molecules(400)
COINS = np.random.default_rng(0).integers(0, 2, 400)
ACID = np.array(["C(=O)O" in smiles for smiles in SMILES]).astype(int)
TWINS = {"copy": lambda s: s, "salt": lambda s: f"{s}.Cl", "methyl": lambda s: f"C{s}"}


def with_twins(kind, labels):
    smiles = [*map(TWINS[kind], SMILES[:100]), *SMILES]
    return smiles, first([*labels[:100], *labels], 200)


@pytest.mark.parametrize("kind", TWINS)
def test_twins_of_coin_tosses_show_no_skill(kind, caplog):
    smiles, y = with_twins(kind, COINS)
    model = GraphClassifier().fit(smiles, y)
    assert model.estimate_.value["accuracy"] < 0.65
    assert model.label_distributions_[200:].max(1).mean() < 0.6
    assert model.suspects_.empty and model.substructures().empty
    assert "not clearly better than always answering the largest class" in caplog.text
    [trial] = jaxsemi.grid_search(smiles, y, {"width": [8]}, method="structure")
    assert trial.accuracy < 0.65


def test_evaluate_scores_no_copy_of_a_label():
    result = jaxsemi.evaluate(SMILES[:100] * 2, [*COINS[:100]] * 2, label_rate=0.5, seeds=3)
    assert (
        max(result["scored"]) < 70 and np.mean(result["results"]["three-view"]["accuracy"]) < 0.62
    )


def test_every_copy_gets_its_prediction_and_a_conflict_is_a_suspect(caplog):
    caplog.set_level("INFO", "jaxsemi")
    smiles, y = [f"[Na+].{SMILES[0]}", *SMILES], first([1 - ACID[0], *ACID], 150)
    model = GraphClassifier().fit(smiles, y)
    np.testing.assert_array_equal(*model.label_distributions_[:2])
    assert "1 graphs have copies whose labels conflict" in caplog.text
    assert model.suspects_.id[0] == "1"


def test_flipped_labels_are_the_suspects_and_clean_ones_are_not():
    flipped = np.where(np.arange(400) < 8, 1 - ACID, ACID)
    clean, noisy = (GraphClassifier().fit(SMILES, first(y, 200)).suspects_ for y in (ACID, flipped))
    assert len(clean) <= 1 and sum(noisy.id.astype(int) <= 8) >= 7 and len(noisy) <= 10
    assert noisy.p_wrong.is_monotonic_decreasing


def test_the_only_label_of_a_class_is_neither_scored_nor_suspected(caplog):
    graphs = jaxsemi.minigc(160)
    lone, mixed = (GraphClassifier().fit(graphs, first(graphs.labels, n)) for n in (8, 11))
    assert lone.suspects_.empty and "No estimate can be made" in lone._repr_html_()
    [warned] = (one.message for one in caplog.records if one.levelname == "WARNING")
    assert warned.startswith("No estimate can be made")
    assert lone.estimate_.loc["accuracy", ["low", "high"]].tolist() == [0, 1]
    assert mixed.estimate_.value["accuracy"] > 0.8


def test_graphs_far_from_the_labels_are_marked_and_less_sure():
    graphs = random_graphs(400, sizes=(8, 60))
    large = graphs.sizes > 45
    model = GraphClassifier().fit(graphs, np.where(large, graphs.labels, None))
    marks, sure = model.unfamiliar(graphs).unfamiliar, model.label_distributions_.max(1)
    assert marks[graphs.sizes < 25].all() and marks[large].mean() < 0.1
    assert sure[graphs.sizes < 25].mean() < 0.8 < sure[large].mean()
    assert "speaks only for" in model._repr_html_()


def test_labels_on_the_largest_graphs_do_not_shift_the_class_shares(real_data):
    graphs = jaxsemi.load(real_data / "NCI109.zip")[::2]
    large = graphs.sizes > np.quantile(graphs.sizes, 0.9)
    model = GraphClassifier().fit(graphs, np.where(large, graphs.labels, None))
    excess = model.label_distributions_.max(1) - (model.transduction_ == graphs.labels)
    assert (
        excess[~large & ~model.unfamiliar(graphs).unfamiliar].mean() < 0.1 > excess[~large].mean()
    )


def test_another_method_is_calibrated_and_its_estimate_says_whose_it_is():
    model = GraphClassifier("gin", **TINY, learning_rate=0.02).fit(SMILES, first(COINS, 100))
    assert model.label_distributions_[100:].max(1).mean() < 0.58
    assert "not the saved gin model" in model.estimate_.source["accuracy"]


def test_numerals_are_in_the_order_that_scorers_assume():
    graphs = random_graphs(240, sizes=(2, 14))
    y = graphs.sizes.astype(str).astype(object)
    model = GraphClassifier().fit(graphs, y)
    assert model.classes_.tolist() == sorted(set(y))
    assert roc_auc_score(y, model.predict_proba(graphs), multi_class="ovr") > 0.99


def test_minus_one_must_be_explained_and_masked_is_unlabelled():
    y = np.where(np.arange(400) < 60, ACID, -1)
    with pytest.raises(InputError, match=r"missing=\[-1\]"):
        GraphClassifier().fit(SMILES, y)
    assert GraphClassifier(missing=[]).fit(SMILES, y).classes_.tolist() == [-1, 0, 1]
    assert GraphClassifier(missing=[-1]).fit(SMILES, y).classes_.tolist() == [0, 1]
    assert GraphClassifier().fit(SMILES, np.ma.masked_equal(y, -1)).classes_.tolist() == [0, 1]


def test_a_search_with_a_named_scorer_keeps_the_unlabelled_in_training():
    y, folds = np.where(np.arange(400) < 90, ACID, np.nan), LabelledKFold(3)
    for train, test in folds.split(SMILES, y):
        assert test.max() < 90 and len(train) == 400 - len(test)
    search = GridSearchCV(GraphClassifier(), {"method": ["structure"]}, scoring="roc_auc", cv=folds)
    assert search.fit(SMILES, y).best_score_ > 0.9
