"""A forecaster fed from lines of text."""

import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TextIO

import pandas as pd

from clearfis.digits import counted
from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.forecast import Forecaster
from clearfis.forecast.data.clock import Clock
from clearfis.forecast.data.timeline import NUMBERS
from clearfis.forecast.runtime.known import no_forecast, notice
from clearfis.system import NumericInput
from clearfis.tables.cells import dates
from clearfis.tables.cells.spellings import is_missing
from clearfis.tables.structure.layout import is_blank
from clearfis.tables.structure.units import is_unit
from clearfis.tables.time.stream_input import Line, LineReader

_LONGEST_LINE, _MOST_TITLES = 10_000, 100
# A spoilt reading, such as "1O.5" or "9 psi", as against "2024 sensor export".
_LIKE_READING = re.compile(r"[-+\"(<>]*(?:(?i:inf|infinity)\b|[.,]?\d)(?!.*[^\W\d]{2}\W+[^\W\d]{2})")


@dataclass(frozen=True)
class StreamStep:
    """The forecast of the next reading. `remark` says what was wrong with a line, and is otherwise empty."""

    forecast: float
    flag: str
    remark: str = ""

    @property
    def is_outside(self) -> bool:
        return self.flag == "outside"

    def __iter__(self) -> Iterator[Any]:
        return iter((self.forecast, self.remark, self.is_outside))


def stream_forecasts(
    forecaster: Forecaster, file: TextIO, coverage: float | None = None, *, fresh: bool = False
) -> Iterator[StreamStep]:
    r"""Update a forecaster with each line of a text file as it comes, as `clearfis stream` does.

    Parameters
    ----------
    forecaster : Forecaster
        A fitted forecaster, whose state moves on.
    file : text file
        A line holds its time if it has one, a reading, the values of any extra series, and then those of any known
        inputs, written as in the forecaster's own file. A header may name other places, and a column such as
        "next price" for each known input. A title or a comment is skipped, and a missing or bad reading is bridged.
    coverage : float, optional
        With this, each reading is compared with the interval that was forecast for it.
    fresh : bool
        Whether to start cold, at the first line's time.

    Yields
    ------
    StreamStep
        It has the next `forecast`, a `remark` on a bad line, and whether the reading `is_outside` its interval. Its
        `flag` is "ok", "outside", "unchecked", "missing", "unreadable" or "refused".

    Examples
    --------
    >>> import io
    >>> from clearfis import CompactForecaster, stream_forecasts
    >>> forecaster = CompactForecaster().fit([5, 6, 4, 5, 6, 5])
    >>> [step.flag for step in stream_forecasts(forecaster, io.StringIO("5\n90\n9O\n"), coverage=0.99)]
    ['ok', 'outside', 'unreadable']
    """
    feed = _Feed(forecaster, coverage, fresh)
    for count, line in enumerate(_lines(file), start=1):
        if (step := feed.take(line.strip(" \r\n\ufeff\x1a"), count)) is not None:
            yield step


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        rest = line
        while len(rest) == _LONGEST_LINE and not rest.endswith("\n"):
            rest, line = file.readline(_LONGEST_LINE), "(too long)"
        yield line


class _Feed:
    """Decides which lines take a step. Once lines are dated, the next date makes up for any that could not be read."""

    def __init__(self, forecaster: Forecaster, coverage: float | None, fresh: bool) -> None:
        fitted, rules, position = forecaster.fitted_, forecaster.fitted_.known_rules, forecaster.position()
        # An input that no rule reads is passed over as text.
        numbers = {v.name for v in rules.used_inputs if isinstance(v, NumericInput)} if rules else set()
        series, counts_time = [fitted.name, *fitted.extra, *fitted.known], bool(position and position.kind == NUMBERS)
        levels = {v.name: getattr(v, "levels", ()) for v in rules.inputs} if rules else {}
        categories = {name: levels.get(name, ()) for name in fitted.known if name not in numbers}
        self._reader = LineReader(series, fitted.known, fitted.schema, categories, counts_time)
        order = fitted.schema.dates if fitted.schema else "auto"
        self._clock = None if position is None else Clock(position, order, fresh)
        self._forecaster, self._coverage = forecaster.reset() if fresh else forecaster, coverage
        self._start, self._leading_blanks = (forecaster.state(), forecaster.position()), 0
        self._has_begun = self._has_header = self._is_under_title = self._is_dated = False
        self._has_delays = bool(fitted.patterns and fitted.patterns.delays)
        self._titles: set[str] = set()
        self._said: set[str] = set()

    def take(self, text: str, count: int) -> StreamStep | None:
        if not text.strip(',;|\t "'):
            if self._is_dated or self._is_under_title:
                return None
            self._leading_blanks += not self._has_begun
            _warn(f"line {count} is empty, and is bridged as a missing reading.")
            return self._bridged("missing")
        line = Line({}, []) if (aside := self._aside(text)) else self._reader.read(text)
        if line.fault and not line.times and self._is_title(text):
            aside, self._is_under_title = f"taken for a title ({text[:40]!r})", True
            self._titles |= {text} if len(self._titles) < _MOST_TITLES else set()
        if aside:
            self._undo_leading_blanks()
            _warn(f"line {count} is {aside}, and takes no step.")
            return None
        if line.times and self._clock is not None:
            self._undo_leading_blanks()
        self._has_begun, self._is_under_title, self._leading_blanks = True, False, 0
        return self._step(line, text, count)

    def _aside(self, text: str) -> str:
        """What a line is, if it is a header or the like. A header is taken in."""
        if not text[0].isdecimal() and self._reader.take_header(text):
            self._is_dated = self._reader.names_time and self._clock is not None
            self._has_header, self._is_under_title = True, False
            return "a header"
        cells = re.split(r"[,;|\t]", text)
        # Among readings, a row of dashes is what some meters show for none.
        if text.startswith(("# ", "```")) or (not self._has_begun and is_blank(cells)):
            return "a comment"
        return "a row of units" if self._has_header and not self._has_begun and self._are_units(cells) else ""

    def _is_title(self, text: str) -> bool:
        """Among undated readings, words stand for a reading that failed, unless they were a title before."""
        if (self._has_begun or self._has_header) and not self._is_dated:
            return text in self._titles
        return not _LIKE_READING.match(text) or (not self._has_begun and dates.looks_like_dates([text]))

    def _are_units(self, cells: list[str]) -> bool:
        """Dashes alone may as well be missing values, unless they lack a date."""
        named = [cell for cell in cells if not is_missing(cell)]
        return all(is_unit(cell) and not _LIKE_READING.match(cell) for cell in named) and (
            bool(named) or self._is_dated
        )

    def _undo_leading_blanks(self) -> None:
        """Each was answered at once as a missing reading, but only stood above the table."""
        if self._leading_blanks:
            self._forecaster.resume(self._forecaster.fitted_, *self._start)
            self._count_steps(-self._leading_blanks)
            self._leading_blanks = 0

    def _step(self, line: Line, text: str, count: int) -> StreamStep:
        complaint = f"Line {count}: {{}} but got {{!r}}".format
        if self._clock is None:
            if line.times:
                self._say_once("the forecaster does not know its own time, so the lines are taken one step apart.")
        elif line.times:
            self._is_dated = True
            try:
                absent = self._clock.move_to(line.times)
            except ClearfisError as error:
                return StreamStep(math.nan, "refused", f"Line {count}, {text[:40]!r}, is refused: {error}.")
            if self._forecaster.fitted_.calendar and self._forecaster.position() is None:
                # A cold start finds its place in the seasons, but only the line can tell it the date.
                self._forecaster.resume(self._forecaster.fitted_, self._forecaster.state(), self._clock.position())
            if absent:
                self._forecaster.bridge(absent)
                _warn(f"line {count} comes after {counted(absent, 'absent step')}; the readings there are bridged.")
        elif self._is_dated and (line.fault or self._reader.names_time):
            remark = complaint(line.fault or "expected a time", text[:40])
            return StreamStep(math.nan, "unreadable", f"{remark}; it takes no step.")
        try:
            if line.fault:
                raise ClearfisError(line.fault)
            # For a soft sensor, a line without a reading is the usual one.
            if math.isnan(line.values[0]) and not line.times and not self._has_delays:
                _warn(f"line {count} has no reading, and is bridged.")
            return self._updated(line.values)
        except ClearfisError as error:
            return self._bridged("unreadable", f"{complaint(str(error).rstrip('.'), text[:40])}; bridged.")

    def _updated(self, values: list[Any]) -> StreamStep:
        fitted, cells = self._forecaster.fitted_, iter(values)
        reading, extra = next(cells), [next(cells) for _ in fitted.extra]
        known, known_next = ({name: next(cells) for name in fitted.known} for _ in range(2))
        flag = "missing" if math.isnan(reading) else self._verdict(reading, known or None)
        forecast = self._update(reading, extra or None, known=known or None, known_next=known_next or None)
        if not notice(fitted) and math.isnan(forecast) and any(map(pd.isna, known_next.values())):
            header = ",".join([fitted.name, *fitted.extra, *fitted.known, *(f"next {name}" for name in fitted.known)])
            self._say_once(f"{no_forecast(fitted)} Give it on each line, under a header such as {header!r}.")
        return StreamStep(forecast, flag)

    def _verdict(self, reading: float, known: Any) -> str:
        if self._coverage is None:
            return "unchecked"
        low, high = self._forecaster.next_interval(self._coverage, known=known)
        return "unchecked" if math.isnan(low) else "ok" if low <= reading <= high else "outside"

    def _bridged(self, flag: str, remark: str = "") -> StreamStep:
        return StreamStep(self._update(None, [math.nan] * len(self._forecaster.fitted_.extra) or None), flag, remark)

    def _update(self, reading: float | None, extra: Any, **known: Any) -> float:
        # Its warning on the next known inputs speaks of Python's arguments, and would come with every line.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "there is no forecast", ClearfisWarning)
            forecast = self._forecaster.update(reading, extra, **known)
        self._count_steps(1)
        return forecast

    def _count_steps(self, steps: int) -> None:
        if self._clock is not None:
            self._clock.steps_since += steps

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            _warn(message)


def _warn(message: str) -> None:
    warnings.warn(message, ClearfisWarning, stacklevel=2)
