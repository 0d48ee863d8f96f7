"""Numbers that may not be what they are taken for: a wild target, and codes that only name things."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from clearfis.tables.names import words_in

# Wild values are at most this share of the rows, and lie so many times further from the median than any other.
_MOST_WILD, _GAP = 0.03, 3
_LEAST_ROWS, _MOST_NAMED = 10, 3
_NAMES_CODE = re.compile(r"(?<![a-z])(id|cd|zip|sku|type|kind|category|[a-z]*code)(?![a-z])")
# Without such a name it takes so many values to see that their order means nothing.
_LEAST_CODES, _LEAST_UNNAMED_CODES, _LEAST_ROWS_EACH, _MOST_ROWS = 3, 10, 3, 20_000
_CHANCE = 1e-6


def wild_targets(y: pd.Series, place: Callable[[int], str]) -> list[str]:
    """A note on the few values whose squared errors outweigh those of all other rows together."""
    values = y.to_numpy(dtype=float)
    strays = np.abs(values - np.median(values))
    order = np.argsort(-strays, kind="stable")
    sizes = strays[order[: int(_MOST_WILD * len(y)) + 2]]
    gaps = np.flatnonzero((sizes[:-1] > _GAP * sizes[1:]) & (sizes[1:] > 0))
    if len(y) < _LEAST_ROWS or not gaps.size:
        return []
    wild, usual = np.split(order, [gaps[-1] + 1])
    if np.hypot.reduce(strays[wild]) < np.hypot.reduce(strays[usual]):
        return []
    listed = ", ".join(f"{values[row]:.10g} in {place(y.index[row])}" for row in wild[:_MOST_NAMED])
    listed += f" and as wild in {len(wild) - _MOST_NAMED:,} more" if len(wild) > _MOST_NAMED else ""
    return [
        f"{y.name!r} is {listed}, and otherwise from {values[usual].min():g} to {values[usual].max():g}. So wild a "
        "value can outweigh all other rows and erase the model. If it is a mistake, mend it, name it with --missing, "
        "or learn with --loss huber."
    ]


def likely_codes(X: pd.DataFrame, y: pd.Series) -> list[str]:
    """A note on each input of repeated whole numbers that its name, or its effect on the target, shows to be codes."""
    step, notes = len(y) // _MOST_ROWS + 1, []
    target = y[::step] if y.dtype.kind in "iuf" else y[::step] == y.iloc[0]
    for name, column in X[::step].select_dtypes("number").items():
        if (column.to_numpy() % 1 > 0).any() or not _LEAST_CODES <= column.nunique() <= len(column) / _LEAST_ROWS_EACH:
            continue
        words = " ".join(words_in(name))
        if _NAMES_CODE.search(words) or _order_means_nothing(column, target.astype(float)):
            notes.append(
                f"{name!r} looks like codes, but is taken as an amount. If it is codes, pass --category {name}"
            )
    return notes


def _order_means_nothing(column: pd.Series, target: pd.Series) -> bool:
    """Whether the target differs from value to value, and between neighbouring values about as much as between any."""
    by_value = target.groupby(column)
    means, sizes = by_value.mean().to_numpy(), by_value.size().to_numpy()
    if len(means) < _LEAST_UNNAMED_CODES or np.median(sizes) < _LEAST_ROWS_EACH:
        return False
    deviations, freedom = means - np.average(means, weights=sizes), sizes.sum() - len(sizes)
    between = sizes @ deviations**2 / (len(means) - 1)
    within = ((target - by_value.transform("mean")) ** 2).sum() / freedom
    is_real = between > 0 and (within == 0 or fdtrc(len(means) - 1, freedom, between / within) < _CHANCE)
    # In no order, the median jump is 0.45 of the variance. One odd value among smooth ones does not move it.
    jump = np.median(np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1]))
    return bool(is_real and jump > max(0.2 * between, 2 * within))
