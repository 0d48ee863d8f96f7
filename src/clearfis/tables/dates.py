"""Columns of dates."""

import re
import warnings
from collections.abc import Iterator

import pandas as pd
from pandas.tseries.api import guess_datetime_format

_DATE = re.compile(
    r"(\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.](\d{4}|\d\d)|\d{4}[-/](0\d|1[0-2])"
    r"|(\d{1,2}[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ,]+(\d{1,2}[ ,]+)?\d{2,4})([ T].*)?",
    re.I,
)
_TIME = re.compile(r"([01]?\d|2[0-3])([:.])[0-5]\d\2[0-5]\d|([01]?\d|2[0-3]):[0-5]\d")
_SHORT_YEARS = ("%d{0}%m{0}%y", "%m{0}%d{0}%y")


def _mostly(pattern: re.Pattern[str], cells: pd.Series) -> bool:
    sample = cells.dropna()[:200]
    return len(sample) > 0 and sum(bool(pattern.fullmatch(str(cell))) for cell in sample) >= 0.9 * len(sample)


def looks_like_dates(cells: pd.Series) -> bool:
    return cells.dtype.kind == "M" or (cells.dtype.kind == "O" and _mostly(_DATE, cells))


def looks_like_times(cells: pd.Series) -> bool:
    return cells.dtype.kind == "O" and _mostly(_TIME, cells)


def _formats(first: str) -> Iterator[str | None]:
    if re.match(r"\d{4}-", first):
        yield "ISO8601"
    elif short := re.fullmatch(r"\d{1,2}([-/.])\d{1,2}\1\d\d( .*)?", first):
        clock = {None: "", 1: " %H:%M", 2: " %H:%M:%S"}.get(short[2] and short[2].count(":"))  # type: ignore[arg-type]
        yield from (date.format(short[1]) + (clock or "") for date in _SHORT_YEARS)
    else:
        with warnings.catch_warnings(action="ignore"):
            for day_first in (False,) if first[:4].isdecimal() else (True, False):
                yield guess_datetime_format(first, dayfirst=day_first)
        yield from ("%d-%b-%y", "%b-%y", "%b %Y")


def interpretations(cells: pd.Series) -> dict[str, pd.Series]:
    """The ways to read the column that fail on fewest cells, by "day-first" and "month-first"."""
    found: dict[str, pd.Series] = {}
    if cells.dtype.kind == "M":
        return {"day-first": cells}
    for layout in dict.fromkeys(filter(None, _formats(str(cells.dropna().iloc[0])))):
        dates = pd.to_datetime(cells, format=layout, errors="coerce", utc=True).dt.tz_localize(None)
        order = "month-first" if layout.startswith("%m") else "day-first"
        if dates.count() > (found[order].count() if order in found else 0):
            found[order] = dates
    most = max((dates.count() for dates in found.values()), default=0)
    return {order: dates for order, dates in found.items() if dates.count() == most}
