"""Quick looks at what a series' recent past, and that of extra series, can tell of its next reading."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from clearfis.arrays import Floats
from clearfis.forecast.denoising.autoregression import windows_of
from clearfis.forecast.denoising.history import MOST_READINGS
from clearfis.forecast.runtime.fuzzifiers import recent_extras

_NEIGHBOURS = 10


def quick_errors(series: Floats, memory: int) -> tuple[float, float]:
    """About the mean squared errors that the recent past allows one step ahead: by a line, and by its nearest likes."""
    windows = windows_of(series[-MOST_READINGS:], memory + 1)
    windows = windows[~np.isnan(windows).any(axis=1)]
    if len(windows) < 4 * max(memory, _NEIGHBOURS):
        return np.inf, np.inf
    goal, past = windows[:, 0], np.column_stack([np.ones(len(windows)), windows[:, 1:]])
    left = goal - past @ np.linalg.lstsq(past, goal)[0]
    linear, errors = np.mean(left**2) * (len(goal) + memory) / (len(goal) - memory), []
    for depth in (1, 2, 4):
        recent = windows[:, 1 : depth + 1]
        likes = KDTree(recent).query(recent, _NEIGHBOURS + 1)[1]
        # Among equal windows, a window need not be the first of its own likes.
        is_other = likes != np.arange(len(goal))[:, None]
        errors += [np.mean((own - np.average(own[likes], 1, is_other)) ** 2) for own in (goal, left)]
    return float(linear), float(min(errors))


def helpful_extras(series: Floats, extra: pd.DataFrame, lags: int, memory: int) -> Any:
    """Which recent values of the extra series to read, shape (lags, series), chosen forward by Schwarz's criterion."""
    is_used = np.zeros(lags * extra.shape[1], dtype=bool)
    if not len(is_used):
        return is_used.reshape(lags, -1)
    windows = windows_of(series, memory + 1)
    recent = recent_extras(extra.to_numpy(), lags)[memory - lags : -1]
    rows = ~np.isnan(windows).any(axis=1)
    own = np.column_stack([np.ones(rows.sum()), windows[rows, 1:]])
    columns = np.column_stack([windows[rows, 0], recent[rows]])
    left = columns - own @ np.linalg.lstsq(own, columns)[0]
    goal, options, freedom = left[:, 0], left[:, 1:], rows.sum() - own.shape[1]
    least = 1e-9 * (options**2).sum(axis=0) + 1e-300
    while freedom - is_used.sum() > 2:
        gains = (goal @ options) ** 2 / ((options**2).sum(axis=0) + least)
        best = int(gains.argmax())
        if gains[best] <= np.log(freedom * len(is_used)) * (goal @ goal - gains[best]) / (freedom - is_used.sum()):
            break
        is_used[best], chosen = True, options[:, best] / np.linalg.norm(options[:, best])
        goal, options = goal - chosen * (chosen @ goal), options - np.outer(chosen, chosen @ options)
    return is_used.reshape(lags, -1)
