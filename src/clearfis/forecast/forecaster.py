"""The face of a forecaster. Saving belongs to a package above this one, which is imported only when it is called."""

from clearfis.files import PathLike
from clearfis.forecast import wording
from clearfis.forecast.base import StreamingEstimator


class Forecaster(StreamingEstimator):
    """A fitted forecaster stands at the end of its training series; `reset` forgets all readings.

    `extra` holds further series that help to predict this one: a data frame, a dict or an array, with one row
    for each reading, or with dates of its own if the series has dates. A missing reading is None or NaN, and is
    bridged.
    """

    def save(self, path: PathLike) -> None:
        """Write the parameters, the rules, the fuzzifier and its state. `clearfis.load` resumes exactly here."""
        from clearfis.store import forecasters

        forecasters.save(self, path)

    def __str__(self) -> str:
        return wording.describe(self.fitted_) if hasattr(self, "fitted_") else repr(self)
