import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from jaxsemi import GraphClassifier, InputError, load

RELEASED = Path(__file__).parent / "fixtures"
MODEL = RELEASED / "format-1" / "model.npz"


@pytest.mark.parametrize("folder", sorted(RELEASED.glob("format-*")), ids=lambda path: path.name)
def test_released_models_open_and_predict_as_they_did(folder):
    """Never renew these files: add a folder for a new format, and a migration for the old."""
    graphs = load(folder / "edges.csv", nodes=folder / "nodes.csv")
    expected = json.loads((folder / "probabilities.json").read_text())
    for name, probabilities in expected.items():
        predicted = GraphClassifier.load(folder / name).predict_proba(graphs)
        np.testing.assert_allclose(predicted, probabilities, atol=1e-4)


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
