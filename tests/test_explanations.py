import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import jaxsemi
from jaxsemi import GraphClassifier, GraphRegressor, InputError
from jaxsemi.cli.main import main
from tests.samples import TINY, first, molecules, random_graphs, shuffle_nodes, trees

SMILES = [("[O-][N+](=O)" if i % 2 else "CC") + s for i, s in enumerate(molecules(200))]
TRUTH = np.arange(200) % 2


@pytest.fixture(scope="module")
def model():
    return GraphClassifier().fit(pd.Series(SMILES, range(1000, 1200)), first(TRUTH, 60))


def mean_auc(found, planted):
    return np.mean(
        [roc_auc_score(planted(rows), rows.contribution) for _, rows in found.groupby("id")]
    )


def test_a_planted_group_ranks_first(model):
    assert mean_auc(model.explain(SMILES[61::2]), lambda rows: rows.node < 3) >= 0.9


@pytest.mark.parametrize("motif", [nx.house_graph(), nx.cycle_graph(6), nx.complete_graph(4)])
def test_a_planted_motif_ranks_first(motif):
    graphs = [nx.Graph(tree) for tree in trees(200, sizes=(15, 30))]
    for graph in graphs[1::2]:
        graph.add_edges_from([(-1, 3), *((-1 - a, -1 - b) for a, b in motif.edges)])
    found = GraphClassifier().fit(graphs, first(TRUTH, 60)).explain(graphs[61::2])
    assert mean_auc(found, lambda rows: rows.node.astype(int) < 0) >= 0.9


@pytest.mark.parametrize("method", ["structure", "three-view", "gin"])
def test_contributions_add_up_whatever_the_node_order_or_batch(method):
    graphs = random_graphs(80, sizes=(6, 14), attributes=1, edge_labels=2)
    model = GraphRegressor(method, **TINY, epochs=30).fit(graphs, first(graphs.edge_counts, 50))
    nodes, totals = model.explain(graphs), model.explain(graphs, per="graph")
    sums = nodes.groupby("id", sort=False).contribution.sum().to_numpy()
    np.testing.assert_allclose(
        sums + totals.remainder, model.predict(graphs) - graphs.edge_counts[:50].mean(), atol=1e-3
    )
    assert np.corrcoef(sums, totals.score)[0, 1] > 0.9
    alone = model.explain(shuffle_nodes(graphs[7]))
    np.testing.assert_allclose(
        np.sort(alone.contribution), np.sort(nodes[nodes.id == "8"].contribution), atol=1e-3
    )


def test_a_low_logp_is_put_down_to_the_polar_atoms():
    graphs = jaxsemi.as_graphset(molecules(200))
    model = GraphRegressor().fit(graphs, first(graphs.descriptors[:, 0], 100))
    found = model.explain(["OC(=O)C1CCC(C(=O)O)CC1"]).set_index("node").contribution
    assert set(found.nsmallest(4).index) == {0, 2, 8, 9}


def test_atoms_keep_their_index_in_a_salt(model):
    found = model.explain([f"[Na+].O.{SMILES[1]}"])
    assert found.node.min() == 2 and found.node[found.contribution.idxmax()] in (2, 3, 4)


def test_neighbours_and_substructures(model):
    near = model.nearest([SMILES[5]])
    assert (near.neighbour[0], near.label[0]) == (1005, 1) and near.similarity[0] == pytest.approx(
        1, abs=1e-3
    )
    common = model.substructures(3)
    strongest = common.loc[common.effect.abs().idxmax()]
    assert (
        strongest.towards == "1"
        and strongest.effect > 0
        and 3 <= strongest.support <= 30
        and "N+" in strongest.description
    )


def test_frames_keep_the_users_index(model):
    new = pd.Series(SMILES[:2], ["x", "y"])
    assert model.suggest(5).index.min() >= 1060
    for frame in (
        model.unfamiliar(new),
        model.predict_frame(new),
        model.explain(new),
        model.nearest(new),
    ):
        assert frame.index.unique().tolist() == ["x", "y"]


def test_a_loaded_model_says_what_else_it_needs(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = GraphClassifier.load(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.estimate_, model.estimate_)
    pd.testing.assert_frame_equal(loaded.explain(SMILES[:2]), model.explain(SMILES[:2]))
    with pytest.raises(InputError, match="needs the training graphs"):
        loaded.suggest(5)
    assert "balanced_accuracy" in loaded._repr_html_()
    assert pickle.loads(pickle.dumps(model)).suggest(5).equals(model.suggest(5))


def test_python_and_the_command_line_agree(tmp_path, monkeypatch):
    monkeypatch.setattr("jaxsemi.cli.main._log_to_stderr", lambda: None)
    monkeypatch.chdir(tmp_path)
    values = [len(s) / 7 for s in SMILES]
    pd.DataFrame({"smiles": SMILES, "a": first(TRUTH, 50), "b": first(values, 70)}).to_csv(
        "in.csv", index=False
    )
    main(
        [
            "fit",
            "in.csv",
            "--label-column",
            "a",
            "--label-column",
            "b",
            "--find",
            "high",
            "--out",
            "run",
        ]
    )
    main(["explain", "run", "in.csv", "--out", "why.csv"])
    model = jaxsemi.GraphPredictor().fit(graphs := jaxsemi.load("in.csv", label_column=["a", "b"]))
    frames = {"why.csv": model.explain(graphs), "run/label_next.csv": model.suggest(50, "high")}
    for name, frame in (frames | {"run/predictions.csv": model.predict_frame(graphs)}).items():
        written, numbers = pd.read_csv(name), frame.select_dtypes(float)
        assert list(written) == list(frame) and numbers.size
        if "predictions" in name:  # where the other column is measured, a fit makes use of that
            written, numbers = written[70:], numbers[70:]
        np.testing.assert_allclose(written[list(numbers)], numbers, atol=1e-4)
    headline = next(iter(json.loads((tmp_path / "run/run.json").read_text())["estimates"].values()))
    assert headline["accuracy"]["low"] == model.estimate_.low["a", "accuracy"]
