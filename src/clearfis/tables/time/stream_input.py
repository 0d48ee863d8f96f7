"""One line of a stream as its time and its numbers, read as the file that the forecaster learned from was."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from clearfis.errors import ClearfisError
from clearfis.tables.cells import dates
from clearfis.tables.cells.spellings import is_missing, is_numeric, numeral, sentinels
from clearfis.tables.cells.text_column import Cells
from clearfis.tables.names import folded_name
from clearfis.tables.schema import Column, Schema
from clearfis.tables.time.time_columns import TimeColumns

_OUTSIDE_QUOTES = r"(?=(?:[^\"]*\"[^\"]*\")*[^\"]*$)"
# A space ends a cell only before another number, so that "70.2 kg" is one.
_SEPARATORS = [
    re.compile(f"(?:{separator}){_OUTSIDE_QUOTES}")
    for separator in (r" *[;\t|] *", r"\s+(?=[-+.\d\"])|,\s+", r"\s*,\s*", r"\s+")
]
_NOT_COMMA = _SEPARATORS[0]
_PADDING = ",;| \t"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?")


class Line(NamedTuple):
    """`times` has each way to read the line's time, if it has one. With a `fault` there are no `values`.

    The values are those of the series, and then the next values of the known inputs. NaN is a missing one.
    """

    times: dict[str, Any]
    values: list[Any]
    fault: str = ""


class LineReader:
    """A line holds the `series`, which end with the `known` inputs, and may have its time before or after them.

    A header may give them other places, and add a column such as "next price" for each known input. A cell of one of
    the `categories` stays text. With `counts_time`, a time is a plain number.
    """

    def __init__(
        self,
        series: Sequence[str],
        known: Sequence[str],
        schema: Schema | None,
        categories: Mapping[str, Collection[str]],
        counts_time: bool,
    ) -> None:
        self._series, self._known, self._categories, self._counts_time = series, known, categories, counts_time
        self._schema = schema = schema or Schema()
        self._columns = [schema.by_name.get(name, Column(name, "number")) for name in (*series, *known)]
        self._words, self._sentinels = {word.lower() for word in schema.missing}, sentinels(schema.missing)
        self._order: list[int | None] = [*range(len(series)), *[None] * len(known)]
        self._width = len(series)
        self._time: list[int] = []

    @property
    def names_time(self) -> bool:
        """Whether a header has named the columns that gave the forecaster its time."""
        return bool(self._time)

    def take_header(self, line: str) -> bool:
        """Whether the line holds the series' names, perhaps among others."""
        names, time = ([folded_name(name) for name in own] for own in (self._series, self._schema.time))
        for separator in _SEPARATORS:
            written = [folded_name(cell.strip('"').lstrip("# ")) for cell in separator.split(line.rstrip(_PADDING))]
            # Words with spaces between them are a title, unless each is a name.
            if set(names) <= set(written) and (separator is not _SEPARATORS[-1] or set(written) <= {*names, *time}):
                places = {name: place for place, name in reversed(list(enumerate(written)))}
                ahead = [places.get(f"next {n}", places.get(f"{n} next")) for n in map(folded_name, self._known)]
                self._order, self._width = [*(places[name] for name in names), *ahead], len(written)
                self._time = [places[name] for name in time] if set(time) <= set(written) else []
                return True
        return False

    def read(self, line: str) -> Line:
        """The first way to split the line that explains all of it, or else its time, or else its values."""
        found, is_apart = [], bool(_NOT_COMMA.search(line.rstrip(_PADDING)))
        for times, cells in self._splits(line):
            try:
                pairs = zip(self._order, self._columns, strict=True)
                values = [math.nan if at is None else self._value(cells[at], own, is_apart) for at, own in pairs]
            except ClearfisError as error:
                found.append(Line(times, [], str(error)))
                continue
            if times or not self._time:
                return Line(times, values)
            found.append(Line(times, values))
        found.append(Line({}, [], f"expected {self._width} values"))
        return max(found, key=lambda one: (bool(one.times), not one.fault))

    def _splits(self, line: str) -> Iterator[tuple[dict[str, Any], list[str]]]:
        """Each way to split a line into the header's cells, with the time that is among them or beside them."""
        width, bare = self._width, line.rstrip(_PADDING)
        if width == 1:
            yield {}, [bare.strip('" \t')]
        texts = dict.fromkeys((line, bare))
        separators = [_NOT_COMMA] if len(_NOT_COMMA.split(bare)) >= max(width, 2) else _SEPARATORS
        splits = [[cell.strip('" ') for cell in separator.split(text)] for text in texts for separator in separators]
        for cells in splits:
            if len(cells) == width > 1:
                yield self._times(self._time_cells(cells)), cells
        for cells in splits if width == sum(at is not None for at in self._order) else ():
            for time, rest in ((cells[:-width], cells[-width:]), (cells[width:], cells[:width])):
                if not self._counts_time and (times := self._times(time)) and all(map(_is_time, times.values())):
                    yield times, rest

    def _time_cells(self, cells: list[str]) -> list[str]:
        """Those that the header names, or else the first date and the first time of day among the spare ones."""
        if self._time:
            return [cells[at] for at in self._time]
        spare = [cell for at, cell in enumerate(cells) if at not in self._order]
        days = [cell for cell in spare if dates.looks_like_dates([cell])]
        clocks = [cell for cell in spare if dates.looks_like_clock([cell])]
        return days[:1] if days and ":" in days[0] else days[:1] + clocks[:1]

    def _times(self, cells: list[str]) -> dict[str, Any]:
        """Empty if the cells give no time."""
        text, names = " ".join(cells), self._schema.time
        with suppress(ValueError):
            if _ISO.fullmatch(text):
                return {"plain": pd.Timestamp(text)}
            if len(cells) == len(names):
                named = dict(zip(names, cells, strict=True))
            else:
                # Three numbers are not a date for being three numbers.
                is_date = dates.looks_like_time([text]) and not all(map(is_numeric, cells))
                named = {"time": text} if is_date or (len(cells) == 1 and not self._counts_time) else {}
            if not named or any(map(is_missing, cells)):
                return {}
            if self._counts_time and len(cells) == 1:
                return {"plain": self._value(text, self._schema.by_name.get(names[0], Column("", "number")))}
            columns = TimeColumns({name: Cells(name, pa.array([cell]), [1]) for name, cell in named.items()})
            return {order: times[0] for order, times in columns.readings(list(named)).items() if not times.hasnans}
        return {}

    def _value(self, cell: str, column: Column, is_apart: bool = True) -> float | str:
        """A cell `is_apart` if no comma in it can be a separator."""
        # A level may be spelled like a missing value, as "none" is.
        if is_missing(cell, self._words) and cell not in self._categories.get(column.name, ()):
            return math.nan
        if column.name in self._categories:
            return cell
        number = numeral(cell)
        if number is None:
            raise ClearfisError("expected a finite number")
        if number.unit not in ("", column.unit):
            raise ClearfisError(f"expected a number in {column.unit!r}" if column.unit else "expected no unit")
        mark = min(number.values) if is_apart and len(number.values) == 1 else column.decimal or "."
        has_other_mark = ("," if mark == "." else ".") in cell
        # "1,5" may be two values, and "1.250" after decimal commas either of two numbers.
        is_unclear = len(set(number.values.values())) > 1 and has_other_mark and not column.grouped
        if is_unclear or (mark == "." and mark not in number.values):
            raise ClearfisError(f"expected a number with a decimal {'point' if mark == '.' else 'comma'}")
        value = number.values.get(mark, number.values.get(".", math.nan))
        return math.nan if value in self._sentinels else value


def _is_time(value: Any) -> bool:
    return isinstance(value, pd.Timestamp | pd.Timedelta)
