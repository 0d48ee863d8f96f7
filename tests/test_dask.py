"""On a real cluster of two worker processes on loopback."""

import json
import os
import signal

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from clearfis import CompactClassifier, CompactRegressor, MOANFISRegressor, XANFISRegressor, pareto_sweep, progress

distributed = pytest.importorskip("distributed")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((50_000, 3)), columns=list("abc")).assign(kind=rng.choice(["p", "q"], 50_000))
    table.loc[49_000, ["kind", "c"]] = "rare", 1.5
    return table.assign(y=np.sin(5 * table.a) * table.b + (table.kind == "q") + rng.normal(0, 0.1, 50_000))


@pytest.mark.parametrize("model", [CompactRegressor(6), XANFISRegressor(max_epochs=200)], ids=repr)
def test_a_cluster_scores_as_memory_does_even_if_a_worker_is_lost(client, table, model):
    X, y = table.drop(columns="y"), table.y
    in_memory, spread = model.fit(X, y).score(X, y), dd.from_pandas(table, npartitions=4)
    undisturbed = model.fit(spread[list(X)], spread.y).system_
    assert undisturbed.input("c").range[1] == 1.5 and "rare" in undisturbed.input("kind").levels
    assert model.score(X, y) == pytest.approx(in_memory, abs=0.02)
    killed = []

    def kill_a_worker(stage, done, total):
        if stage in ("Rounding", "Refining") and done == 2 and not killed:
            killed.append(next(iter(client.run(os.getpid).values())))
            os.kill(killed[0], signal.SIGKILL)

    with progress.listening(kill_a_worker):
        assert model.fit(spread[list(X)], spread.y).system_ == undisturbed and killed
    assert_allclose(model.predict(spread[list(X)]).compute(), model.predict(X))
    client.wait_for_workers(2, timeout=60)


def test_arrays_and_classes(client, table):
    X, y = table[list("abc")].to_numpy(), (table.a + table.b > 1).to_numpy()
    model = CompactClassifier(3).fit(da.from_array(X, chunks=(20_000, 2)), da.from_array(y))
    predicted = model.predict(da.from_array(X, chunks=20_000))
    assert isinstance(predicted, da.Array) and (predicted.compute() == y).mean() > 0.98


def test_the_command_learns_from_parquet(client, table, run, tmp_path):
    dd.from_pandas(table, npartitions=3).to_parquet(tmp_path / "parts")
    arguments = "fit", "parts", "--target", "y", "--rules", "5", "--json", "--scheduler", client.scheduler.address
    result = json.loads(run(*arguments).stdout)
    assert result["rows"] == 50_000 and result["test"]["r2"] > 0.95


def test_the_sweep_runs_on_joblibs_dask_backend(client, plant):
    options = {"weights": np.geomspace(0.01, 1, 12), "estimator": MOANFISRegressor(max_epochs=10)}
    with joblib.parallel_config(backend="dask"), distributed.get_task_stream() as tasks:
        on_cluster = pareto_sweep(*plant, **options)
    assert tasks.data
    assert_allclose(on_cluster.r2, pareto_sweep(*plant, **options, n_jobs=1).r2)
