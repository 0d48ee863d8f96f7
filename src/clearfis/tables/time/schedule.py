"""Steps that come only at some times of the week: a working week, or opening hours."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from clearfis.arrays import Flags, Floats, Integers

# A logger's clock wobbles, and a weekly figure moves by a day for a holiday.
WOBBLE = 0.2
DAY, _MONDAY = pd.Timedelta(days=1), pd.Timestamp("1970-01-05")
_CHANCE = 0.1
# A schedule has at least one tick in so many.
_SPARSEST = 50


def never_present(places: Integers, is_present: Flags, n_places: int) -> Flags:
    """The places that came round twice or more with nothing there, if the gaps elsewhere do not explain that."""
    due = np.bincount(places, minlength=n_places)
    is_empty = np.bincount(places, is_present, n_places) == 0
    elsewhere = is_present[~is_empty[places]]
    by_chance = (np.count_nonzero(~elsewhere) + 1) / (len(elsewhere) + 2)
    return is_empty & (due > 1) & (n_places * by_chance**due < _CHANCE)


class Schedule(NamedTuple):
    """The `slots` are ticks from the start of Monday. Times are on the wall clock."""

    tick: pd.Timedelta
    slots: tuple[int, ...]

    @classmethod
    def of(cls, rising: pd.DatetimeIndex) -> "Schedule | None":
        """None unless some time of the day or of the week never occurs."""
        tick = (rising[1:] - rising[:-1]).median()
        tick = DAY if (1 - WOBBLE) * DAY < tick < 6 * DAY else tick
        if tick < pd.Timedelta(minutes=1) or DAY % tick:
            return None
        ticks, per_day = cls(tick, ())._ticks(rising)[0], DAY // tick
        if not len(ticks) <= ticks[-1] - ticks[0] < _SPARSEST * len(ticks):
            return None
        due = np.arange(ticks[0], ticks[-1] + 1)
        is_present = np.isin(due, ticks)
        is_closed = np.tile(never_present(due % per_day, is_present, per_day), 7)
        is_due = ~is_closed[due % (7 * per_day)]
        is_closed |= never_present(due[is_due] % (7 * per_day), is_present[is_due], 7 * per_day)
        return cls(tick, tuple(np.flatnonzero(~is_closed).tolist())) if is_closed.any() else None

    @property
    def periods(self) -> list[int]:
        """The steps in a day, if that is a whole number above 1, and in a week."""
        per_day, rest = divmod(len(self.slots), len({slot // (DAY // self.tick) for slot in self.slots}))
        return sorted({len(self.slots), 1 if rest else per_day} - {1})

    def _ticks(self, times: pd.DatetimeIndex) -> tuple[Integers, Floats]:
        """Whole ticks since a Monday, and the part of one that is left over."""
        exact = np.asarray(((times.normalize() if self.tick == DAY else times) - _MONDAY) / self.tick)
        whole = np.floor(exact + WOBBLE).astype(np.int64)
        return whole, exact - whole

    def numbers(self, times: pd.DatetimeIndex) -> Floats:
        """Each time in steps since some start, or NaN if it is in no slot."""
        ticks, parts = self._ticks(times)
        weeks, slots = np.divmod(ticks, 7 * DAY // self.tick)
        steps = weeks * len(self.slots) + np.searchsorted(self.slots, slots) + parts
        return np.where(np.isin(slots, self.slots), steps, np.nan)

    def times(self, first: pd.Timestamp, steps: Integers) -> pd.DatetimeIndex:
        """The times that lie so many steps after `first`."""
        per_week = 7 * DAY // self.tick
        slot = self._ticks(pd.DatetimeIndex([first]))[0][0] % per_week
        weeks, places = np.divmod(np.searchsorted(self.slots, slot) + steps, len(self.slots))
        return first + pd.Index(weeks * per_week + np.array(self.slots)[places] - slot) * self.tick.as_unit("s")
