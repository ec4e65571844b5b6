from collections import Counter

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.tokens import Vocabulary, cosines, tokens_of
from jaxsemi.structure import neighbours
from jaxsemi.structure.block import take
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.features import ranked
from jaxsemi.structure.features.attributes import Moments
from jaxsemi.structure.features.counts import Counts, LabelKinds
from jaxsemi.structure.features.ranked import Ranks
from jaxsemi.structure.features.shape import shape_features
from jaxsemi.structure.features.subtrees import Subtrees
from tests.samples import random_graphs, shuffle_nodes

seeds = st.integers(0, 1000)


def plain_shape(graph):
    def spread(values):
        return [np.mean(values), np.std(values), *np.quantile(values, np.linspace(0, 1, 11))]

    n, degrees = len(graph), sorted(dict(graph.degree).values(), reverse=True)
    parts, cycles = list(nx.connected_components(graph)), len(nx.cycle_basis(graph))
    top = np.array((degrees + degrees[-1:] * 4)[:5])
    return [
        *(n, graph.number_of_edges(), len(parts), cycles, *spread(degrees), *top),
        *np.array([len(parts), max(map(len, parts)), cycles, *spread(degrees), *top]) / n,
        *top[1:] / max(top[0], 1),
        *spread(list(nx.average_neighbor_degree(graph).values())),
        *spread(list(nx.clustering(graph).values())),
    ]


def dense(block):
    return block.toarray() if sp.issparse(block) else block


def token_sets(count, seed, density=0.2):
    return sp.csr_array(
        np.random.default_rng(seed).random((count, 60)) < density * np.linspace(0, 2, 60)
    )


@given(seeds)
def test_shape_agrees_with_networkx_on_sparse_and_dense_graphs(seed):
    clique = np.argwhere(np.random.default_rng(seed).random((30, 30)) < 0.6)
    graphs = GraphSet.concatenate(
        [random_graphs(4, seed, labels=0), GraphSet.from_edges([30], clique)]
    )
    expected = [plain_shape(nx.from_scipy_sparse_array(graph.adjacency)) for graph in graphs]
    np.testing.assert_allclose(shape_features(graphs), expected, atol=2e-6)


def test_shape_does_not_pair_the_neighbours_of_a_hub():
    leaves = np.arange(1, 100_001)
    star = GraphSet.from_edges([100_001], np.column_stack([0 * leaves, leaves]))
    assert shape_features(star)[0, :4].tolist() == [100_001, 100_000, 1, 0]


def test_ties_share_their_mid_rank():
    ranks = Ranks.of(np.array([[1.0], [2], [2], [5]]))
    assert ranks.transform(np.array([[0.0], [1], [2], [3], [9]])).ravel().tolist() == [
        0,
        1 / 8,
        4 / 8,
        6 / 8,
        1,
    ]


@given(seeds)
def test_shared_tokens_are_the_smaller_count_of_each_colour(seed):
    graphs = random_graphs(5, seed)
    tokens = tokens_of(graphs, [graphs.node_labels[:, 0].astype(np.uint64) << 40])
    members = Vocabulary(np.unique(tokens)).encode(graphs, tokens)
    counts = [Counter(graph.node_labels[:, 0]) for graph in graphs]
    expected = [[(a & b).total() for b in counts] for a in counts]
    assert (members @ members.T).toarray().tolist() == expected


def test_tokens_of_one_graph_are_dropped():
    graphs = GraphSet.from_edges([1, 1, 1], [], node_labels=np.array([7, 7, 8]))
    assert Subtrees.fit(graphs)[1].sum(1).tolist() == [5, 5, 0]


@given(seeds)
def test_cosines_agree_with_dense_rows(seed):
    a, b = token_sets(40, seed, 0.1), token_sets(70, seed + 1, 0.1)
    x, y = (m.toarray() / np.sqrt(np.maximum(m.sum(1), 1))[:, None] for m in (a, b))
    np.testing.assert_allclose(cosines(a, b), x @ y.T, atol=1e-6)


@pytest.mark.parametrize(("cell_size", "least_found"), [(2048, 1), (50, 1), (20, 0.8)])
def test_search_finds_the_nearest_sets(monkeypatch, cell_size, least_found):
    monkeypatch.setattr(neighbours, "CELL_SIZE", cell_size)
    members, queries = token_sets(400, 0), token_sets(50, 1)
    nearest, found = neighbours.Index.of(members).nearest(queries, 5)
    everything = cosines(queries, members)
    np.testing.assert_array_equal(found, np.take_along_axis(everything, nearest, 1))
    assert np.mean(found >= np.sort(everything)[:, [-5]]) >= least_found


def test_counts_of_labels_neighbourhoods_and_edges():
    path = GraphSet.from_edges([3], [[0, 1], [1, 2]], node_labels=np.array([4, 9, 4]))
    counts, shares = np.split(Counts.of(path, LabelKinds(False))(path)[0], 2)
    # Ends and middle, at depths 0 and 1; and one kind of edge, seen from both sides.
    assert sorted(counts) == [1, 1, 2, 2, 4]
    np.testing.assert_allclose(shares, counts / 3)


def test_moments_by_hand():
    values = np.array([[1.0], [2], [3], [4]])  # centred ranks: -3/8, -1/8, 1/8, 3/8
    graphs = GraphSet.from_edges([3, 1], [[0, 1]], node_attributes=values)
    expected = [[1, 3, -1 / 8, 11 / 192, 2 * 3 / 64], [4, 4, 3 / 8, 9 / 64, 0]]
    plain = [[2, (2 / 3) ** 0.5], [4, 0]]
    np.testing.assert_allclose(Moments(Ranks.of(values))(graphs), np.hstack([expected, plain]))


@pytest.mark.parametrize("labels", [0, 3])
def test_features_ignore_the_order_of_graphs_and_nodes(labels, monkeypatch):
    graphs = random_graphs(80, labels=labels, attributes=2, edge_labels=2)
    order = np.random.default_rng(0).permutation(80)
    expected = take(Collection.of(graphs).features, order)
    monkeypatch.setattr(ranked, "WORK_AT_ONCE", 1000)
    for name, block in Collection.of(shuffle_nodes(graphs[order])).features.items():
        np.testing.assert_array_equal(dense(block), dense(expected[name]))
