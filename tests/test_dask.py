"""On real Dask clusters on loopback."""

import json
import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import distributed
import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from clearfis import (
    ClearfisError,
    CompactClassifier,
    CompactRegressor,
    MOANFISRegressor,
    TimeSplit,
    XANFISRegressor,
    cluster_dataset,
    fit_dataset,
    pareto_sweep,
    progress,
)

LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "processes": False}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        cluster.get_client() as client,
    ):
        yield client


@pytest.fixture
def lone_worker():
    """A scheduler of its own, and a function that kills its only worker process, if any, and starts another.

    Killing a worker of the shared cluster would leave later tests racing with its restart.
    """
    workers = []

    def stop():
        for worker in workers:
            worker.kill()
            worker.wait()

    def replace():
        stop()
        options = "--no-nanny", "--no-dashboard", "--nthreads", "1", "--host", "127.0.0.1"
        workers.append(subprocess.Popen([sys.executable, "-m", "dask", "worker", cluster.scheduler_address, *options]))
        return len(workers)

    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        try:
            yield cluster.scheduler_address, replace
        finally:
            stop()


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((50_000, 3)), columns=list("abc")).assign(kind=rng.choice(["p", "q"], 50_000))
    table.loc[49_000, ["kind", "c"]] = "rare", 1.5
    return table.assign(y=np.sin(5 * table.a) * table.b + (table.kind == "q") + rng.normal(0, 0.1, 50_000))


@pytest.mark.parametrize("model", [CompactRegressor(6), XANFISRegressor(max_epochs=80)], ids=repr)
def test_a_cluster_scores_as_memory_does_even_if_a_worker_is_lost(client, lone_worker, table, model):
    (address, replace_worker), started = lone_worker, []
    started.append(replace_worker())
    X, y = table.drop(columns="y"), table.y
    in_memory, spread = model.fit(X, y).score(X, y), dd.from_pandas(table, npartitions=4)
    undisturbed = model.fit(spread[list(X)], spread.y).system_
    assert undisturbed.input("c").range[1] == 1.5 and "rare" in undisturbed.input("kind").levels
    assert model.score(X, y) == pytest.approx(in_memory, abs=0.02)
    assert_allclose(model.predict(spread[list(X)]).compute(), model.predict(X))

    def lose_every_partition(stage, done, total):
        if stage in ("Rounding", "Refining") and done == 2 and len(started) == 1:
            started.append(replace_worker())

    with distributed.Client(address), progress.listening(lose_every_partition):
        assert model.fit(spread[list(X)], spread.y).system_ == undisturbed
    assert started == [1, 2]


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


@pytest.mark.parametrize(("choices", "split"), [({}, "time"), ({"group": "batch"}, "group")])
def test_a_cluster_holds_out_the_latest_rows_or_whole_groups(client, tmp_path, choices, split):
    """Each batch has an offset that its `gauge` gives away, which is of no use for a new batch."""
    rng, batch = np.random.default_rng(0), np.arange(3000) // 300
    offset = np.array([3, -3, 2, -2, 1, -1, 0, 2, -4, 4])[batch]
    frame = pd.DataFrame(
        {"day": pd.date_range("2020-01-01", periods=3000), "a": rng.random(3000), "gauge": batch * 1.0}
    )
    frame = frame.assign(y=frame.a + offset, **({"batch": batch} if choices else {})).sample(frac=1, random_state=0)
    frame.to_parquet(tmp_path / "rows.parquet", index=False)
    with cluster_dataset(tmp_path / "rows.parquet", "y", client.scheduler.address, **choices) as dataset:
        result = fit_dataset(dataset)
    card, tested = result.system.scorecard, result.held_out.X.gauge.value_counts()
    assert card.split == split and card.ours["r2"] < 0.2 and result.system.calibration.rows == 600
    assert tested.tolist() == [300, 300] and (split == "group" or set(tested.index) == {8, 9})


def test_the_sweep_runs_on_joblibs_dask_backend(client, plant):
    options = {"weights": np.geomspace(0.01, 1, 12), "estimator": MOANFISRegressor(max_epochs=10)}

    def tasks_run():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = tasks_run()
    with joblib.parallel_config(backend="dask"):
        on_cluster = pareto_sweep(*plant, **options)
    assert tasks_run() > before
    assert_allclose(on_cluster.r2, pareto_sweep(*plant, **options, n_jobs=1).r2)


def test_a_dask_frame_is_scored(client, table):
    rows = table[:600].assign(high=table.y > 0.5)
    parts = dd.from_pandas(rows, npartitions=3)
    for model, target in ((CompactRegressor(3), "y"), (CompactClassifier(3), "high")):
        model.fit(rows[["a", "kind"]], rows[target])
        assert model.score(parts[["a", "kind"]], parts[target]) == model.score(rows[["a", "kind"]], rows[target])


@pytest.mark.parametrize("cv", [None, TimeSplit()])
def test_an_estimator_on_a_cluster_holds_out_as_it_does_in_memory(client, cv):
    """The `gauge` gives each batch's offset away, which only folds at random would take for a finding."""
    rng, batch = np.random.default_rng(0), np.arange(3000) // 100
    frame = pd.DataFrame({"a": rng.random(3000), "gauge": rng.random(30)[batch], "batch": batch})
    frame["y"] = 3 * frame.a + rng.normal(size=30)[batch]
    parts, inputs = dd.from_pandas(frame, npartitions=3), ["a", "gauge"]
    here, there = (CompactRegressor(cv=cv).fit(t[inputs], t.y, groups=t.batch).system_ for t in (frame, parts))
    assert there.scorecard.split == ("time" if cv else "group") and there.scorecard.by == "batch"
    assert_allclose(there.predict(frame), here.predict(frame), atol=0.02)
    assert (
        there.scorecard.ours["r2"] < CompactRegressor().fit(parts[inputs], parts.y).system_.scorecard.ours["r2"] - 0.1
    )
    with pytest.raises(ClearfisError, match="partitioned as X"):
        CompactRegressor().fit(parts[inputs], parts.y, groups=dd.from_pandas(frame.batch, npartitions=2))
