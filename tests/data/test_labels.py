from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from jaxsemi.data.label_files import relabel
from jaxsemi.data.labels import encode_labels
from jaxsemi.data.molecules import from_smiles
from jaxsemi.data.tables import write_table
from jaxsemi.errors import InputError
from jaxsemi.evaluation.splits import labelled_indices, read_split, scaffold_indices
from tests.samples import classes, random_graphs

GRAPHS = replace(
    random_graphs(4), labels=np.full(4, None), ids=np.array(["007", "7", "NA", "=A1"], object)
)


@pytest.mark.parametrize(
    ("y", "names", "kind", "codes"),
    [
        ([1, None, -1, np.nan, 1.0], [-1, 1], "i", [1, -1, 0, -1, 1]),
        (np.array([2.0, np.nan, 0.0]), [0.0, 2.0], "f", [1, -1, 0]),
        (pd.Series([10, pd.NA, 9], dtype="Int64", index=[5, 3, 1]), [9, 10], "i", [1, -1, 0]),
        (pd.Series(["b", None, "a"], dtype="category"), ["a", "b"], "O", [1, -1, 0]),
        (["1.0", "10", "1", "2", " "], ["1", "2", "10"], "O", [0, 2, 0, 1, -1]),
        (["7", "007", "1e5", "100000"], ["007", "7", "100000", "1e5"], "O", [1, 0, 3, 2]),
        (["None", "NA", "10", "9"], ["10", "9", "NA", "None"], "O", [3, 2, 0, 1]),
        (np.array([[True], [False]]), [False, True], "b", [1, 0]),
        ([None, ""], [], "f", [-1, -1]),
    ],
)
def test_classes_keep_their_spelling_and_type(y, names, kind, codes):
    found, found_codes = encode_labels(y)
    assert (found.tolist(), found.dtype.kind, found_codes.tolist()) == (names, kind, codes)


def test_several_labels_for_a_graph_are_refused():
    with pytest.raises(InputError, match="one value for each graph"):
        encode_labels(np.eye(3))


def test_label_files_add_up_and_blanks_hide_nothing(write, tmp_path):
    first = write("id,label\n007,1.0\n7,\n")
    write_table(
        second := tmp_path / "next.csv",
        ["id", "guess", "label"],
        [["007", "x", None], ["NA", "x", "1"], ["=A1", "x", "@b"], ["007", "x", "1"]],
    )
    assert relabel(GRAPHS, [first, second]).labels.tolist() == ["1", None, "1", "@b"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("7,a\n\n08,b\n", "line 4: no graph has the id '08'"),
        ("07,b\n", "line 2: the id '07' could be 007 or 7, if a spreadsheet dropped"),
        ("7,a\nNA,a\n7,b\n", "line 4: id '7' has the label 'b' here, but 'a' in .*line 2"),
    ],
)
def test_bad_label_rows_name_the_id_and_line(write, rows, message):
    with pytest.raises(InputError, match=message):
        relabel(GRAPHS, [write("id,label\n" + rows)])


def test_each_class_keeps_its_share_of_labels():
    codes = np.array([1] * 30 + [-1] * 5 + [0] * 3)
    rng = np.random.default_rng(4)
    expected = [*rng.permutation([35, 36, 37])[:1], *rng.permutation(30)[:3]]
    assert labelled_indices(classes(codes), 0.1, 4).tolist() == sorted(expected)
    with pytest.raises(InputError, match="No graph has a label"):
        labelled_indices(classes(np.array([-1, -1])), 0.1, 0)


def test_a_scaffold_is_never_on_both_sides():
    ring = np.repeat(np.arange(20), 3)
    smiles = ["C" * (i % 3) + f"C1{'C' * (size + 1)}C1" for i, size in enumerate(ring)]
    graphs, codes = from_smiles([*smiles, "bad"]), np.array([*(ring >= 18), 1], int)
    splits = [scaffold_indices(graphs, classes(codes), 0.2, seed) for seed in range(4)]
    for chosen in splits:
        assert len(chosen) == 12
        assert set(codes[chosen]) == {0, 1}
        assert not set(ring[chosen]) & set(np.delete(ring, chosen))
    assert len(set(map(tuple, splits))) > 1


def test_a_scaffold_split_needs_molecules_and_several_scaffolds():
    with pytest.raises(InputError, match="needs molecules"):
        scaffold_indices(GRAPHS, classes(np.array([0, 1, 0, 1])), 0.5, 0)
    with pytest.raises(InputError, match="too few scaffolds"):
        scaffold_indices(from_smiles(["CC", "CO"]), classes(np.array([0, 1])), 0.5, 0)


def test_a_split_from_a_file(write, caplog):
    train, test = read_split(write("id,split\nNA,Train\n7,valid\n007,TEST\n"), GRAPHS)
    assert (train.tolist(), test.tolist()) == ([2], [0])
    assert "valid" in caplog.text
    with pytest.raises(InputError, match="1 graphs as train and 0 as test"):
        read_split(write("id,split\n7,train\n"), GRAPHS)
    with pytest.raises(InputError, match="line 3: id '7'"):
        read_split(write("id,split\n7,train\n7,test\n"), GRAPHS)
