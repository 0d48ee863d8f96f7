"""What both forecasters share: the stream's state, and forecasts from it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, overload

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtri
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError
from clearfis.estimators.parameters import real, whole
from clearfis.forecast import inputs
from clearfis.forecast.autoregression import bridged, windows_of
from clearfis.forecast.fitted import Filter, Fitted, Frame
from clearfis.forecast.streams import State, Steps, stream_for
from clearfis.forecast.timeline import Timeline, aligned, at_times, times_of
from clearfis.kernels.tracking import track
from clearfis.system import FuzzySystem
from clearfis.system.inference import firing
from clearfis.tables.schema import attached

MAX_HORIZON = 100_000
_STEPS_AT_ONCE = 4096
_ERROR_MEMORY = 100


class Forecast(NamedTuple):
    values: Floats
    low: Floats
    high: Floats


class StreamingEstimator(BaseEstimator):
    """Fits a fuzzifier and rules, and carries their state from reading to reading."""

    lags: int
    system: FuzzySystem | None
    _timeline: Timeline | None

    def _learn(self, name: str, series: Floats, extra: pd.DataFrame, lags: int) -> tuple[FuzzySystem, Frame | Filter]:
        raise NotImplementedError

    def fit(self, series: Any, extra: Any = None) -> Self:
        """Learn from evenly spaced readings: oldest first, or in any order if their index holds their times."""
        if self.system is not None and not isinstance(self.system, FuzzySystem):
            raise ClearfisError(f"system must be a FuzzySystem, not {type(self.system).__name__}.")
        name, names = str(getattr(series, "name", None) or "x"), inputs.extra_names(extra)
        if name in names:
            raise ClearfisError(f"{name!r} is both the series to forecast and an extra one.")
        readings, extras, _, times = aligned(series, name, extra, names)
        lags = whole("lags", self.lags, 1, inputs.MAX_LAGS)
        if self.system is not None:
            lags = 1 + max(0, *(lag for _, lag in inputs.lags_read(self.system, names)))
        if (count := np.count_nonzero(~np.isnan(readings))) < (needed := 2 * lags + 4):
            raise ClearfisError(f"The series is too short: it has {count} readings, and {lags} lags need {needed}.")
        for empty in np.array(names)[np.isnan(extras).all(axis=0)]:
            raise ClearfisError(f"The extra series {str(empty)!r} has no values.")
        start = np.nanmean(extras, axis=0)
        filled = pd.DataFrame(inputs.carried_forward(start[None], extras)[1:], columns=list(names))
        system, fuzzifier = self._learn(name, readings, filled, lags)
        fitted = Fitted(name, lags, system, fuzzifier, names, tuple(start), *_growth(readings), attached(series))
        self.resume(fitted, dated=None if times is None else Timeline.of(times))
        self._run(self._state, readings, extras)
        return self

    @property
    def system_(self) -> FuzzySystem:
        """The rules, which no reading changes."""
        check_is_fitted(self)
        return self.fitted_.system

    @property
    def noise_(self) -> float:
        """The present estimate of the noise's standard deviation."""
        return float(self._state["latest"][1])

    @property
    def input_sets_(self) -> pd.DataFrame:
        """The `center` and `width` of each of the rules' inputs, behind the latest forecast."""
        names = [variable.name for variable in self.system_.inputs]
        return pd.DataFrame(self._state["sets"].T, index=names, columns=["center", "width"], copy=True)

    @property
    def firing_(self) -> Floats:
        """How strongly each rule fired for the latest forecast; NaN while there is none."""
        centers, spreads = self._state["sets"][:, None]
        if np.isnan(self._state["latest"][0]):
            return np.full(len(self.system_.rules), np.nan)
        return firing(self.system_, centers, spreads)[:, 0]

    def reset(self) -> Self:
        """Start cold, as `one_step` does."""
        check_is_fitted(self)
        self._state, self._timeline = self._cold(), None
        return self

    def update(self, reading: Any, extra: Any = None) -> float:
        """Take one reading, and return the forecast of the next: NaN until `lags` readings have come."""
        if not hasattr(self, "fitted_"):
            check_is_fitted(self)
        value = math.nan if reading is None or reading is pd.NA or reading is np.ma.masked else float(reading)
        if abs(value) > inputs.LARGEST:
            raise ClearfisError(f"The reading {value} is infinite or too large. Pass None to bridge it.")
        extras = np.empty((1, 0))
        if extra is not None or self.fitted_.extra:
            extras = inputs.as_extras(inputs.as_row(extra), self.fitted_.extra, 1)
        self._elapsed += 1
        return float(self._advance(self._state, np.array([value]), extras).forecast[0])

    def one_step(self, readings: Any, extra: Any = None) -> Floats:
        """Element i is the forecast of reading i from those before it, from a cold start. The state is untouched."""
        return self.backtest(readings, extra)["forecast"].to_numpy(copy=True)

    def backtest(self, readings: Any, extra: Any = None) -> pd.DataFrame:
        """As `one_step`, in a table with each `reading`, its `forecast`, and the `noise` estimated once it came."""
        check_is_fitted(self)
        values, extras, places, _ = aligned(readings, self.fitted_.name, extra, self.fitted_.extra)
        forecast, noise = self._run(self._cold(), values, extras)
        steps = pd.DataFrame({"reading": values, "forecast": np.append(np.nan, forecast)[:-1], "noise": noise})
        return steps.iloc[places].reset_index(drop=True)

    @overload
    def forecast(self, horizon: int = 1, *, extra: Any = None) -> Floats: ...
    @overload
    def forecast(self, horizon: int = 1, *, coverage: float, extra: Any = None) -> Forecast: ...
    def forecast(self, horizon: int = 1, *, coverage: float | None = None, extra: Any = None) -> Floats | Forecast:
        """The next `horizon` readings; with a `coverage` such as 0.9, as (values, low, high). The state is untouched.

        `extra` gives the extra series at those steps; without it they stay where they are.
        """
        check_is_fitted(self)
        horizon = whole("horizon", horizon, 1, MAX_HORIZON)
        first, _, recent_error, _ = self._state["latest"]
        if np.isnan(first):
            raise ClearfisError(f"A forecast needs {self.fitted_.lags} readings first.")
        extras = self._extras_ahead(extra, horizon)
        scratch = self.state()
        values = np.append(first, self._run(scratch, np.full(horizon - 1, np.nan), extras[:-1])[0])
        if coverage is None:
            return values
        echoes = lfilter([1.0], [1.0, *np.negative(self.fitted_.growth)], np.arange(horizon) == 0)
        variance = recent_error + self.fitted_.growth_variance * (np.cumsum(echoes**2) - 1)
        reach = ndtri((1 + real("coverage", coverage, 0.01, 0.9999)) / 2) * np.sqrt(variance)
        return Forecast(values, values - reach, values + reach)

    def _extras_ahead(self, extra: Any, horizon: int) -> Floats:
        names, dated, times = self.fitted_.extra, self.timeline(), times_of(extra)
        if extra is None:
            return np.full((horizon, len(names)), np.nan)
        if dated is not None and times is not None:
            return at_times(extra, names, dated.following(horizon))
        extras = inputs.as_extras(extra, names, horizon)
        return extras if times is None else extras[times.argsort()]

    def timeline(self) -> Timeline | None:
        """Where the forecaster stands in time, if it learned from dated readings and has not been reset."""
        check_is_fitted(self)
        return self._timeline and self._timeline.replace(elapsed=self._elapsed)

    def state(self) -> State:
        """A copy of the arrays that readings change, by name."""
        check_is_fitted(self)
        return {name: array.copy() for name, array in self._state.items()}

    def resume(self, fitted: Fitted, state: Mapping[str, Floats] | None = None, dated: Timeline | None = None) -> Self:
        """Take on a fitted model and the `state`, flattened or not, that it had reached; or start it cold."""
        self.fitted_, self._stream = fitted, stream_for(fitted)
        self._state, self._timeline, self._elapsed = self._cold(), dated, dated.elapsed if dated else 0
        if state is None:
            return self
        for name, array in self._state.items():
            values = state.get(name, np.empty(0))
            if values.size != array.size:
                raise ClearfisError(f"the forecaster's state needs {array.size} values for {name!r}")
            array[...] = values.reshape(array.shape)
        return self

    def _cold(self) -> State:
        # "latest" is the forecast, the noise, the recent mean squared error, and the steps since the first reading.
        latest = np.array([np.nan, np.nan, self.fitted_.growth_variance, 0.0])
        return self._stream.cold() | {"latest": latest, "sets": np.full((2, len(self.fitted_.system.inputs)), np.nan)}

    def _run(self, state: State, readings: Floats, extras: Floats) -> Floats:
        """The forecasts and the noise, shape (2, steps), with working memory that does not grow."""
        result = np.empty((2, len(readings)))
        for start in range(0, len(readings), _STEPS_AT_ONCE):
            part = slice(start, start + _STEPS_AT_ONCE)
            result[:, part] = self._advance(state, readings[part], extras[part])[:2]
        return result

    def _advance(self, state: State, readings: Floats, extras: Floats) -> Steps:
        steps = self._stream.advance(state, readings, extras)
        state["latest"][1] = steps.noise[-1]
        track(state["latest"], readings, steps.forecast, self.fitted_.lags, _ERROR_MEMORY)
        state["sets"][0], state["sets"][1] = steps.centers[-1], steps.spreads[-1]
        return steps


def _growth(readings: Floats) -> tuple[tuple[float, ...], float]:
    series = bridged(readings) - np.nanmean(readings)
    order = max(1, min(24, len(series) // 10))
    windows = windows_of(series, order + 1)
    coefficients = np.linalg.lstsq(windows[:, 1:], windows[:, 0], rcond=1e-8)[0]
    variance = np.sum((windows[:, 0] - windows[:, 1:] @ coefficients) ** 2) / (len(windows) - order)
    # An explosive fit is pulled back to the edge of stability.
    radius = max(1.0, *np.abs(np.roots([1.0, *-coefficients])))
    return tuple(coefficients / radius ** np.arange(1, order + 1)), float(variance)
