import csv
import logging

import pytest

from jaxsemi.cli.main import main


@pytest.fixture
def jaxsemi(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder. Gives its exit status, output and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("jaxsemi"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("jaxsemi"), "propagate", True)

    def run(command):
        status = 0
        try:
            main(command.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def rows():
    def read(path):
        with path.open(newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def molecules(tmp_path, monkeypatch):
    """Alcohols and amines, half of them labelled, and one SMILES that is none."""
    monkeypatch.chdir(tmp_path)
    lines = ["id,smiles,label", "007,C1CC,"]
    for n in range(1, 13):
        lines += [f"o{n},{'C' * n}O,{'-1' * (n % 2)}", f"n{n},{'C' * n}N,{'=amine' * (n % 2)}"]
    (tmp_path / "molecules.csv").write_text("\n".join(lines))
    return tmp_path / "molecules.csv"
