"""Regression, several columns, feature columns and the search for hits."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import truncnorm

import jaxsemi
from jaxsemi import GraphClassifier, GraphPredictor, GraphRegressor, InputError
from jaxsemi.data.molecules import canonical, scaffolds
from jaxsemi.targets.measurements import Measurements
from tests.samples import TINY, first, molecules, random_graphs

SMILES, RNG = molecules(500), np.random.default_rng(0)
SIGNAL = np.array([s.count("O") - 0.7 * s.count("N") + 0.5 * s.count("Cl") for s in SMILES])
VALUES = SIGNAL + RNG.normal(0, 0.4, 500)


def r_squared(said, truth):
    return 1 - np.mean((said - truth) ** 2) / truth.var()


@pytest.fixture(scope="module")
def model():
    return GraphRegressor().fit(SMILES, first(VALUES, 150))


def test_the_estimate_and_the_intervals_hold(model):
    said, truth = model.predict_frame(SMILES[150:]), VALUES[150:]
    assert 0.83 < np.mean((said.lower < truth) & (truth < said.upper)) < 0.97
    estimate = model.estimate_.loc["r2"]
    assert 0.75 < estimate.low < r_squared(said.prediction, truth) + 0.02 < estimate.high + 0.04
    assert model.score(SMILES[150:], truth) == pytest.approx(r_squared(said.prediction, truth))


def test_a_stranger_gets_a_wider_interval(model):
    said = model.predict_frame([*SMILES[150:], "[Si](I)(I)(I)[Si](I)(I)I"])
    assert (said.upper - said.lower).idxmax() == 350 and said.unfamiliar[350]


def test_orders_of_magnitude_and_bounds_come_back_in_their_units():
    values = 1e-8 * 10**VALUES
    limit = np.quantile(values, 0.7)
    y = [value if value < limit else f">{limit}" for value in values]
    model = GraphRegressor().fit(SMILES, first(y, 200))
    assert r_squared(np.log10(said := model.predict(SMILES[200:])), np.log10(values[200:])) > 0.7
    assert np.mean(said[values[200:] > 10 * limit] > limit) > 0.9


def test_a_bound_becomes_the_mean_beyond_it():
    limits, scores = np.array([[1, np.inf], [-np.inf, 0], [2, 2]]), np.array([[0.5], [1], [0]])
    found = Measurements().imputed(limits, scores, np.full(3, 2.0))[:, 0]
    assert found == pytest.approx(
        [truncnorm(0.25, 99, 0.5, 2).mean(), truncnorm(-99, -0.5, 1, 2).mean(), 2]
    )


def test_a_slip_of_the_pen_is_the_first_suspect():
    y = first(VALUES + 6 * (np.arange(500) == 7), 150)
    assert GraphRegressor().fit(SMILES, y).suspects_.id.tolist() == ["8"]


def test_what_cannot_be_learnt_is_refused():
    with pytest.raises(InputError, match="paper learns one column of classes"):
        GraphRegressor("paper").fit(SMILES, VALUES)
    with pytest.raises(InputError, match="unit 'nM'"):
        GraphRegressor().fit(SMILES[:3], ["1", "2", "3 nM"])


@pytest.mark.parametrize("method", ["gin", "three-view"])
def test_networks_learn_columns_of_both_kinds_and_are_saved(method, tmp_path):
    graphs = random_graphs(200, sizes=(6, 20))
    y = pd.DataFrame(
        {"kind": first(graphs.labels, 100), "edges": first(graphs.edge_counts / 3, 120)}
    )
    GraphPredictor(method, **TINY, epochs=80, learning_rate=0.01).fit(graphs, y).save(
        tmp_path / "m"
    )
    said = GraphPredictor.load(tmp_path / "m").predict_frame(graphs[120:])
    assert np.mean(said["kind:prediction"] == graphs.labels[120:]) > 0.85
    assert r_squared(said["edges:prediction"], graphs.edge_counts[120:] / 3) > 0.8
    assert (said["edges:lower"] < said["edges:prediction"]).all()
    with pytest.raises(InputError, match="GraphPredictor any"):
        GraphRegressor.load(tmp_path / "m")


def test_a_measured_sibling_helps_but_returns_no_label_to_itself():
    noise = RNG.normal(size=500)
    helped = GraphRegressor("structure").fit(
        SMILES, pd.DataFrame({"a": first(noise, 100), "b": 2 * noise})
    )
    assert r_squared(helped.transduction_[100:, 0], noise[100:]) > 0.7
    twice = pd.DataFrame({"a": first(noise, 100), "b": first(2 * noise, 100)})
    assert GraphRegressor().fit(SMILES, twice).estimate_.value["a", "r2"] < 0.1


def test_a_column_is_a_feature_only_if_asked_for(tmp_path):
    sheet = pd.DataFrame(
        {"smiles": SMILES, "dose": (dose := RNG.normal(size=500)), "y": first(dose.round(3), 80)}
    )
    plain, told = (
        GraphRegressor().fit(jaxsemi.load(sheet, feature_column=c)) for c in (None, "dose")
    )
    assert plain.estimate_.value["r2"] < 0.15 < 0.9 < told.estimate_.value["r2"]
    assert r_squared(told.predict(sheet[80:]), dose[80:]) > 0.9
    assert told.score(sheet[80:], dose[80:]) > 0.9 and told.score(sheet) > 0.9
    told.save(tmp_path / "model"), sheet.to_csv(tmp_path / "new.csv")
    jaxsemi.predict_run(tmp_path / "model", tmp_path / "new.csv", tmp_path / "out.csv")
    assert r_squared(pd.read_csv(tmp_path / "out.csv").prediction, dose) > 0.9
    with pytest.raises(InputError, match=r"1 feature columns \(dose\)"):
        told.predict(SMILES)


def test_a_plate_is_best_first_and_varied():
    smiles = [*SMILES, *(f"{s}.O" for s in SMILES)]
    model = GraphRegressor().fit(smiles, first([*VALUES, *VALUES], 100))
    high, low = model.suggest(20, find="high"), model.suggest(20, find="low")
    assert high.prediction.is_monotonic_decreasing and low.prediction.is_monotonic_increasing
    assert len(set(map(canonical, high.smiles)) - set(map(canonical, SMILES[:100]))) == 20
    assert pd.Series(scaffolds(high.smiles)).value_counts().max() <= 8
    assert SIGNAL[high.id.astype(int) - 1].mean() > np.quantile(SIGNAL, 0.9)


def test_rare_actives_get_average_precision_and_enrichment():
    y = np.where(np.quantile(SIGNAL, 0.88) < SIGNAL, "active", "inactive")
    model = GraphClassifier().fit(SMILES, first(y, 250))
    assert model.estimate_.value["average_precision"] > 0.6
    assert 4 < model.estimate_.value["enrichment_5"] <= 1 / np.mean(y[:250] == "active")
    assert set(model.suggest(5, find="Active").prediction) == {"active"}
