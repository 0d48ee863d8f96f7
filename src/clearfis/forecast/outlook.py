"""A forecast with all that explains it, as the command prints it and the page shows it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clearfis.digits import number, rounded
from clearfis.forecast.base import Forecast
from clearfis.forecast.evaluation.backtesting import Backtest
from clearfis.forecast.forecaster import Forecaster
from clearfis.forecast.wording import extras_in_use
from clearfis.tables.time import calendar


@dataclass(frozen=True, eq=False)
class Outlook:
    """`ahead` is the forecast for `times`, which follow the `series`, and `parts` is as in `Forecaster.parts`.

    `backtest` is None where there is no series, or it is too short for one. `known` has the inputs that were
    given for those times.
    """

    forecaster: Forecaster
    backtest: Backtest | None
    ahead: Forecast
    times: pd.Index
    coverage: float
    series: pd.Series
    parts: pd.DataFrame
    known: pd.DataFrame | None = None

    @property
    def resolution(self) -> float:
        """The digits that are worth showing."""
        return float(np.median(np.asarray(self.ahead.high) - np.asarray(self.ahead.low))) / 100

    def rows(self) -> list[list[str]]:
        """A header, and each time with its forecast and bounds."""
        rows = [["", self.forecaster.fitted_.name, f"{self.coverage * 100:g}% from", "to"]]
        for time, *figures in zip(calendar.labels(self.times), *map(np.asarray, self.ahead), strict=True):
            rows.append([time, *(number(rounded(figure, self.resolution)) for figure in figures)])
        return rows

    def assumptions(self) -> list[str]:
        extra = extras_in_use(self.forecaster.fitted_)
        return [f"Past the first step, {', '.join(extra)} is taken to stay where it is."] if extra else []
