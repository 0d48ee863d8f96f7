"""The time of a default compact fit over that of histogram gradient boosting, both on all cores."""

from functools import partial

import common
import real_tables
from sklearn.datasets import load_digits
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from clearfis import CompactClassifier, CompactRegressor

CASES = {
    name: (real_tables.read(common.data_dir(), name), CompactRegressor(), HistGradientBoostingRegressor())
    for name in ("concrete", "power_plant", "superconductivity")
} | {"digits": (load_digits(return_X_y=True), CompactClassifier(), HistGradientBoostingClassifier())}

for name, (table, *models) in CASES.items():
    ours, boosting = common.timings({model: partial(model.fit, *table) for model in models}, rounds=3).values()
    print(f"{name}: {ours:.2f} s, {ours / boosting:.1f} times boosting's")
