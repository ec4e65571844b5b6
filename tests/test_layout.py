"""What the architecture promises."""

import ast
from pathlib import Path

import numpy as np

import jaxsemi
from jaxsemi.data import sources
from jaxsemi.methods.registry import METHODS, Method
from jaxsemi.structure import collection
from jaxsemi.structure.block import Block
from jaxsemi.structure.features.ranked import Ranked
from jaxsemi.structure.kernels import Radial
from tests.samples import first, random_graphs

ROOT = Path(__file__).parents[1]


def test_the_command_line_and_the_experiments_use_only_the_public_api():
    for file in [*ROOT.glob("jaxsemi/cli/*.py"), *ROOT.glob("experiments/*.py")]:
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("jaxsemi."):
                assert node.module.startswith("jaxsemi.cli"), f"{file} imports {node.module}"


def test_a_reader_a_block_and_a_method_each_take_one_line(monkeypatch, tmp_path):
    def read(path, options):
        return [random_graphs(int(path.read_text()))] if path.suffix == ".count" else None

    def parity(graphs, earlier):
        return Ranked.fit(lambda graphs: graphs.sizes[:, None] % 2, graphs)

    monkeypatch.setattr(sources, "READERS", [read, *sources.READERS])
    monkeypatch.setattr(
        collection, "BLOCKS", [*collection.BLOCKS, Block("parity", parity, Radial(), 1)]
    )
    monkeypatch.setitem(METHODS, "mine", Method("methods.structure:structure"))
    (tmp_path / "a.count").write_text("150")
    graphs = jaxsemi.load(tmp_path / "a.count")
    model = jaxsemi.GraphClassifier("mine").fit(graphs, first(graphs.sizes % 2, 30))
    assert np.mean(model.predict(graphs) == graphs.sizes % 2) > 0.95
