"""A training series with its linear filter, on which rules can be tried."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearfis.arrays import Floats
from clearfis.digits import rounded, significant
from clearfis.forecast.data.cleaning import WILD_LIMIT
from clearfis.forecast.denoising.autoregression import LEAST_VARIANCE, fit_autoregression, windows_of
from clearfis.forecast.features import CHANGE, Feature, lag_name
from clearfis.forecast.fitted import Filter, Fitted
from clearfis.forecast.runtime.fuzzifiers import recent_extras
from clearfis.forecast.runtime.stream import Stream
from clearfis.learn.threads import threads
from clearfis.system import FuzzySystem, Inference, NumericInput, Output

MOST_READINGS = 6000
_NOISE_LEVELS = 11
# Rounding the linear model may add this share to the variance of its errors.
_ROUNDING_LOSS = 0.002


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
