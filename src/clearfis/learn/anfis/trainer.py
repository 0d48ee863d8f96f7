"""The epoch loop, shared by all three methods and both solvers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clearfis import progress
from clearfis.arrays import Floats
from clearfis.kernels.anfis import spacing
from clearfis.learn.anfis.network import Network, Part
from clearfis.learn.anfis.settings import Settings
from clearfis.learn.anfis.solvers import Adam, Limits, Paper, Schedule, SharedAdam, Solver


class Epoch(NamedTuple):
    """The state before an epoch's step. Errors are mean squares on the target scaled to [0, 1]."""

    sets: Floats
    train_error: float
    validation_error: float
    distinguishability: float
    penalty: float
    ridge: float


@dataclass(frozen=True)
class Run:
    epochs: list[Epoch]
    best: int

    @property
    def result(self) -> Epoch:
        return self.epochs[self.best]


@dataclass(frozen=True)
class Trainer:
    """Without `validation` rows, the fitting rows judge the epochs too."""

    settings: Settings
    network: Network
    n_numeric: int
    fitting: Part
    validation: Part | None
    limits: Limits | None = None

    def solver(self, schedule: Schedule, sets: Floats) -> Solver:
        if self.limits is not None:
            return SharedAdam(self.settings, schedule, sets, self.limits)
        if self.settings.solver == "paper":
            return Paper(self.settings, schedule, self.n_numeric)
        return Adam(self.settings, schedule, self.n_numeric, sets)

    def measure(self, sets: Floats, solver: Solver, noise: float) -> tuple[Epoch, Floats]:
        """The forward and backward passes: how good the sets are, and the gradient of the loss."""
        ridge = solver.ridge(noise, self.fitting.weight)
        solution = self.network.solve(self.fitting, sets, ridge)
        conclusions, error = solution.conclusions, solution.error
        if self.settings.order:
            solver.learn_prior(conclusions - self.network.prior)
        unseen = error if self.validation is None else self.network.error(self.validation, sets, conclusions)
        gradient = self.network.gradient(self.fitting, sets, solution, solver.price(solution))
        distance, penalty = np.nan, 0.0
        if self.limits is not None:
            distance = spacing.mean_distance(sets, self.limits.counts)
        elif self.network.term_of is None:
            distance, loss, by_sets = spacing.distance_loss(sets, self.n_numeric, self.settings.target or 0.0)
            if weight := self.settings.penalty:
                penalty = weight * loss
                gradient += weight * by_sets
        return Epoch(sets.copy(), error, unseen, distance, penalty, ridge), gradient

    def run(self, start: Floats, schedule: Schedule, noise: float, stage: str) -> Run:
        """Train, and mark the best epoch that meets the target, or the last if none does."""
        sets = start.copy()
        solver = self.solver(schedule, sets)
        epochs: list[Epoch] = []
        best, best_score = None, np.inf
        for count in range(schedule.epochs + 1):
            progress.report(stage, count, schedule.epochs)
            epoch, gradient = self.measure(sets, solver, noise)
            epochs.append(epoch)
            noise = max(epoch.train_error, epoch.validation_error)
            # On validation error alone, MO-ANFIS would return sets from before its penalty had worked.
            score = epoch.validation_error + epoch.penalty
            if score < best_score and solver.meets_target(count, epoch.distinguishability):
                best, best_score = count, score
            if best is not None and count - max(best, schedule.ramp) >= self.settings.patience:
                break
            solver.step(sets, gradient, count, epoch.train_error / self.fitting.weight)
        return Run(epochs, len(epochs) - 1 if best is None else best)
