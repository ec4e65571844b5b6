from base64 import b64decode
from collections import Counter
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.molecules import from_smiles
from jaxsemi.diagnostics.findings import LEAVE_ONE_OUT, WITHOUT_UNLABELLED, Findings
from jaxsemi.methods.model import Model
from jaxsemi.report import charts
from jaxsemi.report.classes import collapsed_classes, count_classes
from jaxsemi.report.drawings import MAX_NODES, draw
from jaxsemi.report.page import write_report
from jaxsemi.targets.classes import Classes
from jaxsemi.targets.columns import Target
from jaxsemi.targets.metrics import Interval
from tests.samples import random_graphs


def estimate(value):
    return dict.fromkeys(
        ("accuracy", "balanced_accuracy", "roc_auc"), Interval(value, value - 0.1, value + 0.1)
    )


def findings(labelled=(5, 5), predicted=(10, 10), *, networks=("gin", "diffpool"), epochs=3):
    """Findings with so many labelled, and so many predicted, graphs in each class."""
    classes, rng = np.arange(len(labelled)), np.random.default_rng(0)
    answers = np.concatenate([classes.repeat(labelled), classes.repeat(predicted)])
    known = np.arange(len(answers)) < sum(labelled)
    graphs, p = random_graphs(len(answers)), np.eye(len(classes))[answers]
    names = np.array([f"class {c}" for c in classes], object)
    history = dict(
        loss=rng.random(epochs),
        accuracy=rng.random((epochs, len(networks))),
        agreement=np.ones(epochs),
        pseudo_labels=np.tile(predicted, (epochs, len(networks), 1)),
    )
    return Findings(
        graphs=graphs,
        target=Target(Classes(names), answers * known, known),
        probabilities=p,
        unfamiliar=np.zeros(len(graphs), bool),
        embeddings=rng.normal(size=(len(graphs), 5)),
        views=dict.fromkeys(("structure", *networks), p),
        history=history if networks else None,
        estimates={LEAVE_ONE_OUT: estimate(0.8), WITHOUT_UNLABELLED: estimate(0.7)},
        held_out=p,
        label_next=np.flatnonzero(~known)[:3],
        suspects=np.array([0]),
    )


class Page(HTMLParser):
    """A report as a browser reads it."""

    def __init__(self, path, found, skipped=()):
        super().__init__()
        write_report(
            path, Model(False, "three-view", {}, 0, None, (), None), found, Counter(skipped)
        )
        self.source, self.tags, self.attributes, self.words = path.read_bytes(), set(), [], []
        self.feed(self.source.decode())
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.words += data.split()


@pytest.fixture
def page(tmp_path):
    return lambda *arguments: Page(tmp_path / "report.html", *arguments)


def test_the_answers_come_first_and_say_whose_they_are(page):
    text = page(findings((6, 4))).text
    parts = [
        "the structure view was right 80.0%",
        "class 0 , would score 60.0%",
        f"{LEAVE_ONE_OUT} 80.0% (70.0% to 90.0%)",
        f"{WITHOUT_UNLABELLED} 70.0% (60.0% to 80.0%)",
        "resemble the rest",
        "What should I label next?",
        "Which of my labels look wrong?",
        "How training went",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


def test_cross_validation_takes_the_headline(page):
    found = findings()
    found.estimates["three-view, 5-fold cross-validation"] = estimate(0.85)
    text = page(found).text
    assert "the method was right 85.0%" in text
    assert "--cross-validate" not in text


def test_warnings_appear_only_when_due(page):
    sound, collapsed = page(findings()).text, page(findings(predicted=(40, 0))).text
    weak = page(findings()._replace(estimates={LEAVE_ONE_OUT: estimate(0.55)})).text
    assert "collapsed" not in sound
    assert "guessing" not in sound
    assert "Almost no unlabelled graph was given class 1" in collapsed
    assert "not clearly better than guessing" in weak


def test_unfamiliar_and_skipped_graphs_are_counted(page):
    text = page(findings()._replace(unfamiliar=np.arange(30) < 3), ["no nodes"] * 2).text
    assert "3 unfamiliar" in text
    assert "2 skipped , with no prediction: no nodes (2)" in text


def test_the_page_is_repeatable_and_needs_nothing_else(page):
    first, second = page(findings()), page(findings())
    assert first.source == second.source
    assert all(value[0] == "#" for name, value in first.attributes if name in ("href", "src"))
    assert b"url(" not in first.source


@pytest.mark.parametrize("name", ["<script>x</script>", '"><script>', "$x$", "_a", "水 {{ 1 }}"])
def test_ids_and_classes_stay_text(page, name):
    found = findings(predicted=(0, 40))
    found.target.kind.names[0] = name
    report = page(found._replace(graphs=replace(found.graphs, ids=np.full(50, name, object))))
    assert "script" not in report.tags
    assert f"id {name} Labelled {name}" in report.text


@pytest.mark.parametrize(
    ("found", "said", "unsaid"),
    [
        (findings((2, 2), (0, 0)), "every graph has a label", "Pseudo-labels"),
        (findings((1, 1), (1, 1), epochs=1), "epoch 1", "collapsed"),
        (findings()._replace(suspects=np.empty(0, int)), "None stands out", "Looks like"),
        (findings(networks=()), "Pseudo-labels per class", "How training went"),
        (findings(networks=("gin",)), "How training went", "Agreement of the networks"),
        (findings()._replace(views={}, history=None), "A map", "Agreement"),
        (findings()._replace(embeddings=np.ones((30, 1))), "A map", "random sample of"),
        (findings((1,) * 1000, (1,) * 1000), "Only the 30 classes", "collapsed"),
        (findings(predicted=(20_000, 20_000)), "random sample of 1,51", "collapsed"),
    ],
)
def test_unusual_runs_give_a_small_page_without_holes(page, found, said, unsaid):
    report = page(found)
    assert said in report.text
    assert unsaid not in report.text
    assert b"nan" not in report.source
    assert len(report.source) < 500_000


@pytest.mark.parametrize(
    ("labelled", "predicted", "collapsed"),
    [
        ((50, 50), (450, 450), []),
        ((50, 50), (890, 10), [1]),
        ((10, 10, 10), (0, 300, 0), [0, 2]),
        ((4,) * 30, (150,) + (0,) * 29, list(range(1, 30))),
        ((386, 14), (4000, 0), []),  # truly rare
        ((4, 1), (1000, 0), []),  # one label does not show that a class is common
        ((50, 50), (4, 0), []),  # too few graphs to tell
        ((50, 50), (0, 0), []),
    ],
)
def test_collapse(labelled, predicted, collapsed):
    assert collapsed_classes(findings(labelled, predicted)) == collapsed


def test_mistakes_are_out_of_sample_and_agreement_is_on_the_unlabelled():
    found, other = findings((2, 1), (3, 1)), np.eye(2)[[1, 1, 1, 0, 0, 1, 1]]
    found.views["gin"] = other
    counted = count_classes(found._replace(held_out=other))
    assert counted.confusion.tolist() == [[0, 2], [0, 1]]
    assert counted.by_view["gin"].tolist() == [2, 2]
    assert counted.agreement["structure", "gin"] == 0.75


@given(arrays(float, (4, 2), elements=st.floats(0, 1000)))
def test_a_curve_can_be_read_back_from_its_grid_lines(values):
    lines, ticks = charts.curves(values)
    heights = lines[..., 1]
    assert 2 <= len(ticks) <= 7
    assert (abs(heights - 0.5) < 0.501).all()
    np.testing.assert_allclose(ticks[-1] - heights * np.ptp(ticks), values.T, atol=1e-9)


def test_the_plane_is_that_of_an_exact_decomposition():
    vectors = np.random.default_rng(0).normal(size=(100, 20)) / np.arange(1, 21) + 5
    u, s, _ = np.linalg.svd(vectors - vectors.mean(0))
    np.testing.assert_allclose(pdist(charts.principal_plane(vectors)), pdist(u[:, :2] * s[:2]))


def ring(size):
    return np.column_stack([np.arange(size), np.roll(np.arange(size), 1)])


def test_a_ring_is_drawn_round():
    nodes, links = draw(GraphSet.from_edges([3, 12], ring(12) + 3), 1)
    assert len(links) == 12
    np.testing.assert_allclose(np.linalg.norm(nodes - 0.5, axis=1), 0.5, atol=0.03)


@pytest.mark.parametrize("size", [1, 2, 9])
def test_nodes_without_links_lie_apart(size):
    nodes, links = draw(GraphSet.from_edges([size], []), 0)
    assert (nodes.shape, len(links)) == ((size, 2), 0)
    assert (pdist(nodes) > 0.1).all()


def test_a_large_graph_is_drawn_in_part_and_says_so(page):
    graphs = GraphSet.from_edges([5000, 1, 1, 1], ring(5000))
    assert len(draw(graphs, 0).links) == MAX_NODES - 1
    text = page(findings((1, 1), (1, 1))._replace(graphs=graphs)).text
    assert f"5,000 nodes, 5,000 edges. Only the {MAX_NODES} nodes" in text


def test_molecules_are_drawn_as_formulas(page):
    pytest.importorskip("rdkit")
    graphs = from_smiles(["CCO", "c1ccccc1", "[Na+].[Cl-]", "C" * 500])
    report = page(findings((1, 1), (1, 1))._replace(graphs=graphs))
    images = [b64decode(value.split(",")[1]) for name, value in report.attributes if name == "src"]
    assert [b"<svg" in image for image in images] == [True, True]
    assert "500 nodes" in report.text
