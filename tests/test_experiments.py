import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[1] / "experiments"
NAMES = [
    *("typical", "fewshot", "ablation", "sensitivity", "label_efficiency"),
    *("generalisation", "molecules", "grid_search", "advice"),
]


def run(name, out, *flags):
    command = [sys.executable, SCRIPTS / f"{name}.py", "--quick", "--out", out, *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return (out / f"{name}.csv").read_text().splitlines()


@pytest.mark.parametrize("name", NAMES)
def test_a_quick_run_writes_rows_and_a_table(name, tmp_path):
    assert len(run(name, tmp_path)) > 2
    assert "| Data set |" in (tmp_path / f"{name}.md").read_text("utf-8")


def test_a_restarted_script_runs_only_what_is_missing(tmp_path):
    first = run("typical", tmp_path, "--methods", "structure")
    second = run("typical", tmp_path, "--methods", "structure", "wl-svm")
    assert second[:-1] == first and ",wl-svm," in second[-1]
