"""Which lengths of season are worth a trial. The trial, with its charge, decides."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.signal import detrend

from clearfis.arrays import Floats, Integers
from clearfis.forecast.data.cleaning import filled
from clearfis.forecast.patterns import constants
from clearfis.kernels.series.periods import between_places


def least_length(period: int) -> int:
    """A season that the calendar or the user names takes one cycle, and enough of a second to check it against."""
    return period + max(period // 6, min(period, 3))


def candidates(series: Floats, by_calendar: Sequence[int], longest: int) -> dict[tuple[int, ...], float]:
    """Sets of up to two seasons, from the values and from those that the calendar suggests, each with its charge."""
    changes, half = _whitened(filled(series)), min(len(series) // 2, longest)
    named = [period for period in by_calendar if least_length(period) <= len(series)]
    usual = named if by_calendar else [period for period in constants.USUAL_PERIODS if period <= half]
    sets: list[tuple[int, ...]] = [(), *((period,) for period in usual), *pairwise(named)]
    periods = np.arange(2, half + 1)
    if main := _strongest(changes, periods, usual):
        # A multiple of a season explains all that the season does, and by luck a little more.
        inner = _strongest(changes, periods[(main % periods == 0) & (periods < main)], usual)
        if inner and not _strongest(changes, np.array([main]), by_calendar, beyond=inner):
            main, inner = inner, None
        # Two stretches of slow drift can look alike by luck, so an unforeseen second season must come round thrice.
        others = periods[(main % periods > 0) & (3 * periods <= len(series))]
        second = _strongest(changes, others, usual, beyond=main)
        # Without dates, 7 steps may be a week, and any other period a day.
        longer = named if by_calendar else [365] if main == 7 else [5 * main, 7 * main]
        partners = [inner, second, *(period for period in longer if main < period <= half)]
        sets += [(period,) for period in (main, inner) if period]
        sets += [(min(main, other), max(main, other)) for other in partners if other and _is_pair(main, other)]
        if not by_calendar:
            # Custom suggests 12, but if 6 explains as much, it is 12 that has to earn its place.
            idle = [n for n in usual if not n % main and not _strongest(changes, np.array([n]), (), beyond=main)]
            usual = [main if period in idle else period for period in usual]
    charges = {own: _charge(own, usual) for own in sets}
    for own in charges:
        if main and own and own[-1] > main and not own[-1] % main and _is_pair(main, own[-1]):
            charges[own] += constants.SEASON_COST * (own[-1] / main) ** 0.5 * min(_run_length(series, own[-1]), main)
    return charges


def _run_length(series: Floats, period: int) -> float:
    """For how many steps a departure from this season lasts. A cloudy day is evidence of a week once, not 24 times."""
    left = series - pd.Series(series).groupby(np.arange(len(series)) % period).transform("mean").to_numpy()
    left = left[~np.isnan(left)]
    carried = (left[1:] @ left[:-1] / max(left @ left, 1e-300)) ** 2
    return float((1 + carried) / (1 - carried + 1e-9))


def _charge(periods: tuple[int, ...], usual: Sequence[int]) -> float:
    """What seasons may gain by luck. That grows with the number of harmonics from which the strong ones are kept."""
    # A day inside a week can say nothing that the week could not.
    own = periods[len(periods) == 2 and periods[1] % periods[0] == 0 :]
    return sum(constants.SEASON_COST * max(n / 12, 1.0) ** 0.5 + constants.UNUSUAL_COST * (n not in usual) for n in own)


def _is_pair(one: int, other: int) -> bool:
    """Four or six months are no season beside the year, but a part of it."""
    short, long = sorted((one, other))
    return short >= constants.LEAST_NESTED and (long % short > 0 or long // short >= constants.LEAST_NESTED)


def _whitened(series: Floats) -> Floats:
    """Without a straight trend, and without what each value passes on to the next."""
    level = detrend(series)
    carried = np.clip(level[1:] @ level[:-1] / max(level @ level, 1e-300) + 2 / len(series), 0.0, 1.0)
    changes = level[1:] - carried * level[:-1]
    return np.append(0.0, changes - changes.mean()) if len(changes) else level


def _strongest(changes: Floats, periods: Integers, usual: Sequence[int], beyond: int = 1) -> int | None:
    """The period whose means explain most beyond those of a known one, if that pays for them."""
    places = np.arange(len(changes)) % beyond
    residuals = changes - (np.bincount(places, changes) / np.bincount(places))[places]
    total, size = residuals @ residuals, len(changes) - beyond + 1
    if not len(periods) or total <= 1e-18 * len(changes):
        return None
    explained = np.minimum(between_places(residuals, periods), total * (1 - 1e-12))
    freedom = periods - np.gcd(periods, beyond)
    # Akaike's criterion, with its correction for small samples.
    gains = -size * np.log1p(-explained / total) - 2 * freedom * size / np.maximum(size - freedom - 1, 1)
    gains -= constants.UNUSUAL_COST * ~np.isin(periods, usual)
    best = int(periods[gains.argmax()])
    # A few cycles cannot tell a long period from its neighbours.
    long_ones = (period for period in usual if period > constants.LEAST_SNAPPED)
    near = next((period for period in long_ones if abs(best / period - 1) < constants.NEAR), best)
    return near if gains.max() > 0 else None
