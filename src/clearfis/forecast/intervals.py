"""How far forecasts miss at each step ahead."""

from itertools import pairwise

import numpy as np
from scipy.signal import lfilter
from scipy.special import stdtrit

from clearfis.arrays import Floats, Integers
from clearfis.digits import significant
from clearfis.system.value import Value, require

# The steps ahead for which a variance is kept. Beyond the last it grows as a random walk's does.
GRID: Integers = np.unique(np.rint(np.geomspace(1, 2000, 40)).astype(np.int64))


class Spreads(Value, frozen=True):
    """The `variances` of the errors so many `steps` ahead, known to so many degrees of `freedom`."""

    steps: tuple[int, ...]
    variances: tuple[float, ...]
    freedom: float

    def _check(self) -> None:
        ascend = self.steps[:1] == (1,) and all(a < b for a, b in pairwise(self.steps))
        fits = len(self.steps) == len(self.variances) and min(self.variances, default=0) >= 0 and self.freedom > 0
        require(ascend and fits, "the spreads need ascending steps from 1, and a variance for each")

    def ahead(self, horizon: int) -> Floats:
        steps = np.arange(1, horizon + 1)
        return np.interp(steps, self.steps, self.variances) * np.maximum(steps / self.steps[-1], 1.0)

    def quantile(self, coverage: float) -> float:
        return float(stdtrit(self.freedom, (1 + coverage) / 2))


def spreads(steps: Integers, measured: Floats, implied: Floats, count: int, n_parameters: int) -> Spreads:
    """From the variances `measured` at some steps in training, and those that the model implies on the grid.

    The further ahead, the fewer independent errors training has, so the measured ones can only raise the implied.
    """
    excess = np.maximum(measured / (np.interp(steps, GRID, implied) + 1e-300), 1.0)
    freedom = max(count - n_parameters, 2)
    # Akaike's final prediction error allows for having been tuned on these errors.
    variances = implied * np.interp(GRID, steps, excess) * (1 + 2 * n_parameters / freedom)
    return Spreads(tuple(GRID.tolist()), tuple(significant(v, 4) for v in np.maximum.accumulate(variances)), freedom)


def autoregressive_growth(coefficients: tuple[float, ...], horizon: int) -> Floats:
    """An autoregression's variance at each step ahead, over that at the first."""
    return np.cumsum(lfilter([1.0], [1.0, *np.negative(coefficients)], np.arange(horizon) == 0) ** 2)
