"""Direction, weights and stereochemistry, from each kind of input through to a prediction."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

from jaxsemi import GraphClassifier, InputError, as_graphset, load
from jaxsemi.data.conforming import prepared
from tests.samples import TINY, first, molecules, trees

TRUTH = np.arange(300) % 2
Y = first(TRUTH, 40)


def accuracy(graphs, method="three-view", **settings):
    model = GraphClassifier(method, **settings).fit(graphs, Y)
    assert (model.predict(graphs[40:]) == model.transduction_[40:]).all()
    return np.mean(model.transduction_[40:] == TRUTH[40:])


def table(edges, **options):
    rows = [(g, *edge) for g, graph in enumerate(edges) for edge in graph]
    return load(
        pd.DataFrame(rows, columns=["graph", "source", "target", "amount"][: len(rows[0])]),
        **options,
    )


def flows(**options):
    return table(
        [[edge[:: 1 - 2 * c] for edge in tree] for tree, c in zip(trees(300), TRUTH, strict=True)],
        **options,
    )


def payments():
    """The same sums, of which the large ones are at the leaves or else inside."""
    rng, edges = np.random.default_rng(0), []
    for tree, c in zip(trees(300), TRUTH, strict=True):
        inner = np.isin([child for _, child in tree], [parent for parent, _ in tree])
        order = np.argsort(np.argsort((inner == c) + rng.random(len(tree)) / 2))
        sums = np.sort(rng.lognormal(5, 1, len(tree)))[order]
        edges.append([(*edge, amount) for edge, amount in zip(tree, sums, strict=True)])
    return table(edges)


def correlations():
    """Each region has four strong partners: in its own module, or along a ring."""
    rng, regions = np.random.default_rng(0), np.arange(20)
    gaps = abs(regions[:, None] - regions)
    patterns = regions[:, None] // 5 == regions // 5, np.minimum(gaps, 20 - gaps) <= 2
    noise = rng.normal(0, 0.1, (300, 20, 20))
    return 0.5 * np.array(patterns)[TRUTH] + noise + noise.swapaxes(1, 2)


@pytest.mark.parametrize("task", [flows, payments, correlations])
def test_the_class_may_lie_in_the_edges_alone(task):
    assert accuracy(task()) >= 0.92


@pytest.mark.parametrize("task", [flows, payments])
@pytest.mark.parametrize("method", ["gin", "diffpool"])
def test_the_networks_see_them_too(task, method):
    assert accuracy(task(), method, **TINY, epochs=100, learning_rate=0.01) > 0.85


def test_a_flag_rules_direction_out():
    assert accuracy(flows(directed=False)) < 0.6


def test_the_order_in_which_ends_are_listed_costs_and_teaches_nothing():
    graphs = [nx.barabasi_albert_graph(15, 2, seed) for seed in range(300)]
    leaky = [
        [sorted(edge, reverse=bool(c)) for edge in g.edges]
        for g, c in zip(graphs, TRUTH, strict=True)
    ]
    assert accuracy(table(leaky)) < 0.6 < 0.9 < accuracy(table(leaky, directed=True))
    rng, y = np.random.default_rng(0), first([max(dict(g.degree).values()) > 9 for g in graphs], 40)
    jumbled = [[rng.permutation(edge) for edge in g.edges] for g in graphs]
    both = [
        GraphClassifier().fit(table(jumbled, directed=d), y).label_distributions_
        for d in (None, False)
    ]
    assert np.mean(both[0].argmax(1) == both[1].argmax(1)) > 0.98


def test_repeated_edges_keep_their_count_and_values():
    graphs = table([[("a", "b", 5), ("a", "b", 7), ("b", "a", 2), ("c", "b", 1)]])
    assert sorted(graphs.arcs.values.ravel()) == [1, 2, 5, 7] and graphs.edge_counts == [2]
    assert sorted(graphs[[0, 0]].arcs.ends[4:].tolist()) == [[3, 4], [3, 4], [4, 3], [5, 4]]


def test_a_number_that_is_fixed_in_each_graph_is_no_edge_value():
    rows = [(g, *edge, g % 2) for g, tree in enumerate(trees(20)) for edge in tree]
    graphs = load(pd.DataFrame(rows, columns=["graph", "source", "target", "fraud"]))
    assert prepared(graphs).schema.edge_values == ()


def test_identical_graphs_are_refused():
    with pytest.raises(InputError, match="All the graphs are identical"):
        GraphClassifier().fit(np.ones((300, 5, 5)), Y)


def test_chirality_alone_is_learnt_and_enantiomers_are_no_copies():
    smiles = [f"O[C@{'@' * c}H](F){rest}" for rest in molecules(150) for c in (0, 1)]
    assert accuracy(smiles) > 0.9
    model = GraphClassifier().fit([Chem.MolFromSmiles(s) for s in smiles], Y)
    assert model.estimate_.value["accuracy"] > 0.9


def test_pyg_objects_as_its_transforms_leave_them():
    weights, x = np.array([[0, 2.0, 0], [2, 0, 3], [0, 3, 0]]), np.eye(3)[[0, 2, 1]]
    index = np.array(weights.nonzero())
    plain = SimpleNamespace(edge_index=index, edge_weight=weights[*index], x=x, y=np.array([1]))
    mask, padded = np.arange(5) < 3, np.pad(x, ((0, 2), (0, 0)))
    dense = SimpleNamespace(edge_index=None, adj=np.pad(weights, (0, 2)), mask=mask, x=padded)
    for data in plain, dense, SimpleNamespace(edge_index=None, adj_t=weights.T, x=x):
        graphs = prepared(as_graphset([data]))
        assert graphs.arcs.undirected().ends.tolist() == [[0, 1], [1, 2]]
        assert graphs.arcs.undirected().values.ravel().tolist() == [2, 3]
        assert (graphs.node_attributes.size, len(np.unique(graphs.node_labels))) == (0, 3)


def test_a_dense_adjacency_may_hold_vectors():
    adj = np.zeros((3, 3, 2))
    adj[[0, 1], [1, 0]], adj[[1, 2], [2, 1]] = [1, 0], [0, 1]
    graphs = as_graphset([SimpleNamespace(edge_index=None, adj=adj)])
    assert (graphs.edge_counts, len(set(graphs.edge_labels))) == ([2], 2)


def test_named_attributes_and_positions():
    features = {
        "pos": np.array([[0.0, 0], [3, 4]]),
        "role": ["shop", "bank"],
        "age": np.array([3, 9]),
    }
    graphs = as_graphset(
        [SimpleNamespace(edge_index=np.array([[0], [1]]), num_nodes=2, **features)]
    )
    assert graphs.schema[:4] == (("role",), ("age", "pos[0]", "pos[1]"), False, ("distance",))
    assert graphs.arcs.values.tolist() == [[5]]
