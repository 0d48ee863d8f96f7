"""Dates and times of day as people write them. The spelling is evened out here, and pandas reads the result."""

import re
from collections.abc import Iterable, Sequence
from datetime import timezone
from typing import NamedTuple

import pandas as pd

from clearfis.errors import ClearfisError
from clearfis.tables.cells.spellings import MISSING_WORD

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:t|uary|ruary|ch|il|e|y|ust|t?ember|ober)?"
WEEKDAY = r"(mon|tue|wed|thu|fri|sat|sun)(?:s|rs?|(?:s|nes|rs|ur)?day)?"

_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-4])(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?|(?= ?[ap]\.?m))"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>z|utc|gmt|[a-z]{1,3}t)? ?(?P<offset>[-+]\d\d(?::?\d\d)?)?"
)
_DAY = (
    r"\d{4}[-/. ]\d\d?[-/. ]\d\d?|\d\d?[-/. ]\d\d?[-/. ](\d{4}|\d\d)"
    r"|[12]\d{3}[-/m](0?\d|1[0-2])|(0?\d|1[0-2])[-/][12]\d{3}"
    rf"|(\d{{1,4}}(st|nd|rd|th)?[-/. ]*)?{MONTH}([-/., ]*\d{{1,4}}(st|nd|rd|th)?){{1,2}}|\d{{4}}[-/ ]?{MONTH}"
    r"|\d{4}[-/ ]?[qw]\d\d?|[qw]\d\d?[-/ ]?\d{4}|\d{4}年\d\d?月(\d\d?日)?"
)
_DATE = re.compile(rf"(?:{WEEKDAY}[.,]* )?(?:{_DAY})(?:[ t,_].*)?|\d{{8}}[ t]\d\d:?\d\d.*")
_TIME_OF_DAY = re.compile(rf"{_CLOCK}|(?:[01]?\d|2[0-4])\.[0-5]\d\.[0-5]\d|\d+ days?,? [\d:.]+|\d+:[0-5]\d:[0-5]\d")
# A range stands for its start. A dash alone may also part a date from its time, or a time from its offset.
_END_OF_RANGE = r"(?: to | ?\N{EN DASH} ?|(?<=:\d\d) - | - (?=\d+[-/.]\d+[-/.]\d))(?=.*\d).*$"

# After the separators have become spaces. A layout's group says whether the day or the month comes first.
_LAYOUTS = {
    "day-first": ("%d %m %Y", "%d %m %y"),
    "month-first": ("%m %d %Y", "%m %d %y"),
    "plain": (
        *("%Y %m %d", "%Y%m%d", "%Y %m", "%m %Y", "%Y%m", "%Y", "%G w %V %u"),
        *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%Y %b", "%d %b %y", "%b %d %y", "%b %y"),
    ),
}


class Stamps(NamedTuple):
    """For each cell of `text`, what the clock on the wall showed, and its distance from UTC where the file says."""

    text: pd.Series
    wall: pd.Series
    offset: pd.Series | None

    def times(self, with_gaps: bool = False) -> pd.DatetimeIndex:
        """Times with offsets are given in the offset of the latest."""
        text, wall, offset = self
        is_unread = wall.isna() if offset is None else wall.isna() | offset.isna()
        if is_unread.any() and (not with_gaps or is_unread.mean() > 0.1):
            row = int(is_unread.to_numpy().argmax())
            raise ClearfisError(
                f"The time in row {row + 1} is {text.iloc[row]!r}, which is not a date like the others."
            )
        if offset is None:
            return pd.DatetimeIndex(wall)
        latest = timezone(offset.iloc[int((wall - offset).argmax())].to_pytimedelta())
        if wall.dt.time.nunique() == 1:
            # Days are even on the wall's clock, and hours on the world's.
            return pd.DatetimeIndex(wall).tz_localize(latest)
        return pd.DatetimeIndex(wall - offset).tz_localize("UTC").tz_convert(latest)


def _mostly(pattern: re.Pattern[str], sample: Iterable[str]) -> bool:
    cells = [cell for cell in sample if cell not in MISSING_WORD]
    allowed = len(cells) // 10
    for cell in cells:
        allowed -= len(cell) > 60 or not pattern.fullmatch(cell.lower())
        if allowed < 0:
            return False
    return bool(cells)


def looks_like_dates(sample: list[str]) -> bool:
    return _mostly(_DATE, sample)


def looks_like_clock(sample: list[str]) -> bool:
    return _mostly(_TIME_OF_DAY, sample)


def looks_like_time(sample: list[str]) -> bool:
    return looks_like_dates(sample) or looks_like_clock(sample)


def readings(cells: pd.Series) -> dict[str, Stamps]:
    """The ways to read a column of text that fail on fewest cells: "day-first", "month-first" or "plain"."""
    cells = cells.reset_index(drop=True)
    text = cells.astype(object).str.lower().str.replace(rf"\b{WEEKDAY}\b[.,]*", "", regex=True).str.strip()
    text = text.str.replace(_END_OF_RANGE, "", regex=True)
    text = text.str.replace(r"^(\d{8})[ t]?(\d\d)(\d\d)(\d\d)?(?=z?$)", _with_colons, regex=True)
    text = text.str.replace(r"(?<=\d[ t])(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3", regex=True)
    parts = text.str.extract(rf"^(?P<day>.*?)(?:(?:[ ,_]+(?:at |- )?|(?<=\d)t){_CLOCK})?$")
    codes, distinct = pd.factorize(parts["day"], use_na_sentinel=False)
    days = pd.Series([_evened(str(day)) for day in distinct], dtype=object)
    found = {order: _best(days, layouts) for order, layouts in _LAYOUTS.items()}
    if not any(dates.count() == len(days) for dates in found.values()):
        found["year-first"] = _best(days, ["%y %m %d"])
    most = max(dates.count() for dates in found.values())
    clock, offset = _time_of_day(parts), _offsets(parts)
    return {
        order: Stamps(cells, pd.Series(dates.to_numpy()[codes], cells.index) + clock, offset)
        for order, dates in found.items()
        if dates.count() == most
    }


def durations(cells: pd.Series) -> pd.Series:
    """A column of times of day, or of times since a start such as "1 day, 2:00:00"."""
    text = cells.astype(object).str.lower().str.replace(r"^(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3", regex=True)
    parts = text.str.extract(f"^{_CLOCK}$")
    is_clock = parts["hour"].notna()
    return _time_of_day(parts).where(is_clock, pd.to_timedelta(text.mask(is_clock), errors="coerce"))


def _with_colons(match: re.Match[str]) -> str:
    return f"{match[1]} {match[2]}:{match[3]}:{match[4] or '00'}"


def _evened(day: str) -> str:
    day = re.sub(MONTH, r" \1 ", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", day))
    day = re.sub(r"^([qw]\d\d?)\W?(\d{4})$", r"\2\1", day)
    day = re.sub(r"q([1-4])$", lambda quarter: f" {3 * int(quarter[1]) - 2}", day)
    day = re.sub(r"w(\d\d?)$", r" w \1 1", day)
    return " ".join(re.split(r"[-/.,\s年月日]+|(?<=\d)m(?=\d)", day)).strip()


def _best(days: pd.Series, layouts: Sequence[str]) -> pd.Series:
    found = []
    for layout in layouts:
        # pandas would find a year, a month and a day in the six digits of 202312.
        fitting = days.where(days.str.len() == 8) if layout == "%Y%m%d" else days
        found.append(pd.to_datetime(fitting, format=layout, errors="coerce"))
        if not found[-1].hasnans:
            break
    return max(found, key=pd.Series.count)


def _time_of_day(parts: pd.DataFrame) -> pd.Series:
    """24:00 is the end of the day, and 12 AM its start."""
    hour, minute = (parts[name].astype(float).fillna(0) for name in ("hour", "minute"))
    second = parts["second"].fillna("0").astype(object).str.replace(",", ".").astype(float)
    hour = hour.where(parts["half"].isna(), hour % 12 + 12 * (parts["half"] == "p"))
    return pd.to_timedelta((1e6 * (3600 * hour + 60 * minute + second)).round().astype("int64"), unit="us")


def _offsets(parts: pd.DataFrame) -> pd.Series | None:
    written = parts["offset"].mask(parts["offset"].isna() & parts["zone"].isin(["z", "utc", "gmt"]), "+00")
    if written.isna().all():
        return None
    minutes = {
        text: int(f"{text[0]}1") * (60 * int(text[1:3]) + int(text[3:].lstrip(":") or 0))
        for text in written.dropna().unique()
    }
    return pd.to_timedelta(written.map(minutes).astype(float), unit="min")
