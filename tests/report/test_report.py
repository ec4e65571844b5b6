from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist

from jaxsemi import GraphPredictor, GraphSet
from jaxsemi.report import charts
from jaxsemi.report.classes import collapsed_classes
from jaxsemi.report.drawings import MAX_NODES, drawing
from tests.samples import TINY, classes, first, random_graphs

GRAPHS = random_graphs(60, sizes=(8, 16))


class Page(HTMLParser):
    """A report as it reads without its script."""

    def __init__(self, path):
        super().__init__()
        self.source, self.words, self.links = path.read_bytes(), [], []
        self.feed(self.source.decode())
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attributes):
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.words += data.split() * (self.lasttag not in ("script", "style"))


@pytest.fixture
def page(tmp_path):
    def of(y, method="three-view", graphs=GRAPHS, **settings):
        return Page(
            GraphPredictor(method, **settings).fit(graphs, y).report(tmp_path / "page.html")
        )

    return of


def test_the_answers_come_first_and_need_nothing_else(page):
    report, again = (page(first(GRAPHS.labels, 30)) for _ in range(2))
    parts = ["the model was right", "would score 50.0%", "without the unlabelled", "label next?"]
    places = [report.text.index(part) for part in (*parts, "look wrong?", "Open a row", "A map")]
    assert places == sorted(places) and report.source == again.source
    assert "not clearly" not in report.text and "collapsed" not in report.text
    assert all(link[0] == "#" for link in report.links) and b"url(" not in report.source


def test_no_skill_is_said_before_any_figure(page):
    text = page(np.arange(60) // 2 % 2).text
    assert text.index("not clearly better") < text.index("was right")
    assert "every graph has a label" in text and "Which substructures" not in text


@pytest.mark.parametrize(
    ("y", "method", "said"),
    [
        (first(GRAPHS.labels, 30), "paper", "Each term's share of the gradient"),
        (first(GRAPHS.labels, 30), "wl-svm", "not that of the saved wl-svm model"),
        (first(GRAPHS.labels, 2), "structure", "2 labelled"),
        (first(range(60), 40), "structure", "Only the 30 classes"),
        (first(GRAPHS.edge_counts / 7, 30), "structure", "Predicted against measured"),
        (np.column_stack([GRAPHS.labels, GRAPHS.sizes / 7]), "structure", "2 label columns"),
    ],
)
def test_every_kind_of_run_gives_a_page_without_holes(page, y, method, said):
    report = page(y, method, **TINY, epochs=3)
    assert said in report.text and "nan" not in report.text.split() and b"NaN" not in report.source


def test_a_large_collection_gives_a_small_page_that_says_what_it_holds(page):
    graphs = random_graphs(2000, sizes=(8, 16))
    report = page(first(graphs.labels, 50), graphs=graphs)
    assert "holds 500 of the 2,000 graphs" in report.text and len(report.source) < 2_000_000


@pytest.mark.parametrize(
    ("labelled", "predicted", "collapsed"),
    [
        ((50, 50), (450, 450), []),
        ((50, 50), (890, 10), [1]),
        ((10, 10, 10), (0, 300, 0), [0, 2]),
        ((386, 14), (4000, 0), []),  # truly rare
        ((4, 1), (1000, 0), []),  # one label does not show that a class is common
        ((50, 50), (4, 0), []),  # too few graphs to tell
    ],
)
def test_collapse(labelled, predicted, collapsed):
    codes = np.arange(len(labelled))
    answers = np.append(codes.repeat(labelled), codes.repeat(predicted))
    target = classes(np.where(np.arange(len(answers)) < sum(labelled), answers, -1))
    found = SimpleNamespace(target=target, outputs=np.eye(len(codes))[answers])
    assert collapsed_classes(found) == collapsed


@given(arrays(float, (4, 2), elements=st.floats(0, 1000).map(lambda x: round(x, 6))))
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


def test_a_large_graph_is_drawn_around_its_most_important_node():
    path = GraphSet.from_edges([5000], np.arange(4999)[:, None] + [0, 1])
    found = drawing(path, False, 1.0 * (np.arange(5000) == 700))
    assert abs(found["nodes"] - 700).max() == MAX_NODES / 2 and len(found["links"]) == MAX_NODES - 1
