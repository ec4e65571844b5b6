from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.encoding import UNKNOWN, DegreeBuckets, Encoding
from jaxsemi.graphs.folding import fold
from jaxsemi.graphs.summaries import Standing
from tests.samples import random_graphs, shuffle_nodes


def folded(graphs):
    return fold(graphs, Encoding.of(graphs))


def star(leaves, **features):
    return GraphSet.from_edges([leaves + 1], [(0, i + 1) for i in range(leaves)], **features)


def test_a_star_folds_to_its_hub_and_one_leaf():
    result = folded(star(3062))
    assert result.multiplicity.tolist() == [1, 3062]
    assert result.neighbours.toarray().tolist() == [[0, 3062], [1, 0]]


def test_labels_attributes_and_edge_labels_each_keep_leaves_apart():
    for features in (
        {"node_labels": np.array([0, 1, 1, 2])},
        {"node_attributes": np.array([0, 0.5, 0.5, 0.25])},
        {"edge_labels": np.array([7, 7, 8])},
    ):
        assert folded(star(3, **features)).multiplicity.tolist() == [1, 2, 1]


def test_equal_nodes_of_different_graphs_stay_apart():
    assert folded(GraphSet.concatenate([star(2), star(2)])).offsets.tolist() == [0, 2, 4]


def test_a_chain_too_long_to_settle_is_kept_whole():
    path = GraphSet.from_edges([200], [(i, i + 1) for i in range(199)])
    assert folded(path).multiplicity.tolist() == [1] * 200


@given(st.integers(0, 10_000), st.sampled_from([0, 2]))
def test_folding_keeps_every_node_and_every_walk(seed, labels):
    graphs = random_graphs(6, seed, labels=labels)
    result = folded(shuffle_nodes(graphs))
    counts = result.multiplicity[:, None] * result.neighbours.toarray()
    np.testing.assert_array_equal(counts, counts.T)
    for length in range(5):
        walks = np.linalg.matrix_power(graphs.adjacency.toarray().astype(float), length).sum(1)
        few = np.linalg.matrix_power(result.neighbours.toarray().astype(float), length).sum(1)
        np.testing.assert_array_equal(
            np.add.reduceat(few * result.multiplicity, result.offsets[:-1]),
            np.add.reduceat(walks, graphs.offsets[:-1]),
        )


def test_degrees_are_exact_when_small_and_share_buckets_when_large():
    assert DegreeBuckets()(np.array([0, 1, 16, 17, 19, 32, 3000, 3062])).tolist() == [
        *(0, 1, 16, 17, 17, 20, 47, 47)
    ]


def test_new_labels_go_to_the_reserved_slot_and_are_counted():
    known = star(2, node_labels=np.array([5, 6, 6]), edge_labels=np.array([5, 5]))
    new = star(2, node_labels=np.array([5, 6, 9]), edge_labels=np.array([5, 6]))
    encoded = Encoding.of(known).encode(new)
    assert (encoded.node_tokens[:, 0] == UNKNOWN).tolist() == [False, False, True]
    assert encoded.unknown == 2


def test_attributes_are_standardised_with_the_training_statistics():
    encoding = Encoding.of(star(1, node_attributes=np.array([[1.0, 7], [3, 7]])))
    new = encoding.encode(star(1, node_attributes=np.array([[2.0, 7], [5, 9]])))
    assert new.attributes.tolist() == [[0, 0], [3, 0]]


def test_a_nodes_standing_by_hand():
    kite = GraphSet.from_edges([4], [[0, 1], [1, 2], [0, 2], [2, 3]])
    corner = [np.log(3), np.log(3.5), np.log(5), 1, 2 / 4]
    hub = [np.log(4), np.log(1 + 5 / 3), np.log(5), 1 / 3, 3 / 4]
    tail = [np.log(2), np.log(4), np.log(5), 0, 1 / 4]
    np.testing.assert_allclose(Standing()(kite), [corner, corner, hub, tail], atol=1e-6)
    assert Encoding.of(kite).summaries == (Standing(),)
    assert not Encoding.of(replace(kite, node_labels=np.arange(4)[:, None])).summaries
