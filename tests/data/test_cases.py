"""Files as people export them. The SMILES in coins-*.csv are from MoleculeNet's Lipophilicity."""

import gzip
import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

from jaxsemi import GraphPredictor, InputError, load, relabel
from jaxsemi.data.labels import are_measurements

CASES = Path(__file__).parents[1] / "fixtures" / "cases"


@pytest.fixture(autouse=True)
def messages(caplog):
    caplog.set_level(logging.INFO, "jaxsemi")


def test_labels_entered_twice_give_the_same_estimate(caplog):
    once, twice = (GraphPredictor().fit(load(CASES / f"coins-{n}.csv")) for n in ("once", "twice"))
    pd.testing.assert_frame_equal(once.estimate_, twice.estimate_)
    assert once.estimate_.value["accuracy"] < 0.65 and "not clearly better" in caplog.text
    assert "are copies of others, and count once" in caplog.text


def test_ids_under_another_name_are_used():
    found, named = (
        relabel(load(CASES / "sample-id.csv", id_column=name), [CASES / "sample-id-labels.csv"])
        for name in (None, "Sample ID")
    )
    assert found.labels.tolist() == named.labels.tolist() and found.labels[0] == "polar"


def test_a_column_that_could_be_the_ids_is_named(write):
    data, labels = write("No.,smiles\n2,CO\n1,CN\n"), [write("id,label\n1,a\n", "l.csv")]
    with pytest.raises(InputError, match=r"column 'No\.'.*--id-column"):
        relabel(load(data, labelled=False), labels)
    assert relabel(load(data, ignore_column="No."), labels).labels.tolist() == ["a", None]


def test_letter_case_and_placeholders_make_no_class(caplog):
    for name in ("letter-case", "placeholders"):
        assert len(set(load(CASES / f"{name}.csv").labels) - {None}) == 2
    assert "count as missing ('nd': " in caplog.text
    assert "nd" in load(CASES / "placeholders.csv", missing=["x"]).labels


@pytest.mark.parametrize(
    "word", ["NA", "N/A", "#N/A", "n.d.", "?", "-", "Not  tested", "inconclusive"]
)
def test_placeholders_and_spellings(write, word):
    cells = [word, "None", "TRUE", "True", "True", "1.0", "1", '"a\nb"']
    graphs = load(write("smiles,label\n" + "".join(f"C,{cell}\n" for cell in cells)))
    assert graphs.labels.tolist() == [None, "None", "True", "True", "True", "1", "1", "a b"]


def test_ids_that_lost_their_zeros_are_matched():
    graphs = relabel(load(CASES / "zeros.csv"), [CASES / "zeros-labels.csv"])
    labels = dict(zip(graphs.ids, graphs.labels, strict=True))
    assert labels["00222"] == labels["00001"] == "polar"


@pytest.mark.parametrize(
    ("labels", "measured"),
    [
        ([0.5, 1.7, 2.2], True),
        ([">10", "3", "4"], True),
        ([120, 45, 3000, 77, 810, 12], True),
        (["1,250.5", "3.25", "12,000", "(0.5)"], True),  # and then refused, by the cell
        ([0, 1] * 20, False),
        (list(range(30)), False),
        ([0.5, 1.5, 2.5] * 10, False),
        (["007", "012", "344"], False),
        (["1a", "1b", "2a"], False),
    ],
)
def test_measurements_are_told_from_classes(labels, measured):
    assert are_measurements(labels) == measured


def test_typographic_numbers(write):
    assert load(write("smiles,y\nC,\u22120.5\nN,\uff12.\uff15\n")).labels.tolist() == [
        "-0.5",
        "2.5",
    ]


def test_the_only_other_column_may_hold_measurements():
    graphs = load(CASES / "ic50.csv")
    assert "lower" in GraphPredictor().fit(graphs).predict_frame(graphs)


def test_a_chembl_export(write):
    graphs, sheet = load(CASES / "chembl.csv"), pd.read_csv(CASES / "chembl.csv", sep=";")
    assert graphs.ids.tolist() == sheet["Molecule ChEMBL ID"].tolist()
    assert (
        graphs.labels[:2].tolist() == ["20.0", ">10000.0"] and "Molecular Weight" in graphs.unused
    )
    assert GraphPredictor().fit(graphs).estimate_.value["spearman"] > 0.5
    with pytest.raises(InputError, match=r"Standard Units is 'nM' here, but 'uM'"):
        load(write((CASES / "chembl.csv").read_text().replace('"nM"', '"uM"', 1)))


def test_a_pubchem_table():
    graphs = load(CASES / "pubchem.csv")
    assert graphs.usable.all() and graphs.ids[0] == "5000"
    assert set(graphs.labels) == {"Active", "Inactive", None}


@pytest.mark.parametrize(("name", "first"), [("header", "Z0"), ("no-header", "m0")])
def test_smiles_files(name, first):
    graphs = load(CASES / f"{name}.smi")
    assert (len(graphs), graphs.ids[0], set(graphs.labels)) == (
        4,
        first,
        {None},
    ) and graphs.usable.all()


def test_a_gephi_table():
    graphs = load(CASES / "gephi-edges.csv")
    assert graphs.schema[:4] == ((), (), False, ("weight",))
    assert (graphs.ids[0], graphs.direction, graphs.unused) == ("g0", 0, ("Id", "timeset"))


@pytest.mark.parametrize(
    ("data", "nodes", "message"),
    [
        ("edges.csv", "nodes-units.csv", "has the unit 'kg'"),
        ("edges.csv", "nodes-thousands.csv", "'1.021', which is ambiguous"),
        ("tu-local-numbering", None, "numbered from 1 across the whole set"),
    ],
)
def test_what_is_ambiguous_is_named(data, nodes, message):
    with pytest.raises(InputError, match=message):
        load(CASES / data, nodes=nodes and CASES / nodes)


def test_mostly_invalid_smiles_and_a_late_header(write):
    with pytest.raises(InputError, match="nor is most of its column"):
        load(write("smiles,y\n" + "CCO ethanol,1\n" * 9))
    assert len(load(write("note\n" * 80 + "smiles,y\nC,1\n"))) == 1
    with pytest.raises(InputError, match="first 500 lines"):
        load(write("note\n" * 600 + "smiles,y\nC,1\n"))


def test_a_giant_ring_is_refused_by_its_status(write):
    assert load(write(f"smiles\nC1{'C' * 10_000}1\n")).status.tolist() == ["SMILES too long"]


SHEET = pd.DataFrame(
    {
        "id": [7, 8, 9],
        "smiles": ["C[C@H](N)C(=O)O", "C/C=C\\CO", "c1ccccc1Cl"],
        "pIC50": [5.25, None, 7],
    }
)


def as_sdf(path):
    with Chem.SDWriter(str(path)) as writer:
        for name, smiles, value in SHEET.itertuples(index=False):
            (molecule := Chem.MolFromSmiles(smiles)).SetProp("_Name", str(name))
            if value == value:
                molecule.SetDoubleProp("pIC50", value)
            writer.write(molecule)


FORMS = {
    "a.csv.gz": lambda path: SHEET.to_csv(path, index=False),
    "a.csv": lambda path: SHEET.to_csv(path, index=False, sep=";", decimal=","),
    "a.xlsx": lambda path: SHEET.to_excel(path, index=False, startrow=2),
    "a.parquet": SHEET.to_parquet,
    "a.smi": lambda path: SHEET[["smiles", "id", "pIC50"]].to_csv(path, index=False, sep=" "),
    "a.sdf": as_sdf,
}


@pytest.mark.parametrize("name", FORMS)
def test_one_sheet_in_every_form(tmp_path, name):
    FORMS[name](tmp_path / name)
    found, expected = load(tmp_path / name), load(SHEET)
    assert found.ids.tolist() == expected.ids.tolist() == ["7", "8", "9"]
    assert [label and float(label) for label in found.labels] == [5.25, None, 7]
    np.testing.assert_array_equal(found.descriptors, expected.descriptors)
    assert found.stereo.tolist() == expected.stereo.tolist() and found.stereo.any()


def test_an_ogb_folder(tmp_path, edges_of):
    files = {"num-node-list": "3\n2", "num-edge-list": "2\n1", "edge": "0,1\n2,1\n1,0"}
    files |= {"node-feat": "5,0\n5,1\n7,0\n5,0\n6,0", "graph-label": "1,\n0,1"}
    (tmp_path / "raw").mkdir()
    for name, text in files.items():
        (tmp_path / "raw" / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode()))
    graphs = load(tmp_path)
    assert edges_of(graphs) == [(0, 1), (1, 2), (3, 4)] and graphs.node_labels.shape == (5, 2)
    assert graphs.labels.tolist() == [["1", None], ["0", "1"]]


def test_a_tiny_file_cannot_ask_for_millions_of_graphs(write):
    write("1, 2\n", "set/T_A.txt")
    with pytest.raises(InputError, match="far fewer nodes"):
        load(write("1\n1\n19000000\n", "set/T_graph_indicator.txt").parent)


def test_measurements_may_replace_the_classes_of_a_tu_set(write):
    write("1, 2\n3, 4\n4, 5\n", "set/T_A.txt"), write("0\n1\n0\n", "set/T_graph_labels.txt")
    graphs = load(write("1\n1\n2\n2\n2\n3\n", "set/T_graph_indicator.txt").parent)
    graphs = relabel(graphs, [write("id,label\n1,0.5\n2,1.7\n3,2.2\n")])
    assert "rmse" in GraphPredictor().fit(graphs).estimate_.index
