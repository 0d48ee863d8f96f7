"""Default compact rules beside ridge and boosting, on the tables that may guide the learner.

The figures are the mean test R2 of three splits, and the recurrence. Name `uci`, `large` or `small` to run only those.
"""

import sys
import warnings

import common
import guiding_tables
import numpy as np
import pandas as pd
import real_tables
import recurrence
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV

from clearfis import CompactRegressor
from clearfis.studies.published import TABLE_VI
from clearfis.workflow.table.peers import peer, usable_inputs

GROUPS = {
    "uci": (TABLE_VI, lambda name: real_tables.read(common.data_dir(), name)),
    "large": (guiding_tables.LARGE, guiding_tables.read),
    "small": (guiding_tables.SMALL, guiding_tables.read),
}


def measured(X, y):
    """A table's figures, and for each part the recurrence that it claims and that it was found to have."""
    models, ours = real_tables.fit_three_splits(CompactRegressor(loss="auto"), X, y)
    ridge, boosting = (
        real_tables.fit_three_splits(peer(model, usable_inputs(models[0])), X, y)[1]
        for model in (RidgeCV(np.logspace(-2, 3, 11)), HistGradientBoostingRegressor(random_state=0))
    )
    conditions = np.mean([model.system_.interpretability().conditions for model in models])
    recurs, claims, found = recurrence.measure(CompactRegressor(loss="auto"), X, y)
    figures = {"compact": ours, "ridge": ridge, "boosting": boosting, "conditions": conditions, "recurrence": recurs}
    return figures, pd.DataFrame({"claim": claims, "found": found})


warnings.simplefilter("ignore", UserWarning)
for group in sys.argv[1:] or GROUPS:
    names, read = GROUPS[group]
    figures, parts = zip(*(measured(*read(name)) for name in names), strict=True)
    results, parts = pd.DataFrame(figures, index=list(names)), pd.concat(parts)
    results.loc["mean"] = results.mean()
    print(f"\n{group}\n{results.round(3).to_string()}")
    print(parts.groupby(np.digitize(parts.claim, [0.3, 0.5, 0.7, 0.9])).mean().round(2).to_string(index=False))
