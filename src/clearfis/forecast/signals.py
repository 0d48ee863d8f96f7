"""The test signal, noise and error measure of Pekaslan, Chen, Wagner and Garibaldi (2020)."""

from typing import Any

import numpy as np

from clearfis.arrays import Floats

_STEPS_PER_UNIT = 10


def mackey_glass(length: int = 1009, *, start: int = 100, delay: int = 17) -> Floats:
    """x' = 0.2 x(t - delay) / (1 + x(t - delay)^10) - 0.1 x at t = start, start + 1, ...

    It starts at x(0) = 1.2 with a history of 0, and is integrated by Runge-Kutta in steps of 0.1.
    """
    h, back = 1 / _STEPS_PER_UNIT, delay * _STEPS_PER_UNIT
    x = [0.0] * back + [1.2]
    for step in range((start + length - 1) * _STEPS_PER_UNIT):
        early, late = x[step], x[step + 1]
        drives = [0.2 * past / (1 + past**10) for past in (early, (early + late) / 2, late)]
        k1 = drives[0] - 0.1 * x[-1]
        k2 = drives[1] - 0.1 * (x[-1] + h / 2 * k1)
        k3 = drives[1] - 0.1 * (x[-1] + h / 2 * k2)
        k4 = drives[2] - 0.1 * (x[-1] + h * k3)
        x.append(x[-1] + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4))
    return np.array(x[back + start * _STEPS_PER_UNIT :: _STEPS_PER_UNIT])


def add_noise(series: Any, decibels: float | None, random_state: Any = 0) -> Floats:
    """The series plus Gaussian noise at this signal-to-noise ratio; None adds none."""
    series = np.asarray(series, dtype=float)
    spread = 0.0 if decibels is None else np.nanstd(series) / 10 ** (decibels / 20)
    return series + np.random.default_rng(random_state).normal(0.0, spread, series.shape)


def umbrae(actual: Any, forecast: Any, benchmark: Any) -> float:
    """Unscaled mean bounded relative absolute error: below 1 beats the benchmark. Steps with NaN are skipped."""
    own, other = (np.abs(np.asarray(values, dtype=float) - np.asarray(actual)) for values in (forecast, benchmark))
    both = (own + other)[~np.isnan(own + other)]
    mean = np.divide(own[~np.isnan(own + other)], both, out=np.full(len(both), 0.5), where=both > 0).mean()
    return float(mean / (1 - mean)) if mean < 1 else float("inf")
