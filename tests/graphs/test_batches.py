import jraph
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.batches import PADDING
from jaxsemi.graphs.dealing import deal, shapes
from jaxsemi.graphs.encoding import Encoding
from jaxsemi.graphs.folding import fold
from jaxsemi.graphs.packing import Packer
from tests.samples import one_batch, random_graphs


def packer_of(graphs):
    return Packer(fold(graphs, Encoding.of(graphs)))


def test_padding_follows_jraphs_convention():
    graphs = random_graphs(5, edge_labels=2)
    batch, _ = one_batch(graphs, merge=False, steps_per_octave=1)
    assert jraph.get_graph_padding_mask(batch).tolist() == [True] * 5 + [False] * 3
    assert batch.globals.index.tolist() == [0, 1, 2, 3, 4] + [PADDING] * 3
    real = np.asarray(jraph.get_edge_padding_mask(batch))
    rows, columns = graphs.adjacency.nonzero()
    assert (batch.receivers[real] == rows).all() and (batch.senders[real] == columns).all()
    assert batch.globals.levels[-1].multiplicity.sum() == graphs.offsets[-1]


@given(st.integers(0, 1000), st.integers(1, 9), st.integers(0, 30))
def test_a_deal_holds_every_graph_once_and_spreads_the_labelled_evenly(seed, batches, labelled):
    packer = packer_of(random_graphs(40, seed))
    hands = deal(packer, [np.arange(labelled), np.arange(labelled, 40)], batches, seed)
    assert sorted(np.concatenate(hands)) == list(range(40))
    assert np.ptp([len(hand) for hand in hands]) <= 1
    assert np.ptp([(hand < labelled).sum() for hand in hands]) <= 1


def test_batches_mix_a_file_that_is_sorted_by_class():
    alike = GraphSet.from_edges([1] * 400, np.empty((0, 2)))
    hands = deal(packer_of(alike), [np.arange(400)], 4, seed=0)
    assert all(0.35 < (hand < 200).mean() < 0.65 for hand in hands)


def test_one_huge_graph_pads_only_its_own_batch():
    huge = random_graphs(1, sizes=(5000, 5001))
    packer = packer_of(GraphSet.concatenate([random_graphs(200), huge]))
    small, large = shapes(packer, [deal(packer, [np.arange(201)], 10, seed=0)], 32)
    assert len(small.batches) == 9 and small.capacity.nodes < 200
    assert len(large.batches) == 1 and large.capacity.nodes > 3000
