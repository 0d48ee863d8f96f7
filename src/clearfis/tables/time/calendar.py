"""Times beside a series: their even step, the ones that are absent, and those that come next."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries import offsets

from clearfis.arrays import Floats, Integers
from clearfis.digits import counted
from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.tables.time.schedule import DAY, WOBBLE, Schedule

_MOST_ABSENT = 0.2
HALF_MONTHS = offsets.SemiMonthBegin(), offsets.SemiMonthBegin(day_of_month=16), offsets.SemiMonthEnd()
# Zones that between them have the clock changes of most places.
_ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York"),
    *("Australia/Sydney", "Pacific/Auckland", "America/Santiago", "America/Sao_Paulo"),
)


class Uneven(ClearfisError):
    """Times that keep no even step."""


class Grid(NamedTuple):
    """`times` rise by `step`, and `places` says where among them each of the given times is."""

    times: pd.Index
    places: Integers
    step: Any
    notes: tuple[str, ...] = ()

    def spread(self, data: Any) -> Any:
        """A series or frame with a row for each given time, on the grid. The other rows are NaN."""
        return data.set_axis(self.places).reindex(range(len(self.times))).set_axis(self.times)

    def warn(self) -> None:
        for note in self.notes:
            warnings.warn(f"{note}.", ClearfisWarning, stacklevel=3)


def grid_of(times: pd.Index) -> Grid:
    """The even steps behind dates, periods, durations or numbers, in any order and with a few absent."""
    if times.hasnans:
        raise ClearfisError(f"The time is missing in row {int(times.isna().argmax()) + 1}.")
    if (local := _at_local_midnight(times)) is not None:
        return _sorted_grid(local)
    try:
        grid = _sorted_grid(times)
    except Uneven:
        if (steady := _without_clock_changes(times)) is None:
            raise
    else:
        if len(grid.times) == len(times) or (steady := _without_clock_changes(times)) is None:
            return grid
    grid = _sorted_grid(steady)
    return grid._replace(notes=(*grid.notes, "the clocks change within the series; that counts as an even step"))


def _sorted_grid(times: pd.Index) -> Grid:
    order = times.argsort()
    rising = times[order]
    if rising.has_duplicates:
        raise Uneven(
            f"The time {rising[rising.duplicated()][0]} occurs more than once. Keep one reading for each time."
        )
    if len(times) < 2:
        return Grid(times, np.arange(len(times)), None)
    places, step = _places(rising)
    full = _stepped(rising[0], step, int(places[-1]) + 1, rising)
    notes = []
    if times.is_monotonic_decreasing:
        notes.append("the rows are newest first, so they were reversed")
    elif not times.is_monotonic_increasing:
        notes.append("the rows were put in the order of time")
    if absent := len(full) - len(times):
        notes.append(f"the series skips {counted(absent, 'date')}; the readings there are bridged")
    # The given times stay as they are, even if they lie a little off the step.
    full = rising.append(full.delete(places)).sort_values().rename(times.name)
    return Grid(full, places[np.argsort(order)], step, tuple(notes))


def _places(rising: pd.Index) -> tuple[Integers, Any]:
    """How many steps each time lies after the first, and the step."""
    if isinstance(rising, pd.PeriodIndex):
        if rising.freqstr == "D" and Schedule.of(rising.to_timestamp()):
            return _places(rising.to_timestamp())
        return _counted(rising.asi8, rising, int)
    if isinstance(rising, pd.TimedeltaIndex):
        return _counted(rising.as_unit("us").asi8, rising, lambda size: pd.Timedelta(microseconds=size))
    if not isinstance(rising, pd.DatetimeIndex):
        return _counted(rising.to_numpy(), rising, lambda size: size)
    wall = rising.tz_localize(None)
    gaps = wall[1:] - wall[:-1]
    if wall.is_unique and (schedule := Schedule.of(wall.sort_values())):
        return _counted(schedule.numbers(wall), rising, lambda _: schedule)
    if gaps.min() < 0.8 * DAY:
        return _counted(rising.as_unit("us").asi8, rising, lambda size: pd.Timedelta(microseconds=size))
    months = (12 * wall.year + wall.month).to_numpy()
    is_in_weeks = gaps.median().days % 7 == 0 and (gaps % gaps.median() == pd.Timedelta(0)).all()
    if gaps.min() > 24 * DAY and np.diff(months).min() > 0 and not (is_in_weeks and wall.day.nunique() > 1):
        return _counted(months, rising, lambda size: _monthly(wall, int(size)))
    for step in HALF_MONTHS if len(wall) > 2 and gaps.median() < 20 * DAY else ():
        if all(map(step.is_on_offset, wall)):
            return _counted(half_months(wall, step), rising, lambda _, found=step: found)
    return _counted(wall.as_unit("us").asi8, rising, lambda size: _daily(pd.Timedelta(microseconds=size)))


def half_months(wall: pd.DatetimeIndex, step: Any) -> Integers:
    """Dates that come twice a month, counted from some start."""
    is_second = wall.day > (step.day_of_month if isinstance(step, offsets.SemiMonthEnd) else 1)
    return np.asarray(24 * wall.year + 2 * wall.month + is_second)


def _counted(ticks: Floats | Integers, times: pd.Index, as_step: Any) -> tuple[Integers, Any]:
    gaps = np.diff(ticks)
    usual = np.quantile(gaps, 0.5, method="lower")
    steps = np.maximum(np.rint(gaps / usual), 1)
    is_off = np.abs(gaps / usual - steps) > WOBBLE
    if is_off.any() or len(ticks) < (1 - _MOST_ABSENT) * (steps.sum() + 1):
        at = int(is_off.argmax() if is_off.any() else gaps.argmax())
        usual_at = int((gaps == usual).argmax())
        raise Uneven(
            f"The dates are unevenly spaced: the usual step is as from {times[usual_at]} to {times[usual_at + 1]}, but "
            f"{times[at]} is followed by {times[at + 1]}. Resample the series to an even step."
        )
    return np.append(0, np.cumsum(steps)).astype(np.int64), as_step(usual.item())


def _monthly(wall: pd.DatetimeIndex, months: int) -> Any:
    """The way of stepping by months that most of the dates follow."""
    anchors = offsets.MonthEnd, offsets.MonthBegin, offsets.BMonthEnd, offsets.BMonthBegin
    shares = {anchor: np.mean([anchor().is_on_offset(day) for day in wall[-120:]]) for anchor in anchors}
    best = max(shares, key=shares.__getitem__)
    if shares[best] > 0.75:
        return best(months)
    # The 30th is the 28th in February, and must come back after it.
    is_cut_short = wall[-1].is_month_end and wall[-1].day < (day := int(np.median(wall.day)))
    return pd.DateOffset(months=months, day=day) if is_cut_short else pd.DateOffset(months=months)


def _daily(step: pd.Timedelta) -> Any:
    """Whole days follow the calendar, and so keep their time of day when the clocks change."""
    return step if step % DAY else offsets.Day(step.days)


def _stepped(first: Any, step: Any, count: int, like: pd.Index, skip: int = 0) -> pd.Index:
    """`count` times of the same kind as `like`, from `skip` steps after `first`."""
    steps = np.arange(skip, skip + count)
    if isinstance(like, pd.PeriodIndex):
        if isinstance(step, Schedule):
            return step.times(first.to_timestamp(), steps).to_period("D")
        return pd.PeriodIndex.from_ordinals(first.ordinal + step * steps, freq=like.freq)
    if not isinstance(step, offsets.BaseOffset | Schedule):
        return pd.Index(first + pd.Index(steps) * step)
    wall = first.tz_localize(None)
    if isinstance(step, Schedule):
        times = step.times(wall, steps)
    elif "months" in step.kwds:
        # Stepping one at a time would take the 30th to the 28th for good.
        moves = (step.kwds | {"months": n * step.kwds["months"]} for n in steps.tolist())
        times = pd.DatetimeIndex([wall + pd.DateOffset(**move) if move["months"] else wall for move in moves])
    else:
        # A date that a holiday moved off the month's end still stands for that end.
        start = min(step.rollback(wall), step.rollforward(wall), key=lambda anchored: abs(anchored - wall))
        times = pd.date_range(start + skip * step, periods=count, freq=step)
    return times.tz_localize(first.tz, ambiguous=np.ones(count, dtype=bool), nonexistent="shift_forward")


def _without_clock_changes(times: pd.Index) -> pd.DatetimeIndex | None:
    """Local times that skip or repeat an hour just when some zone does, on the clock of the last of them."""
    if not isinstance(times, pd.DatetimeIndex) or times.tz is not None or len(times) < 3:
        return None
    rising = times.sort_values()
    if (rising[1:] - rising[:-1]).median() > pd.Timedelta(hours=1):
        return None
    # Of two rows in the hour that comes twice, the earlier in the file is the earlier, unless the newest is first.
    is_summer = ~times.duplicated(keep="last" if np.median(np.diff(times.asi8)) < 0 else "first")
    for zone in _ZONES:
        zoned = times.tz_localize(zone, ambiguous=is_summer, nonexistent="NaT")
        if not zoned.hasnans:
            steady = zoned.tz_convert(None) + zoned.max().utcoffset()
            if steady.is_unique and _irregularity(steady.sort_values()) < _irregularity(rising):
                return steady
    return None


def _at_local_midnight(times: pd.Index) -> pd.DatetimeIndex | None:
    """Dates that were stored in UTC, and so move by an hour in summer, in the zone whose midnights they are."""
    if not isinstance(times, pd.DatetimeIndex) or len(times) < 3 or str(times.tz) not in ("None", "UTC"):
        return None
    if (times - times.normalize()).nunique() == 2:
        for zone in _ZONES:
            if (local := times.tz_localize(None).tz_localize("UTC").tz_convert(zone)).is_normalized:
                return local if times.tz else local.tz_localize(None)
    return None


def _irregularity(times: pd.DatetimeIndex) -> int:
    gaps = times[1:] - times[:-1]
    return int((gaps != gaps.median()).sum())


def following(times: pd.Index, count: int, step: Any = None, elapsed: int = 0) -> pd.Index:
    """The next `count` times, once so many steps have `elapsed` after rising ones."""
    try:
        return _stepped(times[-1], grid_of(times).step if step is None else step, count, times, elapsed + 1)
    except (OverflowError, ValueError, NotImplementedError):
        raise ClearfisError(f"{elapsed + count:,} steps after {times[-1]} pass the end of the calendar.") from None


def labels(times: pd.Index) -> list[str]:
    """Times as text, with no more digits than they need."""
    return [f"{time:.10g}" for time in times] if times.dtype.kind == "f" else list(times.astype(str))
