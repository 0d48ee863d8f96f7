"""What each column of a training table is: a number, a category, or of no use."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clearfis.errors import ClearfisError, listing, suggestion
from clearfis.system import CategoricalInput, NumericInput
from clearfis.system.core import MAX_INPUTS
from clearfis.system.variables import MAX_LEVELS, Input
from clearfis.tables.cells.levels import MISSING_LEVEL, booleans, level_name
from clearfis.tables.frames import has_names, numbers
from clearfis.tables.names import words_in

CONSTANT, EMPTY, DATE, IDENTIFIER = (
    "it never varies",
    "it is empty",
    "it holds dates",
    "it looks like an identifier",
)

_DATE_KINDS = "datetime64", "datetime", "date", "period"
_LEAST_ROWS_FOR_IDENTIFIER = 20
_IDENTIFIER_WORDS = {"id", "idx", "index", "key", "no", "nr", "record", "row", "serial", "uid", "unnamed"}
_QUANTITY_WORDS = {"age", "cycle", "date", "day", "hour", "minute", "month", "second", "step", "time", "week", "year"}
_QUANTITY_WORDS |= {"n", "t", "x"}


@dataclass(frozen=True)
class Columns:
    """One input, without terms, for each column, and why some of them will not be used."""

    inputs: tuple[Input, ...]
    left_out: dict[str, str]

    @property
    def needed(self) -> set[str]:
        return {variable.name for variable in self.inputs} - set(self.left_out)


def column_names(frame: pd.DataFrame) -> list[str]:
    if frame.shape[1] > MAX_INPUTS:
        raise ClearfisError(f"The table has {frame.shape[1]:,} columns; the limit is {MAX_INPUTS:,}.")
    if not has_names(frame):
        return [f"x{index}" for index in range(frame.shape[1])]
    names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        raise ClearfisError(f"More than one column is named {listing(names[names.duplicated()].unique())}.")
    return list(names)


def named(key: Any, names: list[str], parameter: str) -> str:
    """The column that a parameter means by a name or by a position from 0."""
    if isinstance(key, int | np.integer) and 0 <= key < len(names):
        return names[key]
    if key not in names:
        raise ClearfisError(f"{parameter} names {key!r}, which is not a column. {suggestion(key, names)}")
    return str(key)


def declared_categories(choice: Any, names: list[str]) -> set[str]:
    """The columns that `categorical_features` adds to those that are categories by their type."""
    if choice is None or (isinstance(choice, str) and choice == "from_dtype"):
        return set()
    if isinstance(choice, str) or not np.iterable(choice):
        raise ClearfisError("categorical_features must be 'from_dtype', or a list of names, positions or flags.")
    keys = list(choice)
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        if len(keys) != len(names):
            raise ClearfisError(f"categorical_features has {len(keys)} flags for {len(names)} columns.")
        return {name for name, flag in zip(names, keys, strict=True) if flag}
    return {named(key, names, "categorical_features") for key in keys}


def describe_columns(frame: pd.DataFrame, categories: Collection[str] = (), wanted: Collection[str] = ()) -> Columns:
    """`categories` are categories whatever their type. Neither they nor `wanted` count as identifiers."""
    columns = {name: column for name, (_, column) in zip(column_names(frame), frame.items(), strict=True)}
    return describe(columns, categories, wanted, has_names(frame))


def describe(
    columns: Mapping[str, pd.Series], categories: Collection[str], wanted: Collection[str], is_named: bool = True
) -> Columns:
    inputs, left_out = [], {}
    for name, column in columns.items():
        may_identify = name not in categories and name not in wanted
        may_count_rows = may_identify and is_named and len(columns) > 1
        variable, reason = _describe(column, name, name in categories, may_identify, may_count_rows)
        inputs.append(variable)
        if reason:
            left_out[name] = reason
    return Columns(tuple(inputs), left_out)


def _describe(
    column: pd.Series, name: str, declared: bool, may_identify: bool, may_count_rows: bool
) -> tuple[Input, str | None]:
    if pd.isna(column.array).all():
        return CategoricalInput(name, ()), EMPTY
    kind = "category" if declared else pd.api.types.infer_dtype(column, skipna=True)
    if kind in (*_DATE_KINDS, "time"):
        return CategoricalInput(name, ()), DATE
    if kind in ("category", "categorical", "boolean") or (column.dtype.kind in "OSU" and is_text(column, name)):
        return _categorical(column, name, may_identify)
    values = numbers(column, name)
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if max(-low, high) > 1e150:
        raise ClearfisError(f"Column {name!r} holds {max(low, high, key=abs):g}, which is too large to compute with.")
    variable = NumericInput(name, (low, high))
    if low == high:
        # A ticked box is often saved as one value or a blank.
        is_ticked = np.isnan(values).any()
        return _categorical(column, name, may_identify) if is_ticked else (variable, CONSTANT)
    is_identifier = may_count_rows and kind == "integer" and _counts_rows(column, name, low, high)
    return variable, IDENTIFIER if is_identifier else None


def is_dated(column: pd.Series) -> bool:
    """Whether a column's type is one of dates, whichever library's it is."""
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    return column.dtype.kind == "M" or pd.api.types.infer_dtype(values, skipna=True) in _DATE_KINDS


def is_text(column: pd.Series, name: str) -> bool:
    """Whether a column of objects holds words. One of numbers with a few words among them is an error."""
    cells = column.to_numpy(dtype=object)
    if pd.api.types.infer_dtype(cells) == "string":
        counts = Counter(column.value_counts().to_dict())
    else:
        counts = Counter(map(level_name, cells[~pd.isna(cells)]))
    if all(map(str.isalpha, counts)):
        return True
    is_number = np.isfinite(pd.to_numeric(np.array(list(counts), dtype=object), errors="coerce").astype(float))
    share = np.array(list(counts.values()))[is_number].sum() / counts.total()
    if share < 1 and (share >= 0.8 or (share >= 0.5 and is_number.sum() >= 10)):
        try:
            numbers(column, name)
        except ClearfisError as error:
            raise ClearfisError(f"{error} Mend the cell, or name the column in categorical_features.") from None
    return bool(share < 1)


def _categorical(column: pd.Series, name: str, may_identify: bool) -> tuple[Input, str | None]:
    cells = column.values
    is_known = ~pd.isna(cells)
    distinct = pd.unique(cells[is_known])
    if may_identify and len(distinct) >= _LEAST_ROWS_FOR_IDENTIFIER and len(distinct) > is_known.sum() / 2:
        return CategoricalInput(name, ()), IDENTIFIER
    if len(distinct) > MAX_LEVELS:
        if may_identify and _IDENTIFIER_WORDS.intersection(words_in(name)):
            return CategoricalInput(name, ()), IDENTIFIER
        raise ClearfisError(
            f"Column {name!r} has {len(distinct):,} different values; a category's limit is {MAX_LEVELS:,}. "
            "Drop the column or group its values."
        )
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and bool(column.cat.ordered)
    if is_ordered:
        levels = [level_name(value) for value in distinct.sort_values()]
    else:
        words = {level_name(value) for value in distinct}
        levels = sorted(set(booleans(words).values()) or words, key=_natural_order)
    fill = None if is_known.all() else MISSING_LEVEL
    if fill is not None and fill not in levels:
        levels.append(fill)
    return CategoricalInput(name, tuple(levels), fill=fill, ordered=is_ordered), CONSTANT if len(levels) < 2 else None


def _natural_order(level: str) -> list[tuple[int, str]]:
    return [(len(part) if part.isdecimal() else 0, part) for part in re.split(r"(\d+)", level)]


def _counts_rows(column: pd.Series, name: str, low: float, high: float) -> bool:
    """Whole numbers that never repeat, under a name such as "id" or running from about 1 to about the end."""
    words, n_rows = set(words_in(name)), len(column)
    dense = 0 <= low <= 10 and high < 2 * n_rows and not {word.removesuffix("s") for word in words} & _QUANTITY_WORDS
    return n_rows >= _LEAST_ROWS_FOR_IDENTIFIER and bool(dense or words & _IDENTIFIER_WORDS) and column.is_unique
