import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxsemi.data.graphset import GraphSet
from jaxsemi.errors import InputError
from tests.samples import random_graphs


@given(st.lists(st.integers(0, 11), min_size=1))
def test_indexing_and_joining_equal_dense_slicing(chosen):
    graphs = random_graphs(attributes=2, edge_labels=3)
    nodes = [np.arange(graphs.offsets[i], graphs.offsets[i + 1]) for i in chosen]
    owner = np.repeat(np.arange(len(chosen)), [len(n) for n in nodes])
    nodes = np.concatenate(nodes)
    expected = graphs.adjacency.toarray()[np.ix_(nodes, nodes)] * (owner[:, None] == owner)
    for part in (graphs[chosen], GraphSet.concatenate([graphs[i] for i in chosen])):
        assert np.array_equal(part.adjacency.toarray(), expected)
        assert np.array_equal(part.node_attributes, graphs.node_attributes[nodes])
        assert part.ids.tolist() == [str(i + 1) for i in chosen]


def test_different_features_cannot_be_joined():
    with pytest.raises(InputError, match="different features"):
        GraphSet.concatenate([random_graphs(), random_graphs(attributes=1)])
