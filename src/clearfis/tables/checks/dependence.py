"""Rows that are not independent: their order in time, and the subjects or batches that they share."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from clearfis.errors import ClearfisError, listing
from clearfis.tables.names import words_in
from clearfis.tables.time.time_columns import TimeColumns

_NAMES_GROUP = re.compile(
    r"(?<![a-z])(id|subject|subj|patient|participant|person|customer|client|user|animal|specimen|batch|lot|run|trial|"
    r"site|school|hospital|clinic|firm|company|store|household|family|machine|device|engine|unit|serial|cluster|group)"
    r"(?![a-z])"
)
_NAMES_TIME = re.compile(r"(?<![a-z])(year|yr|month|mnth|week|day|hour|hr|season|time|age)(?![a-z])")
# A column of groups has at least so many, or the second figure without a name that says so, of so many rows each.
_LEAST_GROUPS, _LEAST_UNNAMED_GROUPS, _LEAST_ROWS_EACH = 5, 12, 3
_MOST_ROWS, _MOST_COLUMNS = 20_000, 50


def order_of(columns: TimeColumns, names: Sequence[str]) -> pd.Series:
    """Each row's time, from the reading of the dates that is in order if there are two."""
    readings = list(columns.readings(names, with_gaps=True).values())
    in_order = [t for t in readings if t.dropna().is_monotonic_increasing or t.dropna().is_monotonic_decreasing]
    first, *others = (pd.Series(times, name=", ".join(names)) for times in in_order or readings)
    if any(not first.rank().equals(other.rank()) for other in others):
        raise ClearfisError(
            f"The dates in {listing(names)} could have the day or the month first. Write them like 2024-01-31."
        )
    return first


def with_index(frame: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """The columns and the levels of an index, which may hold the time. A plain count of the rows is left out."""
    if isinstance(index, pd.RangeIndex) and index.name is None:
        return frame
    levels = {str(name or "index"): index.get_level_values(level) for level, name in enumerate(index.names)}
    return frame.assign(**{name: values for name, values in levels.items() if name not in frame})


def order_in(frame: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """The order of a data frame's rows by these columns, the first deciding first."""
    if len(names) == 1:
        return frame[names[0]]
    return frame.groupby(list(names), observed=True).ngroup().rename(", ".join(names))


def likely_groups(columns: Mapping[str, pd.Series]) -> dict[str, int]:
    """The columns that look like a subject or a batch, with how many of those they name."""
    found = {}
    for name, whole in columns.items():
        words = " ".join(words_in(name))
        column = whole.iloc[:_MOST_ROWS]
        is_number = column.dtype.kind in "iuf"
        if column.dtype.kind in "bM" or _NAMES_TIME.search(words) or (is_number and (column.to_numpy() % 1 > 0).any()):
            continue
        codes = pd.factorize(column.array)[0]
        sizes = np.bincount(codes[codes >= 0])
        if len(sizes) < _LEAST_GROUPS or np.median(sizes) < _LEAST_ROWS_EACH:
            continue
        if _NAMES_GROUP.search(words) or (
            len(sizes) >= _LEAST_UNNAMED_GROUPS and _holds_together(name, codes, columns)
        ):
            found[name] = whole.nunique()
    return found


def _holds_together(name: str, codes: np.ndarray, columns: Mapping[str, pd.Series]) -> bool:
    """Whether each value's rows stand in one run, or share the value of some other input, as a subject's age."""
    if np.count_nonzero(np.diff(codes)) == codes.max():
        return True
    _, first = np.unique(codes, return_index=True)
    for other in [other for other in columns if other != name][:_MOST_COLUMNS]:
        values = pd.factorize(columns[other].array[: len(codes)])[0]
        if values.max() >= _LEAST_GROUPS and (values == values[first[codes - codes.min()]]).all():
            return True
    return False
