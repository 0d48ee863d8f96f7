"""A backtest in time order: learn from the first part of a series, and forecast the rest one step at a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone

from clearfis.errors import ClearfisError
from clearfis.forecast.baselines import NAMES, baselines
from clearfis.forecast.forecaster import Forecaster

TRAINING_SHARE = 0.7


@dataclass(frozen=True)
class Backtest:
    """`steps` is `Forecaster.backtest` for the scored readings, and `errors` has the RMSE and MAE of each method."""

    train_steps: int
    steps: pd.DataFrame
    errors: dict[str, dict[str, float]]


def score(forecaster: Forecaster, table: pd.DataFrame, start: int = 0) -> Backtest:
    """`table` has the series and then any extra ones. Readings before `start` only warm the forecaster up."""
    series, extra = table.iloc[:, 0], table.iloc[:, 1:] if table.shape[1] > 1 else None
    steps = forecaster.backtest(series, extra)
    rivals = baselines(forecaster, series, extra).rename(columns=NAMES)
    errors = rivals.assign(**{"fuzzy rules": steps["forecast"]}).sub(steps["reading"], axis=0)[start:].dropna()
    if errors.empty:
        raise ClearfisError("The series has no readings left to test the forecasts on.")
    scores = {
        name: {"rmse": float(np.sqrt((errors[name] ** 2).mean())), "mae": float(errors[name].abs().mean())}
        for name in ("fuzzy rules", *reversed(rivals.columns))
    }
    return Backtest(start, steps.set_axis(table.index)[start:], scores)


def fitted_on(forecaster: Forecaster, table: pd.DataFrame) -> Forecaster:
    return clone(forecaster).fit(table.iloc[:, 0], table.iloc[:, 1:] if table.shape[1] > 1 else None)


def backtest(forecaster: Forecaster, table: pd.DataFrame) -> Backtest:
    split = int(TRAINING_SHARE * len(table))
    try:
        earlier = fitted_on(forecaster, table[:split])
    except ClearfisError as error:
        raise ClearfisError(f"The backtest learns from the first {TRAINING_SHARE:.0%} of the series. {error}") from None
    return score(earlier, table, split)
