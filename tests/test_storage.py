import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from jaxsemi import FewShotClassifier, GraphClassifier, InputError, load, predict_run
from jaxsemi.cli.main import main
from tests.fixtures.own_module import MeanOfMessages

RELEASED = Path(__file__).parent / "fixtures"
FIRST, SECOND = RELEASED / "format-1", RELEASED / "format-2"
MODEL = FIRST / "model.npz"
NODES = {"payments": "accounts.csv", "rings": "ring-nodes.csv"}


def test_released_models_open_and_predict_as_they_did():
    """Never renew these files: add a folder for a new format, and a migration for the old."""
    graphs = load(FIRST / "edges.csv", nodes=FIRST / "nodes.csv")
    expected = json.loads((FIRST / "probabilities.json").read_text())
    for name, probabilities in expected.items():
        predicted = GraphClassifier.load(FIRST / name).predict_proba(graphs)
        np.testing.assert_allclose(predicted, probabilities, atol=1e-4)


@pytest.mark.parametrize(
    ("data", "nodes"),
    [
        (SECOND / "molecules.csv", None),
        (FIRST / "payments.csv", FIRST / "accounts.csv"),
        (FIRST / "shapes.csv", None),
    ],
)
def test_models_of_the_second_format_predict_as_recorded(data, nodes, tmp_path):
    predict_run(SECOND / f"{data.stem}.npz", data, out := tmp_path / "now.csv", nodes=nodes)
    then = pd.read_csv(SECOND / f"{data.stem}-predicted.csv")
    pd.testing.assert_frame_equal(pd.read_csv(out), then, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    "name",
    [f"{p.parent.name}/{p.stem}" for p in sorted(FIRST.glob("*/*.npz")) if p.stem != "model"],
)
def test_every_kind_of_released_model_predicts_as_recorded(name, tmp_path):
    data, expected = name.split("/")[0], np.load(FIRST / "expected.npz")
    graphs = load(FIRST / f"{data}.csv", nodes=FIRST / NODES[data] if data in NODES else None)
    kind = FewShotClassifier if "few-shot" in name else GraphClassifier
    kind.load(FIRST / f"{name}.npz", [MeanOfMessages()]).save(tmp_path / "again.npz")
    model = kind.load(tmp_path / "again.npz", [MeanOfMessages()])

    def check(what, found):
        found = found.toarray() if sp.issparse(found) else found
        np.testing.assert_allclose(found, expected[f"{name}:{what}"], atol=1e-4, rtol=1e-4)

    check("probabilities", model.predict_proba(graphs))
    if kind is GraphClassifier:
        check("embeddings", model.transform(graphs))
    else:
        check("adapted-again", model.adapt(graphs[:8], unlabelled=graphs[8:]).predict_proba(graphs))


def test_a_released_run_still_predicts_and_gives_its_labels(tmp_path, monkeypatch):
    monkeypatch.setattr("jaxsemi.cli.main._log_to_stderr", lambda: None)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FIRST / "run", "run")
    shutil.copy(FIRST / "molecules.csv", ".")
    main(["predict", "run", "molecules.csv", "--out", "again.csv"])
    labels = "--labels run/predictions.csv --labels run/label_next.csv"
    main(f"fit molecules.csv {labels} --method structure --out next".split())
    then, now, refit = map(
        pd.read_csv, ("run/predictions.csv", "again.csv", "next/predictions.csv")
    )
    pd.testing.assert_frame_equal(now.drop(columns="label"), then.drop(columns="label"), atol=1e-4)
    pd.testing.assert_series_equal(refit.label, then.label)


def altered(tmp_path, change):
    with zipfile.ZipFile(MODEL) as source, zipfile.ZipFile(tmp_path / "model", "w") as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return tmp_path / "model"


def test_a_newer_format_is_refused(tmp_path):
    path = altered(tmp_path, lambda _, data: data.replace(b'version": 1', b'version": 99'))
    with pytest.raises(InputError, match=r"format 99.*Upgrade jaxsemi"):
        GraphClassifier.load(path)


def test_damage_anywhere_is_refused(tmp_path):
    whole = MODEL.read_bytes()
    with zipfile.ZipFile(MODEL) as archive:
        inside = archive.infolist()[3].header_offset - 1
    flipped = whole[:inside] + bytes([whole[inside] ^ 1]) + whole[inside + 1 :]
    for damaged in (b"", b"id,label\n", whole[: len(whole) // 2], flipped):
        (tmp_path / "model").write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            GraphClassifier.load(tmp_path / "model")


def test_loading_builds_no_foreign_type_and_reads_no_pickle(tmp_path):
    np.save(pickled := io.BytesIO(), np.array([print], object))
    for change in (
        lambda _, data: data.replace(b'"record": "Schema"', b'"record": "Popen"'),
        lambda name, data: pickled.getvalue() if name == "0.npy" else data,
    ):
        with pytest.raises(InputError, match="damaged"):
            GraphClassifier.load(altered(tmp_path, change))


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(InputError, match="There is no model"):
        GraphClassifier.load(tmp_path)


@pytest.mark.parametrize("name", ["molecules/three-view", "molecules/structure", "molecules/paper"])
def test_a_released_model_can_be_explained(name):
    graphs = load(FIRST / "molecules.csv")
    found = GraphClassifier.load(FIRST / f"{name}.npz").explain(graphs)  # with their salts
    assert len(found) == 152 and found.contribution.std() > 0


def test_a_saved_model_does_not_depend_on_the_clock(tmp_path):
    GraphClassifier.load(MODEL).save(tmp_path / "again.npz")
    with zipfile.ZipFile(tmp_path / "again.npz") as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
