"""The X-ANFIS kernels against the plain NumPy reference, on the steel table."""

import common
import numpy as np
import numpy_reference
import real_tables

from clearfis import XANFISRegressor

X, y = real_tables.read(common.data_dir(), "steel")
X = X.apply(lambda column: column if column.dtype.kind in "if" else column.factorize()[0]).astype(float)
unit_x, unit_y = (((v - v.min()) / (v.max() - v.min())).to_numpy() for v in (X, y))
rng = np.random.default_rng(0)
centers, widths = rng.random((5, X.shape[1])), rng.uniform(0.1, 0.4, (5, X.shape[1]))


def paper(epochs):
    return XANFISRegressor(solver="paper", max_epochs=epochs, patience=epochs, n_jobs=1).fit(X, y)


seconds = common.timings(
    {
        "numpy": lambda: [numpy_reference.epoch(unit_x, unit_y, centers, widths) for _ in range(20)],
        "short": lambda: paper(10),
        "long": lambda: paper(1010),
        "default": lambda: XANFISRegressor(n_jobs=1).fit(X, y),
    },
    rounds=15,
)
# The difference between a long and a short run leaves out the set-up. It includes validation.
reference, epoch = seconds["numpy"] / 20, (seconds["long"] - seconds["short"]) / 1000
print(f"{len(X):,} rows, {X.shape[1]} inputs, one thread")
print(f"epoch: NumPy {reference * 1e3:.1f} ms, ours {epoch * 1e3:.2f} ms: {reference / epoch:.0f} times faster")
whole = seconds["default"]
print(f"default fit: {whole:.2f} s: {500 * reference / whole:.0f} times faster than 500 NumPy epochs")
