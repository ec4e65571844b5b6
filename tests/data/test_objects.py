from types import SimpleNamespace

import jraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from jaxsemi.data.conforming import conform
from jaxsemi.data.sources import as_graphset
from jaxsemi.errors import InputError
from tests.samples import random_graphs

SIZES, EDGES = [4, 1, 2], [[(0, 1), (1, 0), (2, 1), (2, 2)], [], [(0, 1)]]


def pyg(size, edges, **features):
    index = np.array(edges, int).reshape(-1, 2).T
    return SimpleNamespace(edge_index=index, num_nodes=size, **features)


def graphs_tuple(size, edges, nodes=None):
    senders, receivers = pyg(size, edges).edge_index
    counts = np.array([size]), np.array([len(edges)])
    return jraph.GraphsTuple(nodes, None, receivers, senders, None, *counts)


def networkx(size, edges):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from("dcba"[:size])
    graph.add_edges_from(("dcba"[a], "dcba"[b]) for a, b in edges)
    return graph


def matrix(size, edges):
    return sp.coo_array((np.full(len(edges), 2.5), pyg(size, edges).edge_index), (size, size))


def each(make):
    return list(map(make, SIZES, EDGES))


@pytest.mark.parametrize(
    "x",
    [
        each(networkx),
        pd.Series(each(networkx), index=[5, 3, 1]),
        each(matrix),
        [m.toarray() for m in each(matrix)],
        each(pyg),
        pyg(7, [*EDGES[0], (5, 6)], ptr=np.array([0, 4, 5, 7])),
        each(graphs_tuple),
        jraph.batch_np(each(graphs_tuple)),
    ],
)
def test_every_kind_gives_the_same_graphs(x, edges_of):
    graphs = as_graphset(x)
    assert (graphs.sizes.tolist(), edges_of(graphs)) == (SIZES, [(0, 1), (1, 2), (5, 6)])
    assert (graphs.schema[:3], graphs.self_loops) == (((), (), False), 1)


@pytest.mark.parametrize("make", [networkx, matrix, pyg, graphs_tuple])
def test_one_graph_needs_no_list(make):
    assert as_graphset(make(2, [(0, 1)])).sizes.tolist() == [2]


def test_graphsets_and_smiles():
    graphs = random_graphs()
    assert as_graphset(graphs) is graphs
    assert as_graphset(list(graphs)).sizes.tolist() == graphs.sizes.tolist()
    for smiles in (["CCO", None], pd.Series(["CCO", np.nan]), pd.DataFrame({"s": ["CCO", ""]})):
        assert as_graphset(smiles).status.tolist() == ["ok", "empty SMILES"]


def test_networkx_features_mean_the_same_in_every_subset():
    graphs = [nx.path_graph(2), nx.path_graph(2)]
    for graph, (colour, mass) in zip(graphs, [("red", 1.5), ("blue", 2)], strict=True):
        graph.add_nodes_from([0, 1], colour=colour, mass=mass, label=3, at=[1, 2])
        graph.add_edge(0, 1, label=colour, weight=0.3)
    both, second = as_graphset(graphs), as_graphset(graphs[1:])
    assert (
        both.schema[:3]
        == second.schema[:3]
        == (("colour", "label"), ("at[0]", "at[1]", "mass"), True)
    )
    assert both.node_attributes[[0, 2]].tolist() == [[1, 2, 1.5], [1, 2, 2]]
    assert (both.node_labels[0] == both.node_labels[2]).tolist() == [False, True]
    assert both.node_labels[2:].tolist() == second.node_labels.tolist()
    assert both.edge_labels[0] != both.edge_labels[2] == second.edge_labels[0]


def test_graphs_with_no_edge_conform_to_labelled_edges():
    schema = as_graphset([nx.Graph([(0, 1, {"label": "a"})])]).schema
    assert conform(as_graphset([nx.empty_graph(1)]), schema).schema == schema
    with pytest.raises(InputError, match="same features"):
        conform(as_graphset([nx.path_graph(2)]), schema)


def test_integer_arrays_are_labels_and_floats_are_attributes():
    nodes = {"atom": np.array([6, 8]), "at": np.array([[0.5], [1.0]])}
    graphs = as_graphset(graphs_tuple(2, [], nodes))
    assert graphs.node_labels.tolist() == [[6], [8]]
    assert graphs.node_attributes.tolist() == [[0.5], [1]]


def test_one_hot_edge_features_are_labels(edges_of):
    data = pyg(4, [(0, 1), (1, 2), (2, 3)], edge_attr=np.eye(2)[[0, 1, 0]])
    first, second, third = edges_of(as_graphset([data]), labels=True).values()
    assert first == third != second


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([], "Got nothing"),
        ([1, 2], "Got int"),
        ("a.csv", "read files with `load`"),
        (pd.DataFrame({"a": ["C"], "b": [1]}), "a SMILES column"),
        (["C", nx.path_graph(2)], "Got Graph, str"),
        ([np.ones((2, 3))], "no adjacency matrix"),
        ([pyg(1, []), pyg(2, [(0, 2)])], "item 1 must be pairs of its 2 nodes"),
        (pyg(2, [(0, 1)], ptr=np.arange(3)), "joins two graphs"),
        ([pyg(1, [], x=np.array([[np.nan]]))], "not finite"),
        ([pyg(1, [], x=np.ones((1, 2))), pyg(1, [])], "1 rows for 2 nodes"),
        ([pyg(1, [], x=np.ones((1, n))) for n in (1, 2)], "one width"),
    ],
)
def test_unfit_objects_are_refused(x, message):
    with pytest.raises(InputError, match=message):
        as_graphset(x)
