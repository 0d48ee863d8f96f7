"""How far the intervals reach around the next forecasts."""

import numpy as np
from scipy.special import ndtri

from clearfis.arrays import Floats
from clearfis.forecast.fitted import Fitted
from clearfis.forecast.intervals import autoregressive_growth
from clearfis.forecast.runtime.known import Known
from clearfis.kernels.series.patterns import CLOSED


def reach(fitted: Fitted, recent: float, sums: Floats, inputs: Known, coverage: float) -> Floats:
    """On the scale of the `sums`, where recent errors had the variance `recent`. It is NaN without a footing."""
    if fitted.spreads is None:
        variances = fitted.growth_variance * autoregressive_growth(fitted.growth, len(sums))
        quantile = ndtri((1 + coverage) / 2)
    else:
        variances, quantile = fitted.spreads.ahead(len(sums)), fitted.spreads.quantile(coverage)
    if fitted.fuzzifier is None and variances[0] > 0:
        variances = variances * recent / variances[0]
    else:
        # What a fuzzifier meets beyond its training is noise, which does not build up from step to step.
        variances = variances - variances[0] + recent
    return np.where(sums < CLOSED / 2, 0.0, np.where(inputs.is_unfounded, np.nan, quantile * np.sqrt(variances)))
