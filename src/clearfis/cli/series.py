"""From a table to an evenly spaced series."""

from collections.abc import Sequence

import pandas as pd

from clearfis.cli import console
from clearfis.errors import ClearfisError
from clearfis.forecast import calendar
from clearfis.system.digits import counted
from clearfis.tables import dates
from clearfis.tables.reader import Table

_IGNORE = "To take the rows as they stand, one step apart, pass --dates ignore."


def evenly_spaced(table: Table, columns: Sequence[str], date_order: str) -> pd.DataFrame:
    """The columns as numbers, oldest first: by date where the table has dates, and by step from 1 otherwise."""
    whole = table.whole()
    series = pd.DataFrame({name: table.numbers(whole[name]) for name in columns}).set_axis(range(1, len(whole) + 1))
    for note in table.notes:
        console.note(f"Note: {note}.")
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
        console.note(f"Note: the file skips {counted(absent, 'date')}; the readings there are bridged.")
    return results[0]


def _by_date(series: pd.DataFrame, stamps: pd.Series, cells: pd.Series) -> pd.DataFrame:
    if stamps.isna().any():
        row = int(stamps.isna().to_numpy().argmax())
        raise ClearfisError(f"row {row + 1} is {cells.iloc[row]!r}, which is not a date like the others.")
    dated = series.set_axis(pd.DatetimeIndex(stamps))
    if dated.index.is_monotonic_decreasing:
        dated = dated[::-1]
    return dated.reindex(calendar.regular(dated.index))
