import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxsemi.data.readers import adjacency_lists, archives, numbers
from jaxsemi.data.sources import load
from jaxsemi.errors import InputError

TU = {
    "A": "1, 2\n2, 1\n1, 2\n3, 2\n3, 3\n",
    "graph_indicator": "1\n1\n1\n3\n3\n",
    "graph_labels": "-1\n1.0\n1\nword\n",
    "node_labels": "5, 0\n6, 1\n7, 0\n5, -2\n5, 0\n",
    "node_attributes": "0.5\n1e3\n-2\n0\n1\n",
    "edge_labels": "4\n4\n4\n9\n0\n",
}
LISTS = "3\n3 -1\n5 1 1 0.5\n6 2 0 2 1.5\n7 1 2 2.5\n0 word\n2 1\n5 1 1 3.5\n5 0 4.5\n"


@pytest.fixture
def tu(write):
    def tu(**changes):
        files = {name: text for name, text in (TU | changes).items() if text is not None}
        return [write(text, f"T/T_{name}.txt") for name, text in files.items()].pop().parent

    return tu


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize("form", ["folder", "parent", "zip", "windows"])
def test_tu(tu, tmp_path, edges_of, form):
    untidy = {name: "\ufeff" + text.replace("\n", "\r\n\r\n") for name, text in TU.items()}
    packed = {f"T//T_{name}.txt": text for name, text in TU.items()} | {"__MACOSX/._T_A.txt": ""}
    sources = {
        "folder": tu,
        "parent": lambda: tu().parent,
        "zip": lambda: zipped(tmp_path / "other.zip", packed),
        "windows": lambda: tu(**untidy),
    }
    graphs = load(sources[form]())
    assert graphs.sizes.tolist() == [3, 0, 2, 0]
    assert graphs.status.tolist() == ["ok", "no nodes", "ok", "no nodes"]
    assert graphs.labels.tolist() == ["-1", "1", "1", "word"]
    assert graphs.ids.tolist() == ["1", "2", "3", "4"]
    assert edges_of(graphs, labels=True) == {(0, 1): 4, (1, 2): 9}
    assert graphs.self_loops == 1
    assert graphs.node_labels.tolist() == [[5, 0], [6, 1], [7, 0], [5, -2], [5, 0]]
    assert graphs.node_attributes.ravel().tolist() == [0.5, 1000, -2, 0, 1]


def test_tu_without_edges_or_labels(tu):
    graphs = load(tu(A="", edge_labels="", graph_labels=None))
    assert (graphs.labels.tolist(), graphs.adjacency.nnz) == ([None] * 3, 0)


def test_tu_with_blank_labels_and_nodes_in_any_order(tu, edges_of):
    changes = {"graph_indicator": "2\n1\n2\n3\n3\n", "graph_labels": "a\n\nb\n"}
    graphs = load(tu(A="1, 3\n", edge_labels=None, **changes))
    assert graphs.labels.tolist() == ["a", None, "b"]
    assert (edges_of(graphs), graphs.node_labels[:3, 0].tolist()) == ([(1, 2)], [6, 5, 7])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("A", "1, 2\n\n1, 6\n", "T_A.txt, line 3 .*missing node"),
        ("A", "0, 1\n", "T_A.txt, line 1 .*missing node"),
        ("A", "1, 2\n3, 4\n", "T_A.txt, line 2 .*two graphs"),
        ("A", "1, 2\n2,", "T_A.txt, line 2 .*expected 2 values"),
        ("A", "1, 2.5\n", "T_A.txt, line 1 .*whole numbers"),
        ("A", "1, 2\n".encode("utf-16"), "T_A.txt is not plain text"),
        ("graph_indicator", None, "T_graph_indicator.txt is missing"),
        ("graph_indicator", "", "indicator.txt is empty"),
        ("graph_indicator", "0\n", "indicator.txt, line 1 .*from 1"),
        ("graph_indicator", "1\n99999999999\n", "indicator.txt, line 2 .*limit"),
        ("graph_labels", "1\n2\n", "labels.txt ends at line 2, but there are 3 graphs"),
        ("node_labels", "1\n", "node_labels.txt ends at line 1"),
        ("edge_labels", "1\n", "edge_labels.txt ends at line 1"),
        ("node_attributes", "1\n2\nnan\n4\n5\n", "attributes.txt, line 3 .*finite"),
        ("node_attributes", "1\nx\n3\n4\n5\n", "attributes.txt, line 2 .*finite"),
    ],
)
def test_bad_tu_names_the_file_and_line(tu, name, text, message):
    with pytest.raises(InputError, match=message):
        load(tu(**{name: text}))


@pytest.mark.parametrize("in_parts", [False, True])
def test_adjacency_lists(write, tmp_path, edges_of, monkeypatch, in_parts):
    if in_parts:
        monkeypatch.setattr(numbers, "_BLOCK_BYTES", 4)
        monkeypatch.setattr(adjacency_lists, "_PART_VALUES", 1)
    packed = zipped(tmp_path / "a.zip", {"L/L.txt": LISTS, "README.txt": "Hello"})
    for graphs in map(load, [write(LISTS.replace("\n", " \n\n"), "L.txt"), packed]):
        assert (graphs.sizes.tolist(), graphs.ids.tolist()) == ([3, 0, 2], ["1", "2", "3"])
        assert graphs.labels.tolist() == ["-1", "word", "1"]
        assert (edges_of(graphs), graphs.self_loops) == ([(0, 1), (1, 2), (3, 4)], 1)
        assert graphs.node_labels.ravel().tolist() == [5, 6, 7, 5, 5]
        assert graphs.node_attributes.ravel().tolist() == [0.5, 1.5, 2.5, 3.5, 4.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("hello there\n", "line 1 .*count of graphs"),
        ("2\n1 0\n0 0\n", "line 3 .*ends before its 2 graphs"),
        ("1\n99999999999 0\n0 0\n", "line 3 .*ends before"),
        ("1\n1 0\n0 0\n1 0\n0 0\n", "line 4 .*more than 1 graphs"),
        ("2\n1 0\n0 1 1\n1 0\n0 0\n", "line 3 .*neighbour is missing"),
        ("1\n2 0\n0 1 1\n0 2 0", "line 4 .*degree does not match"),
        ("1\n2 0\n0 1 1\n0", "line 4 .*tag degree"),
        ("1\n1 0\n0 0 nan\n", "line 3 .*finite"),
    ],
)
def test_bad_adjacency_lists_name_the_line(write, text, message):
    with pytest.raises(InputError, match=f"L.txt.*{message}"):
        load(write(text, "L.txt"))


@given(st.lists(st.lists(st.integers(0, 10**9 - 1) | st.integers(0, 10**12), max_size=4)))
def test_numbers_parse_as_python_does(rows):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.txt")).write_text("\n".join(str(row)[1:-1] for row in rows))
        parsed = numbers.Numbers(archives.Member(path))
    assert parsed.values.tolist() == [value for row in rows for value in row]
    assert parsed.widths.tolist() == [len(row) for row in rows if row]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"../L.txt": LISTS}, "a path outside"),
        ({"L.txt": "0" * 400_000}, "200 times its size"),
        ({"L.txt": "0" * 600_000}, "limit of 500,000"),
        ({"a_A.txt": "", "b_A.txt": ""}, "several TU sets"),
        ({"a.csv": ""}, "neither a TU set"),
    ],
)
def test_unfit_zips_are_refused_and_never_unpacked(tmp_path, monkeypatch, files, message):
    monkeypatch.setattr(archives, "MAX_BYTES", 500_000)
    monkeypatch.setattr(archives, "RATIO_FROM_BYTES", 1000)
    with pytest.raises(InputError, match=message):
        load(path := zipped(tmp_path / "a.zip", files))
    assert list(tmp_path.iterdir()) == [path]


def test_damaged_zips(write, tmp_path):
    whole = zipped(tmp_path / "a.zip", {"L.txt": LISTS}).read_bytes()
    for damaged in (whole[:-30], whole[:40] + bytes(8) + whole[48:]):
        with pytest.raises(InputError, match="cannot be read as a zip"):
            load(write(damaged, "b.zip"))


@pytest.mark.parametrize(
    ("name", "counts"),
    {  # graphs, nodes, edges, largest graph, node labels, classes
        "COLLAB": (5000, 372474, 12286079, 492, 1, 3),
        "Cuneiform": (267, 5680, 11961, 36, 4, 30),
        "DBLP_v1": (19456, 203954, 382256, 39, 41325, 2),
        "DD": (1178, 334925, 843046, 5748, 82, 2),
        "ENZYMES": (600, 19580, 37282, 126, 3, 6),
        "Fingerprint": (2800, 15167, 12378, 26, 0, 15),
        "IMDB-BINARY": (1000, 19773, 96531, 136, 0, 2),
        "MUTAG": (188, 3371, 3721, 28, 7, 2),
        "NCI1": (4110, 122747, 132753, 111, 37, 2),
        "NCI109": (4127, 122494, 132604, 111, 38, 2),
        "PROTEINS": (1113, 43471, 81044, 620, 3, 2),
        "REDDIT-BINARY": (2000, 859254, 995508, 3782, 1, 2),
        "REDDIT-MULTI-12K-sample": (1111, 645202, 734804, 3782, 0, 11),
        "Tox21_AHR": (8169, 147772, 151094, 132, 49, 2),
    }.items(),
)
def test_public_sets_have_their_published_counts(real_data, name, counts):
    graphs = load(real_data / f"{name}.zip")
    sizes = len(graphs), graphs.sizes.sum(), graphs.edge_counts.sum(), graphs.sizes.max()
    assert (*sizes, len(np.unique(graphs.node_labels[:, :1])), len(set(graphs.labels))) == counts
