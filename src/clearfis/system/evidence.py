"""What a system's errors on unseen rows were. None of it affects a prediction."""

import math
from itertools import pairwise

import numpy as np

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError
from clearfis.system.value import Value, require

_MOST_KEPT = 500


class Calibration(Value, frozen=True):
    """Evenly spaced order statistics, up to the largest, of the absolute errors on `rows` unseen rows."""

    rows: int
    errors: tuple[float, ...]

    def _check(self) -> None:
        ascending = all(a <= b for a, b in pairwise((0.0, *self.errors)))
        require(
            ascending and 1 <= len(self.errors) <= self.rows, "a calibration needs ascending errors, and rows for them"
        )

    @classmethod
    def of(cls, residuals: Floats, weight: Floats | None = None) -> "Calibration | None":
        weight = np.ones(len(residuals)) if weight is None else weight
        rows = round(float(weight.sum()))
        if rows < 1:
            return None
        shares = np.arange(1, min(rows, _MOST_KEPT) + 1) / min(rows, _MOST_KEPT)
        errors = np.quantile(np.abs(residuals), shares - 1e-9, weights=weight, method="inverted_cdf")
        return cls(rows, tuple(float(f"{error:.4g}") for error in errors.tolist()))

    def reach(self, coverage: float) -> float:
        """Half the width of the conformal interval."""
        if not 0 < coverage < 1:
            raise ClearfisError(f"coverage must lie between 0 and 1, such as 0.9, not {coverage!r}.")
        rank = math.ceil((self.rows + 1) * coverage - 1e-9)
        if rank > self.rows:
            most = math.floor(1000 * self.rows / (self.rows + 1)) / 1000
            raise ClearfisError(
                f"This model was calibrated on {self.rows} rows, which support a coverage of {most:g} at most."
            )
        return self.errors[math.ceil(rank * len(self.errors) / self.rows) - 1]


class Scorecard(Value, frozen=True):
    """Scores on `test_rows` held-out rows of a table of `rows`, as (measure, ours, a linear model's)."""

    rows: int
    test_rows: int
    scores: tuple[tuple[str, float, float], ...]

    def by_model(self) -> dict[str, dict[str, float]]:
        return {
            "fuzzy rules": {name: ours for name, ours, _ in self.scores},
            "linear model": {name: linear for name, _, linear in self.scores},
        }
