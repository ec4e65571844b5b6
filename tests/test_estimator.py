import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from jaxsemi import METHODS, GraphClassifier, GraphSet, InputError, hide_labels
from tests.samples import TINY, random_graphs, shuffle_nodes

GRAPHS = random_graphs(60, sizes=(8, 16), attributes=1, edge_labels=2)
NEW = random_graphs(40, seed=1, sizes=(8, 16), attributes=1, edge_labels=2)
Y = hide_labels(GRAPHS.labels, 0.3)
EMPTY = random_graphs(1, attributes=1, edge_labels=2)[:0]


def classifier(method="three-view", **settings):
    return GraphClassifier(method, **TINY | {"epochs": 30, "learning_rate": 0.01} | settings)


@pytest.fixture(scope="module", params=list(METHODS))
def fitted(request):
    return classifier(request.param, num_pre=10).fit(GRAPHS, Y)


def test_every_method_learns_and_classifies_new_graphs(fitted):
    floor = 0.55 if fitted.method in ("graph2vec", "skipgram", "wl-svm") else 0.75
    assert fitted.classes_.tolist() == ["a", "b"]
    assert (fitted.transduction_ == GRAPHS.labels).mean() > floor
    assert fitted.score(NEW) > floor
    np.testing.assert_allclose(fitted.predict_proba(NEW).sum(1), 1)
    assert fitted.transform(NEW).shape[0] == len(NEW)


def test_batch_mates_padding_and_node_order_change_no_prediction(fitted):
    together = fitted.predict_proba(NEW)
    np.testing.assert_allclose(fitted.predict_proba(NEW[3]), together[3:4], atol=1e-4)
    np.testing.assert_allclose(fitted.predict_proba(shuffle_nodes(NEW)), together, atol=1e-4)


def test_a_saved_model_gives_the_same_answers(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = GraphClassifier.load(tmp_path / "model")
    assert loaded.get_params() == fitted.get_params()
    np.testing.assert_array_equal(loaded.predict_proba(NEW), fitted.predict_proba(NEW))


def test_a_graph_without_nodes_keeps_its_row(fitted):
    nothing = GraphSet.from_edges(
        [0],
        [],
        node_labels=np.empty((0, 1)),
        node_attributes=np.empty((0, 1)),
        edge_labels=np.empty(0),
    )
    mixed = GraphSet.concatenate([NEW[0], nothing, NEW[1]])
    assert fitted.predict(mixed).tolist() == [
        *fitted.predict(NEW[0]),
        None,
        *fitted.predict(NEW[1]),
    ]
    assert fitted.transform(mixed).shape[0] == 3
    assert np.isnan(fitted.predict_proba(nothing)).tolist() == [[True, True]]
    assert fitted.predict_proba(EMPTY).shape == (0, 2)


@pytest.mark.parametrize("method", ["three-view", "paper"])
def test_hidden_labels_change_nothing(method):
    lies = GraphSet(
        **{f: getattr(GRAPHS, f) for f in GRAPHS.__dataclass_fields__}
        | {"labels": GRAPHS.labels[::-1]}
    )
    honest, misled = (classifier(method, num_pre=10).fit(graphs, Y) for graphs in (GRAPHS, lies))
    np.testing.assert_array_equal(honest.label_distributions_, misled.label_distributions_)
    np.testing.assert_array_equal(honest.transform(NEW), misled.transform(NEW))


def test_minus_one_is_a_class_and_nan_is_not():
    y = np.select([Y == "a", Y == "b"], [-1.0, 1.0], np.nan)
    model = GraphClassifier("structure").fit(GRAPHS, y)
    assert model.classes_.tolist() == [-1, 1]
    assert (model.transduction_[Y == "a"] == -1).all()


def test_one_label_in_each_class_will_do():
    y = ["a", "b"] + [None] * 58
    assert set(classifier(num_pre=10).fit(GRAPHS, y).transduction_[2:]) == {"a", "b"}


def test_with_every_graph_labelled_it_says_so(caplog):
    with caplog.at_level("INFO", "jaxsemi"):
        GraphClassifier("structure").fit(GRAPHS)
    assert "training is supervised" in caplog.text


def test_new_labels_are_counted(caplog):
    classifier("gin", num_pre=10).fit(GRAPHS, Y).predict(
        random_graphs(labels=5, attributes=1, edge_labels=2)
    )
    assert "are new to the model" in caplog.text


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({}, [None] * 60, "No graph has a label"),
        ({}, ["a"] * 60, "Every label is 'a'"),
        ({}, ["a", "b"], "60 graphs but 2 labels"),
        ({"method": "gcn"}, Y, "Unknown method 'gcn'"),
        ({"views": ("gin", "gat")}, Y, "Unknown view 'gat'"),
        ({"epochs": 0}, Y, "epochs must be a whole number above 0"),
        ({"lambda_co": float("nan")}, Y, "lambda_co must be a number"),
        ({"random_state": -1}, Y, "seed must be"),
    ],
)
def test_bad_input_is_named(settings, y, message):
    with pytest.raises(InputError, match=message):
        GraphClassifier(**settings).fit(GRAPHS, y)


def test_other_features_and_an_unfitted_model_are_refused():
    with pytest.raises(NotFittedError):
        GraphClassifier().predict(GRAPHS)
    with pytest.raises(InputError, match="no node attributes and no edge labels"):
        GraphClassifier("structure").fit(GRAPHS, Y).predict(random_graphs())


def test_it_fits_into_scikit_learn():
    graphs = [make(n) for n in range(5, 17) for make in (nx.cycle_graph, nx.star_graph)]
    y, model = [0, 1] * 12, GraphClassifier("structure", top_k=7)
    assert clone(model).get_params() == model.get_params() and clone(model) != model
    assert make_pipeline(model, LogisticRegression()).fit(graphs, y).score(graphs, y) == 1
    search = GridSearchCV(model, {"method": ["structure", "wl-svm"]}, cv=3, error_score="raise")
    assert search.fit(GRAPHS, GRAPHS.labels).best_score_ > 0.8


def test_one_outsize_graph_does_not_spoil_the_norm_statistics():
    giant = random_graphs(2, sizes=(900, 901), attributes=1, edge_labels=2)[1]
    graphs = GraphSet.concatenate([GRAPHS, giant])
    assert classifier("diffpool", batch_size=12).fit(graphs).score(GRAPHS) > 0.9
