"""Rows that only sum up others. The label alone does not settle it, since "Average" may also be a grade."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError
from clearfis.tables.cells import numeral
from clearfis.tables.text_column import Cells

_SUMS = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt"
_OTHERS = r"(?:overall )?(?:average|mean)|avg|mittelwert|median|min(?:imum)?|max(?:imum)?|count|sd|st(?:d|d? ?dev)"
# A pivot table writes "North Total" or "Total North".
_LABEL = rf"^\s*(?:(?:{_SUMS}|{_OTHERS})\.?(?: \(.*\))?|\S.* total|total \S.*)\s*:?\s*$"
_LABEL_COLUMNS, _MOST_CLOSING = 3, 10


def is_summary_label(cell: str) -> bool:
    return len(cell) < 80 and bool(re.match(_LABEL, cell, re.I))


def summary_rows(columns: Sequence[Cells], numeric: Sequence[int], is_whole: bool, notes: list[str]) -> list[int]:
    """The positions of totals, averages and the like in a table's last stretch, or in a table that `is_whole`.

    `numeric` are the columns that mostly hold numbers.
    """
    n_rows, labels = len(columns[0].array), _labels(columns, numeric)
    is_unlabelled = len(numeric) > 1 and 0 not in numeric and n_rows > 3 and not columns[0].array[-1].as_py().strip()
    if n_rows < 3 or not numeric or not (labels or is_unlabelled):
        return []
    closing = n_rows
    while closing - 1 in labels and n_rows - closing < _MOST_CLOSING and closing > 2:
        closing -= 1
    earlier = {word.lower() for row, (_, word) in labels.items() if row < closing}
    if not is_whole:
        # The rows that it would sum up have gone by.
        return [row for row in range(closing, n_rows) if labels[row][1].lower() not in earlier]
    values, slack = _numbers([columns[index] for index in numeric])
    subtotals = _subtotals(values, slack, [row for row in labels if row < closing or "total" in labels[row][1].lower()])
    found = set(subtotals)
    data = np.delete(values[:closing], [row for row in found if row < closing], axis=0)
    if (
        is_unlabelled
        and n_rows - 1 not in labels
        and _agrees(values[-1], slack[-1], [np.nansum(values[:-1], axis=0)], 1)
    ):
        found.add(n_rows - 1)
    if (
        0 in labels
        and not np.isnan(values[0]).all()
        and _agrees(values[0], slack[0], [np.nansum(values[1:], axis=0)], 1)
    ):
        found.add(0)
    levels = {labels[row][1].lower() for row in labels if row < closing and row not in found}
    for row in range(closing, n_rows):
        column, word = labels[row]
        if row in found or word.lower() in levels:
            continue
        if column in numeric or _agrees(values[row], slack[row], _statistics(data, word), 0.5):
            found.add(row)
        elif _lies_outside(values[row], data) and re.fullmatch(rf"(?:{_SUMS})\s*:?", word, re.I):
            raise ClearfisError(
                f"Line {columns[0].lines[row]} is ambiguous: it is labelled {word!r}, but it is not the sum of the "
                f"rows above. Leave it out with --skip {columns[0].lines[row]} or, if it is data, relabel it."
            )
        else:
            notes.append(
                f"kept the row {word!r}, which does not sum up the others; --skip {columns[0].lines[row]} drops it"
            )
    return sorted(found)


def _labels(columns: Sequence[Cells], numeric: Sequence[int]) -> dict[int, tuple[int, str]]:
    """By row, the column and the text of a label such as "Total"."""
    labels: dict[int, tuple[int, str]] = {}
    for index, cells in enumerate(columns[:_LABEL_COLUMNS]):
        matches = pc.match_substring_regex(cells.array, _LABEL, ignore_case=True).to_numpy(zero_copy_only=False)
        for row in np.flatnonzero(matches).tolist():
            # Among numbers a word is a label only at the start of its row.
            if index not in numeric or not any(before.array[row].as_py().strip() for before in columns[:index]):
                labels[row] = index, cells.array[row].as_py().strip()
    return labels


def _numbers(columns: Sequence[Cells]) -> tuple[Floats, Floats]:
    """The cells' values, shape (rows, columns), and how far rounding may have moved each."""
    values = np.full((len(columns[0].array), len(columns)), np.nan)
    slack = np.zeros_like(values)
    for index, cells in enumerate(columns):
        words = cells.array.to_pylist()
        numerals = [numeral(word) for word in words]
        mark = "," if any(number and "." not in number.values for number in numerals) else "."
        values[:, index] = [number.values.get(mark, np.nan) if number else np.nan for number in numerals]
        slack[:, index] = [0.5 * 10.0 ** -sum(map(str.isdecimal, word[:30].partition(mark)[2])) for word in words]
    return values, slack


def _agrees(row: Floats, slack: Floats, candidates: Sequence[Floats], least_share: float) -> bool:
    """Whether enough of a row's numbers equal one of the candidates for their column."""
    known = ~np.isnan(row)
    is_close = np.zeros(len(row), dtype=bool)
    for candidate in candidates:
        # The rows that were added up may have been rounded too.
        is_close |= np.abs(row - candidate) <= slack + 1e-3 * np.abs(candidate)
    return not known.any() or bool(is_close[known].mean() >= least_share)


def _subtotals(values: Floats, slack: Floats, labelled: Sequence[int]) -> list[int]:
    """The labelled rows that are the sums of all rows since the one before."""
    found, start = [], 0
    for row in sorted(labelled):
        is_filled = row > start and bool(np.nan_to_num(values[row]).any())
        if is_filled and _agrees(values[row], slack[row] * 0, [np.nansum(values[start:row], axis=0)], 1):
            found.append(row)
        start = row + 1
    # In a column where many rows have such labels, a few add up by chance.
    return found if 2 * len(found) >= len(labelled) else []


def _statistics(data: Floats, label: str) -> list[Floats]:
    """What a row with this label may hold. A row of totals often has the mean of a rate."""
    table, word = pd.DataFrame(data), label.lower()
    if word.startswith(("sd", "st")):
        return [table.std(ddof=0).to_numpy(), table.std().to_numpy()]
    named = [name for name in ("min", "max", "median", "count") if word.startswith(name)]
    return [getattr(table, name)().to_numpy() for name in named or ("sum", "mean")]


def _lies_outside(row: Floats, data: Floats) -> bool:
    return bool(((row > np.fmax.reduce(data)) | (row < np.fmin.reduce(data))).any())
