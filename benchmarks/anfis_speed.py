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
reference = common.seconds(lambda: numpy_reference.epoch(unit_x, unit_y, centers, widths), repeats=20)
print(f"NumPy epoch: {reference * 1e3:.1f} ms on {len(X):,} rows and {X.shape[1]} inputs")

for n_jobs in (1, 2):
    # The difference between a long and a short run leaves out the set-up. It includes validation.
    short, long = (
        common.seconds(
            lambda n=n, n_jobs=n_jobs: XANFISRegressor(
                solver="paper", max_epochs=n, patience=n, n_jobs=n_jobs
            ).fit(X, y)
        )
        for n in (10, 1010)
    )
    epoch = (long - short) / 1000
    whole = common.seconds(lambda n_jobs=n_jobs: XANFISRegressor(n_jobs=n_jobs).fit(X, y))
    print(
        f"{n_jobs} thread(s): epoch {epoch * 1e3:.2f} ms, {reference / epoch:.0f} times faster; "
        f"default fit {whole:.2f} s, {500 * reference / whole:.0f} times faster than 500 NumPy epochs"
    )
