"""From a table to an evenly spaced series."""

import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from clearfis.digits import counted
from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.files import PathLike
from clearfis.tables import calendar, dates
from clearfis.tables.options import ReadOptions
from clearfis.tables.reader import Table, open_table

_IGNORE = "To take the rows as they stand, one step apart, pass --dates ignore."


def read_series(
    path: PathLike, column: str | int | Sequence[str | int], *, dates: str = "auto", **reading: Any
) -> pd.Series | pd.DataFrame:
    """Read evenly spaced readings, oldest first, as `clearfis forecast` does.

    The index holds the dates where the file has them, and otherwise the steps from 1. Whatever was skipped or
    bridged is said in a warning.

    Parameters
    ----------
    column : A name or a position from 1, for a Series; or a list of them, for a data frame.
    dates : "day-first" or "month-first" for dates such as 01/02/2024, or "ignore" to take the rows as they stand.
    **reading : `sheet`, `missing`, `decimal`, `delimiter`, `encoding` and `header`, as in `ReadOptions`.
    """
    wanted = [column] if isinstance(column, str | int) else column
    with open_table(path, ReadOptions(**reading)) as table:
        series = _evenly_spaced(table, list(dict.fromkeys(map(table.find, wanted))), dates)
    return series.iloc[:, 0] if isinstance(column, str | int) else series


def _evenly_spaced(table: Table, columns: Sequence[str], date_order: str) -> pd.DataFrame:
    whole = table.whole()
    series = pd.DataFrame({name: table.numbers(whole[name]) for name in columns}).set_axis(range(1, len(whole) + 1))
    for note in table.notes:
        warnings.warn(f"{note}.", ClearfisWarning, stacklevel=3)
    stamps = {name: table.values(whole[name]) for name in table.names if table.is_date(whole[name])}
    name = next((name for name in stamps if dates.looks_like_dates(stamps[name])), None)
    if name is None or date_order == "ignore" or len(series) < 3:
        return series
    cells = stamps[name]
    clock = next((other for other in stamps if dates.looks_like_times(stamps[other])), None)
    if clock is not None and not cells.is_unique:
        cells = cells.astype(str) + " " + stamps[clock].str.replace(".", ":")
    options = dates.interpretations(cells)
    if len(options) > 1 and date_order in options:
        options = {date_order: options[date_order]}
    results, faults = [], [f"{cells.iloc[0]!r} cannot be read as a date."]
    for stamps in options.values():
        try:
            results.append(_by_date(series, stamps, cells))
        except ClearfisError as error:
            faults.append(str(error))
    if not results:
        raise ClearfisError(f"Column {name!r}: {faults[-1]} {_IGNORE}")
    if not results[0].index.equals(results[-1].index):
        raise ClearfisError(
            f"Column {name!r} is ambiguous: {cells.iloc[1]!r} could have the day or the month first. "
            "Pass --dates day-first or --dates month-first."
        )
    if absent := len(results[0]) - len(series):
        warnings.warn(
            f"the file skips {counted(absent, 'date')}; the readings there are bridged.", ClearfisWarning, stacklevel=3
        )
    return results[0]


def _by_date(series: pd.DataFrame, stamps: pd.Series, cells: pd.Series) -> pd.DataFrame:
    if stamps.isna().any():
        row = int(stamps.isna().to_numpy().argmax())
        raise ClearfisError(f"row {row + 1} is {cells.iloc[row]!r}, which is not a date like the others.")
    dated = series.set_axis(pd.DatetimeIndex(stamps))
    if dated.index.is_monotonic_decreasing:
        dated = dated[::-1]
    return dated.reindex(calendar.regular(dated.index))
