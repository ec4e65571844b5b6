import io
import subprocess
import sys
import threading
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import networkx as nx
import pytest

from jaxsemi.data.minigc import minigc
from jaxsemi.data.sources import load
from jaxsemi.errors import InputError

ONE_GRAPH = "1\n1 a\n0 0\n"


@pytest.fixture
def requests(tmp_path, monkeypatch):
    """The paths asked of a loopback server that stands in for the public one."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("Good/Good.txt", ONE_GRAPH)
    whole, asked = buffer.getvalue(), []
    bodies = {"/Good.zip": whole, "/Cut.zip": whole[:50], "/Page.zip": b" " * len(whole)}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200 if self.path in bodies else 404)
            self.send_header("Content-Length", str(len(whole)))
            self.end_headers()
            self.wfile.write(bodies.get(self.path, whole))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("JAXSEMI_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("JAXSEMI_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("JAXSEMI_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        server.shutdown()


def test_a_name_is_downloaded_once_and_the_data_folder_comes_first(requests, write):
    assert [load("Good").labels[0] for _ in range(2)] == ["a", "a"]
    write("smiles,label\nC,b\n", "data/Good.csv")
    assert load("Good").labels[0] == "b"
    assert requests == ["/Good.zip"]


@pytest.mark.parametrize("name", ["Cut", "Page", "Absent"])
def test_a_failed_download_leaves_nothing(requests, tmp_path, name):
    with pytest.raises(InputError, match=rf"http://127.0.0.1:\d+/{name}.zip.*JAXSEMI_DATA"):
        load(name)
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize("path", ["typo.csv", "folder/typo", "./typo", "typo/", "../Good", ""])
def test_a_mistyped_path_is_not_downloaded(requests, path):
    with pytest.raises(InputError, match="no file or folder"):
        load(path)
    assert not requests


def test_an_option_that_does_not_apply_is_refused(write):
    with pytest.raises(InputError, match="Leave out --label-column"):
        load(write(ONE_GRAPH, "a.txt"), label_column="y")


def test_reading_imports_no_heavy_library(write):
    code = (
        "import sys, jaxsemi.data.readers.objects, jaxsemi.data.sources as s; s.load(sys.argv[1]);"
        "print({'jax', 'pandas', 'rdkit', 'networkx', 'pooch', 'sklearn'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, write(ONE_GRAPH, "a.txt")]
    assert subprocess.check_output(command, text=True).strip() == "set()"


def test_minigc_has_equal_shares_and_repeats_from_its_seed():
    graphs = load("MiniGC")
    assert list(Counter(graphs.labels).values()) == [200] * 8
    assert set(graphs.sizes[graphs.labels == "cycle"]) == set(range(10, 20))
    assert graphs.ids[-1] == "1600"
    assert minigc().sizes.tolist() == graphs.sizes.tolist() != minigc(seed=1).sizes.tolist()


def test_minigc_families_are_those_of_networkx():
    expected = {
        "cycle": [nx.cycle_graph(13)],
        "star": [nx.star_graph(12)],
        "wheel": [nx.wheel_graph(13)],
        "lollipop": [nx.lollipop_graph(13 - tail, tail) for tail in range(2, 6)],
        "hypercube": [nx.hypercube_graph(3)],
        "grid": [nx.grid_2d_graph(rows, 13 // rows) for rows in range(2, 6)],
        "clique": [nx.complete_graph(13)],
        "circular ladder": [nx.circular_ladder_graph(6)],
    }
    for graph in minigc(40, 13, 14):
        found = nx.from_scipy_sparse_array(graph.adjacency)
        assert any(nx.is_isomorphic(found, other) for other in expected[graph.labels[0]])
