"""Simple forecasts to hold a forecaster against. Under noise most of the gain is the filter's, so it is shown too."""

from typing import Any

import pandas as pd

from clearfis.forecast.data.alignment import aligned
from clearfis.forecast.denoising.history import no_rules
from clearfis.forecast.features import Feature
from clearfis.forecast.fitted import Filter, Frame
from clearfis.forecast.forecaster import Forecaster

NAMES = {
    "persistence": "the last reading",
    "filter_value": "the filter's last value",
    "filter_forecast": "the filter's forecast",
}


def baselines(forecaster: Forecaster, readings: Any, extra: Any = None) -> pd.DataFrame:
    """Forecasts without rules, to hold a forecaster against. They are aligned as in `one_step`.

    Parameters
    ----------
    forecaster : Forecaster
        A fitted forecaster.
    readings : Series or array of shape (steps,)
        The readings, with NaN for a missing one.
    extra : data frame, dict or array of shape (steps, columns), optional
        The extra series, if `fit` was given any.

    Returns
    -------
    DataFrame with a row for each reading
        `persistence` is the last reading. A CompactForecaster adds `filter_value`, its last smoothed value, and
        `filter_forecast`, the forecast of its patterns and its linear model alone.

    Examples
    --------
    >>> from clearfis import CompactForecaster
    >>> from clearfis.forecast import baselines
    >>> baselines(CompactForecaster().fit([5, 6, 4, 5, 6, 5]), [7, 8, 9])["persistence"].tolist()
    [nan, 7.0, 8.0]
    """
    fitted = forecaster.fitted_
    values, extras, places, _ = aligned(readings, fitted.name, extra, fitted.extra)
    table = pd.DataFrame({"persistence": pd.Series(values).ffill().shift()})
    if not isinstance(bank := fitted.fuzzifier, Frame):
        linear = (
            bank.replace(rule_variance=bank.process_variance, adds_linear=True) if isinstance(bank, Filter) else None
        )
        patterns = fitted.patterns and fitted.patterns.replace(rules=None, delays=(), calendar=None)
        plain = fitted.replace(
            system=no_rules(fitted.name), features=[Feature(0, 0)], fuzzifier=linear, patterns=patterns
        )
        steps = type(forecaster)().resume(plain).backtest(values, extras if fitted.extra else None)
        table = table.assign(filter_value=steps["value"].shift(), filter_forecast=steps["forecast"])
    return table.iloc[places].reset_index(drop=True)
