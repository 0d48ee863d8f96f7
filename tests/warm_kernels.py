"""Fills Numba's cache by small fits, in two processes that need different kernels."""

import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import clearfis

rng = np.random.default_rng(0)
X = pd.DataFrame({"a": rng.random(200), "b": rng.random(200), "kind": rng.choice(list("xyz"), 200)})
y = X.a * X.b + (X.kind == "x") + rng.normal(0, 0.05, 200)
series = np.sin(np.arange(300) * np.pi / 6) + rng.normal(0, 0.1, 300)


def compact():
    clearfis.CompactRegressor(4).fit(X, y)
    clearfis.CompactClassifier(4).fit(X, pd.qcut(y, 3, labels=False))
    clearfis.CompactForecaster().fit(series).update(0.0)


def others():
    clearfis.XANFISRegressor(terms="own", max_epochs=3).fit(X, y)
    clearfis.XANFISRegressor(max_epochs=3).fit(X, y)
    clearfis.MOANFISRegressor(solver="paper", membership="gaussian", order=1, max_epochs=3).fit(X, y)
    clearfis.ADONiSForecaster(3).fit(series).update(0.0)


if __name__ == "__main__":
    warnings.simplefilter("ignore", clearfis.ClearfisWarning)
    with ProcessPoolExecutor(2) as pool:
        for job in [pool.submit(compact), pool.submit(others)]:
            job.result()
