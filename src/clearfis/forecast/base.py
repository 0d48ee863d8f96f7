"""What both forecasters share: the stream's state, and forecasts from it."""

import math
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.estimators.parameters import real, whole
from clearfis.forecast import features, observations
from clearfis.forecast.data import validation
from clearfis.forecast.data.alignment import at_times, times_of
from clearfis.forecast.data.cleaning import n_seen
from clearfis.forecast.data.timeline import Timeline
from clearfis.forecast.fitted import Fitted
from clearfis.forecast.observations import Observations, observed
from clearfis.forecast.runtime import bounds
from clearfis.forecast.runtime import known as known_inputs
from clearfis.forecast.runtime.known import Known
from clearfis.forecast.runtime.position import Position
from clearfis.forecast.runtime.stream import State, Stream, copied, fill, named_arrays
from clearfis.system import FuzzySystem
from clearfis.system.inference import firing
from clearfis.tables.schema import attached

DEFAULT_HORIZON, MAX_HORIZON = 12, 100_000
_NO_EXTRAS = np.empty((1, 0))


class Forecast(NamedTuple):
    """What `forecast` returns when it is given a coverage.

    Attributes
    ----------
    values, low, high : arrays of shape (horizon,)
        The forecasts and their bounds. They are Series by date if the forecaster knows its dates. The bounds are NaN
        where a known input is empty, or beyond its range in training.

    Examples
    --------
    >>> from clearfis import CompactForecaster
    >>> values, low, high = CompactForecaster().fit([5, 6, 4, 5, 6, 5]).forecast(3, coverage=0.9)
    >>> bool((low < values).all() and (values < high).all())
    True
    """

    values: Any
    low: Any
    high: Any


class StreamingEstimator(BaseEstimator):
    """Fits a forecaster's parts, and carries their state from reading to reading."""

    lags: int
    system: FuzzySystem | None
    fitted_: Fitted
    _stream: Stream
    _position: Position

    def _learn(self, name: str, seen: Observations, extra: pd.DataFrame, lags: int) -> tuple[Fitted, int]:
        """The fitted parts, and the step from which they are to be run over the readings."""
        raise NotImplementedError

    def fit(self, series: Any, extra: Any = None, *, known: Any = None) -> Self:
        """Learn from a series, and stand at its end.

        Parameters
        ----------
        series : Series or array of shape (steps,)
            Evenly spaced readings, with NaN for a missing one. They are oldest first, unless the index holds their
            times.
        extra : data frame, dict or array of shape (steps, columns), optional
            Further series whose past helps. If they and the series both have dates, they are matched by date.
        known : data frame, dict or array of shape (steps, columns), optional
            Inputs that are known ahead, matched in the same way. Each row acts on the reading of its own step.

        Returns
        -------
        self
            The fitted forecaster.

        Examples
        --------
        >>> forecaster.fit(series[:-1]).forecast(2).round()
        array([20., 10.])
        """
        if self.system is not None and not isinstance(self.system, FuzzySystem):
            raise ClearfisError(f"system must be a FuzzySystem, not {type(self.system).__name__}.")
        name, names = str(getattr(series, "name", None) or "x"), validation.extra_names(extra)
        seen = observed(series, name, extra, names, known)
        if name in (*names, *(() if seen.known is None else seen.known)):
            raise ClearfisError(f"{name!r} is both the series to forecast and one of its inputs.")
        lags = whole("lags", self.lags, 1, features.MAX_LAGS)
        if self.system is not None:
            lags = 1 + max(feature.lag or 0 for feature in features.features_by_name(self.system, names))
        if np.isnan(seen.readings).all():
            raise ClearfisError("The series is too short: it has no readings.")
        for column, values in zip(names, seen.extras.T, strict=True):
            if np.isnan(values).all():
                raise ClearfisError(f"The extra series {column!r} has no values.")
        filled = validation.carried_forward(np.nanmean(seen.extras, axis=0)[None], seen.extras)[1:]
        fitted, start = self._learn(name, seen, pd.DataFrame(filled, columns=list(names)), lags)
        self.resume(_with_schema(fitted, series), dated=None if seen.times is None else Timeline.of(seen.times))
        self._state = self._stream.cold(0)
        seen = seen.since(start)
        self._run(self._state, seen, self._effects_on(self._state, seen, is_next=False))
        return self._from_here()

    def _from_here(self) -> Self:
        """Count the seasons from the next step, and let a cold start have them as they now stand."""
        fitted, state = self.fitted_, self._state
        if fitted.patterns is None or state.patterns is None:
            return self
        ahead = fitted.patterns.seasons_ahead(state.patterns)
        seasons = [season.replace(pattern=own) for season, own in zip(fitted.patterns.seasons, ahead, strict=True)]
        patterns = fitted.patterns.replace(seasons=seasons)
        state.patterns.seasons[:], state.patterns.now["place"] = patterns.cold().seasons, 0
        # Errors on the readings that the seasons were fitted to would flatter the intervals.
        state.progress["variance"] = max(state.progress["variance"][0], fitted.growth_variance)
        self.fitted_ = fitted.replace(patterns=patterns)
        self._stream = Stream(self.fitted_)
        return self

    @property
    def system_(self) -> FuzzySystem:
        """The rules on recent values or, if there are none, those on the known inputs. No reading changes them."""
        check_is_fitted(self)
        return self.fitted_.system if self.fitted_.system.rules else self.fitted_.known_rules or self.fitted_.system

    @property
    def multiplies_(self) -> bool:
        """Whether the forecast is the product of its parts, and not their sum."""
        return self.fitted_.patterns is not None and self.fitted_.patterns.least is not None

    @property
    def seasons_(self) -> tuple[int, ...]:
        """The lengths of the seasons in use, in steps."""
        return self.fitted_.patterns.periods if self.fitted_.patterns else ()

    @property
    def noise_(self) -> float:
        """The present estimate of the noise's standard deviation. Without a fuzzifier it is that of recent errors."""
        progress = self._state.progress[0]
        return float(
            progress["noise"] * (self._outward(progress["value"] + progress["effect"]) if self.multiplies_ else 1)
        )

    @property
    def input_sets_(self) -> pd.DataFrame:
        """The `center` and `width` of each recent value that the rules read, behind the latest forecast."""
        names, sets = [variable.name for variable in self.fitted_.system.inputs], self._state.sets.T
        if self.fitted_.fuzzifier is None:
            progress = self._state.progress[0]
            sets = np.array([[self._outward(progress["value"] + progress["effect"]), self.noise_]])
        return pd.DataFrame(sets, index=names, columns=["center", "width"], copy=True)

    @property
    def firing_(self) -> Floats:
        """How strongly each rule on recent values fired for the latest forecast; NaN while there is none."""
        system, (centers, spreads) = self.fitted_.system, self._state.sets[:, None]
        if np.isnan(self._state.progress["forecast"][0]) or not system.rules:
            return np.full(len(system.rules), np.nan)
        return firing(system, centers, spreads)[:, 0]

    def reset(self) -> Self:
        """Forget all readings, and start cold.

        Returns
        -------
        self
            The forecaster.

        Examples
        --------
        >>> forecaster.reset().update(10)
        nan
        """
        check_is_fitted(self)
        return self.resume(self.fitted_)

    def update(self, reading: Any, extra: Any = None, *, known: Any = None, known_next: Any = None) -> float:
        """Take one reading, in constant time and memory.

        Parameters
        ----------
        reading : float or None
            The reading. None or NaN is bridged.
        extra : dict or array of shape (columns,), optional
            The extra series at this step.
        known, known_next : dict or array of shape (columns,), optional
            The known inputs at this step, and at the next.

        Returns
        -------
        float
            The forecast of the next reading. After a cold start it is NaN until `lags` readings have come. It is also
            NaN, with a warning, if the rules read a known input that `known_next` does not give.

        Examples
        --------
        >>> round(forecaster.update(10))
        20
        """
        try:
            fitted, state = self.fitted_, self._state
        except AttributeError:
            check_is_fitted(self)
            raise
        value = math.nan if reading is None or reading is pd.NA or reading is np.ma.masked else float(reading)
        if abs(value) > validation.LARGEST:
            raise ClearfisError(f"The reading {value} is infinite or too large. Pass None to bridge it.")
        extras, effect, next_effect, patterns = _NO_EXTRAS, 0.0, 0.0, fitted.patterns
        if extra is not None or fitted.extra:
            extras = np.array(validation.as_extras(validation.as_row(extra), fitted.extra, 1), order="C")
        if known is not None or known_next is not None or (patterns and (patterns.rules or patterns.calendar)):
            effect, next_effect = self._step_effects(known, known_next, has_reading=not math.isnan(value))
        self._position.elapsed += 1
        if patterns is not None and patterns.has_closed:
            value, effect = float(patterns.without(value, effect)), 0.0
        elif patterns is not None and patterns.least is not None:
            value = math.log(max(value, patterns.least))
        forecast = self._stream.advance(state, np.array([value - effect]), extras).item(0) + next_effect
        if math.isnan(next_effect):
            message = f"{known_inputs.no_forecast(fitted)} Pass it as known_next=, or call forecast(known=...)."
            warnings.warn(message, ClearfisWarning, stacklevel=2)
            return math.nan
        if patterns is not None and patterns.least is not None:
            return math.exp(min(forecast, validation.LARGEST_LOG))
        return forecast if fitted.floor is None else max(forecast, fitted.floor)

    def _step_effects(self, known: Any, known_next: Any, has_reading: bool) -> tuple[float, float]:
        """The effects at this step and at the next, which is NaN if a value that acts then is not given."""
        fitted, state, by_date = self.fitted_, self._state, self._position.effects_ahead(2)
        if known is None and has_reading and fitted.known_rules:
            raise known_inputs.lacking(fitted)
        memory = copied(state.delays)
        now, after = known_inputs.taken(fitted, memory, _one_row(known), 1), copied(memory)
        coming = known_inputs.taken(fitted, after, _one_row(known_next), 1)
        # Only now is it sure that neither row is refused.
        self._state = state._replace(delays=memory)
        state.progress["effect"] = effect = now.totals[0] + by_date[0]
        return float(effect), math.nan if coming.is_empty.any() else float(coming.totals[0] + by_date[1])

    def bridge(self, steps: int) -> None:
        """Step over so many absent readings."""
        self._stream.run(self._state, np.full(steps, np.nan), np.full((steps, len(self.fitted_.extra)), np.nan))
        known_inputs.taken(self.fitted_, self._state.delays, None, steps)
        self._position.elapsed += steps

    def extend(self, readings: Any, extra: Any = None, *, known: Any = None) -> pd.DataFrame:
        """Take many readings at once.

        Parameters
        ----------
        readings : Series or array of shape (steps,)
            The readings, with NaN for a missing one.
        extra, known : data frame, dict or array of shape (steps, columns), optional
            The further inputs, if `fit` was given any.

        Returns
        -------
        DataFrame of shape (steps, 4)
            It is as in `backtest`, but carries on from the present state.

        Examples
        --------
        >>> forecaster.extend([10, 20, 30])["forecast"].round().tolist()
        [10.0, 20.0, 30.0]
        """
        check_is_fitted(self)
        seen = observed(readings, self.fitted_.name, extra, self.fitted_.extra, known)
        dated, position = self.timeline(), self._position
        if seen.times is not None and dated and dated.steps_until(seen.times) != position.elapsed:
            due = dated.as_given(dated.following(1))[0]
            raise ClearfisError(f"The readings must start at {due}, not at {seen.times[0]}.")
        steps = self._steps(self._state, seen, is_next=True)
        position.elapsed += len(seen.readings)
        return steps

    def one_step(self, readings: Any, extra: Any = None, *, known: Any = None) -> Floats:
        """The forecast of each reading from those before it, from a cold start. The state is untouched.

        Parameters
        ----------
        readings : Series or array of shape (steps,)
            The readings, with NaN for a missing one.
        extra, known : data frame, dict or array of shape (steps, columns), optional
            The further inputs, if `fit` was given any.

        Returns
        -------
        array of shape (steps,)
            The forecasts, with NaN for the first `lags`.

        Examples
        --------
        >>> forecaster.one_step(series)[-2:].round()
        array([30., 20.])
        """
        return self.backtest(readings, extra, known=known)["forecast"].to_numpy(copy=True)

    def backtest(self, readings: Any, extra: Any = None, *, known: Any = None) -> pd.DataFrame:
        """As `one_step`, in a table.

        Parameters
        ----------
        readings : Series or array of shape (steps,)
            The readings, with NaN for a missing one.
        extra, known : data frame, dict or array of shape (steps, columns), optional
            The further inputs, if `fit` was given any.

        Returns
        -------
        DataFrame of shape (steps, 4)
            It has each `reading`, its `forecast`, and the `noise` and the smoothed `value` once it came.

        Examples
        --------
        >>> forecaster.backtest(series).shape
        (40, 4)
        """
        check_is_fitted(self)
        seen = observed(readings, self.fitted_.name, extra, self.fitted_.extra, known)
        place = dated.steps_until(seen.times) if seen.times is not None and (dated := self.timeline()) else None
        return self._steps(self._stream.cold(place), seen, is_next=False)

    def _effects_on(self, state: State, seen: Observations, is_next: bool) -> Floats:
        """Those of the known inputs and the date."""
        fitted, count = self.fitted_, len(seen.readings)
        if seen.known is None and fitted.known_rules:
            raise known_inputs.lacking(fitted)
        totals = known_inputs.taken(fitted, state.delays, seen.known, count).totals
        return totals + self._position.effects_on(seen.times, count, is_next)

    def _steps(self, state: State, seen: Observations, is_next: bool) -> pd.DataFrame:
        effects = self._effects_on(state, seen, is_next)
        first = state.progress["forecast"].copy()
        forecast, value, noise = self._run(state, seen, effects)
        forecast, value = (self._outward(sums + effects) for sums in (np.append(first, forecast)[:-1], value))
        columns = {
            "reading": seen.readings,
            "forecast": forecast,
            "noise": noise * (value if self.multiplies_ else 1),
            "value": value,
        }
        return pd.DataFrame(columns).iloc[seen.places].reset_index(drop=True)

    def _run(self, state: State, seen: Observations, effects: Floats) -> Floats:
        patterns = self.fitted_.patterns
        result = self._stream.run(
            state, patterns.without(seen.readings, effects) if patterns else seen.readings, seen.extras
        )
        state.progress["effect"] = effects[-1] if len(effects) else state.progress["effect"]
        return result

    def _outward(self, sums: Any) -> Any:
        patterns, floor = self.fitted_.patterns, self.fitted_.floor
        values = patterns.outward(sums) if patterns else sums
        return values if floor is None else np.maximum(values, floor)

    def forecast(self, horizon: int = 1, *, coverage: float | None = None, extra: Any = None, known: Any = None) -> Any:
        """The next readings. The state is untouched.

        Parameters
        ----------
        horizon : int
            How many steps to forecast.
        coverage : float, optional
            With a share such as 0.9, intervals are returned too.
        extra : data frame, dict or array of shape (horizon, columns), optional
            The future of the extra series. By default they stay where they are.
        known : data frame, dict or array of shape (horizon, columns), optional
            The known inputs at those steps.

        Returns
        -------
        array of shape (horizon,), or Forecast
            The values or, with a coverage, the values and their bounds. Each is a Series by date if the forecaster
            learned from dated readings.

        Examples
        --------
        >>> forecaster.forecast(3).round()
        array([10., 20., 30.])
        """
        sums, inputs = self._sums_ahead(horizon, extra), self._known_ahead(horizon, known)
        sums += inputs.totals + self._position.effects_ahead(horizon)
        if self.fitted_.known_rules and inputs.is_unfounded.any():
            warnings.warn(inputs.note(self.fitted_.known_rules), ClearfisWarning, stacklevel=2)
        if coverage is None:
            return self._dated(self._outward(sums))
        return Forecast(*map(self._dated, (self._outward(sums), *self._bounds(sums, inputs, coverage))))

    def next_interval(self, coverage: float = 0.9, *, known: Any = None) -> tuple[float, float]:
        """The bounds for the next reading, quickly and without dates.

        Parameters
        ----------
        coverage : float
            The share of true values that the intervals should hold.
        known : dict or array of shape (columns,), optional
            The known inputs at the next step.

        Returns
        -------
        pair of float
            The lower and the upper bound, which are NaN while there is no forecast, or no footing for one.

        Examples
        --------
        >>> [round(bound) for bound in forecaster.next_interval()]
        [10, 10]
        """
        check_is_fitted(self)
        inputs = self._known_ahead(1, _one_row(known))
        low, high = self._bounds(
            self._state.progress["forecast"] + inputs.totals + self._position.effects_ahead(1), inputs, coverage
        )
        return low.item(), high.item()

    def _sums_ahead(self, horizon: int, extra: Any) -> Floats:
        check_is_fitted(self)
        horizon, names = whole("horizon", horizon, 1, MAX_HORIZON), self.fitted_.extra
        if np.isnan(self._state.progress["forecast"][0]):
            raise ClearfisError(f"A forecast needs {self.fitted_.lags} readings first.")
        dated, times = self.timeline(), times_of(extra)
        if extra is None:
            extras = np.full((horizon, len(names)), np.nan)
        elif dated is not None and times is not None:
            extras = at_times(extra, names, dated.following(horizon))
        else:
            extras = validation.as_extras(extra, names, horizon)[slice(None) if times is None else times.argsort()]
        return self._stream.ahead(self._state, extras)

    def _known_ahead(self, horizon: int, known: Any) -> Known:
        if known is None and horizon > known_inputs.notice(self.fitted_):
            raise known_inputs.lacking(self.fitted_)
        if times_of(known) is not None and (dated := self.timeline()) is not None:
            known = observations.known_at(known, dated.following(horizon), need_all=True)
        rows = None if known is None else observations.known_rows(known, horizon)
        return known_inputs.taken(self.fitted_, copied(self._state.delays), rows, horizon)

    def _bounds(self, sums: Floats, inputs: Known, coverage: float) -> tuple[Floats, Floats]:
        """The intervals around the next steps' sums, in the series' units."""
        recent, coverage = self._state.progress["variance"][0], real("coverage", coverage, 0.01, 0.9999)
        reach = bounds.reach(self.fitted_, recent, sums, inputs, coverage)
        centers = sums if self.multiplies_ else self._outward(sums)
        return self._outward(centers - reach), self._outward(centers + reach)

    def _dated(self, values: Floats) -> Any:
        times = self._position.times_ahead(len(values))
        return values if times is None else pd.Series(values, times, name=self.fitted_.name)

    def timeline(self) -> Timeline | None:
        """The `position`, if that is in the calendar."""
        check_is_fitted(self)
        return self._position.dated

    def position(self) -> Timeline | None:
        """Where the forecaster stands in time, if its readings came with their times and it has not been reset."""
        check_is_fitted(self)
        return self._position.timeline

    def state(self) -> State:
        """A copy of all that readings change."""
        check_is_fitted(self)
        return copied(self._state)

    def resume(
        self, fitted: Fitted, state: State | Mapping[str, Floats] | None = None, dated: Timeline | None = None
    ) -> Self:
        """Take on a fitted model with the state that it had reached, perhaps as flat arrays by name, or else cold."""
        self.fitted_, self._stream = fitted, Stream(fitted)
        self._state, self._position = self._stream.cold(), Position(dated, fitted.calendar)
        if state is not None:
            fill(self._state, dict(named_arrays(state)) if isinstance(state, State) else state)
        return self


def _one_row(known: Any) -> pd.DataFrame | None:
    return None if known is None else observations.known_rows(validation.as_row(known), 1)


def _with_schema(fitted: Fitted, series: Any) -> Fitted:
    schema, patterns = attached(series), fitted.patterns
    if patterns is not None and patterns.rules is not None:
        patterns = patterns.replace(rules=patterns.rules.replace(schema=patterns.rules.schema or schema))
    return fitted.replace(schema=schema, patterns=patterns)


def require_length(readings: Floats, lags: int) -> None:
    if (count := n_seen(readings)) < (needed := 2 * lags + 4):
        raise ClearfisError(f"The series is too short: it has {count} readings, and {lags} lags need {needed}.")
