"""From a user's array or data frame to the matrix that rules read.

The matrix has one column for each input: a number, or the position of a category's level. NaN is missing.
"""

import math
import warnings
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError, ClearfisWarning, listing, suggestion
from clearfis.system.core import System
from clearfis.system.variables import CategoricalInput, Input
from clearfis.tables.cells.levels import level_name, matched_levels
from clearfis.tables.cells.spellings import sentinels
from clearfis.tables.schema import Column, Schema


def as_frame(X: Any) -> pd.DataFrame:
    """View any library's data frame, a mapping of columns or of one row, or a 2-D array as a pandas frame."""
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, pd.Series):
        return X.to_frame().T.infer_objects()
    if (frame := _of_another_library(X)) is not None:
        return frame
    if isinstance(X, np.ndarray) and X.dtype.names:
        return pd.DataFrame({name: unmasked(np.atleast_1d(X[name])) for name in X.dtype.names})
    if isinstance(X, Mapping):
        return pd.DataFrame([X] if all(np.ndim(value) == 0 for value in X.values()) else X)
    if isinstance(X, list | tuple) and X and (isinstance(X[0], Mapping) or hasattr(X[0], "_fields")):
        return pd.DataFrame(X)
    # Without dtype=object, one text cell would turn a list's numbers into text too.
    array = np.array(X, dtype=object) if isinstance(X, list | tuple) else unmasked(X)
    if array.ndim != 2:
        raise ClearfisError(
            f"Expected a table of rows and columns, got {array.ndim} dimension(s). Reshape your data: "
            "X.reshape(-1, 1) is one column, and X.reshape(1, -1) is one row."
        )
    frame = pd.DataFrame(array, copy=False)
    return frame.infer_objects() if array.dtype == object else frame


def _of_another_library(X: Any) -> pd.DataFrame | None:
    if isinstance(X, np.ndarray | list | tuple | Mapping):
        return None
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    elif not isinstance(frame, nw.DataFrame) and hasattr(X, "__arrow_c_stream__") and hasattr(X, "schema"):
        frame = nw.from_arrow(X, backend="pyarrow")
    return frame.to_pandas() if isinstance(frame, nw.DataFrame) else None


def unmasked(values: Any) -> NDArray[Any]:
    """As an array, with NaN for the cells that a NumPy mask hides."""
    if not np.ma.is_masked(values):
        return np.asarray(values)
    return np.ma.filled(values.astype(float if values.dtype.kind in "iuf" else object), np.nan)


def has_names(frame: pd.DataFrame) -> bool:
    """Whether the columns are labelled by anything but their positions."""
    return not frame.columns.equals(pd.RangeIndex(frame.shape[1]))


def numbers(column: pd.Series, name: str) -> Floats:
    """A column as floats. Anything but a finite number or a missing cell is an error."""
    if column.dtype.kind in "cmM":
        kind = "Complex data" if column.dtype.kind == "c" else "Dates and durations are"
        raise ClearfisError(f"{kind} not supported: column {name!r} must hold real numbers.")
    parsed = column
    if column.dtype.kind not in "biuf":
        parsed = pd.to_numeric(column.astype(object), errors="coerce")
        if (unreadable := np.flatnonzero(parsed.isna() & column.notna())).size:
            row = unreadable[0]
            raise ClearfisError(f"Column {name!r} must hold numbers, but row {row + 1} is {column.iloc[row]!r}.")
    values = parsed.to_numpy(dtype=float, na_value=np.nan)
    if (infinite := np.flatnonzero(np.isinf(values))).size:
        raise ClearfisError(f"Column {name!r} holds infinity in row {infinite[0] + 1}.")
    return values


def _codes(column: pd.Series, variable: CategoricalInput, schema: Schema | None) -> Floats:
    position = {level: index for index, level in enumerate(variable.levels)}
    found, distinct = pd.factorize(column)
    words = [level_name(value) for value in distinct]
    # The levels of a data frame were taken as they are, so its later rows are too.
    as_they_are = Column(variable.name, "category", exact=True)
    matched = matched_levels(words, position, schema.by_name.get(variable.name, as_they_are) if schema else as_they_are)
    absent = schema.missing if schema else ()
    lookup = [position[matched[w]] if w in matched else np.nan if w in absent else len(position) for w in words]
    return np.array([*lookup, np.nan])[found]


def encode_column(column: pd.Series, variable: Input, schema: Schema | None = None) -> Floats:
    if isinstance(variable, CategoricalInput):
        return _codes(column, variable, schema)
    values = numbers(column, variable.name)
    return np.where(np.isin(values, sentinels(schema.missing)), np.nan, values) if schema and schema.missing else values


def encode(
    X: Any,
    inputs: Sequence[Input],
    needed: Collection[str],
    *,
    missing_ok: bool = False,
    schema: Schema | None = None,
    warn: bool = False,
) -> Floats:
    """The (rows, inputs) matrix, with NaN for inputs that are not `needed`.

    Named columns are matched by name, and others by position. `schema` says what else meant missing, or the same
    level, in the model's own table. With `warn`, unseen levels are named in a warning.
    """
    frame = as_frame(X)
    names = [str(name) for name in frame.columns]
    is_worded = any(isinstance(name, str) for name in frame.columns)
    if not is_worded and not set(names) >= {variable.name for variable in inputs}:
        if len(names) != len(inputs):
            expected = listing(variable.name for variable in inputs)
            raise ClearfisError(f"The data has {len(names)} columns for {len(inputs)} inputs: {expected}.")
        names = [variable.name for variable in inputs]
    position = {name: index for index, name in enumerate(names)}
    if absent := [v.name for v in inputs if v.name in needed and v.name not in position]:
        spare = position.keys() - {variable.name for variable in inputs}
        hint = f" Of its other columns: {suggestion(absent[0], sorted(spare))}" if spare else ""
        raise ClearfisError(f"The data has no column {listing(absent)}, which the model needs.{hint}")
    matrix = np.empty((len(frame), len(inputs)), order="F")
    for index, variable in enumerate(inputs):
        if variable.name not in needed:
            matrix[:, index] = np.nan
            continue
        if len(position) < len(names) and names.count(variable.name) > 1:
            raise ClearfisError(f"The data has more than one column named {variable.name!r}.")
        column = frame.iloc[:, position[variable.name]]
        matrix[:, index] = values = encode_column(column, variable, schema)
        if warn and isinstance(variable, CategoricalInput) and (is_unseen := variable.outside(values)).any():
            unseen = listing(map(level_name, column[is_unseen].unique()), 5)
            warnings.warn(f"Column {variable.name!r} has the unseen level(s) {unseen}.", ClearfisWarning, stacklevel=4)
        if not missing_ok and (unfilled := np.flatnonzero(np.isnan(variable.effective(values)))).size:
            raise ClearfisError(
                f"Column {variable.name!r} is missing in row {unfilled[0] + 1}, "
                "and this model does not say what a missing value counts as."
            )
    return matrix


def lone_cells(X: Any, system: System) -> dict[Any, Any] | None:
    """By name, if this is one row in a plain form."""
    if isinstance(X, pd.DataFrame) and len(X) == 1 and X.columns.is_unique:
        X = dict(zip(X.columns.tolist(), X.to_numpy()[0].tolist(), strict=True))
    elif type(X) is np.ndarray and X.shape[:-1] == (1,):
        X = X.tolist()
    if type(X) is list and len(X) == 1 and type(X[0]) in (list, tuple) and len(X[0]) == len(system.inputs):
        X = dict(zip((variable.name for variable in system.inputs), X[0], strict=True))
    return X if type(X) is dict and X and all(map(np.isscalar, X.values())) else None


def lone_row(X: Any, system: System, schema: Schema | None) -> list[float] | None:
    """One row of plain finite numbers and known levels, encoded without pandas. None for anything else."""
    if (X := lone_cells(X, system)) is None or (schema is not None and schema.missing):
        return None
    row: dict[str, Any] = dict.fromkeys((variable.name for variable in system.inputs), np.nan)
    for variable in system.used_inputs:
        value = X.get(variable.name)
        if isinstance(variable, CategoricalInput):
            level = None if pd.isna(value) else level_name(value)
            value = variable.levels.index(level) if level in variable.levels else None
        if not isinstance(value, int | float | np.integer | np.floating) or not math.isfinite(value):
            return None
        row[variable.name] = value
    return list(row.values())


def widths(given: Any, inputs: Sequence[Input], n_rows: int) -> Floats:
    """The width of each input in each row, from a mapping by name or from anything that broadcasts."""
    names = [variable.name for variable in inputs]
    is_named = hasattr(given, "keys")
    if is_named and (unknown := sorted(set(given.keys()) - set(names), key=str)):
        raise ClearfisError(f"input_width names {unknown[0]!r}, which is not an input. {suggestion(unknown[0], names)}")
    try:
        if is_named:
            given = np.column_stack([np.broadcast_to(given.get(name, 0.0), n_rows) for name in names])
        result = np.broadcast_to(np.asarray(given, dtype=float), (n_rows, len(names)))
    except ValueError:
        raise ClearfisError(f"input_width must hold numbers that fit {n_rows} rows of {len(names)} inputs.") from None
    if not (np.isfinite(result) & (result >= 0)).all():
        raise ClearfisError("input_width must be finite and not negative.")
    return result


def targets(system: System, y: Any, n_rows: int) -> Floats:
    """Shape (rows, outputs), or a classifier's indicators (rows, classes)."""
    names = [output.name for output in system.outputs]
    y = y[names] if isinstance(y, pd.DataFrame) and set(y) == set(names) else y
    table = pd.DataFrame(unmasked(y).reshape(len(y), -1))
    if table.shape != (n_rows, 1 if system.classes else len(system.outputs)) or table.isna().any(axis=None):
        raise ClearfisError(f"y must have a value for each of the {n_rows} rows and each output.")
    if system.classes is None:
        return np.column_stack([numbers(table[n], output.name) for n, output in enumerate(system.outputs)])
    given = table[0].map(level_name).to_numpy(dtype=object)
    indicators = given[:, None] == np.array([level_name(label) for label in system.classes.labels], dtype=object)
    if not indicators.any(axis=1).all():
        raise ClearfisError(f"The model has no class {listing(set(given[~indicators.any(axis=1)]))}.")
    return indicators.astype(float)


def encode_watched(X: Any, system: System, schema: Schema | None, warn: bool = True) -> Floats:
    """The inputs in use, and any watched ones that `X` has as numbers. Nothing is asked of those."""
    frame = as_frame(X)
    matrix = encode(frame, system.inputs, {variable.name for variable in system.used_inputs}, schema=schema, warn=warn)
    for variable in system.watched_inputs:
        with suppress(ClearfisError):
            column = system.inputs.index(variable)
            matrix[:, column] = encode(frame, system.inputs, {variable.name}, schema=schema, missing_ok=True)[:, column]
    return matrix
