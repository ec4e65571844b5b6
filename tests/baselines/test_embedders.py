import os
import subprocess
import sys
from collections import Counter
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

from jaxsemi.baselines.assignment import WLAssignment
from jaxsemi.baselines.rgm import Rgm, degree_histograms
from jaxsemi.baselines.svm import fit_svm
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import encode_labels
from jaxsemi.data.sources import load
from jaxsemi.evaluation.splits import labelled_indices
from tests.samples import classes, random_graphs, shuffle_nodes

EMBEDDERS = ["assignment", "graph2vec", "skipgram", "rgm"]
POOL = random_graphs(80, sizes=(8, 16), labels=0)
NEW = random_graphs(60, seed=1, sizes=(8, 16), labels=0)

each_embedder = pytest.mark.parametrize("kind", EMBEDDERS)


def fit(kind, graphs, seed):
    fitter = {"assignment": WLAssignment, "rgm": Rgm}.get(kind)
    return (fitter or import_module(f"jaxsemi.baselines.{kind}")).fit(graphs, seed)


@cache
def fitted(kind, seed=0):
    return fit(kind, POOL, seed)


def dense(vectors):
    return vectors.toarray() if sp.issparse(vectors) else vectors


def all_vectors():
    """Of the pool and of new graphs, by every embedder, in one flat array."""
    parts = [part for e, vectors in map(fitted, EMBEDDERS) for part in (vectors, e.embed(NEW))]
    return np.concatenate([dense(part).ravel() for part in parts])


def leaves(tree):
    return [leaf for part in tree for leaf in leaves(part)] if hasattr(tree, "_fields") else [tree]


def subtrees(graph, rounds):
    """The WL colours of one graph, as nested tuples, counted."""
    neighbours = [np.flatnonzero(row) for row in graph.adjacency.toarray()]
    colours, counts = graph.node_labels[:, 0].tolist(), Counter()
    for _ in range(rounds + 1):
        counts.update(colours)
        colours = [(colours[i], *sorted(colours[j] for j in js)) for i, js in enumerate(neighbours)]
    return counts


@pytest.mark.parametrize(("sizes", "rounds"), [((1, 5), 5), ((10, 16), 2)])
def test_assignment_vectors_give_the_normalised_histogram_intersection(sizes, rounds):
    graphs = random_graphs(16, sizes=sizes)
    embedder, pool = WLAssignment.fit(graphs[:10], 0)
    counts = [subtrees(graph, rounds) for graph in graphs]
    kernel = [
        [(a & b).total() / (a.total() * b.total()) ** 0.5 for b in counts[:10]] for a in counts
    ]
    np.testing.assert_allclose(dense(embedder.embed(graphs) @ pool.T), kernel, atol=1e-5)


def test_degree_histograms_of_a_star():
    star = GraphSet.from_edges([4], [[0, 1], [0, 2], [0, 3]])
    expected = [[0, 0.3, 1], *[[0, 1.02, 0.1]] * 3]
    np.testing.assert_allclose(np.expm1(degree_histograms(star, 3)), expected)


def test_skipgram_walks_follow_edges_or_stay_on_an_isolated_node():
    walks = import_module("jaxsemi.baselines.skipgram").random_walks(POOL, np.random.default_rng(0))
    steps = POOL.adjacency.toarray() + np.diag(POOL.degrees == 0)
    assert steps[walks[:, :-1], walks[:, 1:]].all()


@each_embedder
def test_vectors_depend_on_neither_batch_mates_nor_node_order(kind):
    embedder, vectors = fitted(kind)
    again = embedder.embed(shuffle_nodes(POOL[[7, 2]]))
    np.testing.assert_allclose(dense(again), dense(vectors)[[7, 2]], atol=1e-6)


@each_embedder
def test_new_graphs_are_classified(kind):
    embedder, vectors = fitted(kind)
    model = fit_svm(vectors, classes(encode_labels(POOL.labels)[1]), 0)
    predicted = model.predict_proba(embedder.embed(NEW)).argmax(1)
    assert (predicted == encode_labels(NEW.labels)[1]).mean() > 0.85
    for leaf in leaves(embedder) + leaves(model):
        assert isinstance(leaf, int | float) or leaf.dtype.kind in "fiu"


@each_embedder
def test_the_seed_matters_to_all_but_the_assignment_kernel(kind):
    same = np.array_equal(dense(fitted(kind)[1]), dense(fitted(kind, 1)[1]))
    assert same == (kind == "assignment")


@each_embedder
@pytest.mark.parametrize("sizes", [[1], [1, 2]])
def test_tiny_pools_and_unknown_colours_give_finite_vectors(kind, sizes):
    tiny = GraphSet.from_edges(sizes, [], node_labels=np.arange(sum(sizes)))
    embedder, vectors = fit(kind, tiny, 0)
    new = embedder.embed(random_graphs(3, labels=1000))
    assert new.shape == (3, vectors.shape[1])
    assert np.isfinite(dense(vectors)).all() and np.isfinite(dense(new)).all()


def test_vectors_repeat_in_a_process_with_another_hash_seed(tmp_path):
    pytest.importorskip("gensim")
    script = f"import runpy, sys; runpy.run_path({__file__!r})['all_vectors']().tofile(sys.argv[1])"
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "vectors"],
        env=os.environ | {"PYTHONHASHSEED": "12345"},
        cwd=Path(__file__).parents[2],
        check=True,
    )
    assert (tmp_path / "vectors").read_bytes() == all_vectors().tobytes()


@each_embedder
def test_far_above_the_majority_on_nci1_graphs_outside_the_pool(kind, real_data):
    graphs = load(real_data / "NCI1.zip")
    codes = encode_labels(graphs.labels)[1]
    embedder, vectors = fit(kind, graphs[::2], 0)
    train = labelled_indices(classes(codes[::2]), 0.2, 0)
    model = fit_svm(vectors[train], classes(codes[::2][train]), 0)
    predicted = model.predict_proba(embedder.embed(graphs[1::2])).argmax(1)
    assert (predicted == codes[1::2]).mean() > 0.63
