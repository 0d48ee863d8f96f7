"""Learning the filter: a linear model first, then rules on the series that it smoothed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from clearfis import progress
from clearfis.arrays import Floats
from clearfis.digits import rounded, significant
from clearfis.estimators.compact import CompactRegressor
from clearfis.forecast.data.cleaning import WILD_LIMIT
from clearfis.forecast.denoising.autoregression import LEAST_VARIANCE, fit_autoregression, windows_of
from clearfis.forecast.features import CHANGE, Feature, lag_name
from clearfis.forecast.fitted import Filter, Fitted
from clearfis.forecast.runtime.fuzzifiers import recent_extras
from clearfis.forecast.runtime.stream import Stream
from clearfis.forecast.signals import add_noise
from clearfis.learn.compact import Limits
from clearfis.learn.threads import threads
from clearfis.system import FuzzySystem, Inference, NumericInput, Output

MOST_READINGS = 6000
_NOISE_LEVELS = 11
# By whether the rules build on the linear model: those that do not have further to fall on new readings.
_MARGINS = {True: 0.02, False: 0.06}
_MOST_TERMS = 4
_TRIAL_DECIBELS = 8.0
_VARIANCE_FACTORS = (0.25, 1.0, 4.0, 16.0)
# Rounding the linear model may add this share to the variance of its errors.
_ROUNDING_LOSS = 0.002
_LEAST_STEPS_FOR_RULES, _NEIGHBOURS = 20, 10


class Denoiser(NamedTuple):
    """A filter with its rules, what those read, and about how many numbers were fitted."""

    bank: Filter
    system: FuzzySystem
    features: tuple[Feature, ...]
    n_parameters: int


def no_rules(name: str) -> FuzzySystem:
    """Its one input, the latest value, is there to be looked at."""
    return FuzzySystem(
        (NumericInput(lag_name(name, 0), (0.0, 0.0)),), (Output(CHANGE, (0.0, 0.0)),), (), Inference("sum")
    )


@dataclass(frozen=True)
class History:
    """A training series with its linear filter.

    `table` holds the smoothed past at each step, as the `features` by their names. `change` is the smoothed step that
    followed, and `linear_change` what the linear model expected of it.
    """

    name: str
    series: Floats
    extra: pd.DataFrame
    lags: int
    bank: Filter
    features: dict[str, Feature]
    table: pd.DataFrame
    change: pd.Series
    linear_change: Floats

    @classmethod
    def of(
        cls, name: str, series: Floats, extra: pd.DataFrame, lags: int, memory: int, is_used: Any = True
    ) -> "History":
        """`is_used` (lags, extra series) says which of their recent values the linear model may read."""
        known_steps = np.flatnonzero(~np.isnan(series))
        kept = slice(known_steps[-MOST_READINGS:][0], known_steps[-1] + 1)
        series, extra = series[kept], extra[kept]
        mean, spread = float(np.nanmean(series)), float(np.nanstd(series))
        if spread <= 1e-12 * abs(mean):
            mean, spread = float(series[0]), 1e-6 * abs(mean) or 1e-6
        recent = np.empty((len(series), 0))
        if extra.shape[1]:
            recent = recent_extras(np.pad(extra.to_numpy(), ((lags - 1, 0), (0, 0)), mode="edge"), lags)
        used = np.broadcast_to(is_used, (lags, extra.shape[1])).ravel()
        centre, scale = recent.mean(axis=0), np.where(np.ptp(recent, axis=0) > 0, recent.std(axis=0), 1.0)
        known = np.column_stack([np.ones(len(series)), ((recent - centre) / scale)[:, used]])
        with threads(1):
            model = fit_autoregression((series - mean) / spread, known, memory)
        by_extra = np.zeros(len(used))
        by_extra[used] = spread * model.by_known[1:] / scale[used]
        past, recent = spread * windows_of(model.smoothed, memory)[:-1], recent[memory - 1 : -1]
        regressors, process_variance = np.hstack([past, recent - centre]), spread**2 * model.process_variance
        slopes = _short(np.append(model.by_lag, by_extra), regressors, process_variance)
        step = np.sqrt(process_variance) / 100
        short_mean = rounded(mean, step)
        intercept = (
            spread * model.by_known[0] - slopes[memory:] @ centre + (mean - short_mean) * (1 - slopes[:memory].sum())
        )
        medians = np.sort(windows_of(pd.Series(series - short_mean).ffill().to_numpy(), memory), axis=1)[:, memory // 2]
        margin = np.nan_to_num(0.1 * np.nanstd(np.diff(series))) if memory > 1 else 0.0
        bank = Filter(
            mean=short_mean,
            intercept=rounded(intercept, step),
            by_lag=tuple(slopes[:memory]),
            by_extra=tuple(slopes[memory:]),
            process_variance=process_variance,
            prior=tuple(spread**2 * (model.windows + LEAST_VARIANCE * np.eye(memory)).ravel()),
            usual=(medians.min() - margin, medians.max() + margin),
            noise=tuple(
                spread**2 * np.append(model.noise, np.geomspace(model.process_variance / 30, 16.0, _NOISE_LEVELS))
            ),
            trained_noise=0,
        )
        features = {lag_name(name, lag): Feature(0, lag) for lag in range(memory)}
        features |= {
            lag_name(str(c), lag): Feature(n, lag) for lag in range(lags) for n, c in enumerate(extra, start=1)
        }
        table = pd.DataFrame(np.hstack([mean + past, recent]), columns=list(features)).loc[
            :, np.append([True] * memory, used)
        ]
        change = pd.Series(spread * np.diff(model.smoothed)[memory - 1 :], name=CHANGE)
        linear_change = spread * model.by_known[0] + regressors @ slopes - past[:, 0]
        return cls(name, series, extra, lags, bank, features, table, change, linear_change)

    def with_fallback(self, plain: Filter) -> "History":
        """With the linear model that does without the extra series, counted from the same mean."""
        intercept = plain.intercept + (plain.mean - self.bank.mean) * (1 - sum(plain.by_lag))
        return replace(self, bank=self.bank.replace(fallback=(significant(intercept, 4), *plain.by_lag)))

    def linear(self) -> Denoiser:
        bank = self.bank.replace(rule_variance=self.bank.process_variance, adds_linear=True)
        n_parameters = 2 + int(np.count_nonzero([*bank.by_lag, *bank.by_extra]))
        return Denoiser(bank, no_rules(self.name), (Feature(0, 0),), n_parameters)

    def errors(self, denoiser: Denoiser, readings: Floats) -> Floats:
        """Those of forecasting the series one step ahead from these readings of it, once the filter is filled."""
        extras = self.extra.to_numpy()
        fitted = Fitted(
            self.name,
            self.lags,
            denoiser.system,
            denoiser.bank,
            tuple(self.extra),
            tuple(extras[0]),
            (),
            0.0,
            features=denoiser.features,
        )
        stream = Stream(fitted)
        return (stream.run(stream.cold(), readings, extras)[0, :-1] - self.series[1:])[len(self.bank.by_lag) :]

    def guarded(self, denoiser: Denoiser) -> Denoiser:
        limit = WILD_LIMIT * np.nanmax(np.abs(self.errors(denoiser, self.series)), initial=0.0)
        # A smooth series may turn more sharply than it has so far, and the filter copes with small spikes as it is.
        return denoiser._replace(bank=denoiser.bank.replace(limit=float(max(limit, np.nanstd(self.series)))))


def _short(slopes: Floats, regressors: Floats, process_variance: float) -> Floats:
    """With the fewest digits that hardly add to the errors. The slopes still to come make up for each rounding."""
    gram = regressors.T @ regressors / len(regressors)
    sizes, used = np.sqrt(gram.diagonal()) + 1e-300, np.flatnonzero(slopes)[::-1]
    for digits in range(1, 12):
        result = slopes.copy()
        for done, position in enumerate(used):
            short = rounded(result[position], 10.0**-digits * sizes[0] / sizes[position])
            rest = used[done + 1 :]
            result[rest] += np.linalg.lstsq(
                gram[np.ix_(rest, rest)], gram[rest, position] * (result[position] - short)
            )[0]
            result[position] = short
        if np.mean((regressors @ (result - slopes)) ** 2) <= _ROUNDING_LOSS * process_variance:
            return result
    return slopes


class LagRegressor(CompactRegressor):
    """Neighbouring lags can stand in for each other, so asking rules on them to recur would only cost accuracy."""

    _for_accuracy, _may_have_copies = True, False

    def _limits(self) -> Limits:
        # The filter blurs every term by its input's noise, so the rules are better spent on combinations.
        return super()._limits()._replace(terms=_MOST_TERMS, discrete_terms=_MOST_TERMS)


def best_rules(history: History, max_rules: int, random_state: Any) -> Denoiser:
    """Of the linear model, that with rules, and rules alone, the one that forecasts best as is and with noise added.

    Each is tried inside the filter, because errors on the smoothed series say little about that.
    """
    noisy = add_noise(history.series, _TRIAL_DECIBELS, 0)
    linear, trials = history.linear(), []
    for denoiser, extra_parameters in [(linear, 0), *_with_rules(history, max_rules, random_state)]:
        # Akaike's allowance for having seen these rows, and a margin for having chosen among many rules.
        margin = _MARGINS[denoiser.bank.adds_linear] if denoiser.system.rules else 0.0
        handicap = 1 + 2 * extra_parameters / len(history.change) + margin
        as_is, with_noise = (
            np.sqrt(handicap * np.nanmean(history.errors(denoiser, r) ** 2)) for r in (history.series, noisy)
        )
        trials.append((as_is, with_noise, denoiser._replace(n_parameters=linear.n_parameters + extra_parameters)))
    # Doing well under noise that may never come must not cost much on the series as it is.
    tolerable = [trial for trial in trials if trial[0] <= trials[0][0] + 0.01 * np.nanstd(history.series)] or trials[:1]
    return min(tolerable, key=lambda trial: trial[0] + trial[1])[2]


def _with_rules(history: History, max_rules: int, random_state: Any) -> Iterator[tuple[Denoiser, int]]:
    """Each with how many numbers it has beyond the linear model's."""
    for done, adds_linear in enumerate((True, False) if len(history.change) >= _LEAST_STEPS_FOR_RULES else ()):
        progress.report("Learning rules", done, 2)
        target = history.change - history.linear_change * adds_linear
        with progress.listening(None):
            model = LagRegressor(max_rules, random_state=random_state, n_jobs=1).fit(history.table, target)
        if not model.system_.rules:
            continue
        system = model.system_.bare().replace(inputs=[v.replace(fill=None) for v in model.system_.used_inputs])
        size = 1 + sum(len(rule.conditions) for rule in system.rules)
        size = size if adds_linear else max(1, size - int(np.count_nonzero(history.bank.by_lag)) // 2)
        error = max(float(np.mean((model.predict(history.table) - target) ** 2)), history.bank.process_variance)
        features = tuple(history.features[variable.name] for variable in system.inputs)
        for factor in _VARIANCE_FACTORS:
            bank = history.bank.replace(rule_variance=factor * error, adds_linear=adds_linear)
            yield Denoiser(bank, system, features, 0), size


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
