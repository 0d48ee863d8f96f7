"""The default forecaster: a filtering fuzzifier in front of compact rules."""

from typing import Any

import pandas as pd

from clearfis.arrays import Floats
from clearfis.estimators.compact import MAX_RULES
from clearfis.estimators.parameters import whole
from clearfis.forecast import inputs, training
from clearfis.forecast.fitted import Filter
from clearfis.forecast.forecaster import Forecaster
from clearfis.system import FuzzySystem


class CompactForecaster(Forecaster):
    """A Kalman filter gives each past value a centre and a width, and a few rules conclude the next change.

    Parameters
    ----------
    lags : How many readings come before the first forecast, and how many of each extra series the rules read.
    system : An expert's rules, used in place of learned ones behind the filter. Its inputs are the latest values,
        oldest first, or are named like "x[t]" and "x[t-1]"; they set `lags`. It concludes the next value or, if its
        output is named "change", the change.
    memory : How many past values the filter keeps track of, and so how far back the rules may look.
    max_rules : The most rules.
    random_state : Seed.
    """

    def __init__(
        self,
        lags: int = 9,
        *,
        system: FuzzySystem | None = None,
        memory: int = 24,
        max_rules: int = 8,
        random_state: Any = 0,
    ) -> None:
        self.lags = lags
        self.system = system
        self.memory = memory
        self.max_rules = max_rules
        self.random_state = random_state

    def _learn(self, name: str, series: Floats, extra: pd.DataFrame, lags: int) -> tuple[FuzzySystem, Filter]:
        memory = max(lags, min(whole("memory", self.memory, 1, inputs.MAX_LAGS), int(pd.Series(series).count()) // 8))
        history = training.History.of(name, series, extra, lags, memory)
        if self.system is not None:
            return self.system, history.bank
        return training.best_rules(history, whole("max_rules", self.max_rules, 2, MAX_RULES), self.random_state)
