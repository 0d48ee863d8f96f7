import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import ConvexHull

from clearfis import ClearfisError, MOANFISRegressor, pareto_sweep
from clearfis.studies import datasets
from clearfis.studies.runner import Job, Study
from clearfis.studies.sweep import on_front, upper_hull


@pytest.mark.parametrize("seed", range(5))
def test_front_and_hull_match_brute_force_and_qhull(seed):
    x, y = points = np.random.default_rng(seed).random((2, 60))
    front = ~((x[:, None] < x) & (y[:, None] < y)).any(axis=1)
    assert_array_equal(on_front(x, y), front)
    corners = [index for index in ConvexHull(points.T).vertices if front[index]]
    assert_allclose(upper_hull(x, y), sorted(points.T[corners].tolist()))


def test_a_sweep_trades_accuracy_for_distance(plant):
    table = pareto_sweep(*plant, [0, 10], estimator=MOANFISRegressor(max_epochs=150), n_jobs=2)
    assert table.r2[0] > table.r2[1] and table.distinguishability[1] == pytest.approx(0.5, abs=0.02)


def logged(path, value):
    with path.open("a") as file:
        file.write(f"{value} ")
    return [{"value": value}]


def test_a_study_resumes(tmp_path):
    jobs = [Job({"name": "a"}, logged, (tmp_path / "log", value)) for value in range(3)]
    Study(tmp_path, 1).run("", jobs[:2])
    assert Study(tmp_path, 1).run("", jobs)["value"].tolist() == [0, 1, 2]
    assert (tmp_path / "log").read_text() == "0 1 2 "


def test_tables_are_downloaded_once_and_being_offline_is_explained(tmp_path, monkeypatch):
    archive, requests = io.BytesIO(), []
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("folder/yacht_hydrodynamics.data", "1.5  2 3\n4.5  5 6\n")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(archive.getvalue())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("CLEARFIS_UCI_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for _ in range(2):
            assert datasets.load_table("yacht", None)[1].tolist() == [3, 6]
        assert requests == ["/243/yacht+hydrodynamics.zip"]
        with pytest.raises(ClearfisError, match="does not hold"):
            datasets.load_table("airfoil", None)
        server.shutdown()
    with pytest.raises(ClearfisError, match="offline, pass --data"):
        datasets.load_table("airfoil", None)


def test_quick_xanfis(run, data_dir, tmp_path):
    summary = run("reproduce", "xanfis", "--quick", "--data", data_dir, "-o", "out").stdout
    assert "is a subset" in summary and "-3.939" in summary
    assert len(list((tmp_path / "out").glob("*.png"))) == 4
    means = pd.read_csv(tmp_path / "out" / "table_6.csv").groupby("method").distinguishability.mean()
    assert means["X-ANFIS, paper's bounds"] < 0.35 < 0.48 < means["X-ANFIS, default"]


def test_quick_adonis_shows_the_papers_ranking_and_our_forecaster_ahead(run, tmp_path):
    run("reproduce", "adonis", "--quick", "-o", "out")
    cells = pd.read_csv(tmp_path / "out" / "cells.csv").pivot(
        index=["tested", "trained"], columns="method", values="rmse"
    )
    assert cells.ANFIS["clean", "clean"] < cells.ADONiS["clean", "clean"]
    assert (cells.ADONiS < cells.ANFIS)[["5 dB", "0 dB"]].all()
    assert (cells["default forecaster"] < cells.ADONiS).all()
    means = cells.drop("changing").mean()
    assert means["default forecaster"] <= min(0.055, means["the filter's forecast"])
