"""Where a forecaster stands in time."""

import math
import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clearfis.errors import ClearfisError
from clearfis.forecast.data.alignment import as_dates
from clearfis.system.value import Value, require
from clearfis.tables.time import calendar
from clearfis.tables.time.schedule import DAY, Schedule

NUMBERS = "numbers"
_MONTH = pd.Timedelta(days=365.25 / 12)


class Timeline(Value, frozen=True, dict=True):
    """The time of the `last` training reading, the `step` as pandas names it or as "3 months", and the steps since.

    `kind` is "dates", "durations", or the frequency of the periods that the series was indexed by. For times such as
    years it is "numbers", which only `latest`, `steps_between` and `numbers_ahead` can work with. With
    `slots`, the steps follow a `Schedule` whose tick is the `step`. A replay of old readings has a negative `elapsed`.
    """

    last: str
    zone: str | None
    step: str
    elapsed: int = 0
    kind: str = "dates"
    slots: tuple[int, ...] = ()

    @classmethod
    def of(cls, times: pd.Index) -> "Timeline":
        if times.dtype.kind in "if":
            return cls(repr(float(times[-1])), None, repr(float(calendar.grid_of(times).step)), kind=NUMBERS)
        stamps = as_dates(times)
        step, zone = calendar.grid_of(stamps).step, getattr(stamps.tz, "key", None) or getattr(stamps.tz, "zone", None)
        kind = "durations" if isinstance(times, pd.TimedeltaIndex) else "dates"
        kind = times.freqstr if isinstance(times, pd.PeriodIndex) else kind
        return cls(stamps[-1].isoformat(), zone, _alias(step), kind=kind, slots=getattr(step, "slots", ()))

    def as_given(self, stamps: pd.DatetimeIndex) -> pd.Index:
        """As the kind of index that the series had."""
        if self.kind == "durations":
            return stamps - pd.Timestamp(0)
        return stamps if self.kind == "dates" else stamps.to_period(self.kind)

    @property
    def latest(self) -> Any:
        """`last` as a number or a Timestamp."""
        return float(self.last) if self.kind == NUMBERS else self._last()[0]

    def steps_between(self, earlier: Any, later: Any) -> float:
        """NaN for a time that a schedule skips."""
        if self.kind == NUMBERS:
            return float(later - earlier) / float(self.step)
        if self.schedule or self.step_length == _MONTH / 2:
            wall = pd.DatetimeIndex([self._on_wall(earlier), self._on_wall(later)])
            first, last = self.schedule.numbers(wall) if self.schedule else calendar.half_months(wall, self._step())
            return float(last - first)
        if not self.step_length % _MONTH:
            return float(12 * (later.year - earlier.year) + later.month - earlier.month) / (self.step_length // _MONTH)
        return float((later - earlier).total_seconds() / self.step_length.total_seconds())

    @cached_property
    def step_length(self) -> pd.Timedelta:
        """A month counts as a twelfth of a year."""
        step, last = self._step(), self._last()[0].tz_localize(None)
        if isinstance(step, Schedule):
            return step.tick
        if isinstance(step, pd.offsets.SemiMonthBegin | pd.offsets.SemiMonthEnd):
            return _MONTH / 2
        length = (last + step + step) - (last + step)
        is_in_months = not isinstance(step, pd.Timedelta | pd.offsets.Day) and length > pd.Timedelta(days=25)
        return round(length / _MONTH) * _MONTH if is_in_months else length

    @cached_property
    def schedule(self) -> Schedule | None:
        if self.step == "B":
            return Schedule(DAY, (0, 1, 2, 3, 4))
        return Schedule(pd.Timedelta(self.step), self.slots) if self.slots else None

    @property
    def periods(self) -> list[int]:
        """The seasons that the calendar suggests. For days and less, the year is a curve on the date instead."""
        if self.schedule:
            return self.schedule.periods
        step = self.step_length
        lengths = [DAY / 24] * (step < pd.Timedelta(minutes=10)) + [DAY, 7 * DAY] + [12 * _MONTH] * (step > DAY)
        ratios = [length / step for length in lengths]
        return [round(ratio) for ratio in ratios if ratio >= 1.9 and abs(ratio / round(ratio) - 1) < 0.04]

    def _on_wall(self, time: pd.Timestamp) -> pd.Timestamp:
        return time if time.tz is None else time.tz_convert(self._last().tz).tz_localize(None)

    def steps_until(self, times: pd.Index) -> int | None:
        """How many steps after the first one past training these times begin; None if that cannot be told."""
        first, last = as_dates(times)[0], self._last()[0]
        if (first.tz is None) != (last.tz is None):
            return None
        steps = self.steps_between(last, first) if self.schedule else (first - last) / self.step_length
        return None if math.isnan(steps) else round(steps) - 1

    def following(self, count: int) -> pd.DatetimeIndex:
        """The times of the next readings."""
        return calendar.following(self._last(), count, self._step(), self.elapsed)

    def numbers_ahead(self, count: int) -> pd.Index:
        """As `following`, for times such as years."""
        numbers = self.latest + float(self.step) * (self.elapsed + 1 + np.arange(count))
        return pd.Index(numbers if (numbers % 1).any() else numbers.astype(int))

    def _last(self) -> pd.DatetimeIndex:
        last = pd.DatetimeIndex([self.last])
        return last.tz_convert(self.zone) if self.zone else last

    def _step(self) -> Any:
        if self.schedule:
            return self.schedule
        if months := re.fullmatch(r"(\d{1,6}) months(?:, on day (\d\d))?", self.step):
            return pd.DateOffset(months=int(months[1]), **({"day": int(months[2])} if months[2] else {}))
        return pd.Timedelta(self.step) if self.step.startswith("P") else pd.tseries.frequencies.to_offset(self.step)

    def _check(self) -> None:
        try:
            if self.kind == NUMBERS:
                require(math.isfinite(self.latest) and 0 < float(self.step) < math.inf, "the step must be above 0")
            else:
                self.as_given(self._last()), self._step()
                if own := self.schedule:
                    is_tick = own.tick >= pd.Timedelta(minutes=1) and not DAY % own.tick
                    is_week = is_tick and own.slots == tuple(sorted({n % (7 * DAY // own.tick) for n in own.slots}))
                    require(is_week, "the slots must be ascending steps of one week")
        except (ValueError, TypeError, KeyError):
            raise ClearfisError("the time of the last reading, its zone or its step cannot be read") from None


def _alias(step: Any) -> str:
    if isinstance(step, Schedule):
        return str(step.tick.isoformat())
    if "months" in (parts := getattr(step, "kwds", {})):
        return f"{parts['months']} months" + (f", on day {parts['day']}" if "day" in parts else "")
    return str(step.isoformat() if isinstance(step, pd.Timedelta) else step.freqstr)
