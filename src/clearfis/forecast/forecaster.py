"""The face of a forecaster. Saving belongs to a package above this one, which is imported only when it is called."""

from typing import Any

import numpy as np
import pandas as pd

from clearfis.files import PathLike
from clearfis.forecast import wording
from clearfis.forecast.base import StreamingEstimator
from clearfis.kernels.series.patterns import CLOSED


class Forecaster(StreamingEstimator):
    """What both forecasters can do. A fitted one stands at the end of its training series, and readings move it on.

    The examples of the methods go on from the one here.

    Examples
    --------
    >>> import numpy as np
    >>> from clearfis import CompactForecaster
    >>> series = np.tile([10.0, 20, 30, 20], 10)
    >>> forecaster = CompactForecaster().fit(series)
    >>> forecaster.seasons_
    (4,)
    """

    def save(self, path: PathLike) -> None:
        """Write the model file with the present state, so that `load` resumes exactly here.

        Parameters
        ----------
        path : str or Path
            The file, which usually ends in .json.

        Examples
        --------
        >>> from clearfis import load
        >>> forecaster.save("level.json")
        >>> load("level.json").update(10) == forecaster.update(10)
        True
        """
        from clearfis.store import forecasters

        forecasters.save(self, path)

    def parts(self, horizon: int = 1, *, extra: Any = None, known: Any = None) -> pd.DataFrame:
        """The forecast with the parts that it is made of.

        They add up to the forecast or, if `multiplies_` is true, multiply to it, before any floor at 0.

        Parameters
        ----------
        horizon, extra, known
            These are as in `forecast`.

        Returns
        -------
        DataFrame with a row for each step
            Its columns are the level, each season, any known inputs and calendar, the remainder and the forecast.

        Examples
        --------
        >>> list(forecaster.parts(4))
        ['level', 'season of 4', 'remainder', 'forecast']
        """
        fitted, state = self.fitted_, self.state()
        sums, effects = self._sums_ahead(horizon, extra), self._known_ahead(horizon, known).totals
        by_date, is_closed = self._position.effects_ahead(horizon), sums < CLOSED / 2
        parts = {"level": np.full(horizon, state.progress["value"][0])}
        if fitted.patterns is not None and state.patterns is not None:
            parts = fitted.patterns.parts_ahead(state.patterns, horizon)
        remainder = sums - sum(parts.values())
        parts |= {"known inputs": effects} if fitted.known_rules else {}
        parts |= {"calendar": by_date} if fitted.calendar else {}
        table = pd.DataFrame(
            parts | {"remainder": np.where(is_closed, 0.0, remainder)}, self._position.times_ahead(horizon)
        )
        if not self.multiplies_:
            # At a place that is always 0, the season takes away all the rest.
            is_open = table > CLOSED / 2
            table = table.where(is_open, -table[is_open].sum(axis=1), axis=0)
        return (np.exp(table) if self.multiplies_ else table).assign(forecast=self._outward(sums + effects + by_date))

    def __str__(self) -> str:
        return wording.describe(self.fitted_, self._state, self.timeline()) if hasattr(self, "fitted_") else repr(self)
