"""Learning the filter's rules, on the series that its linear model smoothed."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from clearfis import progress
from clearfis.estimators.compact import CompactRegressor
from clearfis.forecast.denoising.history import Denoiser, History
from clearfis.forecast.signals import add_noise
from clearfis.learn.compact import Limits

# By whether the rules build on the linear model: those that do not have further to fall on new readings.
_MARGINS = {True: 0.02, False: 0.06}
_MOST_TERMS = 4
_TRIAL_DECIBELS = 8.0
_VARIANCE_FACTORS = (0.25, 1.0, 4.0, 16.0)
_LEAST_STEPS_FOR_RULES = 20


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
