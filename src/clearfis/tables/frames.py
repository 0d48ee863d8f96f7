"""From a user's array or data frame to the matrix that rules read.

The matrix has one column for each input: a number, or the position of a category's level. NaN is missing.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from clearfis.arrays import Floats
from clearfis.digits import number
from clearfis.errors import ClearfisError, listing, suggestion
from clearfis.system.core import System
from clearfis.system.variables import CategoricalInput, Input


def as_frame(X: Any) -> pd.DataFrame:
    """View pandas, polars, a mapping of columns, one row as a mapping, or a 2-D array as a pandas frame."""
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, pd.Series):
        return X.to_frame().T.infer_objects()
    if hasattr(X, "get_columns"):
        return pd.DataFrame({column.name: column.to_numpy() for column in X.get_columns()}, copy=False)
    if isinstance(X, Mapping):
        return pd.DataFrame([X] if all(np.ndim(value) == 0 for value in X.values()) else X)
    if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
        return pd.DataFrame(X)
    # Without dtype=object, one text cell would turn a list's numbers into text too.
    array = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if array.ndim != 2:
        raise ClearfisError(
            f"Expected a table of rows and columns, got {array.ndim} dimension(s). Reshape your data: "
            "X.reshape(-1, 1) is one column, and X.reshape(1, -1) is one row."
        )
    frame = pd.DataFrame(array, copy=False)
    return frame.infer_objects() if array.dtype == object else frame


def has_names(frame: pd.DataFrame) -> bool:
    """Whether the columns are labelled by anything but their positions."""
    return not frame.columns.equals(pd.RangeIndex(frame.shape[1]))


def level_name(value: object) -> str:
    """The name of a category level: 3, 3.0 and "3" are the same level."""
    return number(float(value)) if isinstance(value, float | np.floating) else str(value)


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


def _codes(column: pd.Series, levels: tuple[str, ...]) -> Floats:
    position = {level: index for index, level in enumerate(levels)}
    found, distinct = pd.factorize(column)
    lookup = [position.get(level_name(value), len(levels)) for value in distinct]
    return np.array([*lookup, np.nan])[found]


def encode_column(column: pd.Series, variable: Input) -> Floats:
    if isinstance(variable, CategoricalInput):
        return _codes(column, variable.levels)
    return numbers(column, variable.name)


def encode(X: Any, inputs: Sequence[Input], needed: Collection[str], *, missing_ok: bool = False) -> Floats:
    """The (rows, inputs) matrix, with NaN for inputs that are not `needed`.

    Named columns are matched by name, and others by position.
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
        matrix[:, index] = values = encode_column(frame.iloc[:, position[variable.name]], variable)
        if not missing_ok and (unfilled := np.flatnonzero(np.isnan(variable.effective(values)))).size:
            raise ClearfisError(
                f"Column {variable.name!r} is missing in row {unfilled[0] + 1}, "
                "and this model does not say what a missing value counts as."
            )
    return matrix


def widths(given: Any, inputs: Sequence[Input], n_rows: int) -> Floats:
    """The width of each input in each row, from a mapping by name or from anything that broadcasts."""
    names = [variable.name for variable in inputs]
    if hasattr(given, "keys"):
        for name in set(given.keys()) - set(names):
            raise ClearfisError(f"input_width names {name!r}, which is not an input. {suggestion(name, names)}")
    try:
        if hasattr(given, "keys"):
            given = np.column_stack([np.broadcast_to(given.get(name, 0.0), n_rows) for name in names])
        result = np.broadcast_to(np.asarray(given, dtype=float), (n_rows, len(names)))
    except ValueError:
        raise ClearfisError(f"input_width must hold numbers that fit {n_rows} rows of {len(names)} inputs.") from None
    if not (np.isfinite(result) & (result >= 0)).all():
        raise ClearfisError("input_width must be finite and not negative.")
    return result


def targets(system: System, y: Any, n_rows: int) -> Floats:
    """Shape (rows, outputs), or a classifier's indicators (rows, classes)."""
    table = pd.DataFrame(np.asarray(y).reshape(len(y), -1))
    if table.shape != (n_rows, 1 if system.classes else len(system.outputs)) or table.isna().any(axis=None):
        raise ClearfisError(f"y must have a value for each of the {n_rows} rows and each output.")
    if system.classes is None:
        return np.column_stack([numbers(table[n], output.name) for n, output in enumerate(system.outputs)])
    names = table[0].map(level_name).to_numpy(dtype=object)
    indicators = names[:, None] == np.array([level_name(label) for label in system.classes.labels], dtype=object)
    if not indicators.any(axis=1).all():
        raise ClearfisError(f"The model has no class {listing(set(names[~indicators.any(axis=1)]))}.")
    return indicators.astype(float)
