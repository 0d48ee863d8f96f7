"""From a table to an evenly spaced series."""

import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from clearfis.errors import ClearfisError, ClearfisWarning, listing
from clearfis.files import PathLike
from clearfis.tables import frames
from clearfis.tables.cells.levels import level_name
from clearfis.tables.names import without_positions
from clearfis.tables.options import ReadOptions, as_words
from clearfis.tables.reader import Chunk, Table, open_table
from clearfis.tables.schema import Schema, attach
from clearfis.tables.time.calendar import Grid, Uneven, grid_of
from clearfis.tables.time.time_columns import TimeColumns

DATE_ORDERS = ("auto", "day-first", "month-first", "ignore")


def read_series(
    path: PathLike,
    column: str | int | Sequence[str | int],
    *,
    known: str | int | Sequence[str | int] = (),
    time: str | int | Sequence[str | int] = (),
    dates: str = "auto",
    schema: Schema | None = None,
    **reading: Any,
) -> pd.Series | pd.DataFrame:
    r"""Read evenly spaced readings, oldest first, as `clearfis forecast` does.

    A column is named by its name, or by its position from 1. Whatever was skipped, reordered or bridged is said in a
    warning.

    Parameters
    ----------
    path : str or Path
        The file.
    column : column or list of columns
        The series to forecast, and after it any extra ones.
    known : list of columns
        Inputs that are known ahead, which may be numbers or categories. They come last in the result.
    time : column or list of columns
        What gives the time. By default that is found.
    dates : {"auto", "day-first", "month-first", "ignore"}
        How to read a date such as 01/02/2024. The last takes the rows as they stand.
    schema : optional
        How an earlier file was read, such as `forecaster.fitted_.schema`, to read this one alike.
    **reading
        How the file is written, as in `read_dataset`.

    Returns
    -------
    Series of shape (steps,), or DataFrame
        It is a data frame for a list of columns or with known inputs. The index holds the times where the file has
        them, and otherwise the steps from 1.

    Examples
    --------
    >>> from pathlib import Path
    >>> from clearfis import read_series
    >>> _ = Path("sales.csv").write_text("month,sales\nJan 2025,5\nFeb 2025,6\nMar 2025,8\n")
    >>> sales = read_series("sales.csv", "sales")
    >>> sales.index.month.tolist(), sales.tolist()
    ([1, 2, 3], [5.0, 6.0, 8.0])
    """
    with open_table(path, ReadOptions(**reading), without_positions(as_words(column)), schema) as table:
        chunk = table.whole()
    wanted = _Wanted.of(table, column, known, time, dates, schema)
    series = _on_steps(table, chunk, wanted.values(table, chunk), wanted)
    table.warn()
    return series.iloc[:, 0] if isinstance(column, str | int) and not wanted.known else series


def read_many_series(
    path: PathLike,
    column: str | int | Sequence[str | int],
    by: str | int | Sequence[str | int],
    *,
    known: str | int | Sequence[str | int] = (),
    time: str | int | Sequence[str | int] = (),
    dates: str = "auto",
    schema: Schema | None = None,
    **reading: Any,
) -> dict[Any, pd.DataFrame | ClearfisError]:
    r"""Read a file that holds many series, as `clearfis forecast --by` does.

    Parameters
    ----------
    by : column or list of columns
        What tells the series apart. With several columns, a series is named by a tuple.
    path, column, known, time, dates, schema, **reading
        These are as in `read_series`.

    Returns
    -------
    dict
        By name, each series as a data frame, or the ClearfisError that kept it from being read.

    Examples
    --------
    >>> from pathlib import Path
    >>> from clearfis import read_many_series
    >>> _ = Path("stores.csv").write_text("store,sales\nnorth,5\nsouth,9\nnorth,6\nsouth,7\n")
    >>> read_many_series("stores.csv", "sales", by="store")["south"]["sales"].tolist()
    [9.0, 7.0]
    """
    with open_table(path, ReadOptions(**reading), without_positions(as_words(column)), schema) as table:
        chunk = table.whole()
    wanted = _Wanted.of(table, column, known, time, dates, schema)
    apart = list(dict.fromkeys(map(table.find, as_words(by))))
    names = pd.DataFrame({name: table.interpreter.names(chunk.pop(name)) for name in apart})
    groups = _groups(names, (*wanted.series, *wanted.known, *wanted.time))
    try:
        whole = wanted.values(table, chunk)
    except ClearfisError:
        whole = None
    result: dict[Any, pd.DataFrame | ClearfisError] = {}
    for cells, rows in groups.items():
        own, words = {key: cells.take(rows.tolist()) for key, cells in chunk.items()}, tuple(map(level_name, cells))
        name = words if len(words) > 1 else words[0]
        with warnings.catch_warnings(record=True, action="always") as notes:
            try:
                values = wanted.values(table, own) if whole is None else whole.iloc[rows]
                result[name] = _on_steps(table, own, values, wanted)
            except ClearfisError as error:
                result[name] = error
        for note in notes:
            warnings.warn(f"{' / '.join(words)}: {note.message}", note.category, stacklevel=2)
    table.warn()
    return result


def series_in_frame(
    data: Any, by: Sequence[str], columns: Sequence[Any], known: Sequence[str], time: Any
) -> dict[Any, Any]:
    """As `read_many_series`, from a data frame. Each series has the index of the frame, or its times."""
    frame, time = frames.as_frame(data), list(as_words(time))
    if absent := [name for name in (*by, *columns, *known, *time) if name not in frame]:
        raise ClearfisError(f"The data has no column {listing(absent)}. Its columns are {listing(frame.columns)}.")
    groups = _groups(frame[list(by)], (*columns, *known, *time))
    if time or frame.index.dtype.kind in "iu":
        rest = frame.drop(columns=list(by))
        # Years count time within one series, but repeat in the whole.
        longest = rest.iloc[max(groups.values(), key=len, default=[])]
        if time := time or TimeColumns.of_frame(longest).find([*columns, *known]):
            times, *others = TimeColumns.of_frame(rest[time]).readings(time).values()
            if any(not times.equals(other) for other in others):
                raise ClearfisError(f"{listing(time)} could have the day or the month first. Use pd.to_datetime.")
            frame = frame.set_axis(times)
    if not columns and len(columns := [name for name in frame if name not in (*by, *known, *time)]) != 1:
        raise ClearfisError(f"Name the series to forecast with column=. It may be {listing(columns)}.")
    result: dict[Any, Any] = {}
    for cells, rows in groups.items():
        name, own = cells if len(cells) > 1 else cells[0], frame.iloc[rows][[*columns, *known]]
        try:
            if time and own.index.dtype.kind in "if":
                own = grid_of(own.index).spread(own) if len(own) > 1 else own
                attach(own, Schema(time=tuple(time)))
            result[name] = own
        except ClearfisError as error:
            result[name] = error
    return result


def _groups(names: pd.DataFrame, taken: Collection[str]) -> dict[tuple[Any, ...], Any]:
    """The positions of each series' rows, in the order in which the series first come."""
    for by, column in names.items():
        if by in taken:
            raise ClearfisError(f"{by!r} tells the series apart, so it cannot also be one of their columns.")
        if column.isna().any():
            row = int(column.isna().argmax()) + 1
            raise ClearfisError(f"Column {by!r} tells the series apart, and row {row} has no value.")
    positions = pd.Series(range(len(names)), names.index)
    return {
        cells: own.to_numpy()
        for cells, own in positions.groupby([names[by] for by in names], observed=True, sort=False)
    }


class _Wanted(NamedTuple):
    series: list[str]
    known: list[str]
    time: list[str]
    dates: str

    @classmethod
    def of(cls, table: Table, column: Any, known: Any, time: Any, dates: str, schema: Schema | None) -> "_Wanted":
        if dates not in DATE_ORDERS:
            raise ClearfisError(f"dates must be one of {listing(DATE_ORDERS)}, not {dates!r}.")
        time = as_words(time)
        if time and dates == "ignore":
            raise ClearfisError("--time and --dates ignore contradict each other.")
        if schema is not None:
            time = time or (schema.time if set(schema.time) <= set(table.names) else ())
            dates = schema.dates if dates == "auto" else dates
        series, known, time = (list(dict.fromkeys(map(table.find, as_words(names)))) for names in (column, known, time))
        if both := set(series) & set(known):
            raise ClearfisError(f"{min(both)!r} cannot be both a series and an input that is known ahead.")
        return cls(series, known, time, dates)

    def values(self, table: Table, chunk: Chunk) -> pd.DataFrame:
        columns = {name: table.interpreter.known_numbers(chunk[name], name) for name in self.series}
        return pd.DataFrame(columns | {name: table.interpreter.values(chunk[name]) for name in self.known})


def _on_steps(table: Table, chunk: Chunk, values: pd.DataFrame, wanted: _Wanted) -> pd.DataFrame:
    # A known input such as the hour may also be part of the time.
    time_names, order, grid = _times(table, chunk, wanted.series, wanted.time, wanted.dates, wanted.known)
    if grid is None:
        values = values.set_axis(range(1, len(values) + 1))
    else:
        grid.warn()
        values = grid.spread(values)
    attach(values, table.schema(list(values), time=time_names, dates=order))
    return values


def _times(
    table: Table, chunk: Chunk, taken: Sequence[str], names: list[str], order: str, known: Collection[str]
) -> tuple[list[str], str, Grid | None]:
    """The columns that give the time, whether their day or month is first, and its steps."""
    columns = TimeColumns(chunk, table.interpreter.number_reader)
    is_named, is_short = bool(names), len(next(iter(chunk.values())).lines) < 3
    names = names or columns.find(taken)
    if not names and order != "ignore":
        columns.refuse_across(taken[0])
    # A row or two of numbers say nothing of time, but a date does.
    if is_short and not (names and (is_named or columns.is_date(names[0]))):
        return [], order, None
    if order == "ignore":
        with suppress(ClearfisError):
            if names and all(times.is_monotonic_decreasing for times in columns.readings(names).values()):
                message = f"{listing(names)} runs backwards, but the first row is taken as the oldest, as asked."
                warnings.warn(message, ClearfisWarning, stacklevel=3)
        return [], order, None
    if not names:
        columns.refuse_backwards([*taken, *known])
        return [], order, None
    readings = columns.readings(names)
    if len(readings) > 1 and order in readings:
        readings = {order: readings[order]}
    grids = _even_readings(readings, names)
    (found, grid), *others = grids.items()
    if any(not grid.times.equals(other.times) for _, other in others):
        raise ClearfisError(
            f"Column {names[0]!r} is ambiguous: {chunk[names[0]].sample(2)[1]!r} could have the day or the month "
            "first. Pass --dates day-first or --dates month-first."
        )
    return names, found if found in DATE_ORDERS and not others else order, grid


def _even_readings(readings: dict[str, pd.Index], names: list[str]) -> dict[str, Grid]:
    """The steps of each reading of the dates that has even ones."""
    in_order = {key: t for key, t in readings.items() if t.is_monotonic_increasing or t.is_monotonic_decreasing}
    grids, fault = {}, ""
    for order, times in (in_order or readings).items():
        try:
            grids[order] = grid_of(times)
        except Uneven as error:
            fault = str(error)
            if times.is_monotonic_increasing:
                fault += " To take the rows as they stand, one step apart, pass --dates ignore."
    if not grids:
        raise ClearfisError(f"Column {listing(names)}: {fault} If other columns give the time, name them with --time.")
    return grids
