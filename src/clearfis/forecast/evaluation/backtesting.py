"""A rolling backtest: learn from the first part of a series, and forecast the horizon again and again in the rest."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from clearfis.arrays import Floats
from clearfis.digits import counted
from clearfis.errors import ClearfisError
from clearfis.forecast.forecaster import Forecaster

TRAINING_SHARE = 0.7
OURS, ONE_STEP = "this forecaster", "this forecaster, one step ahead"
# There are at most so many origins, and fewer where they would make more than the second figure of forecasts in all.
_MOST_ORIGINS, _MOST_FORECASTS = 60, 100_000


class Columns(NamedTuple):
    """A series with its extra series and its known inputs, where it has any."""

    series: pd.Series
    extra: pd.DataFrame | None = None
    known: pd.DataFrame | None = None

    @classmethod
    def of(cls, table: pd.DataFrame, known: Sequence[str] = ()) -> "Columns":
        """The first column is the series, and those that are not `known` are extra."""
        extra = table.iloc[:, 1:].drop(columns=list(known))
        return cls(table.iloc[:, 0], extra if extra.shape[1] else None, table[list(known)] if known else None)

    def take(self, steps: slice) -> "Columns":
        extra, known = (None if part is None else part.iloc[steps] for part in self[1:])
        return Columns(self.series.iloc[steps], extra, known)

    def past_and_future(self) -> tuple["Columns", "Columns"]:
        """Split after the last reading. Only known inputs have a future."""
        end = len(self.series) if self.known is None else int(np.flatnonzero(self.series.notna()).max(initial=-1)) + 1
        return self.take(slice(end)), self.take(slice(end, None))

    def undated(self) -> "Columns":
        extra, known = (None if part is None else part.reset_index(drop=True) for part in self[1:])
        return Columns(self.series.reset_index(drop=True), extra, known)

    def fit(self, forecaster: Any) -> Any:
        return forecaster.fit(self.series, self.extra, known=self.known)


@dataclass(frozen=True)
class Backtest:
    """`errors` has the RMSE and MAE of each method over all steps of the `horizon`, from so many `origins`.

    `coverage` is the share of readings that the intervals held. `steps` is the one-step table for the scored readings,
    and `size` is their mean absolute value.
    """

    train_steps: int
    steps: pd.DataFrame
    errors: dict[str, dict[str, float]]
    horizon: int
    origins: int
    coverage: float
    rival: str
    size: float

    @property
    def miss(self) -> float:
        """Our mean absolute error over that of a forecast of 0."""
        return self.errors[OURS]["mae"] / self.size if self.size else 0.0

    @property
    def rival_in_words(self) -> str:
        return "repeating the last season" if self.rival == "seasonal naive" else "repeating the last reading"

    @property
    def ratio(self) -> float:
        """Our RMSE over the rival's."""
        ours, theirs = (self.errors[name]["rmse"] for name in (OURS, self.rival))
        return ours / theirs if theirs else 1.0 if not ours else np.inf


def sentences(test: Backtest, coverage: float) -> list[str]:
    """How the test was made, how the intervals did, and whether the forecaster earned its place."""
    result = [
        f"Forecasts were made at {counted(test.origins, 'point')} in the last {counted(len(test.steps), 'step')}, "
        f"after learning from the first {test.train_steps:,}. "
        f"The {coverage * 100:g}% intervals held {test.coverage:.0%} of the readings."
    ]
    if test.ratio > 1:
        result.append(f"This forecaster loses here: {test.rival_in_words} did better.")
    return result


def backtest(
    unfitted: Forecaster, data: Columns, seasons: Sequence[int], horizon: int, coverage: float
) -> Backtest | None:
    """None if the series is too short for one. `seasons` are those for the seasonal naive forecast."""
    readings = data.series.to_numpy(dtype=float)
    split = int(TRAINING_SHARE * len(readings))
    try:
        with warnings.catch_warnings(action="ignore"):
            forecaster = data.take(slice(split)).fit(clone(unfitted))
    except ClearfisError:
        return None
    # Reading dates again at every origin would cost more than the forecasts.
    forecaster.resume(forecaster.fitted_, forecaster.state(), forecaster.fitted_.calendar and forecaster.position())
    later = data.take(slice(split, None)).undated()
    horizon = min(horizon, len(later.series))
    count = int(np.clip(_MOST_FORECASTS // horizon, 3, _MOST_ORIGINS))
    origins = np.unique(np.linspace(0, len(later.series) - horizon, count).astype(int)).tolist()
    forecasts, steps = [], []
    for origin, following in zip(origins, [*origins[1:], len(later.series)], strict=True):
        ahead, passed = later.take(slice(origin, origin + horizon)), later.take(slice(origin, following))
        with warnings.catch_warnings(action="ignore"):
            forecasts.append(forecaster.forecast(horizon, coverage=coverage, known=ahead.known))
        steps.append(forecaster.extend(passed.series, passed.extra, known=passed.known))
    values, low, high = np.transpose(forecasts, (1, 0, 2))
    actual = readings[split + np.add.outer(origins, np.arange(horizon))]
    period = max((period for period in seasons if period <= split), default=1)
    naive = _naive(readings, period, np.add(origins, split), horizon)
    is_scored = ~np.isnan(actual + naive)
    if not is_scored.any():
        return None
    table = pd.concat(steps).set_axis(data.series.index[split:])
    rival = "seasonal naive" if period > 1 else "the last reading"
    misses = {OURS: (actual - values)[is_scored], rival: (actual - naive)[is_scored]}
    misses |= {ONE_STEP: (table["reading"] - table["forecast"]).dropna().to_numpy()} if horizon > 1 else {}
    # A forecast without an interval promised nothing.
    held = float(((low <= actual) & (actual <= high))[is_scored].sum() / max((is_scored & ~np.isnan(low)).sum(), 1))
    errors = {name: sizes(own) for name, own in misses.items()}
    return Backtest(split, table, errors, horizon, len(origins), held, rival, sizes(actual[is_scored])["mae"])


def _naive(readings: Floats, period: int, origins: Any, horizon: int) -> Floats:
    """The last reading at the same place in the season, or the last at all."""
    series = pd.Series(readings)
    latest = series.groupby(np.arange(len(series)) % period).ffill().ffill().to_numpy()
    return latest[np.add.outer(origins - period, np.arange(horizon) % period)]


def sizes(errors: Floats) -> dict[str, float]:
    return {"rmse": float(np.sqrt(np.mean(errors**2))), "mae": float(np.mean(np.abs(errors)))}
