"""The two ways to move the sets once the gradient is known. Both change `sets` in place."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.anfis import spacing
from clearfis.learn.anfis import constants
from clearfis.learn.anfis.network import Solution
from clearfis.learn.anfis.settings import Settings

_PAPER_LOW = np.array([-constants.FARTHEST, constants.LEAST_WIDTH, 0.1])[:, None, None]
_PAPER_HIGH = np.array([constants.FARTHEST, 1.0, np.inf])[:, None, None]


def _clipped(gradient: Floats) -> Floats:
    return np.minimum(np.maximum(gradient, -1.0), 1.0)


@dataclass(frozen=True)
class Schedule:
    """Full steps while the X-pass builds up over the first `ramp` epochs, then ever smaller ones."""

    epochs: int
    ramp: int
    rate: float


class Limits(NamedTuple):
    """The least and greatest that shared sets may be, and how many terms each axis has."""

    low: Floats
    high: Floats
    counts: Integers


class Solver(Protocol):
    def ridge(self, noise: float, n_rows: float) -> float:
        """The ridge for the mean squared error, given the latest error on unseen rows."""

    def learn_prior(self, departures: Floats) -> None:
        """Take note of how far the conclusions lie from their prior."""

    def price(self, solution: Solution) -> Floats:
        """What a unit of each rule's mean share adds to the loss."""

    def meets_target(self, epoch: int, mean_distance: float) -> bool:
        """Whether the sets are far enough apart for this epoch to be returned."""

    def step(self, sets: Floats, gradient: Floats, epoch: int, error_per_row: float) -> None: ...


@dataclass
class Paper:
    """Algorithm 1: clipped gradient descent, then one gradient step of the centres on Eq. 19."""

    settings: Settings
    schedule: Schedule
    n_numeric: int

    def ridge(self, noise: float, n_rows: float) -> float:
        # On a large table the paper's ridge would drop below the rounding error of the sums.
        return max(constants.PAPER_RIDGE / n_rows, 1e-8)

    def learn_prior(self, departures: Floats) -> None:
        pass

    def price(self, solution: Solution) -> Floats:
        return np.zeros(len(solution.mean_shares))

    def meets_target(self, epoch: int, mean_distance: float) -> bool:
        target = self.settings.x_pass_target
        return target is None or not abs(mean_distance - target) > 0.02 * target

    def step(self, sets: Floats, gradient: Floats, epoch: int, error_per_row: float) -> None:
        sets -= self.schedule.rate * _clipped(gradient)
        np.minimum(np.maximum(sets, _PAPER_LOW), _PAPER_HIGH, out=sets)
        if (target := self.settings.x_pass_target) is not None:
            half_loss_gradient = spacing.distance_loss(sets, self.n_numeric, target)[2][0] / 2
            sets[0] -= self.schedule.rate * _clipped(half_loss_gradient)
        if self.settings.keep_in_range:
            np.clip(sets[0], 0, 1, out=sets[0])


class Adam:
    """Adam on the centres and on the logarithms of widths and slopes, then a ramped X-pass.

    An input's terms share one step size. The X-pass undoes whatever part of a step would spoil their
    spacing, and only an evenly scaled step still points downhill after that.
    """

    def __init__(self, settings: Settings, schedule: Schedule, n_numeric: int, sets: Floats) -> None:
        self._settings, self._schedule, self._n_numeric = settings, schedule, n_numeric
        self._slope_precision = constants.SLOPE_PRECISION
        self._mean, self._square = np.zeros_like(sets), np.zeros((3, 1, sets.shape[2]))
        crowding = min(1.0, constants.INPUTS_AT_FULL_STEP / max(sets.shape[2], 1)) ** 0.5
        self._units = crowding * np.array([1.5, 1.0, 1.0])[:, None, None]
        self._low, self._high = np.minimum(sets, -constants.FARTHEST), np.maximum(sets, constants.FARTHEST)
        if settings.keep_in_range:
            self._low[0], self._high[0] = 0.0, 1.0
        narrowest = np.clip((settings.target or 1.0) / 10, constants.LEAST_WIDTH, constants.NARROWEST)
        self._low[1], self._high[1] = np.minimum(narrowest, sets[1]), np.maximum(1.0, sets[1])
        self._low[2], self._high[2] = (
            np.minimum(constants.BELL_SLOPES[0], sets[2]),
            np.maximum(constants.BELL_SLOPES[1], sets[2]),
        )

    def ridge(self, noise: float, n_rows: float) -> float:
        if self._settings.order == 0:
            return constants.CONSTANT_RIDGE / self._settings.n_rules
        return self._slope_precision * noise / n_rows + 1e-10

    def learn_prior(self, departures: Floats) -> None:
        """Rows that overcome the prior on the slopes show that it was too tight, and it loosens to fit them."""
        estimate = constants.DETERMINED / (np.mean(departures**2) + 1e-12)
        wanted = np.clip(estimate, constants.LEAST_SLOPE_PRECISION, constants.SLOPE_PRECISION)
        self._slope_precision *= (wanted / self._slope_precision) ** 0.1

    def price(self, solution: Solution) -> Floats:
        """A reward for a rule that hardly fires: the error alone has no gradient that would revive it."""
        shares = solution.mean_shares
        floor = constants.LEAST_FAIR_SHARE / len(shares)
        if shares.min() >= floor or self._settings.init is not None:
            return np.zeros(len(shares))
        return constants.REVIVAL * solution.error * np.minimum(1 / floor - 1 / shares, 0.0)

    def meets_target(self, epoch: int, mean_distance: float) -> bool:
        return self._settings.x_pass_target is None or epoch >= self._schedule.ramp

    def step(self, sets: Floats, gradient: Floats, epoch: int, error_per_row: float) -> None:
        settings = self._settings
        if settings.init is None:
            # The penalty on weak inputs fades as rows grow or noise falls.
            gradient += constants.INFLUENCE_COST * error_per_row * spacing.influence(sets)[1]
        self._descend(sets, gradient, epoch)
        if (target := settings.x_pass_target) is not None:
            strength = min(1.0, (epoch + 1) / max(self._schedule.ramp, 1)) ** 4
            spacing.spread(sets, self._n_numeric, target, settings.widest, strength, settings.keep_in_range)

    def _descend(self, sets: Floats, gradient: Floats, epoch: int) -> None:
        schedule, steps = self._schedule, epoch + 1
        gradient[1:] *= sets[1:]
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.05 * ((gradient * gradient).sum(axis=1, keepdims=True) / sets.shape[1] - self._square)
        cooling = min(1.0, 0.05 + (schedule.epochs - epoch) / max(schedule.epochs - schedule.ramp, 1))
        rate = schedule.rate * cooling * (1 - 0.95**steps) ** 0.5 / (1 - 0.9**steps)
        move = self._mean * (rate * self._units / (np.sqrt(self._square) + 1e-12))
        sets[0] -= move[0]
        sets[1:] *= np.exp(-move[1:])
        np.minimum(np.maximum(sets, self._low), self._high, out=sets)


class SharedAdam(Adam):
    """Adam within the limits of shared terms, then an X-pass that moves only the terms that have come too near."""

    def __init__(self, settings: Settings, schedule: Schedule, sets: Floats, limits: Limits) -> None:
        super().__init__(settings, schedule, 0, sets)
        self._low, self._high, self._counts = limits
        # A narrow term takes short steps.
        self._units = np.ones((3, 1, sets.shape[2]))
        self._units[0] = np.where(np.arange(sets.shape[1])[:, None] < limits.counts, sets[1], np.inf).min(axis=0)
        self._units[1:] = 2

    def price(self, solution: Solution) -> Floats:
        return np.zeros(len(solution.mean_shares))

    def step(self, sets: Floats, gradient: Floats, epoch: int, error_per_row: float) -> None:
        self._descend(sets, gradient, epoch)
        spacing.keep_apart(sets, self._counts, self._settings.target or 0.0, self._settings.widest)
