import os
from pathlib import Path

import pandas as pd
import pytest

from jaxsemi import GraphClassifier
from jaxsemi.workers import dask_cluster, spread_out

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("molecules")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as local:
        yield local.scheduler_address


def test_processes_and_a_cluster_give_the_same_rows_in_order(jaxsemi, cluster, monkeypatch):
    monkeypatch.setattr("jaxsemi.data.readers.molecule_tables.CHUNK_ROWS", 4)
    monkeypatch.setattr("jaxsemi.estimators.base.CHUNK", 4)
    jaxsemi("fit molecules.csv --out run")
    for name, flags in {"a": "--jobs 1", "b": "--jobs 2", "c": f"--scheduler {cluster}"}.items():
        assert jaxsemi(f"predict run molecules.csv --out {name}.csv {flags}")[0] == 0
        pd.testing.assert_frame_equal(pd.read_csv(f"{name}.csv"), alone := pd.read_csv("a.csv"))
    model = GraphClassifier.load("run").set_params(n_jobs=2)
    assert model.predict_proba(alone.smiles.tolist())[1:, 0] == pytest.approx(
        alone["p_-1"][1:], abs=1e-5
    )


def test_a_worker_that_dies_loses_no_chunk(cluster, tmp_path):
    def square(n, mark=str(tmp_path / "died")):
        if n == 3 and not Path(mark).exists():
            Path(mark).touch()
            os._exit(1)
        return n * n

    with dask_cluster(cluster):
        assert list(spread_out(square, range(20), -1)) == [n * n for n in range(20)]
    assert (tmp_path / "died").exists()
