"""How many rules help on rows that the search has not seen."""

from dataclasses import dataclass

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.system.evidence import Calibration

_BASELINE_ERRORS = 1.0
_TIE_ERRORS = 0.1
_SMOOTHING = 0.3
_REAL_GAIN = 0.6
# A gain below this share of the baseline's loss is not worth a rule.
_NEGLIGIBLE, _NEGLIGIBLE_FOR_CLASSES = 1e-5, 5e-3


@dataclass(frozen=True)
class HeldOut:
    """For held-out `rows` of the sample, each size's loss and first residual, shape (sizes, rows).

    `seen_losses` (sizes, folds) are the mean losses on the rows that were learned from.
    """

    rows: Integers
    weight: Floats
    losses: Floats
    residuals: Floats
    seen_losses: Floats

    def __add__(self, other: "HeldOut") -> "HeldOut":
        return HeldOut(*(np.hstack([getattr(self, name), getattr(other, name)]) for name in self.__dataclass_fields__))

    @property
    def mean_losses(self) -> Floats:
        return self.losses @ self.weight / self.weight.sum()

    def calibration(self, size: int, seen_loss: float, spread: float) -> Calibration | None:
        """Intervals for a model of this size whose own mean training loss is `seen_loss`.

        The folds get a quicker search than the final model, so their errors overstate its own. They are scaled by
        most of the ratio of training errors; the rest of that ratio is taken for overfitting.
        """
        ratio = min(1.0, seen_loss / max(self.seen_losses[size].mean(), 1e-300))
        return Calibration.of(spread * ratio ** (_REAL_GAIN / 2) * self.residuals[size], self.weight)

    def best_size(self, for_classes: bool = False) -> int:
        """The fewest rules that do as well as any number, give or take chance."""
        means = self.mean_losses
        # Each size's figure is noisy, and its neighbours know something about it.
        means[1:-1] += _SMOOTHING * np.diff(means, 2)
        best = int(means.argmin())
        excess = means - means[best]
        deviations = self.losses - self.losses[best] - (self.mean_losses - self.mean_losses[best])[:, None]
        errors = np.sqrt(deviations**2 @ self.weight) / self.weight.sum()
        if excess[0] <= _BASELINE_ERRORS * errors[0]:
            return 0
        negligible = _NEGLIGIBLE_FOR_CLASSES if for_classes else _NEGLIGIBLE
        return int(np.flatnonzero(excess <= _TIE_ERRORS * errors + negligible * means[0])[0])
