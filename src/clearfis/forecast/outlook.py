"""A forecast with all that explains it, as the command prints it and the page shows it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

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

    @classmethod
    def of(
        cls,
        forecaster: Forecaster,
        horizon: int,
        coverage: float,
        known: pd.DataFrame | None,
        *,
        backtest: Backtest | None = None,
        series: pd.Series | None = None,
        times: pd.Index | None = None,
    ) -> Self:
        """From where the forecaster stands. Without `times` or dates, the steps are counted from there."""
        ahead = forecaster.forecast(horizon, coverage=coverage, known=known)
        parts = forecaster.parts(horizon, known=known)
        if times is None and (position := forecaster.position()) is not None:
            times = parts.index if forecaster.timeline() else position.numbers_ahead(horizon)
        times = pd.RangeIndex(1, horizon + 1) if times is None else times
        past = pd.Series(dtype=float) if series is None else series
        return cls(forecaster, backtest, ahead, times, coverage, past, parts.set_axis(times), known)

    def figure(self, value: float) -> str:
        """With separators, and empty for a bound that there is none of."""
        return "" if np.isnan(value) else f"{rounded(value, self.resolution):,.15g}"

    @cached_property
    def resolution(self) -> float:
        """The digits that are worth showing."""
        widths = np.asarray(self.ahead.high) - np.asarray(self.ahead.low)
        usual = np.median(widths[widths > 0]) if (widths > 0).any() else np.abs(self.ahead.values).max() / 100
        return float(usual) / 100

    def rows(self) -> list[list[str]]:
        """A header, and each time with its forecast and bounds."""
        rows = [["", self.forecaster.fitted_.name, f"{self.coverage * 100:g}% from", "to"]]
        for time, *figures in zip(calendar.labels(self.times), *map(np.asarray, self.ahead), strict=True):
            rows.append([time, *("" if np.isnan(x) else number(rounded(x, self.resolution)) for x in figures)])
        return rows

    def assumptions(self) -> list[str]:
        extra = extras_in_use(self.forecaster.fitted_)
        notes = [f"Past the first step, {', '.join(extra)} is taken to stay where it is."] if extra else []
        if np.isnan(self.ahead.low).any():
            notes.append("A forecast has no range where a known input is empty, or beyond what training had.")
        return notes
