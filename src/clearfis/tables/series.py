"""From a table to an evenly spaced series."""

import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from clearfis.errors import ClearfisError, ClearfisWarning, listing
from clearfis.files import PathLike
from clearfis.tables.calendar import Grid, Uneven, grid_of
from clearfis.tables.names import without_positions
from clearfis.tables.options import ReadOptions, as_words
from clearfis.tables.reader import Chunk, Table, open_table
from clearfis.tables.schema import Schema, attach
from clearfis.tables.time_columns import TimeColumns

DATE_ORDERS = ("auto", "day-first", "month-first", "ignore")


def read_series(
    path: PathLike,
    column: str | int | Sequence[str | int],
    *,
    time: str | int | Sequence[str | int] = (),
    dates: str = "auto",
    schema: Schema | None = None,
    **reading: Any,
) -> pd.Series | pd.DataFrame:
    """Read evenly spaced readings, oldest first, as `clearfis forecast` does.

    The index holds the times where the file has them, and otherwise the steps from 1. Whatever was skipped, reordered
    or bridged is said in a warning.

    Parameters
    ----------
    column : A name or a position from 1, for a Series; or a list of them, for a data frame.
    time : The column or columns that give the time. By default they are found.
    dates : "day-first" or "month-first" for dates such as 01/02/2024, or "ignore" to take the rows as they stand.
    schema : How an earlier file was read, such as `forecaster.fitted_.schema`, to read this one alike.
    **reading : `sheet`, `missing`, `decimal`, `delimiter`, `encoding`, `header` and `skip`, as in `ReadOptions`.
    """
    if dates not in DATE_ORDERS:
        raise ClearfisError(f"dates must be one of {listing(DATE_ORDERS)}, not {dates!r}.")
    wanted, time = as_words(column), as_words(time)
    if time and dates == "ignore":
        raise ClearfisError("--time and --dates ignore contradict each other.")
    with open_table(path, ReadOptions(**reading), without_positions(wanted), schema) as table:
        chunk = table.whole()
    if schema is not None:
        time = time or (schema.time if set(schema.time) <= set(table.names) else ())
        dates = schema.dates if dates == "auto" else dates
    names = list(dict.fromkeys(map(table.find, wanted)))
    series = pd.DataFrame({name: table.interpreter.known_numbers(chunk[name], name) for name in names})
    time_names, grid = _times(table, chunk, names, [table.find(name) for name in time], dates)
    table.warn()
    if grid is None:
        series = series.set_axis(range(1, len(series) + 1))
    else:
        grid.warn()
        series = grid.spread(series)
    attach(series, table.schema(names, time=time_names, dates=dates))
    return series.iloc[:, 0] if isinstance(column, str | int) else series


def _times(
    table: Table, chunk: Chunk, taken: Collection[str], names: list[str], order: str
) -> tuple[list[str], Grid | None]:
    """The columns that give the time, and its steps."""
    columns = TimeColumns(table, chunk)
    if len(next(iter(chunk.values())).lines) < 3:
        return [], None
    names = names or columns.find(taken)
    if order == "ignore":
        with suppress(ClearfisError):
            if names and all(times.is_monotonic_decreasing for times in columns.readings(names).values()):
                message = f"{listing(names)} runs backwards, but the first row is taken as the oldest, as asked."
                warnings.warn(message, ClearfisWarning, stacklevel=3)
        return [], None
    if not names:
        columns.refuse_backwards(taken)
        return [], None
    readings = columns.readings(names)
    if len(readings) > 1 and order in readings:
        readings = {order: readings[order]}
    return names, _one_grid(list(readings.values()), names, chunk)


def _one_grid(readings: list[pd.Index], names: list[str], chunk: Chunk) -> Grid:
    """The steps of the only reading of the dates that has even ones."""
    in_order = [times for times in readings if times.is_monotonic_increasing or times.is_monotonic_decreasing]
    grids, fault = [], ""
    for times in in_order or readings:
        try:
            grids.append(grid_of(times))
        except Uneven as error:
            fault = str(error)
            if times.is_monotonic_increasing:
                fault += " To take the rows as they stand, one step apart, pass --dates ignore."
    if not grids:
        raise ClearfisError(f"Column {listing(names)}: {fault} If other columns give the time, name them with --time.")
    if not grids[0].times.equals(grids[-1].times):
        raise ClearfisError(
            f"Column {names[0]!r} is ambiguous: {chunk[names[0]].sample(2)[1]!r} could have the day or the month "
            "first. Pass --dates day-first or --dates month-first."
        )
    return grids[0]
