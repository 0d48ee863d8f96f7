"""From training rows to a compact system of every size, and the size to use."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add

import numpy as np

from clearfis import progress
from clearfis.arrays import Floats
from clearfis.learn.compact.axes import Axis, Points, axes_of
from clearfis.learn.compact.candidates import Scorer
from clearfis.learn.compact.finishing import tidied
from clearfis.learn.compact.fitting import Fit, Objective
from clearfis.learn.compact.losses import row_terms
from clearfis.learn.compact.naming import to_system
from clearfis.learn.compact.search import Search
from clearfis.learn.compact.selection import HeldOut
from clearfis.learn.compact.structure import Layout
from clearfis.learn.compact.target import Target, on_axes
from clearfis.learn.rows import LocalRows, Training
from clearfis.system import Classes, FuzzySystem
from clearfis.system.variables import Input

_FOLDS = 5
_ENOUGH_HELD_OUT = 1000
_SEARCH_ROWS = 8192
_LEAST_ROWS_TO_VALIDATE = 10
_POLISH_ROUNDS = 10
_SAME_LOSS = 1e-6
_REFINING_STEPS = 3


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`vocabulary` holds inputs whose terms are given, and `directions` is +1 or -1 for a monotonic input."""

    max_rules: int = 12
    max_conditions: int = 3
    max_terms: int = 5
    vocabulary: Mapping[str, Input] = field(default_factory=dict)
    directions: Mapping[str, int] = field(default_factory=dict)
    classes: Classes | None = None


@dataclass(frozen=True)
class Result:
    """Element k of `path`, `train_loss` and `held_out_loss` is for k rules; element 0 is the baseline alone.

    A loss is the root mean squared error, or for classes the log loss.
    """

    path: list[FuzzySystem]
    size: int
    train_loss: Floats
    held_out_loss: Floats


@dataclass(frozen=True)
class _Problem:
    data: Training
    settings: Settings
    axes: list[Axis]
    target: Target

    @property
    def n_folds(self) -> int:
        return min(_FOLDS, -(-_ENOUGH_HELD_OUT * _FOLDS // len(self.data.sample.y)))

    def held_weight(self, fold: int) -> Floats:
        return self.data.sample.fold_weight(fold, _FOLDS)

    def search(self, points: Points, weight: Floats) -> Search:
        rows = np.flatnonzero(weight > 0)[:_SEARCH_ROWS]
        points = Points(points.x.take(rows, axis=1), points.y.take(rows, axis=1), weight[rows])
        limits = self.settings.max_conditions, self.settings.max_terms
        objective = Objective(LocalRows([points]), float(points.weight.sum()), self.axes, self.target.n_classes > 0)
        return Search(Scorer(points, self.axes, *limits, self.data.workers), objective, self.target.n_outputs)

    def cross_validate(self) -> tuple[HeldOut | None, tuple[Search, list[Fit]]]:
        """Grow paths on as many folds as it takes to hold out enough rows, and one to build on."""
        sample, size = self.data.sample, self.settings.max_rules
        points = on_axes(sample, self.axes, self.target)
        parts: list[HeldOut] = []
        n_observed = int(sample.count.sum())
        n_folds = self.n_folds
        for fold in range(n_folds if n_observed >= _LEAST_ROWS_TO_VALIDATE else 0):
            progress.report("Choosing the number of rules", fold, n_folds)
            held = self.held_weight(fold)
            search = self.search(points, points.weight - held)
            path = search.grow(size, thorough=n_folds == 1)
            parts.append(self.held_out(search, path, points, held))
            if n_folds == 1:
                return parts[0], (search, path)
        search = self.search(points, points.weight)
        return (reduce(add, parts) if parts else None), (search, search.grow(size, thorough=True))

    def held_out(self, search: Search, path: list[Fit], points: Points, weight: Floats) -> HeldOut:
        rows = np.flatnonzero(weight > 0)
        x, y = points.x.take(rows, axis=1), points.y.take(rows, axis=1)
        padded = path + path[-1:] * (self.settings.max_rules + 1 - len(path))
        outputs = [fit.effects.T @ Layout(fit.structure, self.axes).strengths(x) for fit in padded]
        terms = [row_terms(y, output, self.target.n_classes > 0) for output in outputs]
        seen = np.array([[fit.loss / search.objective.n_rows] for fit in padded])
        return HeldOut(rows, weight[rows], np.array([t[0] for t in terms]), np.array([t[1][0] for t in terms]), seen)

    def reported(self, mean_losses: Floats) -> Floats:
        return mean_losses / 2 if self.target.n_classes else self.target.spread * np.sqrt(mean_losses)


def learn(data: Training, settings: Settings) -> Result:
    target = Target(len(settings.classes.labels)) if settings.classes else Target.numeric(data.sample)
    problem = _Problem(data, settings, axes_of(data, settings.vocabulary, settings.directions), target)
    held_out, (search, path) = problem.cross_validate()

    size = min(held_out.best_size(bool(settings.classes)), len(path) - 1) if held_out else _obvious_size(path)
    path = search.polished_path(path, size, _POLISH_ROUNDS, np.random.default_rng(data.seed))

    # Pruning the polished rules may show that fewer do the same job.
    size = next(n for n, fit in enumerate(path) if fit.loss <= path[size].loss + _SAME_LOSS * path[0].loss)

    if held_out and problem.n_folds == 1:
        # That fold is still unseen, so it can judge the polished path itself.
        held_out = problem.held_out(
            search, path, on_axes(data.sample, problem.axes, problem.target), problem.held_weight(0)
        )

    rows = data.rows.map(on_axes, problem.axes, problem.target)
    kept = rows.sum(_weight)
    whole = replace(search.objective, rows=rows, n_rows=kept)
    systems, losses = [], []
    for count, fit in enumerate(path):
        progress.report("Rounding", count, len(path))
        mean_loss = replace(fit, loss=fit.loss * kept / search.objective.n_rows)
        objective = whole.around(mean_loss)
        if kept > search.objective.n_rows:
            fit = objective.fit(fit.structure, fit.effects, _REFINING_STEPS)
        fit, peaks = tidied(objective, fit)
        systems.append(
            to_system(
                data,
                settings.vocabulary,
                settings.classes,
                settings.max_terms,
                problem.target,
                objective,
                fit,
                peaks,
            )
        )
        if held_out and not settings.classes:
            errors = held_out.calibration(count, fit.loss / kept, problem.target.spread)
            systems[-1] = systems[-1].replace(calibration=errors)
        losses.append(fit.loss / kept)
    unseen = held_out.mean_losses[: len(path)] if held_out else np.full(len(path), np.nan)
    return Result(systems, size, problem.reported(np.array(losses)), problem.reported(unseen))


def _weight(points: Points) -> float:
    return float(points.weight.sum())


def _obvious_size(path: list[Fit]) -> int:
    """With too few rows to hold any out, use only a rule that cuts the loss to a fraction."""
    return next((size for size, fit in enumerate(path[:2]) if fit.loss < path[0].loss / 4), 0)
