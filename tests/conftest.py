import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("CLEARFIS_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set CLEARFIS_DATA to the folder of real data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def plant():
    """A small table in engineering units, with a known smooth target."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "temperature": rng.uniform(-5, 35, 400).round(1),
            "pressure": rng.normal(1013, 8, 400).round(1),
            "flow": rng.uniform(0.001, 0.004, 400).round(5),
        }
    )
    y = 480 - 1.5 * X.temperature + 12 * np.tanh((X.pressure - 1013) / 8) + rng.normal(0, 1, 400)
    return X, y.round(2).rename("power")


@pytest.fixture
def plant_csv(plant, tmp_path):
    X, y = plant
    X.assign(power=y).to_csv(tmp_path / "plant.csv", index=False)
    return tmp_path / "plant.csv"


@pytest.fixture
def run(tmp_path):
    """Run the real command in a scratch folder, and check its exit code."""

    def run(*arguments, code=0, stdin=None):
        command = [sys.executable, "-m", "clearfis", *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True, encoding="utf-8")
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == code, result.stderr
        return result

    return run
