"""The default forecaster: a level, a trend and seasons, with compact rules on what they leave."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from clearfis import progress
from clearfis.arrays import Floats
from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.estimators.compact import MAX_RULES
from clearfis.estimators.parameters import whole
from clearfis.forecast import features, selection
from clearfis.forecast.base import DEFAULT_HORIZON, MAX_HORIZON, require_length
from clearfis.forecast.borrowing import Lesson, Loan
from clearfis.forecast.data import cleaning
from clearfis.forecast.data.alignment import as_dates
from clearfis.forecast.data.cleaning import n_seen
from clearfis.forecast.data.timeline import Timeline
from clearfis.forecast.denoising import growth
from clearfis.forecast.denoising.history import Denoiser, History
from clearfis.forecast.effects.calendar import Dates, holidays_of
from clearfis.forecast.effects.delays import MAX_DELAY
from clearfis.forecast.effects.drivers import Drivers
from clearfis.forecast.effects.regression import Belief
from clearfis.forecast.fitted import Fitted
from clearfis.forecast.forecaster import Forecaster
from clearfis.forecast.observations import Observations
from clearfis.forecast.patterns import learner, seasons
from clearfis.forecast.patterns.constants import LONGEST_SOUGHT, MOST_READINGS
from clearfis.forecast.patterns.learner import Request
from clearfis.forecast.patterns.parts import MAX_PERIOD
from clearfis.system import FuzzySystem
from clearfis.system.variables import Input
from clearfis.tables import frames
from clearfis.tables.columns import describe_columns
from clearfis.tables.time.schedule import DAY

_NEARLY_A_YEAR, _CYCLES_BESIDE_DELAYS, _SPARSEST_FOR_SEASONS = 300 * DAY, 10, 3


class CompactForecaster(Forecaster):
    """A forecast as a sum or product of a level, a damped trend, seasons, the calendar and a few rules.

    Rules read the inputs that are known ahead. Where it helps, a Kalman filter also gives each recent value a centre
    and a width, and further rules on those conclude the next change. The methods are those of `Forecaster`.

    Parameters
    ----------
    lags : int
        How many readings come before the first forecast of a cold start, and how many of each extra series are read.
    seasons : "auto" or tuple of int
        Up to two lengths in steps, or () for none. By default they are found from the dates or the values.
    horizon : int
        How many steps ahead the forecasts are tuned for. Any other horizon can still be asked for.
    holidays : str, optional
        A country such as "US", or a part of one such as "DE-BY". Each of its holidays may get an effect, with the days
        around it. The series needs dates that are a week apart or less.
    max_delay : int
        Above 0, each known input that is a number gets a dead time of up to so many steps, and a smoothing time.
    system : FuzzySystem, optional
        An expert's rules, used behind the filter in place of all that would be learned. Its inputs are the latest
        values, oldest first, or are named like `x[t]` and `x[t-1]`, and they set `lags`. It concludes the next value
        or, if its output is named "change", the change.
    memory : int
        How many past values the filter keeps track of, and so how far back its rules may look.
    max_rules : int
        The most rules on the known inputs, and the most on recent values.
    random_state : int
        The seed.

    Examples
    --------
    >>> import numpy as np
    >>> from clearfis import CompactForecaster
    >>> sales = np.tile([50.0, 52, 51, 53, 60, 80, 20], 8)
    >>> CompactForecaster(horizon=7).fit(sales).forecast(7).round()
    array([50., 52., 51., 53., 60., 80., 20.])
    """

    _loan = Loan()
    _beliefs: Mapping[Any, Belief] = Loan().beliefs

    def __init__(
        self,
        lags: int = 9,
        *,
        seasons: Any = "auto",
        horizon: int = DEFAULT_HORIZON,
        holidays: str | None = None,
        max_delay: int = 0,
        system: FuzzySystem | None = None,
        memory: int = 24,
        max_rules: int = 64,
        random_state: Any = 0,
    ) -> None:
        self.lags = lags
        self.seasons = seasons
        self.horizon = horizon
        self.holidays = holidays
        self.max_delay = max_delay
        self.system = system
        self.memory = memory
        self.max_rules = max_rules
        self.random_state = random_state

    def given_seasons(self) -> tuple[int, ...] | None:
        """None for "auto"."""
        if isinstance(self.seasons, str) and self.seasons == "auto":
            return None
        given = [] if self.seasons is None else [self.seasons] if np.ndim(self.seasons) == 0 else list(self.seasons)
        if len(given) > 2:
            raise ClearfisError(f"A forecaster has two seasons at most, not {len(given)}.")
        return tuple(sorted({whole("A season, unless seasons is 'auto',", n, 1, MAX_PERIOD) for n in given} - {1}))

    def _learn(self, name: str, seen: Observations, extra: pd.DataFrame, lags: int) -> tuple[Fitted, int]:
        memory = whole("memory", self.memory, 1, features.MAX_LAGS)
        max_rules = whole("max_rules", self.max_rules, 1, MAX_RULES)
        if self.system is not None:
            return self._with_expert(self.system, name, seen, extra, lags, memory), 0
        start = max(cleaning.start_of(seen.readings), int(np.flatnonzero(~np.isnan(seen.readings))[-MOST_READINGS:][0]))
        seen, dated = seen.since(start), None if seen.times is None else Timeline.of(seen.times)
        readings = seen.readings
        blank = selection.blank(name, min(lags, n_seen(readings)), extra).replace(
            floor=0.0 if np.nanmin(readings) >= 0 else None, known=() if seen.known is None else tuple(seen.known)
        )
        by_calendar = [period for period in dated.periods if period <= MAX_PERIOD] if dated else []
        horizon = whole("horizon", self.horizon, 1, MAX_HORIZON)
        progress.report("Finding patterns", 0, 2)
        drivers = self._drivers(name, seen, dated, max_rules)
        season = self._loan.season_from(seen.times) if self._loan.has_season_for(dated, len(readings)) else None
        longest = _longest_season(readings, dated, drivers)
        request = Request(horizon, self._usable_seasons(readings), by_calendar, max_rules, self.random_state, longest)
        if season is None or blank.floor is None or self.given_seasons() == ():
            learned = learner.learn(readings, drivers, request)
        else:
            learned = learner.with_season(readings, drivers, request, season, self._loan.variance)
        self._beliefs, self._loan = learned.effects.beliefs, Loan()
        return selection.learn(learned, selection.Task(blank, extra[start:], memory, request)), start

    def lesson(self) -> Lesson:
        """What other series can learn from this one."""
        dated, state = self.timeline(), self._state.patterns
        level = 0.0 if state is None else float(state.now["level"][0])
        return Lesson(self.fitted_.patterns, dated and dated.replace(elapsed=0), level, self._beliefs)

    def borrowing(self, loan: Loan) -> Self:
        """Let the next fit lean on what other series showed."""
        self._loan = loan
        return self

    def _drivers(self, name: str, seen: Observations, dated: Timeline | None, max_rules: int) -> Drivers:
        max_delay, matrix = whole("max_delay", self.max_delay, 0, MAX_DELAY), np.empty((len(seen.readings), 0))
        inputs: tuple[Input, ...] = ()
        if seen.known is not None:
            columns = describe_columns(seen.known, wanted=list(seen.known))
            inputs, usable = columns.inputs, set(seen.known) - set(columns.left_out)
            matrix = frames.encode(seen.known, inputs, usable, missing_ok=True)
            for column, reason in columns.left_out.items():
                message = f"the known input {column!r} cannot get an effect: {reason}."
                warnings.warn(message, ClearfisWarning, stacklevel=4)
        elif max_delay:
            raise ClearfisError("max_delay is for the known inputs, and none were given.")
        return Drivers(name, inputs, matrix, self._dates(seen, dated), max_delay, max_rules, self._loan.beliefs)

    def _dates(self, seen: Observations, dated: Timeline | None) -> Dates | None:
        if dated is None or dated.kind == "durations" or DAY < dated.step_length != 7 * DAY:
            if self.holidays is not None:
                raise ClearfisError("Holidays need a series with dates, whose step is a week, a day or less.")
            return None
        times = as_dates(seen.times)
        if self.holidays is None and self.given_seasons() is not None:
            return None
        holidays = () if self.holidays is None else holidays_of(str(self.holidays), times[0].year, times[-1].year)
        return Dates(times, dated.step_length > DAY, holidays)

    def _usable_seasons(self, readings: Floats) -> tuple[int, ...] | None:
        given = self.given_seasons()
        for period in given or ():
            if (needed := seasons.least_length(period)) > len(readings):
                message = f"the season of {period} steps is left out, since it takes a series of {needed}."
                warnings.warn(message, ClearfisWarning, stacklevel=4)
        return given and tuple(period for period in given if seasons.least_length(period) <= len(readings))

    def _with_expert(
        self, system: FuzzySystem, name: str, seen: Observations, extra: pd.DataFrame, lags: int, memory: int
    ) -> Fitted:
        if seen.known is not None or self.given_seasons() or self.holidays:
            raise ClearfisError("An expert's system takes the place of the seasons and of rules on known inputs.")
        require_length(seen.readings, lags)
        memory = max(lags, min(memory, n_seen(seen.readings) // 8))
        bank = History.of(name, seen.readings, extra, lags, memory).bank
        denoiser = Denoiser(bank, system, features.features_by_name(system, tuple(extra)), 0)
        coefficients, variance = growth.autoregression(seen.readings)
        fitted = selection.with_denoiser(selection.blank(name, lags, extra), denoiser, None)
        return fitted.replace(growth=coefficients, growth_variance=variance)


def _longest_season(readings: Floats, dated: Timeline | None, drivers: Drivers) -> int:
    """Of those to seek in the values. Between readings that are far apart there is nothing to seek in."""
    if n_seen(readings) * _SPARSEST_FOR_SEASONS < len(readings):
        return 0
    # The year is the calendar's, and a slow swing that has come only a few times may be an input's.
    limits = [_NEARLY_A_YEAR // dated.step_length] if dated and drivers.dates else []
    limits += [len(readings) // _CYCLES_BESIDE_DELAYS] if drivers.max_delay else []
    return int(min([LONGEST_SOUGHT, *limits]))
