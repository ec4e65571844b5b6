import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[1] / "experiments"
NAMES = [
    *("typical", "fewshot", "ablation", "sensitivity", "label_efficiency"),
    *("generalisation", "molecules", "grid_search", "trust", "assays", "hits"),
]


def run(name, out, *flags):
    command = [sys.executable, SCRIPTS / f"{name}.py", "--out", out, *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return (out / f"{name}.csv").read_text().splitlines()


@pytest.mark.parametrize("name", NAMES)
def test_a_quick_run_writes_rows_and_a_table(name, tmp_path):
    assert len(run(name, tmp_path, "--quick")) > 2
    assert "| Data set |" in (tmp_path / f"{name}.md").read_text("utf-8")


def test_differences_are_paired_by_seed(tmp_path):
    accuracies = {"paper": [0.70, 0.80, 0.90], "no JS": [0.69, 0.78, 0.87, 0.5]}
    rows = [
        f"A,0.1,{variant},100,{seed},{accuracy}"
        for variant, seeds in accuracies.items()
        for seed, accuracy in enumerate(seeds)
    ]
    header = "dataset,rate,variant,epochs,seed,accuracy"
    (tmp_path / "ablation.csv").write_text("\n".join([header, *rows]))
    run("ablation", tmp_path, "--seeds", "0")
    # -1, -2 and -3 have a deviation of 1, and t(0.975, 2) / sqrt(3) = 2.48.
    line = "| A | 10% | 100 | no JS | 71.0 ± 15.8 (4) | -2.0 [-4.5, +0.5] |"
    assert line in (tmp_path / "ablation.md").read_text("utf-8")


def test_a_restarted_script_runs_only_what_is_missing(tmp_path):
    first = run("typical", tmp_path, "--quick", "--methods", "structure")
    second = run("typical", tmp_path, "--quick", "--methods", "structure", "wl-svm")
    assert second[:-1] == first and ",wl-svm," in second[-1]
