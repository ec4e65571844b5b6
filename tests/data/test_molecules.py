import sys

import numpy as np
import pytest

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.molecules import from_smiles
from jaxsemi.data.readers import molecule_tables
from jaxsemi.data.sources import load, stream
from jaxsemi.errors import InputError


def test_atoms_and_bonds_become_labels(edges_of):
    graphs = from_smiles(["[H]C(=O)[O-]", "c1cc[nH]c1"], parents=False)
    assert graphs.schema.node_labels == ("element", "aromaticity", "hydrogens", "charge", "ring")
    assert graphs.node_labels[[0, 1, 2, 6]].tolist() == [
        [6, 0, 1, 0, 0],
        [8, 0, 0, 0, 0],
        [8, 0, 0, -1, 0],
        [7, 1, 1, 0, 1],
    ]
    ring = dict.fromkeys([(3, 4), (4, 5), (5, 6), (6, 7), (3, 7)], 12)
    assert edges_of(graphs, labels=True) == {(0, 1): 2, (0, 2): 1} | ring


def test_bad_smiles_keep_their_rows_quietly(write, capfd):
    rows = f"C1,a\n\n,b\nC C,c\nCCé,d\n{'C' * 20_001},e\nC,f\n"
    graphs = load(write(f"SMILES of batch 3\nsmiles,y\n{rows}"))
    bad = "invalid SMILES"
    assert graphs.status.tolist() == [bad, "empty SMILES", bad, bad, "SMILES too long", "ok"]
    assert (graphs.sizes.tolist(), "".join(graphs.labels)) == ([0] * 5 + [1], "abcdef")
    assert capfd.readouterr().err == ""


def test_an_empty_cell_is_a_row_in_a_table_of_one_column(write):
    assert load(write('smiles\nC\n""\n \nCC\n')).sizes.tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("text", "options", "id_and_label"),
    [
        ("BBBP,smiles\n1,C", {}, ("1", "1")),
        (",Name,Canonical SMILES,active,Remarks\n0,x,C,yes,", {}, ("1", "yes")),
        ("ID\tsmiles\tmass\tLabel\n007\tC\t16\tNone", {}, ("007", "None")),
        ("compound_id,smiles\nNA,C", {}, ("NA", None)),
        ("smiles,a,b\nC,1,2", {"labelled": False}, ("1", None)),
        ("smiles\nC", {"labelled": False, "label_column": "a"}, ("1", None)),
        (
            "m;k;a;b\nC;1e5;1;2",
            {"smiles_column": "M", "id_column": "k", "label_column": "b"},
            ("1e5", "2"),
        ),
    ],
)
def test_columns_are_found_by_name(write, text, options, id_and_label):
    graphs = load(write(text), **options)
    assert (graphs.ids[0], graphs.labels[0]) == id_and_label
    assert graphs.smiles.tolist() == ["C"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("smiles,a,b\nC,1,2", {}, "--label-column: a, b"),
        ("a_smiles,b_smiles\nC,C", {}, "--smiles-column: a_smiles, b_smiles"),
        ("mol,y\nC,1", {}, "--smiles-column"),
        ("smiles,y\nC,1", {"label_column": "z"}, "'z', but the columns are smiles, y"),
        ("smiles,y\n", {}, "no rows"),
        ("id,smiles\na,C\nb,C\na,N", {}, "line 4: the id 'a' is also on line 2"),
        ("id,smiles\n,C", {}, "line 2: the id is blank"),
    ],
)
def test_unclear_tables_are_refused(write, text, options, message):
    with pytest.raises(InputError, match=message):
        load(write(text), **options)


def test_chunks_continue_their_ids_and_join_up(write, monkeypatch):
    monkeypatch.setattr(molecule_tables, "CHUNK_ROWS", 2)
    path = write("smiles,y\nx,1.0\nx,0\nCC,1\n")
    assert [chunk.ids.tolist() for chunk in stream(path)] == [["1", "2"], ["3"]]
    assert load(path).labels.tolist() == ["1", "0", "1"]


def test_without_rdkit_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    with pytest.raises(InputError, match="pip install rdkit"):
        from_smiles(["C"])


def test_public_tables(real_data):
    graphs = load(real_data / "BBBP.csv")
    assert (len(graphs), set(graphs.labels)) == (2050, {"0", "1"})
    assert 0 < (~graphs.usable).sum() < 20
    with pytest.raises(InputError, match="--label-column: activity, HIV_active"):
        load(real_data / "HIV.csv")
    assert next(stream(real_data / "HIV.csv", labelled=False)).usable.mean() > 0.99


def test_logp_and_refractivity_are_those_of_rdkit_whatever_was_read_before():
    from rdkit.Chem import Crippen, MolFromSmiles

    ends = "O", "N", "Cl", "C(=O)O", "C(=O)[O-]", "C(N)=O", "c1ccncc1", "S(=O)(=O)O", "[2H]", "C=O"
    smiles = [f"{a}{b}" for a in ("C", "c1ccccc1", "C=C", "CO", "CN", "OC(=O)") for b in ends]
    molecules = list(map(MolFromSmiles, smiles))
    expected = [[Crippen.MolLogP(m), Crippen.MolMR(m)] for m in molecules]
    singly = GraphSet.concatenate([from_smiles([s], parents=False) for s in smiles])
    for read in (singly, from_smiles(smiles, parents=False)):
        np.testing.assert_allclose(read.descriptors[:, :2], expected, atol=1e-3)
