"""How uncertainty grows with the horizon in a plain autoregression."""

import numpy as np

from clearfis.arrays import Floats
from clearfis.forecast.data.cleaning import filled
from clearfis.forecast.denoising.autoregression import windows_of


def autoregression(readings: Floats) -> tuple[tuple[float, ...], float]:
    """Its coefficients, and the variance of its errors."""
    series = filled(readings) - np.nanmean(readings)
    order = max(1, min(24, len(series) // 10))
    windows = windows_of(series, order + 1)
    coefficients = np.linalg.lstsq(windows[:, 1:], windows[:, 0], rcond=1e-8)[0]
    variance = np.sum((windows[:, 0] - windows[:, 1:] @ coefficients) ** 2) / (len(windows) - order)
    # An explosive fit is pulled back to the edge of stability.
    radius = max(1.0, *np.abs(np.roots([1.0, *-coefficients])))
    return tuple(coefficients / radius ** np.arange(1, order + 1)), float(variance)
