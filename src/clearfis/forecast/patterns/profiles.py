"""The pattern of each season."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from clearfis.arrays import Floats
from clearfis.forecast.data.cleaning import filled
from clearfis.forecast.patterns import constants


class Profiles(NamedTuple):
    """Each season's pattern from place 0, and at each step the sum of the patterns as the other cycles show them.

    That sum is NaN at a place that the series has not come round to again. `freedom` is how many numbers
    each pattern amounts to.
    """

    patterns: list[Floats]
    unseen: Floats
    freedom: list[float]


def profiles_of(series: Floats, periods: Sequence[int]) -> Profiles:
    """The patterns of the series around its moving average, the shortest season first. It may have gaps."""
    if not periods:
        return Profiles([], np.zeros(len(series)), [])
    left = series - moving_level(series, periods[-1])
    result = Profiles([], np.zeros(len(series)), [])
    for period in periods:
        pattern, unseen, freedom = _profile(left, period)
        result.patterns.append(pattern)
        result.freedom.append(freedom)
        result.unseen[:] += unseen
        left = left - unseen
    return result


def moving_level(series: Floats, period: int) -> Floats:
    """The centred mean over one period, carried on straight at both ends."""
    whole, half = filled(series), period // 2
    sums = np.cumsum(np.append(0.0, whole))
    means = (sums[period:] - sums[:-period]) / period
    means = means if period % 2 else (means[1:] + means[:-1]) / 2
    reach = min(period, len(means) - 1)
    first, last = ((means[end] - means[end - reach]) / max(reach, 1) for end in (reach, len(means) - 1))
    return np.concatenate([means[0] - first * np.arange(half, 0, -1), means, means[-1] + last * np.arange(1, half + 1)])


def _profile(series: Floats, period: int) -> tuple[Floats, Floats, float]:
    """The mean cycle, with each harmonic shrunk by how much the cycles disagree about it."""
    cycles = np.append(series, np.full(-len(series) % period, np.nan)).reshape(-1, period)
    is_known = ~np.isnan(cycles)
    counts, values = is_known.sum(axis=0), np.nan_to_num(cycles)
    mean = values.sum(axis=0) / np.maximum(counts, 1)
    n_cycles = max(counts[counts > 0].mean(), 1.1) if counts.any() else 2.0
    spectrum = np.fft.rfft(mean)
    noise = (np.abs(np.fft.rfft((values - mean) * is_known)) ** 2).sum(axis=0) / (n_cycles * (n_cycles - 1))
    power = np.abs(spectrum) ** 2 + 1e-300
    noise[0], power[0] = noise[1], power[1]
    noise = uniform_filter1d(noise, constants.HARMONICS_POOLED)
    # A harmonic counts if it stands out alone, or if its neighbours together do.
    ratios = np.minimum(power, constants.MOST_RATIO * noise) / (noise + 1e-300)
    together = 1 - 1 / np.maximum(uniform_filter1d(ratios, constants.HARMONICS_POOLED), 1e-9)
    gains = np.clip(np.maximum(1 - constants.SHRINK_ALONE * noise / power, together), 0.0, 1.0)
    gains[0] = 0.0
    others = np.where(counts - is_known > 0, (values.sum(axis=0) - values) / np.maximum(counts - is_known, 1), 0.0)
    unseen = np.fft.irfft(gains * np.fft.rfft(others), period).ravel()[: len(series)]
    unseen[max(len(series) - period, 0) : period] = np.nan
    return np.fft.irfft(gains * spectrum, period), unseen, float(min(2 * gains.sum(), period - 1))
