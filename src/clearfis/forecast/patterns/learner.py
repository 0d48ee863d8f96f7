"""From a series to its patterns, and to the size of their errors at each step ahead."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from clearfis.arrays import Flags, Floats
from clearfis.digits import significant
from clearfis.forecast.data.cleaning import WILD_LIMIT, n_seen
from clearfis.forecast.effects.drivers import Drivers, Effects
from clearfis.forecast.intervals import GRID, Spreads, spreads
from clearfis.forecast.patterns import choice, constants, seasons
from clearfis.forecast.patterns.choice import Choice, Scale
from clearfis.forecast.patterns.parts import Patterns, Season
from clearfis.forecast.patterns.smoothing_rates import unforeseen
from clearfis.kernels.series import patterns as kernel
from clearfis.tables.time.schedule import never_present

# Under logarithms a reading counts as at least this share of the least in training.
_LEAST_SHARE = 0.01
# With too few readings to tune on, the level takes half of each error, and errors are at least this share of it.
_UNTUNED_RATE, _UNTUNED_ERROR = 0.5, 0.1


class Learned(NamedTuple):
    """`patterns` start at the first of the `readings`, from which any wild ones are gone.

    `errors` (steps, readings) are in the readings' units. `effects` are those of the known inputs and the date.
    `season_freedom` is how many numbers the seasons amount to.
    """

    patterns: Patterns
    spreads: Spreads
    readings: Floats
    effects: Effects
    errors: Floats
    season_freedom: float = 0.0


class Request(NamedTuple):
    """`seasons` are the periods to use, or None to find them; `by_calendar` are those that the dates suggest.

    No other is sought beyond the `longest`. `in_logs` asks for a product if the readings allow one.
    """

    horizon: int
    seasons: tuple[int, ...] | None
    by_calendar: Sequence[int]
    max_rules: int
    random_state: Any
    longest: int = constants.LONGEST_SOUGHT
    in_logs: bool = False


def learn(readings: Floats, drivers: Drivers, request: Request) -> Learned:
    if n_seen(readings) < constants.LEAST_TO_TUNE:
        return _untuned(readings)
    is_closed = _always_zero(readings, request)
    if is_closed.any():
        readings = np.where(np.resize(is_closed, len(readings)), np.nan, readings)
    chosen = _best(readings, drivers, request, len(is_closed))
    # One wild reading can hide a lesser one.
    for _ in range(2):
        if n_seen(cleaned := choice.without_wild_readings(readings, chosen)) < n_seen(readings):
            readings, chosen = cleaned, _best(cleaned, drivers, request, len(is_closed))
    patterns, (scale, trial, _, effects), count = _patterns(chosen, readings, is_closed), chosen, n_seen(readings)
    # Errors that grow with the series would be flattered by their plain mean.
    squares, lateness = np.ma.masked_invalid(scale.spread * trial.errors) ** 2, np.arange(len(readings)) ** 2
    variances = np.maximum(squares.mean(axis=1), np.ma.average(squares, 1, lateness)).filled(0.0)
    implied = _implied(patterns, count, scale.spread * trial.search.slopes[-1])
    found = spreads(trial.search.steps, variances, implied, count, len(trial.search.free))
    errors = scale.own_errors(trial.errors, readings)
    return Learned(patterns, found, readings, effects, errors, sum(trial.profiles.freedom))


def with_season(readings: Floats, drivers: Drivers, request: Request, season: Floats, variance: float) -> Learned:
    """With a borrowed season of log factors, from which this series' own may differ by that `variance`."""
    factors = np.exp(np.resize(season, len(readings)))
    learned = learn(readings / factors, drivers, request._replace(in_logs=True))
    patterns, unit = learned.patterns, 1.0 if learned.patterns.least else np.nanmean(learned.readings)
    borrowed = Season(tuple(season if patterns.least else unit * np.expm1(season)), 0.0)
    patterns = patterns.replace(seasons=[*patterns.seasons[:1], borrowed], limit=patterns.limit + unit * np.ptp(season))
    wider = learned.spreads.replace(variances=np.add(learned.spreads.variances, 2 * unit**2 * variance))
    return learned._replace(patterns=patterns, spreads=wider, readings=learned.readings * factors)


def _sets(series: Floats, request: Request) -> dict[tuple[int, ...], float]:
    if request.seasons is not None:
        return {request.seasons: 0.0}
    return seasons.candidates(series, request.by_calendar, request.longest)


def _always_zero(readings: Floats, request: Request) -> Flags:
    """By place, for the shortest season in which most steps are so. It is empty if none has such a place."""
    result, seen = np.zeros(0, dtype=bool), np.flatnonzero(~np.isnan(readings))
    if np.nanmin(readings) == 0 < np.nanmax(readings):
        for period in sorted({*sum(_sets(readings, request), ())}):
            is_closed = never_present(seen % period, readings[seen] > 0, period)
            is_telling = period * constants.CYCLES_BEFORE_EFFECTS <= len(readings) or period in request.by_calendar
            if is_telling and is_closed.mean() > result.sum() / max(len(result), 1) + 1e-9:
                result = is_closed
    return result if np.count_nonzero(readings > 0) >= constants.LEAST_TO_TUNE else result[:0]


def _best(readings: Floats, drivers: Drivers, request: Request, closed_period: int) -> Choice:
    scales, no_effects = choice.scales(readings)[-1 if request.in_logs else 0 :], Effects(np.zeros(len(readings)))

    def sets_for(scale: Scale, effects: Effects) -> dict[tuple[int, ...], float]:
        sets = _sets(scale.inward(readings) - effects.totals / scale.spread, request)
        if closed_period:
            return {own: charge for own, charge in sets.items() if closed_period in own} or {(closed_period,): 0.0}
        return sets

    def with_effects(before: Choice) -> list[Choice]:
        scale, trial, seen = before.scale, before.trial, np.flatnonzero(~np.isnan(readings))
        series, seasonal = np.log(readings) if scale.in_logs else readings, np.nan_to_num(trial.profiles.unseen)
        effects = drivers.fitted(series, scale.spread * seasonal, scale.in_logs, partial(unforeseen, trial, seen))
        lessons.setdefault(scale.in_logs, effects.beliefs)
        if effects.rules is None and effects.calendar is None:
            return []
        return choice.tried(readings, scale, sets_for(scale, effects), request.horizon, effects)

    def goes_first(period: int) -> bool:
        is_named = period in request.by_calendar or not drivers.dates
        return is_named and period * constants.CYCLES_BEFORE_EFFECTS <= len(readings)

    sets, lessons = sets_for(scales[-1], no_effects), dict[bool, Any]()
    plain = [own for scale in scales for own in choice.tried(readings, scale, sets, request.horizon, no_effects)]
    if not drivers:
        return choice.best(plain)
    driven = []
    for scale in scales:
        own = [one for one in plain if one.scale == scale]
        first = [one for one in own if all(map(goes_first, one.trial.form.periods))]
        driven += with_effects(min(first or own, key=lambda one: one.cost))
    # The level is calmer once the effects are off, and then shows them more clearly.
    driven += with_effects(choice.best(driven)) if driven else []
    # Borrowed effects have earned their place elsewhere, and a soft sensor is not there to follow its own readings.
    chosen = choice.best(driven if driven and (drivers.lent or drivers.max_delay) else plain + driven)
    return chosen._replace(effects=chosen.effects._replace(beliefs=lessons[scales[-1].in_logs]))


def _patterns(chosen: Choice, readings: Floats, is_closed: Flags) -> Patterns:
    scale, trial, _, effects = chosen
    rates, count = trial.rates[0], n_seen(readings)
    found = []
    for pattern, freedom, rate in zip(trial.profiles.patterns, trial.profiles.freedom, rates["seasons"], strict=False):
        # Even a season that never changes goes on being averaged.
        least_rate = (1 - rates["level"]) * freedom / count
        pattern = scale.spread * pattern
        if len(is_closed) == len(pattern):
            pattern[is_closed] = kernel.CLOSED
        found.append(Season(tuple(pattern), significant(min(max(rate, least_rate), 1.0), 3)))
    second = round(float(rates["second"]), 3)
    return Patterns(
        level_rate=significant(rates["level"], 3),
        trend_rate=round(float(rates["trend"]), 5),
        damping=round(float(rates["damping"]), 3),
        drift=significant(scale.spread * rates["drift"], 3),
        drift_memory=float(count),
        remainder_rate=round(float(rates["remainder"]), 3),
        fading=(float(np.trunc(1000 * rates["first"] * (1 - second) / (1 - rates["second"])) / 1000), second),
        variance=float(scale.spread**2 * np.nanmean(trial.errors[0] ** 2)),
        limit=float(WILD_LIMIT * scale.spread * np.nanmax(np.abs(trial.errors[-1 if effects.delays else 0]))),
        seasons=tuple(found),
        least=_LEAST_SHARE * float(np.nanmin(readings)) if scale.in_logs else None,
        rules=effects.rules,
        delays=effects.delays,
        calendar=effects.calendar,
    )


def _untuned(readings: Floats) -> Learned:
    seen = readings[~np.isnan(readings)]
    variance = max(float(np.sum(np.diff(seen) ** 2)) / max(len(seen) - 1, 1), (_UNTUNED_ERROR * seen.mean()) ** 2)
    patterns = Patterns(_UNTUNED_RATE, 0.0, 0.0, 0.0, 1.0, 0.0, (0.0, 0.0), variance, float(np.abs(seen).max()))
    found = spreads(np.ones(1, np.int64), np.array([variance]), _implied(patterns, len(seen), 0.0), len(seen), 1)
    return Learned(patterns, found, readings, Effects(np.zeros(len(readings))), np.full((1, len(readings)), np.nan))


def _implied(patterns: Patterns, count: int, slope: float) -> Floats:
    """The variance of the errors at each step of the grid, if the patterns are right but for their drift."""
    quiet = patterns.replace(
        drift=0.0, limit=2.0, seasons=[s.replace(pattern=np.zeros(len(s.pattern))) for s in patterns.seasons]
    )
    state, out = quiet.cold(0), np.empty((3, GRID[-1]))
    state.now["seen"] = 10**6
    kernel.run(quiet.rates(), state, np.append(1.0, np.full(GRID[-1] - 1, np.nan)), out)
    # Each later reading would have moved the forecast by this echo of its error.
    echoes = np.cumsum(np.append(1.0, out[0, :-1] ** 2))[GRID - 1]
    lasting = patterns.level_rate + patterns.trend_rate / (1 - patterns.damping)
    drift_variance = patterns.variance * min(lasting, 1.0) ** 2 / count + (slope - patterns.drift) ** 2
    return patterns.variance * echoes + drift_variance * (count * -np.expm1(-(GRID - 1) / count)) ** 2
