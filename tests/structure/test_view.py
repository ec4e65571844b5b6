import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import jaxsemi
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import encode_labels
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.view import fit_structure
from tests.samples import classes, random_graphs, shuffle_nodes

TRUTH = np.arange(300) % 2
LABELS = np.where(np.arange(300) < 60, TRUTH, -1)


def fit_to(graphs, labels, count=None):
    return fit_structure(Collection.of(graphs), (classes(labels, count),))


def accuracy(graphs, labels, truth):
    fit = fit_to(graphs, labels)
    return np.mean((fit.fittings[0].outputs.argmax(1) == truth)[labels < 0])


def noisy_rings(signal):
    """Rings of 20 nodes with random labels and attributes, of which one tells the class."""
    rng, nodes = np.random.default_rng(0), np.arange(6000)
    side = TRUTH[nodes // 20]
    labels, attributes = rng.integers(0, 4, (6000, 3)), rng.normal(size=(6000, 8))
    edge_labels, tilted = rng.integers(0, 3, 6000), rng.random(6000) < 0.3 + 0.4 * side
    match signal:
        case "attribute mean":
            attributes[:, 5] += side
        case "attribute spread":
            attributes[:, 5] *= 1 + 1.5 * side
        case "last label column":
            labels[:, 2] = tilted
        case "edge label share":
            edge_labels = tilted.astype(int)
        case "edge label order":
            edge_labels = nodes // (1 + side) % 2
    edges = np.column_stack([nodes, nodes // 20 * 20 + (nodes + 1) % 20])
    return GraphSet.from_edges(
        [20] * 300, edges, node_labels=labels, node_attributes=attributes, edge_labels=edge_labels
    )


@pytest.fixture(scope="module", params=[0, 3])
def fitted(request):
    graphs = random_graphs(300, sizes=(6, 14), labels=request.param, attributes=2, edge_labels=2)
    return graphs, fit_to(graphs, LABELS)


def test_it_learns_density_among_useless_attributes_and_edge_labels(fitted):
    assert np.mean(fitted[1].fittings[0].outputs.argmax(1) == TRUTH) > 0.93


@pytest.mark.parametrize(
    "signal",
    [
        "attribute mean",
        "attribute spread",
        "last label column",
        "edge label share",
        "edge label order",
    ],
)
def test_one_signal_among_noise_is_enough(signal):
    assert accuracy(noisy_rings(signal), LABELS, TRUTH) > 0.9


def test_noise_alone_looks_like_noise():
    fit = fit_to(noisy_rings(None), LABELS)
    assert len(fit.model.heads[0].selection.columns) == 0
    assert np.mean(fit.fittings[0].outputs.argmax(1) == LABELS, where=LABELS >= 0) < 0.67
    assert fit.fittings[0].outputs.max(1).mean() < 0.62


def test_a_pool_graph_gets_the_same_again_alone_and_in_any_node_order(fitted):
    graphs, fit = fitted
    [probabilities], _, unfamiliar, *_ = fit.model.predict(shuffle_nodes(graphs))
    np.testing.assert_allclose(probabilities[60:], fit.fittings[0].outputs[60:], atol=1e-4)
    np.testing.assert_array_equal(unfamiliar, Collection.of(graphs).unfamiliar)
    np.testing.assert_allclose(
        fit.model.predict(graphs[77]).outputs[0], probabilities[[77]], atol=1e-4
    )
    vectors = fit.model.predict(graphs, embed=True).embeddings
    assert (vectors.shape, vectors.dtype) == ((300, 256), np.float32)
    np.testing.assert_allclose(
        fit.model.predict(graphs[77], True).embeddings, vectors[[77]], atol=1e-5
    )


def test_only_strange_graphs_are_unfamiliar(fitted):
    graphs, fit = fitted
    like = {"labels": 3 * graphs.node_labels.shape[1], "attributes": 2, "edge_labels": 2}
    assert fit.model.predict(random_graphs(200, 1, sizes=(6, 14), **like)).unfamiliar.mean() < 0.05
    assert fit.model.predict(random_graphs(4, 1, sizes=(300, 400), **like)).unfamiliar.all()


def test_new_node_labels_are_unfamiliar():
    graphs = random_graphs(100, sizes=(6, 14))
    model = fit_to(graphs, LABELS[:100]).model
    assert model.predict(replace(graphs, node_labels=graphs.node_labels + 10)).unfamiliar.all()


@pytest.mark.parametrize(
    "graphs",
    [
        GraphSet.from_edges([1, 2, 3, 4], []),
        GraphSet.from_edges([2] * 4, np.arange(8).reshape(4, 2)),
        GraphSet.from_edges([1] * 4, [], node_labels=np.arange(4), edge_labels=np.empty(0, int)),
        random_graphs(4, attributes=1, edge_labels=2),
    ],
    ids=["edgeless", "identical", "nothing shared", "a handful"],
)
@pytest.mark.parametrize("labels", [[0, 1, -1, -1], [0, 1, 1, 1], [2, 0, -1, 0], [1, -1, -1, -1]])
@pytest.mark.filterwarnings("error")
def test_degenerate_input_gives_probabilities(graphs, labels):
    fit = fit_to(graphs, labels, 3)
    for probabilities in fit.fittings[0].outputs, fit.model.predict(graphs).outputs[0]:
        np.testing.assert_allclose(probabilities.sum(1), 1)
        assert np.isin(probabilities.argmax(1), labels).all()


def test_one_label_a_class_is_enough_for_easy_classes():
    graphs = jaxsemi.minigc(400)
    _, truth = encode_labels(graphs.labels)
    firsts = np.unique(truth, return_index=True)[1]
    assert accuracy(graphs, np.where(np.isin(range(400), firsts), truth, -1), truth) > 0.75


def test_a_rare_class_is_still_predicted():
    graphs = random_graphs(1200, sizes=(6, 14))
    chosen = np.append(np.arange(0, 1200, 2), np.arange(1, 41, 2))
    truth = chosen % 2
    fit = fit_to(graphs[chosen], np.where(np.arange(620) % 5, -1, truth))
    assert np.mean(fit.fittings[0].outputs.argmax(1)[truth == 1]) > 0.5


def test_the_view_imports_no_heavy_library():
    code = (
        "import sys, jaxsemi.structure.view; sys.exit(bool({'jax', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_nci1_with_a_tenth_of_its_labels(real_data):
    graphs = jaxsemi.load(real_data / "NCI1.zip")
    _, truth = encode_labels(graphs.labels)
    labels = np.where(np.not_equal(jaxsemi.hide_labels(graphs.labels), None), truth, -1)
    assert accuracy(graphs, labels, truth) > 0.795
