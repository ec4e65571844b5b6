import json
import os
import socket
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

from jaxsemi import METHODS
from jaxsemi.training import hosts
from jaxsemi.training.settings import Settings


def test_inspect_counts(jaxsemi, molecules):
    status, out, _ = jaxsemi("inspect molecules.csv --json")
    counts = json.loads(out)
    assert status == 0 and (counts["graphs"], counts["nodes"], counts["edges"]) == (25, 180, 156)
    assert counts["classes"] == {"-1": 6, "=amine": 6} and counts["unlabelled"] == 13
    assert "self loops dropped" in jaxsemi("inspect molecules.csv")[1]


def test_evaluate_prints_a_table_or_json(jaxsemi):
    command = "evaluate MiniGC --seeds 2 --method structure wl-svm"
    status, out, messages = jaxsemi(command)
    assert status == 0 and "±" in out and "ROC-AUC" in out and "left" in messages
    result = json.loads(jaxsemi(f"{command} --json")[1])
    assert list(result["results"]) == ["structure", "wl-svm"] and result["devices"] == 1
    assert min(result["results"]["structure"]["accuracy"]) > 0.9


@pytest.mark.parametrize(
    "command",
    [
        "evaluate missing.csv",
        "evaluate MiniGC --seeds 0",
        "evaluate MiniGC --method magic",
        "evaluate MiniGC --split scaffold",
        "evaluate MiniGC --process-id 0",
        "evaluate MiniGC --no-such-flag",
        "predict nowhere MiniGC --out out.csv",
    ],
)
def test_bad_input_exits_with_2(jaxsemi, command):
    status, out, messages = jaxsemi(command)
    assert (status, out) == (2, "") and messages


@pytest.mark.parametrize("command", ["fit", "evaluate"])
def test_help_lists_every_setting_and_method(jaxsemi, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    out = jaxsemi(f"{command} --help")[1]
    assert all(f"--{field.name.replace('_', '-')}" in out for field in fields(Settings))
    assert all(method in out for method in METHODS)


def imported_by(words):
    command = [sys.executable, "-X", "importtime", "-m", "jaxsemi", *words.split()]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.split()[-1] for line in lines if line.strip()}


def test_help_imports_no_heavy_library():
    assert not {"jax", "numpy"} & imported_by("fit --help")


def test_inspect_and_the_structure_view_never_import_jax(molecules):
    for words in (
        "inspect molecules.csv",
        "fit molecules.csv --out run --method structure --cross-validate",
        "predict run molecules.csv --out out.csv",
    ):
        assert "jax" not in imported_by(words)


def test_a_seed_gives_the_same_result_on_any_device_and_host(molecules):
    def start(flags="", devices=1):
        command = "evaluate molecules.csv --method gin --label-rate 0.4 --epochs 4 --seeds 3 --json"
        words = [sys.executable, "-m", "jaxsemi", *f"{command} --alpha-gin 1 {flags}".split()]
        env = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices)}
        return subprocess.Popen(words, env=env, stdout=subprocess.PIPE, text=True)

    def result(process):
        out = json.loads(process.communicate(timeout=300)[0])
        return out["devices"], out["results"]["gin"]["calibration_error"]

    devices, expected = result(start())
    assert devices == 1 and len(set(expected)) == 3
    # XLA fuses a program for several devices in another way, which moves the last bits.
    assert result(start(devices=2)) == (2, pytest.approx(expected, abs=1e-5))

    with socket.create_server(("127.0.0.1", 0)) as free:
        cluster = f"--coordinator 127.0.0.1:{free.getsockname()[1]} --num-processes 2"
    first, second = (start(f"{cluster} --process-id {host}") for host in (0, 1))
    try:
        assert result(first) == (2, expected)
        assert second.communicate(timeout=300)[0] == "" and second.returncode == 0
    finally:
        first.kill()
        second.kill()


@pytest.mark.parametrize(
    ("environment", "tpu", "joins"),
    [
        ({"SLURM_STEP_NUM_TASKS": "4"}, False, True),
        ({"SLURM_STEP_NUM_TASKS": "1"}, False, False),
        ({"SLURM_NTASKS": "4"}, False, False),
        ({}, True, True),
    ],
)
def test_clusters_are_detected(monkeypatch, environment, tpu, joins):
    calls = []
    monkeypatch.setattr("jax.distributed.initialize", lambda **_: calls.append("joined"))
    monkeypatch.setattr(hosts, "find_spec", lambda name: tpu)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert hosts.join_cluster(None, None, None)
    assert calls == ["joined"] * joins


@pytest.mark.parametrize(("tasks", "gpus"), [("2", [0, 1, 2, 3]), ("4", [0, 2]), ("8", [0])])
def test_under_slurm_the_tasks_of_a_node_share_all_its_gpus(monkeypatch, tasks, gpus):
    calls = []
    monkeypatch.setattr("jax.distributed.initialize", lambda **options: calls.append(options))
    for name, value in {"STEP_NUM_TASKS": tasks, "STEP_NUM_NODES": "2", "LOCALID": "0"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6,7")
    hosts.join_cluster(None, None, None)
    assert calls == [{"local_device_ids": gpus}]


def test_libtpu_without_a_tpu_stops_nothing(monkeypatch):
    def unreachable():
        raise ConnectionError

    monkeypatch.setattr("jax.distributed.initialize", unreachable)
    monkeypatch.setattr(hosts, "find_spec", lambda name: True)
    assert hosts.join_cluster(None, None, None)


def test_version(jaxsemi):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert jaxsemi("--version") == (0, f"jaxsemi {project['version']}\n", "")


@pytest.mark.parametrize("command", ["evaluate MiniGC", "fewshot mini-MGCD"])
def test_a_missing_library_is_named_before_any_method_runs(jaxsemi, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "gensim", None)
    status, _, messages = jaxsemi(f"{command} --method structure skipgram")
    assert status == 2 and "install_gensim" in messages and "structure" not in messages
