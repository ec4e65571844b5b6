import hashlib

import pytest

from jaxsemi.data.sources import load
from jaxsemi.errors import InputError

EDGES = "graph,source,target,type\nNA,a,b,x\n007,a,b,y\nNA,b,a,x\nNA,c,b,y\n007,b,b,x\n"
NODES = "graph,node,role,size\nNA,a,p,1.5\n007,a,q,2\nNA,b,q,3\nNA,c,p,4\n007,b,p,5\n7,z,q,-6\n"


def code(text):
    digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def test_edges_alone(write, edges_of):
    graphs = load(write(EDGES))
    assert (graphs.ids.tolist(), graphs.labels.tolist()) == (["NA", "007"], [None, None])
    assert (graphs.sizes.tolist(), graphs.self_loops) == ([3, 2], 1)
    expected = {(0, 1): code("x"), (1, 2): code("y"), (3, 4): code("y")}
    assert edges_of(graphs, labels=True) == expected


@pytest.mark.parametrize(
    "nodes",
    [
        NODES,
        NODES.replace(",", ";").replace(".", ","),
        NODES.replace("role,size", "Role,Size,Remarks"),
        "\n".join(",".join(line.split(",")[::-1]) for line in NODES.splitlines()),
    ],
)
def test_nodes_give_features_and_isolated_graphs(write, nodes):
    graphs = load(write(EDGES), nodes=write(nodes, "nodes.csv"))
    assert (graphs.ids.tolist(), graphs.sizes.tolist()) == (["NA", "007", "7"], [3, 2, 1])
    assert graphs.schema[:3] == (("role",), ("size",), True)
    assert graphs.node_labels.ravel().tolist() == [code(role) for role in "pqpqpq"]
    assert graphs.node_attributes.ravel().tolist() == [1.5, 3, 4, 2, 5, -6]


def test_nodes_without_features_may_list_only_the_isolated_ones(write):
    assert load(write(EDGES), nodes=write("graph,node\n007,z\n", "n.csv")).sizes.tolist() == [3, 3]


def test_numbers_are_categories_if_their_name_or_zeros_say_so(write):
    nodes = write("graph,node,zip,atom type\ng,a,007,1.0\n", "nodes.csv")
    graphs = load(write("graph,source,target\n"), nodes=nodes)
    assert graphs.node_labels.tolist() == [[code("1"), code("007")]]


def test_a_label_column_is_the_class_and_never_a_feature(write):
    graphs = load(write("graph,source,target,label\ng,a,b,\ng,b,c,yes\nh,a,b,\n"))
    assert (graphs.labels.tolist(), graphs.edge_labels) == (["yes", None], None)


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        (EDGES + "NA,a", NODES, "table.csv, line 7: the target is blank"),
        (EDGES + "NA,a,d", NODES, "table.csv, line 7: node 'd' of graph 'NA' is not in"),
        (EDGES.replace("type", "label"), NODES, "line 5: graph 'NA' has the labels.*edge_label"),
        (EDGES, NODES + "NA,a,q,1", "nodes.csv, line 8: .*also on line 2"),
        (EDGES, NODES.replace("1.5", "NaN"), "nodes.csv, line 2: size is 'NaN'"),
        (EDGES, NODES.replace("1.5", ""), "nodes.csv, line 2: size is ''"),
        (EDGES, NODES.replace("1.5", '"1,500"'), "nodes.csv, line 2: size is '1,500'"),
    ],
)
def test_bad_rows_name_the_file_and_line(write, edges, nodes, message):
    with pytest.raises(InputError, match=message):
        load(write(edges), nodes=write(nodes, "nodes.csv"))
