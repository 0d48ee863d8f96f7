"""Choosing among the forms of the patterns, and between adding and multiplying them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Floats
from clearfis.forecast.data.cleaning import n_seen, without_wild
from clearfis.forecast.effects.drivers import Effects
from clearfis.forecast.patterns import constants
from clearfis.forecast.patterns.profiles import profiles_of
from clearfis.forecast.patterns.smoothing_rates import Form, Trial, tuned

_SLIP = 3.0


class Scale(NamedTuple):
    """A trial sees (the readings or their logarithms - `center`) / `spread`."""

    in_logs: bool
    center: float
    spread: float

    @classmethod
    def of(cls, readings: Floats, in_logs: bool) -> "Scale":
        values = np.log(readings) if in_logs else readings
        is_constant = np.nanmin(values) == np.nanmax(values)
        return cls(in_logs, float(np.nanmean(values)), 1.0 if is_constant else float(np.nanstd(values)))

    def inward(self, readings: Floats) -> Floats:
        return ((np.log(readings) if self.in_logs else readings) - self.center) / self.spread

    def own_errors(self, errors: Floats, readings: Floats) -> Floats:
        """A trial's errors in the units of the readings."""
        return -readings * np.expm1(-self.spread * errors) if self.in_logs else self.spread * errors


class Choice(NamedTuple):
    """`cost` can be compared between any two choices for the same readings."""

    scale: Scale
    trial: Trial
    cost: float
    effects: Effects


def scales(readings: Floats) -> list[Scale]:
    return [Scale.of(readings, in_logs) for in_logs in (False, True) if not in_logs or np.nanmin(readings) > 0]


def tried(
    readings: Floats, scale: Scale, sets: Mapping[tuple[int, ...], float], horizon: int, effects: Effects
) -> list[Choice]:
    """The forms with these sets of seasons, which have these charges, once the effects are taken off."""
    series = scale.inward(readings) - effects.totals / scale.spread

    calm = effects.rules is not None

    def scored(trial: Trial) -> Choice:
        return Choice(scale, trial, _cost(trial, scale, readings) + effects.charge + sets[trial.form.periods], effects)

    choices = [
        scored(tuned(series, Form(periods), profiles_of(series, periods), horizon, calm=calm)) for periods in sets
    ]
    choices.sort(key=lambda choice: choice.cost)
    # A trend or a remainder seldom changes which seasons are best, but may do their work for them.
    hopeful = [own.trial for rank, own in enumerate(choices) if rank < 2 or not own.trial.form.periods]
    for trial in hopeful if n_seen(readings) >= constants.LEAST_FOR_MORE else ():
        forms = [trial.form._replace(order=1), trial.form._replace(has_trend=True), trial.form._replace(order=2)]
        # A soft sensor may get its readings far more seldom than in training, which would set the others swinging.
        choices += [
            scored(tuned(series, f, trial.profiles, horizon, trial, calm)) for f in forms[: 1 if effects.delays else 3]
        ]
    return choices


def best(choices: Sequence[Choice]) -> Choice:
    """A short series without seasons or effects cannot tell forms apart, and does best on a damped trend."""
    cheapest = min(choices, key=lambda choice: choice.cost)
    is_bare = not cheapest.trial.form.periods and not cheapest.effects.charge
    if not is_bare or (count := n_seen(cheapest.trial.search.series)) >= constants.LONG_SERIES:
        return cheapest
    # A series that comes back to its level has paid enough to show that.
    form = cheapest.trial.form if cheapest.trial.form.order else Form((), has_trend=True)
    plain = (own for own in choices if own.trial.form == form and not own.scale.in_logs and not own.effects.charge)
    own = next(plain, cheapest)
    return own if own.cost + 2 * count * np.log(constants.OVERWHELMING) < cheapest.cost else cheapest


def _cost(trial: Trial, scale: Scale, readings: Floats) -> float:
    count = np.count_nonzero(~np.isnan(readings))
    cost = trial.cost + 2 * count * np.log(scale.spread)
    if not scale.in_logs:
        return float(cost)
    # What the logarithm hides of an error: by the Jacobian, or as measured in the series' own units.
    by_jacobian = 2 * np.nansum(np.log(readings))
    own, logs = (
        np.nanmean(e**2, axis=1) + 1e-300
        for e in (scale.own_errors(trial.errors, readings), scale.spread * trial.errors)
    )
    share = count / (count + constants.LONG_SERIES)
    return float(cost + (1 - share) * by_jacobian + share * trial.search.weights @ np.log(own / logs))


def without_wild_readings(readings: Floats, choice: Choice) -> Floats:
    """Without those that stand out once the seasons and the effects are taken off."""
    left, tame = choice.trial.search.series, without_wild(readings)
    # Where a season has come only once, a peak is believed unless it looks like a slip of the pen.
    is_slip = (readings > _SLIP * np.nanmax(np.abs(tame))) | (readings < np.nanmin(tame) / _SLIP)
    is_wild = np.where(np.isnan(left), np.isnan(tame) & is_slip, np.isnan(without_wild(left)))
    return np.where(is_wild, np.nan, readings)
