"""Keeping score of a stream's forecasts."""

import math

import numpy as np

from clearfis.arrays import Floats
from clearfis.kernels.jit import kernel


@kernel
def track(latest: Floats, readings: Floats, forecasts: Floats, lags: int, memory: int) -> None:
    """Blank the forecasts made from fewer than `lags` steps, and update `latest`.

    That holds the last forecast, a spare, the running mean squared error, and the steps since the first reading.
    """
    for t in range(len(readings)):
        error = readings[t] - latest[0]
        if not math.isnan(error):
            latest[2] += (error * error - latest[2]) / memory
        if latest[3] > 0 or not math.isnan(readings[t]):
            latest[3] = min(latest[3] + 1, lags)
        if latest[3] < lags:
            forecasts[t] = np.nan
        latest[0] = forecasts[t]
