"""A forecaster back from its model file."""

from clearfis.forecast.adonis import ADONiSForecaster
from clearfis.forecast.base import Forecaster
from clearfis.forecast.compact import CompactForecaster
from clearfis.forecast.stored import Frame, Saved


def restore(saved: Saved) -> Forecaster:
    fitted, fuzzifier = saved.fitted, saved.fitted.fuzzifier
    forecaster: Forecaster
    if isinstance(fuzzifier, Frame):
        firing = fitted.system.inference.firing
        forecaster = ADONiSForecaster(
            fitted.lags, frame_size=fuzzifier.size, noise_estimator=fuzzifier.estimator, firing=firing
        )
    else:
        forecaster = CompactForecaster(fitted.lags, memory=len(fuzzifier.by_lag))
    return forecaster._adopt(fitted, saved.state)
