"""The place of a stream's dated lines among a forecaster's steps."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from clearfis.digits import counted
from clearfis.errors import ClearfisError
from clearfis.forecast.data.timeline import NUMBERS, Timeline
from clearfis.tables.time.schedule import DAY, WOBBLE

_LONGEST_GAP = 100_000


class Clock:
    """Counts from the latest time that it was given, so that a logger's drift does not add up.

    `order` says whether the day or the month is first, if that is known. A clock that `is_fresh` starts anywhere.
    """

    def __init__(self, timeline: Timeline, order: str, is_fresh: bool) -> None:
        self._timeline, self._order, self._origin = timeline, order, timeline.latest
        self._latest, self.steps_since = None if is_fresh else self._origin, timeline.elapsed

    def move_to(self, readings: Mapping[str, Any]) -> int:
        """Stand one step before a time, given as each way to read it, and return how many steps that passes over."""
        times = {order: self._comparable(time) for order, time in readings.items()}
        order = self._order_of(times)
        time = times[order or next(iter(times))]
        steps = self._steps_ahead(time)
        if not abs(steps - round(steps, 0)) <= WOBBLE:
            raise ClearfisError("its time lies between two of the forecaster's steps")
        if round(steps) < 1:
            raise ClearfisError(
                f"its time has passed, and the next reading is due {counted(1 - round(steps), 'step')} after it. "
                "Lines must come oldest first; to start again, pass --fresh"
            )
        if steps > _LONGEST_GAP:
            raise ClearfisError(f"its time is over {_LONGEST_GAP:,} steps ahead; to start again, pass --fresh")
        self._latest, self.steps_since = time, -1
        self._order = order if order in ("day-first", "month-first") else self._order
        return round(steps) - 1

    def steps_to(self, time: Any) -> int:
        """1 for the time of the next reading."""
        steps = self._steps_ahead(self._comparable(time))
        if not abs(steps - round(steps, 0)) <= WOBBLE or steps > _LONGEST_GAP:
            raise ClearfisError(f"{time} is not one of the forecaster's next {_LONGEST_GAP:,} steps.")
        return round(steps)

    def position(self) -> Timeline | None:
        """Just before the latest time, unless the forecaster's schedule skips that."""
        elapsed = self._timeline.steps_between(self._origin, self._latest) - 1
        return None if math.isnan(elapsed) else self._timeline.replace(elapsed=round(elapsed))

    def _steps_ahead(self, time: Any) -> float:
        return 1.0 if self._latest is None else self._timeline.steps_between(self._latest, time) - self.steps_since

    def _order_of(self, times: dict[str, Any]) -> str | None:
        """None if it makes no difference."""
        if len(times) == 1:
            return next(iter(times))
        if len(set(times.values())) == 1:
            return None
        due = [order for order, time in times.items() if abs(self._steps_ahead(time) - 1) <= WOBBLE]
        if self._order in times or len(due) == 1:
            return self._order if self._order in times else due[0]
        raise ClearfisError("its date could have the day or the month first. Write it like 2024-01-31")

    def _comparable(self, time: Any) -> Any:
        """As the kind of time that the forecaster learned from."""
        timeline, origin = self._timeline, self._origin
        if isinstance(time, pd.Timedelta) and timeline.kind == "durations":
            since = pd.Timestamp(0) + time
            if time >= DAY or timeline.step_length >= DAY or self._latest is None:
                return since
            # A time of day starts again at midnight.
            due = self._latest + (self.steps_since + 1) * timeline.step_length
            return since + round((due - since) / DAY) * DAY
        if isinstance(time, pd.Timedelta) or isinstance(time, pd.Timestamp) == (timeline.kind == NUMBERS):
            raise ClearfisError(f"its time is not of the kind that the forecaster learned from, such as {origin}")
        if timeline.kind == NUMBERS:
            return time
        if time.tz is None or origin.tz is None:
            time = time.tz_localize(origin.tz, ambiguous=True, nonexistent="shift_forward")
        time = time if origin.tz is None else time.tz_convert(origin.tz)
        is_by_day = timeline.step_length >= DAY and origin == origin.normalize()
        return time.normalize() if is_by_day else time
