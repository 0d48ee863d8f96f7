"""The rates of one form of the patterns, tuned on its errors over the horizon.

No error may profit from the reading that it is about. So the seasons are taken off as the other cycles show them, and
the drift at each step is a share of the slope up to that step.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from clearfis.arrays import Floats, Integers
from clearfis.forecast.data.cleaning import filled, n_seen
from clearfis.forecast.patterns import constants
from clearfis.forecast.patterns.parts import padded
from clearfis.forecast.patterns.profiles import Profiles
from clearfis.kernels.series import patterns as kernel

_MOST_STEPS = 6
# The logits of a rate that is turned off, and of a slow one.
_OFF, _SLOW_START = -40.0, -2.0


class Form(NamedTuple):
    """Whether the trend wanders from its drift, and how many past remainders count."""

    periods: tuple[int, ...]
    has_trend: bool = False
    order: int = 0


class Trial(NamedTuple):
    """`errors` (steps, readings) are as in `kernel.errors_ahead`. `point` has the rates' logits by name."""

    form: Form
    profiles: Profiles
    search: kernel.Search
    point: dict[str, float]
    rates: Any
    errors: Floats
    cost: float


def steps_to(horizon: int, n_readings: int) -> Integers:
    """A few steps ahead that stand for all up to the horizon."""
    return np.unique(np.rint(np.geomspace(1, max(1, min(horizon, n_readings // 3)), _MOST_STEPS)).astype(np.int64))


def weights_of(steps: Integers, n_readings: int) -> Floats:
    """They add up to 1."""
    spans = np.array(np.gradient(steps)) if len(steps) > 1 else np.ones(1)
    first = constants.ONE_STEP_SHARE * np.exp(-((n_readings / (constants.HORIZONS_TO_TRUST * steps[-1])) ** 2))
    return (1 - first) * spans / spans.sum() + first * (steps == 1)


def _slopes(series: Floats) -> Floats:
    """The least-squares slope of the series up to each step."""
    count = np.arange(1.0, len(series) + 1)
    moments = np.cumsum(count * series) - (count + 1) / 2 * np.cumsum(series)
    return moments / ((count**3 - count) / 12 + constants.SLOPE_RIDGE * count)


def blank_state(periods: tuple[int, ...]) -> kernel.State:
    return kernel.State(np.zeros(1, kernel.NOW), np.zeros(sum(padded(periods, 1))), np.zeros(0, kernel.CANDIDATE))


def tuned(
    series: Floats, form: Form, profiles: Profiles, horizon: int, near: Trial | None = None, calm: bool = False
) -> Trial:
    """For a series with a deviation of about 1. The search starts from the level and drift of a trial `near` it."""
    count, n_seasons = n_seen(series), len(form.periods)
    is_free = {
        "trend": form.has_trend,
        "damping": form.has_trend,
        "first season": n_seasons > 0,
        "second season": n_seasons > 1,
        "remainder": form.order > 0,
        "first": form.order > 0,
        "second": form.order > 1,
    }
    free = np.flatnonzero([is_free.get(name, True) for name in constants.PRIORS])
    center, spread = np.array(list(constants.PRIORS.values())).T.copy()
    if calm:
        center[0], spread[0] = constants.CALM_LEVEL
    for position, name in enumerate(constants.PRIORS):
        if position not in free:
            # A partial autocorrelation is 0 halfway along its logit.
            center[position] = 0.0 if name in ("first", "second") else _OFF
    left, steps = series - profiles.unseen, steps_to(horizon, count)
    search = kernel.Search(left, steps, count * weights_of(steps, count), center, spread, free, _slopes(filled(left)))
    point = center.copy()
    if near is not None:
        # With a remainder to carry the last error, the level has far less to do.
        point[:2] = min(near.point["level"], _SLOW_START if form.order else np.inf), near.point["drift"]
    rates, errors = np.zeros(1, kernel.RATES), np.empty((len(steps), len(series)))
    rates["periods"], rates["drift_memory"] = padded(form.periods, 1), count
    point[free], cost = kernel.minimize(search, point[free], rates, blank_state(form.periods), errors)
    cost += form.has_trend * constants.TREND_COST + constants.REMAINDER_COSTS[form.order]
    return Trial(form, profiles, search, dict(zip(constants.PRIORS, point, strict=True)), rates, errors, cost)


def unforeseen(trial: Trial, seen: Integers, rows: Floats, instead: Callable[[Floats], Floats] | None) -> Floats:
    """What the trial's level and seasons leave of each row of a matrix, at the `seen` steps. It is linear in the row.

    That is its errors one step ahead, or what `instead` gives, less as much of their cycle as the seasons would take.
    """
    if instead is not None:
        left = instead(rows[:, seen])
    else:
        rates, left = trial.rates.copy(), np.full((len(rows), 1, rows.shape[1]), np.nan)
        rates["seasons"], row, no_drift = 0.0, left[0, 0].copy(), np.zeros(rows.shape[1])
        for values, errors in zip(rows, left, strict=True):
            row[seen] = values[seen] - values[seen[0]]
            kernel.errors_ahead(rates, blank_state(trial.form.periods), row, no_drift, np.ones(1, np.int64), errors)
        left, seen = left[:, 0, seen[1:]], seen[1:]
    for period, freedom in zip(trial.form.periods, trial.profiles.freedom, strict=True):
        places = csr_array((np.ones(len(seen)), (np.arange(len(seen)), seen % period)))
        means = (left @ places) / np.maximum(places.sum(axis=0), 1)
        # A short season is as good as free, whatever was left of it in this trial.
        is_short = period * constants.CYCLES_BEFORE_EFFECTS <= len(seen)
        left -= (1.0 if is_short else 1 - np.sqrt(1 - freedom / period)) * means[:, seen % period]
    return left
