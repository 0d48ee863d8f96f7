"""`FuzzySystem.refit`: from a user's rows to the learner's, held out as the system's own test was."""

import warnings
from typing import Any

import pandas as pd

from clearfis.errors import ClearfisWarning
from clearfis.learn import refit as learner
from clearfis.system import FuzzySystem
from clearfis.system.value import require
from clearfis.tables import frames, weights
from clearfis.tables.columns import is_dated

_NEEDED = {"time": "later rows", "group": "whole groups"}


def refit(system: FuzzySystem, X: Any, y: Any, sample_weight: Any, exposure: Any, groups: Any) -> FuzzySystem:
    require(exposure is not None or system.exposure is None, "This model predicts rates, so refit needs exposure=.")
    matrix = frames.encode_watched(X, system, system.schema)
    rows = weights.observed(system, matrix, y, sample_weight, exposure)
    held_out = None
    if groups is not None:
        from clearfis.estimators.splitting import TimeSplit, held_out_by  # Loads scikit-learn, which is slow.

        require(len(groups) == len(matrix), f"groups has {len(groups)} values for {len(matrix)} rows.")
        groups = pd.Series(groups)[weights.exposures(exposure, len(matrix)) > 0]
        cv = TimeSplit() if system.split == "time" or is_dated(groups) else None
        held_out = held_out_by(cv, pd.DataFrame(index=groups.index), groups, groups, 0)
    elif system.split in _NEEDED:
        advice = f"Pass each row's {system.split} as groups= to get scores and intervals."
        warnings.warn(f"this model must be tested on {_NEEDED[system.split]}. {advice}", ClearfisWarning, stacklevel=3)
    over = rows.exposure if system.exposure else None
    return learner.refit(system, rows.matrix, rows.goal, rows.weight, over, held_out)
