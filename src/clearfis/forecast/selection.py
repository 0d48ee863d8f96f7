"""Learning the default forecaster: the patterns, and the filter with its rules where that does better."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from clearfis.arrays import Floats, Integers
from clearfis.forecast.data.cleaning import filled, n_seen
from clearfis.forecast.denoising import growth, screening
from clearfis.forecast.denoising.history import MOST_READINGS, Denoiser, History, no_rules
from clearfis.forecast.denoising.rules import best_rules
from clearfis.forecast.features import Feature
from clearfis.forecast.fitted import Fitted
from clearfis.forecast.intervals import GRID, autoregressive_growth, spreads
from clearfis.forecast.patterns.constants import USUAL_PERIODS
from clearfis.forecast.patterns.learner import Learned, Request
from clearfis.forecast.patterns.parts import Patterns
from clearfis.forecast.patterns.smoothing_rates import steps_to, weights_of
from clearfis.forecast.runtime.stream import Stream, remainders

# The filter has many numbers to fit, and is tried on a series of so many readings, or on one with extra series.
_LEAST_FOR_THE_FILTER = 150
# It must cut the mean squared error by this share. It is slow to learn, so a quick look comes first, which may be
# off by this factor.
_MARGIN, _LEEWAY = 0.03, 1.15
# Rules on the recent past can mimic a calendar's season in training, but lose it once the level moves. They take its
# place only with a gain so large that the season was an accident of a chaotic series.
_SEASON_MARGIN, _DAY_AND_WEEK = 1.0, (7, 24)
# If a filter comes this near to a season that is longer than its memory, that is a cycle, and will drift out of step.
_CYCLE_ALLOWANCE = 0.2
_ORIGINS = 150


class Task(NamedTuple):
    """`blank` is the forecaster with all that does not depend on what is learned, and patterns that do nothing."""

    blank: Fitted
    extra: pd.DataFrame
    memory: int
    request: Request


class Candidate(NamedTuple):
    """`loss` is the log of its mean squared error in training over the patterns', plus its size and its margin."""

    fitted: Fitted
    loss: float


def learn(learned: Learned, task: Task) -> Fitted:
    """The seasons of the result start at the first reading."""
    alone = task.blank.replace(
        patterns=learned.patterns, spreads=learned.spreads, growth_variance=learned.spreads.variances[0]
    )
    return min([Candidate(alone, 0.0), *_with_filter(learned, task)], key=lambda candidate: candidate.loss).fitted


def _margin(learned: Learned, keeps_patterns: bool, task: Task) -> float:
    """How much better than the patterns the filter must do in training."""
    period = len(max((season.pattern for season in learned.patterns.seasons), key=np.var, default=()))
    if keeps_patterns or not period:
        return _MARGIN
    if period in (*task.request.by_calendar, *USUAL_PERIODS, *_DAY_AND_WEEK):
        return _SEASON_MARGIN
    return _MARGIN if period <= task.memory else -_CYCLE_ALLOWANCE


def _hope(series: Floats, memory: int, variance: float, keeps_patterns: bool) -> float:
    """At a quick look, the share of the patterns' squared errors that the filter may leave."""
    linear, nearest = screening.quick_errors(series, memory)
    if keeps_patterns:
        # Behind seasons, a line on the recent past only learns by heart what is left of them.
        return _LEEWAY * nearest / min(linear, variance)
    return min(linear, nearest) / variance / _LEEWAY


def _with_filter(learned: Learned, task: Task) -> Iterator[Candidate]:
    patterns, readings, lags = learned.patterns, learned.readings, task.blank.lags
    count = n_seen(readings)
    if count < (2 * lags + 4 if task.extra.shape[1] else _LEAST_FOR_THE_FILTER) or not patterns.variance:
        return
    if np.mean(readings[~np.isnan(readings)] == 0) > 0.5 or patterns.has_closed or patterns.delays:
        return
    memory = max(lags, min(task.memory, count // 8))
    plans: list[tuple[Patterns | None, Floats, float]] = []
    if patterns.calendar is None and not (task.request.seasons and patterns.seasons):
        plans.append((None, readings, float(np.nanmean(learned.errors[0] ** 2))))
    if patterns.seasons or patterns.rules or patterns.calendar:
        steady = patterns.replace(remainder_rate=0.0, fading=(0.0, 0.0))
        left = remainders(steady.rates(), steady.cold(0), steady.inward(readings) - learned.effects.totals)[0]
        plans.append((steady, left, patterns.variance * np.exp(-2 * learned.season_freedom / count)))
    for before, series, variance in plans:
        margin = _margin(learned, before is not None, task)
        if not task.extra.shape[1] and _hope(series, memory, variance, before is not None) > np.exp(-margin):
            continue
        is_used = screening.helpful_extras(series, task.extra, lags, memory)
        history = History.of(task.blank.name, series, task.extra, lags, memory, is_used)
        if is_used.any():
            history = history.with_fallback(History.of(task.blank.name, series, task.extra, lags, memory, False).bank)
        denoiser = best_rules(history, task.request.max_rules, task.request.random_state)
        yield _tried(history, denoiser, before, learned, task)


def with_denoiser(blank: Fitted, denoiser: Denoiser, patterns: Patterns | None) -> Fitted:
    return blank.replace(system=denoiser.system, fuzzifier=denoiser.bank, features=denoiser.features, patterns=patterns)


def _tried(history: History, denoiser: Denoiser, patterns: Patterns | None, learned: Learned, task: Task) -> Candidate:
    fitted, readings = with_denoiser(task.blank, history.guarded(denoiser), patterns), learned.readings
    count = n_seen(history.series)
    steps = steps_to(task.request.horizon, n_seen(readings))
    series = readings if patterns is None else patterns.inward(readings) - learned.effects.totals
    errors = _errors_ahead(fitted, series, task.extra.to_numpy(), steps, len(denoiser.bank.by_lag))
    own = errors if patterns is None else readings - patterns.outward(series + learned.effects.totals - errors)
    is_shared = ~np.isnan(own + learned.errors)
    # Where errors grow with the series, the last few would decide alone, and rules can learn those by heart.
    size = 1.0 if learned.patterns.least is None else _local_size(readings)
    ours, theirs = (np.where(is_shared, (e / size) ** 2, 0.0).sum(axis=1) + 1e-300 for e in (own, learned.errors))
    # Behind patterns the filter also profits from seasons that were fitted to these very readings.
    seasonal = 0.0 if patterns is None else learned.season_freedom
    loss = weights_of(steps, count) @ np.log(ours / theirs) + 2 * (denoiser.n_parameters + seasonal) / count
    loss += _margin(learned, patterns is not None, task)
    measured = np.nansum(errors**2, axis=1) / np.maximum((~np.isnan(errors)).sum(axis=1), 1)
    # Beyond the steps that were measured, errors grow as a linear model's would.
    linear = autoregressive_growth(growth.autoregression(series)[0], GRID[-1])
    implied = np.interp(GRID, steps, measured) * np.maximum(linear[GRID - 1] / linear[steps[-1] - 1], 1.0)
    found = spreads(steps, measured, implied, count, round(denoiser.n_parameters + seasonal))
    return Candidate(fitted.replace(spreads=found, growth_variance=found.variances[0]), float(loss))


def _local_size(readings: Floats) -> Floats:
    """A slow geometric mean of positive readings."""
    return np.exp(uniform_filter1d(np.log(filled(readings)), len(readings) // 4))


def _errors_ahead(fitted: Fitted, series: Floats, extras: Floats, steps: Integers, warm_up: int) -> Floats:
    """Shape (steps, readings), by the reading forecast: one step ahead for all, and further from some origins."""
    stream, errors = Stream(fitted), np.full((len(steps), len(series)), np.nan)
    first = max(len(series) - MOST_READINGS, 0)
    state, forecasts = stream.cold(first), []
    origins = np.unique(np.linspace(first + warm_up + 1, len(series) - 1, _ORIGINS).astype(int))
    for start, origin in zip([first, *origins], [*origins, len(series)], strict=True):
        forecasts.append(stream.run(state, series[start:origin], extras[start:origin])[0])
        if len(within := steps[origin + steps <= len(series)]) > 1:
            ahead = stream.ahead(state, np.full((within[-1], extras.shape[1]), np.nan))
            errors[np.arange(len(within)), origin + within - 1] = series[origin + within - 1] - ahead[within - 1]
    errors[0, origins[0] :] = (series[first + 1 :] - np.concatenate(forecasts)[:-1])[origins[0] - first - 1 :]
    return errors


def blank(name: str, lags: int, extra: pd.DataFrame) -> Fitted:
    idle = Patterns(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, (0.0, 0.0), 0.0, 0.0)
    start = tuple(extra.mean())
    return Fitted(name, lags, no_rules(name), None, tuple(extra), start, (), 0.0, None, (Feature(0, 0),), idle)
