import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock

FIT = "fit molecules.csv --out run --method structure"
RUN = Path("run")

pytestmark = pytest.mark.usefixtures("molecules")


def contents(folder):
    return {
        path.name: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.iterdir()
        if path.is_file()
    }


def test_fit_writes_a_row_for_each_graph_in_order(jaxsemi, rows):
    status, out, _ = jaxsemi(f"{FIT} --embeddings --cross-validate")
    assert status == 0 and "leave-one-out" in out and "5-fold cross-validation" in out
    bad, *good = rows(RUN / "predictions.csv")
    assert list(bad)[:7] == [
        "id",
        "prediction",
        "confidence",
        "p_-1",
        "p_=amine",
        "label",
        "status",
    ]
    assert (bad["id"], bad["prediction"], bad["confidence"]) == ("007", "", "")
    assert bad["status"] != "ok" and {row["status"] for row in good} == {"ok"}
    assert [row["prediction"] for row in good] == ["-1", "'=amine"] * 12
    assert [row["id"] for row in rows(RUN / "embeddings.csv")][:3] == ["007", "o1", "n1"]


def test_a_finished_fit_is_left_alone(jaxsemi):
    first = jaxsemi(FIT)
    before = contents(RUN)
    status, out, messages = jaxsemi(FIT)
    assert (status, out) == (0, first[1]) and "Nothing was changed" in messages
    assert contents(RUN) == before


def test_other_data_or_settings_are_refused_unless_asked(jaxsemi, molecules):
    jaxsemi(FIT)
    before = contents(RUN)
    assert "other seed" in jaxsemi(f"{FIT} --seed 1")[2]
    molecules.write_text(molecules.read_text().replace("o2,CCO", "o2,CCCl"))
    status, _, messages = jaxsemi(FIT)
    assert status == 2 and "other graphs" in messages and contents(RUN) == before
    assert jaxsemi(f"{FIT} --overwrite")[0] == 0


def test_a_folder_of_other_files_is_refused_and_never_emptied(jaxsemi):
    RUN.mkdir()
    (RUN / "notes.txt").write_text("mine")
    assert "holds other files" in jaxsemi(FIT)[2]
    assert jaxsemi(f"{FIT} --overwrite")[0] == 0
    assert (RUN / "notes.txt").read_text() == "mine"


def test_suggestions_can_be_filled_in_and_passed_back_but_never_lost(jaxsemi, rows):
    Path("first.csv").write_text("id,label\no1,-1\nn1,=amine\n")
    jaxsemi(f"{FIT} --labels first.csv")
    name, sheet = rows(RUN / "label_next.csv")[0]["id"], RUN / "label_next.csv"
    sheet.write_text(sheet.read_text().replace(f"\n{name},,", f"\n{name},-1,"))
    both = "--labels first.csv --labels run/label_next.csv"
    for again in (f"{FIT} --overwrite", f"{FIT} {both} --overwrite"):
        status, _, messages = jaxsemi(again)
        assert status == 2 and "your own work" in messages
    assert jaxsemi(f"fit molecules.csv --out next --method structure {both}")[0] == 0
    labelled = {row["id"] for row in rows(Path("next/predictions.csv")) if row["label"]}
    assert labelled == {"o1", "n1", name}


def test_bad_labels_leave_no_output(jaxsemi):
    Path("labels.csv").write_text("id,label\no1,a\nzz,b\n")
    status, out, messages = jaxsemi(f"{FIT} --labels labels.csv")
    assert (status, out) == (2, "") and "line 3" in messages and "'zz'" in messages
    assert not RUN.exists()


def test_a_full_disk_is_named_and_costs_no_finished_run(jaxsemi, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    jaxsemi(FIT)
    before = contents(RUN)
    with monkeypatch.context() as patch:
        patch.setattr("jaxsemi.runs.fitting.rows_of", lambda *_: map(full, [0]))
        status, _, messages = jaxsemi(f"{FIT} --seed 1 --overwrite")
    assert status == 2 and "No space left" in messages and "predictions.csv" in messages
    assert contents(RUN) == before
    assert jaxsemi(f"{FIT} --seed 1 --overwrite")[0] == 0 and contents(RUN).keys() == before.keys()


def test_a_swap_that_was_cut_short_is_completed(jaxsemi, monkeypatch):
    def die_at_the_report(path, target, replace=Path.replace):
        if target == RUN / "report.html":
            raise KeyboardInterrupt
        return replace(path, target)

    jaxsemi(FIT)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", die_at_the_report)
        assert jaxsemi(f"{FIT} --seed 1 --overwrite")[0] == 130
    assert "Nothing was changed" in jaxsemi(f"{FIT} --seed 1")[2]
    assert "seed 1" in (RUN / "report.html").read_text()


@pytest.mark.parametrize("name", ["predictions.csv", "model.npz", "report.html"])
def test_the_same_command_mends_a_damaged_file_and_keeps_edits(jaxsemi, name):
    jaxsemi(FIT)
    whole, sheet = (RUN / name).read_bytes(), RUN / "label_next.csv"
    (RUN / name).write_bytes(whole[: len(whole) // 2])
    sheet.write_text(edited := sheet.read_text().replace(",,", ",-1,"))
    status, _, messages = jaxsemi(FIT)
    assert status == 0 and f"made again: {name}" in messages and sheet.read_text() == edited
    assert len((RUN / name).read_bytes()) == len(whole)
    assert jaxsemi("predict run molecules.csv --out out.csv")[0] == 0


@pytest.mark.parametrize("record", [None, "{", '{"identity": {}}'])
@pytest.mark.parametrize("name", ["predictions.csv", "label_next.csv"])
def test_an_edited_table_survives_whatever_became_of_the_record(jaxsemi, name, record):
    jaxsemi(FIT)
    (RUN / name).write_text(edited := (RUN / name).read_text().replace(",,", ",mine,"))
    if record:
        (RUN / "run.json").write_text(record)
    jaxsemi(f"{FIT} --seed 1 --overwrite")
    assert edited.encode() in [data for data, _ in contents(RUN).values()]


def test_a_second_fit_into_one_folder_is_refused(jaxsemi):
    RUN.mkdir()
    with FileLock(RUN / ".lock"):
        status, _, messages = jaxsemi(f"{FIT} --overwrite")
    assert status == 2 and "Another fit" in messages and jaxsemi(FIT)[0] == 0


@pytest.mark.parametrize("out", ["run/model.npz", "run/label_next.csv", "molecules.csv", "-"])
def test_predict_never_replaces_its_model_or_input(jaxsemi, out):
    jaxsemi(FIT)
    before = contents(RUN) | contents(Path())
    assert jaxsemi(f"predict run molecules.csv --out {out} --overwrite")[0] == 2
    assert contents(RUN) | contents(Path()) == before


def test_the_loop_adds_round_after_round_and_other_tables_replace(jaxsemi, rows):
    def labels(run):
        return {
            row["id"]: row["label"] for row in rows(Path(run, "predictions.csv")) if row["label"]
        }

    jaxsemi(FIT)
    first, header = labels("run"), "id,label,prediction,confidence\n"
    Path("one.csv").write_text(f"{header}o2,-1,-1,0.9\no4,=amine,-1,0.9\no6,,-1,0.9\n")
    Path("two.csv").write_text(f"{header}o4,-1,-1,0.9\n")
    _, _, messages = jaxsemi(f"{FIT} --labels one.csv --labels two.csv --overwrite")
    assert labels("run") == first | {"o2": "-1", "o4": "-1"} and "corrects 1 " in messages
    Path("few.csv").write_text("id,label\no2,a\nn2,b\n")
    _, _, messages = jaxsemi(f"{FIT} --labels few.csv --overwrite")
    assert (
        labels("run") == {"o2": "a", "n2": "b"}
        and "12 labels in the data are set aside" in messages
    )


def test_a_damaged_compiled_program_is_replaced(tmp_path):
    code = "import jaxsemi; jaxsemi.keep_compiled_programs(); import jax; print(jax.jit(abs)(-2))"
    env = {k: v for k, v in os.environ.items() if "CACHE" not in k}
    env |= {"JAXSEMI_CACHE": "~/kept", "HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=env, check=True)
    [entry] = tmp_path.glob("kept/compiled/*abs*-cache")
    entry.write_bytes(b"damaged")
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"2\n", b"") and entry.stat().st_size > 100


def test_predict_keeps_rows_and_overwrites_nothing_unasked(jaxsemi, rows):
    jaxsemi(FIT)
    Path("new.csv").write_text("smiles\nCC(C)CCO\nnonsense\nCC(C)CCN\n")
    command = "predict run new.csv --out out.csv --embeddings vectors.csv"
    assert jaxsemi(command)[0] == jaxsemi(command)[0] == 0
    assert [row["prediction"] for row in rows(Path("out.csv"))] == ["-1", "", "'=amine"]
    assert len(rows(Path("vectors.csv"))) == 3
    assert "--overwrite" in jaxsemi("predict run molecules.csv --out out.csv")[2]
    assert jaxsemi("predict run new.csv --out new.csv --overwrite")[0] == 2
    assert len(rows(Path("out.csv"))) == 3
    assert jaxsemi("predict run molecules.csv --out out.csv --overwrite")[0] == 0


@pytest.mark.parametrize("method", ["rgm", "wl-svm"])
def test_vectors_that_fit_no_table_are_refused_before_any_work(jaxsemi, method):
    fit = f"fit molecules.csv --out run --method {method}"
    status, _, messages = jaxsemi(f"{fit} --embeddings")
    assert status == 2 and "too wide" in messages and not RUN.exists()
    assert jaxsemi(fit)[0] == 0
    assert "too wide" in jaxsemi("predict run molecules.csv --out p.csv --embeddings e.csv")[2]


def test_a_killed_fit_resumes_to_the_same_predictions():
    def fit(out):
        flags = f"--out {out} --method paper --epochs 400 --width 8 --alpha-gin 1 --clusters 2"
        eager = (
            "import jaxsemi.training.loop as l; l.CHECKPOINT_SECONDS = 0; import jaxsemi.__main__"
        )
        return [sys.executable, "-c", eager, "fit", "molecules.csv", *flags.split()]

    with subprocess.Popen(fit("killed"), stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not Path("killed/checkpoint.msgpack").exists():
            time.sleep(0.005)
        process.kill()
    assert "files" not in json.loads(Path("killed/run.json").read_text())
    assert b"Resuming" in subprocess.run(fit("killed"), check=True, capture_output=True).stderr
    subprocess.run(fit("whole"), check=True, capture_output=True)
    assert set(contents(Path("killed"))) == set(contents(Path("whole")))
    assert Path("killed/predictions.csv").read_text() == Path("whole/predictions.csv").read_text()
