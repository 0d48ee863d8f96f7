"""Jang's (1993) test of ANFIS: 16 linear rules, on two bells for each of four lags, forecast Mackey-Glass."""

import numpy as np
import pandas as pd

from clearfis import ANFISRegressor
from clearfis.forecast import mackey_glass

x, t = mackey_glass(1124, start=0), np.arange(118, 1118)
X = pd.DataFrame({f"x[t-{lag}]" if lag else "x[t]": x[t - lag] for lag in (18, 12, 6, 0)})
y = pd.Series(x[t + 6], name="x[t+6]")

model = ANFISRegressor(start="grid", n_terms=2, membership="bell", order=1).fit(X[:500], y[:500])
errors = model.predict(X) - y
print(model.system_)
for name, part in (("learned from", errors[:500]), ("next", errors[500:])):
    print(f"RMSE on the 500 rows {name}: {np.sqrt(np.mean(part**2)):.4f}")
