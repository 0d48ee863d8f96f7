"""`FuzzySystem.refit`: from a user's rows to the learner's, held out as the system's own test was."""

import warnings
from typing import Any

import pandas as pd

from clearfis.errors import ClearfisWarning
from clearfis.estimators.splitting import TimeSplit, held_out_by
from clearfis.learn import refit as learner
from clearfis.learn.conclusions.refitting import shard_of
from clearfis.system import FuzzySystem
from clearfis.system.value import require
from clearfis.tables import frames, weights
from clearfis.tables.columns import is_dated

_NEEDED = {"time": "later rows", "group": "whole groups"}


def refit(system: FuzzySystem, X: Any, y: Any, sample_weight: Any, exposure: Any, groups: Any) -> FuzzySystem:
    require(exposure is not None or system.exposure is None, "This model predicts rates, so refit needs exposure=.")
    matrix = frames.encode_watched(X, system, system.schema)
    rows = weights.observed(system, matrix, y, sample_weight, exposure)
    result = learner.refit(system, rows.matrix, rows.goal, rows.weight)
    split, roles = None, None
    if groups is not None:
        require(len(groups) == len(matrix), f"groups has {len(groups)} values for {len(matrix)} rows.")
        groups = pd.Series(groups)[weights.exposures(exposure, len(matrix)) > 0]
        cv = TimeSplit() if system.split == "time" or is_dated(groups) else None
        split, roles = held_out_by(cv, pd.DataFrame(index=groups.index), groups, groups, 0) or (None, None)
    elif system.split in _NEEDED:
        # Folds at random would promise far more than such a model can keep.
        advice = f"Pass each row's {system.split} as groups= to get scores and intervals."
        warnings.warn(f"this model must be tested on {_NEEDED[system.split]}. {advice}", ClearfisWarning, stacklevel=3)
        return result
    shard = shard_of(system, rows.matrix, rows.goal, rows.weight, rows.exposure if system.exposure else None, roles)
    return learner.tested(result, system, shard, split)
