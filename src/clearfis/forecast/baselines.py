"""Simple forecasts to hold a forecaster against. Under noise most of the gain is the filter's, so it is shown too."""

from typing import Any

import pandas as pd

from clearfis.forecast import inputs
from clearfis.forecast.fitted import Filter
from clearfis.forecast.forecaster import Forecaster
from clearfis.forecast.streams import FilterStream
from clearfis.forecast.timeline import aligned
from clearfis.system import FuzzySystem, Inference, Linear, NumericInput, Output, Rule

NAMES = {
    "persistence": "the last reading",
    "filter_value": "the filter's last value",
    "filter_forecast": "the filter's forecast",
}


def baselines(forecaster: Forecaster, readings: Any, extra: Any = None) -> pd.DataFrame:
    """Forecasts of each reading without rules, aligned as in `one_step`.

    The columns are `persistence` and, for a CompactForecaster, `filter_value` and `filter_forecast`: the last
    value and the forecast of its Kalman filter when that predicts with the linear model.
    """
    fitted = forecaster.fitted_
    values, extras, places, _ = aligned(readings, fitted.name, extra, fitted.extra)
    table = pd.DataFrame({"persistence": pd.Series(values).ffill()})
    if isinstance(fitted.fuzzifier, Filter):
        bank = fitted.fuzzifier.replace(rule_wander=None)
        identity = FuzzySystem(
            (NumericInput(inputs.TREND, (0.0, 0.0)),),
            (Output(inputs.CHANGE, (0.0, 0.0)),),
            (Rule((), (Linear(0.0, (1.0,)),)),),
            Inference("sum"),
        )
        stream = FilterStream(fitted.replace(system=identity, fuzzifier=bank), bank)
        steps = stream.advance(stream.cold(), values, extras)
        table = table.assign(filter_value=steps.current, filter_forecast=steps.forecast)
    return table.shift().iloc[places].reset_index(drop=True)
