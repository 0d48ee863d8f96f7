"""Effects that follow from the date: a curve over the year, days of the month, fixed dates and holidays."""

import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearfis.arrays import Flags, Floats
from clearfis.errors import ClearfisError
from clearfis.system.value import Value, require

ANY_HOLIDAY, MONTHS = "any holiday", 12
# A model holds its holidays' dates for so many years, so that it needs no package and no later name for them.
YEARS_AHEAD = 30
# The steps before and after a holiday that may have an effect of their own.
_REACH = 2
# The charges, in units of the deviance, grow with how many effects of a kind there are to choose from.
_HOLIDAY_COST, _NEARBY_COST, _SHARED_COST = 4.0, 6.0, 7.0
_WAVE_COST, _MONTH_DAY_COST, _DATE_COST = 6.0, 12.0, 16.0
# The year's curve must be seen more than once, and a fixed date so often.
_LEAST_YEARS, _LEAST_DATES = 1.25, 3
_MONTH_DAYS = {f"day {day} of the month": day for day in range(1, 32)}
_MONTH_ENDS = {"the month's last day": 0, "the month's first working day": 1, "the month's last working day": 2}
_DATES = {f"{day.day} {day.month_name()}": 100 * day.month + day.day for day in pd.date_range("2024", periods=366)}
_NAMES = {*_MONTH_DAYS, *_MONTH_ENDS, *_DATES}


class Holiday(Value, frozen=True):
    """Its `days` are counted from 1970."""

    name: str
    days: tuple[int, ...]


class Occasion(Value, frozen=True):
    """The steps `offset` after the days of this `name`. With `on`, only a "weekday" or a "weekend" counts."""

    name: str
    offset: int = 0
    on: str = ""
    effect: float = 0.0

    def _check(self) -> None:
        require(self.on in ("", "weekday", "weekend") and abs(self.offset) <= _REACH, "an occasion is not valid")


class Calendar(Value, frozen=True):
    """The `year` has a peak on the 15th of each month, or is empty. With `in_weeks`, a step holds seven days."""

    year: tuple[float, ...] = ()
    occasions: tuple[Occasion, ...] = ()
    holidays: tuple[Holiday, ...] = ()
    in_weeks: bool = False

    def _check(self) -> None:
        require(len(self.year) in (0, MONTHS), "the year's curve needs a peak for each month")
        names = {*_NAMES, *(holiday.name for holiday in self.holidays)}
        require(all(own.name in names for own in self.occasions), "the calendar lacks the days of an occasion")

    def effects(self, times: pd.DatetimeIndex) -> Floats:
        return Dates(times, self.in_weeks, self.holidays).effects(self) if len(times) else np.zeros(0)


class Wave(NamedTuple):
    """A cosine with so many `turns` in the year, shifted by so many `quarters` of one, at each month."""

    turns: int
    quarters: int

    @property
    def peaks(self) -> Floats:
        return np.cos(2 * np.pi * (self.turns * np.arange(MONTHS) / MONTHS - self.quarters / 4))


class Dates:
    """The days behind a series' steps."""

    def __init__(self, times: pd.DatetimeIndex, in_weeks: bool, holidays: Sequence[Holiday]) -> None:
        self._times, self._in_weeks, self._span = times.tz_localize(None), in_weeks, 7 if in_weeks else 1
        self._holidays = {holiday.name: holiday for holiday in holidays}
        # A week that is dated on a Monday starts then, and any other is taken to end on its date.
        back = 6 * (in_weeks and self._times[0].day_of_week != 0)
        self._starts = self._times.to_numpy().astype("datetime64[D]") - back
        self._days = np.arange(self._starts.min() - 7 * _REACH, self._starts.max() + 7 * (_REACH + 1))
        self._months = self._days.astype("datetime64[M]")
        self._day_of_month = (self._days - self._months).astype(int) + 1

    def effects(self, calendar: Calendar) -> Floats:
        total = self.along_year(calendar.year) if calendar.year else np.zeros(len(self._times))
        return total + sum(occasion.effect * self.matches(occasion) for occasion in calendar.occasions)

    def knows(self, key: Any) -> bool:
        return isinstance(key, Wave) or (isinstance(key, Occasion) and key.name in (*_NAMES, *self._holidays))

    def along_year(self, peaks: Any) -> Floats:
        early = self._times - pd.Timedelta(days=14)
        places = early.month - 1 + (early.day - 1) / early.days_in_month
        return np.interp(places, np.arange(MONTHS), peaks, period=MONTHS)

    def matches(self, occasion: Occasion) -> Flags:
        is_named, first = self._named(occasion.name), (self._starts - self._days[0]).astype(int)
        first -= occasion.offset * self._span
        found = np.any([is_named[first + day] for day in range(self._span)], axis=0)
        return found & (np.is_busday(self._starts) == (occasion.on == "weekday")) if occasion.on else found

    def _named(self, name: str) -> Flags:
        if name in self._holidays:
            return np.isin(self._days.astype(int), self._holidays[name].days)
        if name in _MONTH_DAYS:
            return self._day_of_month == _MONTH_DAYS[name]
        if name in _DATES:
            return 100 * (self._months.astype(int) % MONTHS + 1) + self._day_of_month == _DATES[name]
        first, last = self._months.astype("datetime64[D]"), (self._months + 1).astype("datetime64[D]") - 1
        ends = last, np.busday_offset(first, 0, "forward"), np.busday_offset(last, 0, "backward")
        return self._days == ends[_MONTH_ENDS[name]]

    def candidates(self) -> Iterator[tuple[Wave | Occasion, float]]:
        """Each effect that these steps could show, with its charge."""
        days = np.unique(self._starts)
        years, is_daily = np.ptp(days).astype(int) / 365.25, not self._in_weeks and len(days) == len(self._starts)
        if years >= _LEAST_YEARS and not self._in_weeks:
            waves = [Wave(turns, quarters) for turns in range(1, MONTHS // 2) for quarters in (0, 1)]
            yield from ((wave, _WAVE_COST) for wave in waves)
        for name in self._holidays:
            for offset in range(-_REACH, _REACH + 1):
                for on in ("",) if self._in_weeks else ("", "weekday", "weekend"):
                    own = _SHARED_COST if name == ANY_HOLIDAY else _NEARBY_COST if offset else _HOLIDAY_COST
                    yield Occasion(name, offset, on), own + bool(on)
        if (is_daily or self._in_weeks) and years * MONTHS >= _LEAST_DATES:
            yield from ((Occasion(name), _MONTH_DAY_COST) for name in (*_MONTH_DAYS, *_MONTH_ENDS))
        if is_daily and years >= _LEAST_DATES:
            yield from ((Occasion(name), _DATE_COST) for name in _DATES)

    def column(self, key: Wave | Occasion) -> Floats:
        return self.along_year(key.peaks) if isinstance(key, Wave) else self.matches(key).astype(float)

    def calendar(self, sizes: dict[Any, float], short: Any) -> Calendar | None:
        """From the sizes of the chosen effects, which `short` rounds."""
        waves = [size * key.peaks for key, size in sizes.items() if isinstance(key, Wave)]
        chosen = {key: size for key, size in sizes.items() if isinstance(key, Occasion)}
        occasions = [key.replace(effect=short(size)) for key, size in chosen.items() if key.name not in self._holidays]
        for name, offset in product(list(self._holidays)[1:], range(-_REACH, _REACH + 1)):
            # What all holidays share goes into each, so that no number is printed only to undo another.
            days = np.array(self._holidays[name].days, "datetime64[D]") + offset
            totals = {
                on: short(sum(chosen.get(Occasion(n, offset, o), 0.0) for n in (ANY_HOLIDAY, name) for o in ("", on)))
                for on in sorted(set(np.where(np.is_busday(days), "weekday", "weekend").tolist()))
            }
            totals = totals if len(set(totals.values())) > 1 else {"": max(totals.values())}
            occasions += [Occasion(name, offset, on, effect) for on, effect in totals.items()]
        occasions = [occasion for occasion in occasions if occasion.effect]
        holidays = [self._holidays[name] for name in self._holidays if any(own.name == name for own in occasions)]
        year = tuple(map(short, np.sum(waves, axis=0))) if waves else ()
        return Calendar(year, tuple(occasions), tuple(holidays), self._in_weeks) if year or occasions else None


@cache
def holidays_of(place: str, first_year: int, last_year: int) -> tuple[Holiday, ...]:
    """For a country, or a part of one as in "DE-BY". The first is any of them, and a day has one name."""
    import holidays  # Few forecasts need it, and it is slow to load.

    country, _, part = place.partition("-")
    years = range(first_year - 1, last_year + YEARS_AHEAD + 1)
    try:
        # Some countries warn of the years for which their lunar dates are not yet set.
        with warnings.catch_warnings(action="ignore"):
            found = holidays.country_holidays(country.upper(), part.upper() or None, years, language="en_US")
    except NotImplementedError:
        raise ClearfisError(f"No holidays are known for {place!r}. Give a code such as 'US' or 'DE-BY'.") from None
    days: dict[str, list[int]] = {ANY_HOLIDAY: []}
    for date in sorted(found):
        for name in (ANY_HOLIDAY, found.get_list(date)[0]):
            days.setdefault(name, []).append(int(np.datetime64(date).astype(int)))
    return tuple(Holiday(name, tuple(own)) for name, own in days.items())
