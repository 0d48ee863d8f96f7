"""Open a MATLAB .fis file, tune it on measurements, and export it for a controller."""

from pathlib import Path

import numpy as np
import pandas as pd

from clearfis import XANFISRegressor, export, load

fan = load(Path(__file__).with_name("fan.fis"))
print(fan)

# Stand-ins for measurements: the operators start the fan earlier than the design does.
rng = np.random.default_rng(0)
X = pd.DataFrame({"temperature": rng.uniform(10, 40, 300), "humidity": rng.uniform(0, 100, 300)})
y = pd.Series(fan.predict(X.assign(temperature=X.temperature + 3)), name="speed")

tuned = XANFISRegressor(init=fan).fit(X, y).system_
print(f"\n{tuned}\n\nThe terms moved by {tuned.interpretability(before=fan).center_drift:.0%} of a range on average.")
export(tuned, "fan.c")
