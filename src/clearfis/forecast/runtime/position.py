"""Where a running forecaster stands in time, and what the calendar adds from there on."""

import warnings

import numpy as np
import pandas as pd

from clearfis.arrays import Floats
from clearfis.errors import ClearfisWarning
from clearfis.forecast.data.alignment import as_dates
from clearfis.forecast.data.timeline import NUMBERS, Timeline
from clearfis.forecast.effects.calendar import Calendar

# The calendar's effects are worked out for so many steps at a time.
_BLOCK = 512


class Position:
    """`elapsed` counts the steps since training. Without a timeline, the readings have no times."""

    def __init__(self, timeline: Timeline | None, calendar: Calendar | None) -> None:
        self._timeline, self._calendar = timeline, calendar
        self.elapsed = timeline.elapsed if timeline else 0
        self._first, self._block = self.elapsed, np.zeros(0)
        self._has_warned = False

    @property
    def timeline(self) -> Timeline | None:
        return self._timeline and self._timeline.replace(elapsed=self.elapsed)

    @property
    def dated(self) -> Timeline | None:
        """The timeline, if it is in the calendar."""
        return None if self._timeline is None or self._timeline.kind == NUMBERS else self.timeline

    def times_ahead(self, count: int) -> pd.Index | None:
        dated = self.dated
        return None if dated is None else dated.as_given(dated.following(count))

    def effects_ahead(self, count: int) -> Floats:
        """The calendar's effects on the next steps."""
        if self._calendar is None:
            return np.zeros(count)
        if self.elapsed + count > self._first + len(self._block):
            if (dated := self.dated) is None:
                # A stream would otherwise say so at every reading.
                has_warned, self._has_warned = self._has_warned, True
                return np.zeros(count) if has_warned else _undated(count)
            self._first, self._block = self.elapsed, self._calendar.effects(dated.following(max(count, _BLOCK)))
        return self._block[self.elapsed - self._first :][:count]

    def effects_on(self, times: pd.Index | None, count: int, is_next: bool) -> Floats:
        """Readings without times have a date only if they come next."""
        if self._calendar is None:
            return np.zeros(count)
        if times is not None:
            return self._calendar.effects(as_dates(times))
        return self.effects_ahead(count) if is_next else _undated(count)


def _undated(count: int) -> Floats:
    message = "the date is not known, so the forecast leaves out the effects of the calendar."
    warnings.warn(message, ClearfisWarning, stacklevel=4)
    return np.zeros(count)
