"""Given which rules there are, the best effects and peaks, and what the result is worth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from clearfis.arrays import Floats
from clearfis.kernels.compact import move_peaks
from clearfis.learn.compact import losses
from clearfis.learn.compact.axes import Axis, Levels, Scale
from clearfis.learn.compact.structure import Among, Layout, Span, Structure, demanded_sign
from clearfis.learn.rows import Rows

# What a part of a rule base must save in deviance (squared error over the noise variance) to be worth having.
CONDITION_COST, PEAK_COST, LEVEL_COST = 8.0, 6.0, 1.0
INPUT_COST = 1.0
TWO_SIDED_COST = 4.0
# The share of the loss charged for a rule whose effect runs against the trend of the rows that it covers.
_CONTRARY_COST, _CLEAR_TREND = 0.03, 0.15
# On a large table everything is significant, so the costs also grow with the rows, to keep rules short.
_ROWS_THAT_DOUBLE_COSTS = 6000
_LEAST_DOUBT, _DOUBT = 0.6, 1.1

# Priors: on an effect's size, and on the variance of a rule's contribution, which is large when rules cancel.
_EFFECT_PRECISION, _LOG_ODDS_PRECISION = 1.5, 0.1
_ROWS_PER_PRECISION = 2500
_SHRINK, _SHRINK_ROWS = 0.04, 10.0

_LEAST_NOISE = 1e-7
_LEAST_ROWS = 3.0
_MOST_CORRELATION, _MOST_CORRELATION_ON_SAME_INPUTS = 0.95, 0.9
_NEWTON_STEPS = 25


@dataclass(frozen=True)
class Fit:
    """`effects` is (1 + rules, outputs), the baseline first. `loss` is plain, and `score` includes all costs."""

    structure: Structure
    effects: Floats
    loss: float
    score: float
    moments: Floats
    covariance: Floats

    def less(self, victims: list[int]) -> tuple[Structure, Floats]:
        kept = [r for r in range(len(self.structure)) if r not in victims]
        return tuple(self.structure[r] for r in kept), self.effects[[0, *(1 + r for r in kept)]]


class _Point(NamedTuple):
    """A quadratic model taken at `at`, with the penalty in it, and the best effects under that model."""

    model: losses.Quadratic
    at: Floats
    effects: Floats
    loss: float
    penalised: float
    decrement: float


@dataclass(frozen=True)
class Objective:
    """The loss over some rows, plus priors scaled by `noise`, the mean loss of the model being improved."""

    rows: Rows
    n_rows: float
    axes: Sequence[Axis]
    is_classifier: bool
    noise: float = 1.0

    def around(self, fit: Fit) -> "Objective":
        spare_rows = max(self.n_rows - 2 * len(fit.structure), self.n_rows / 4)
        return replace(self, noise=max(fit.loss / spare_rows, _LEAST_NOISE))

    @property
    def unit(self) -> float:
        """The loss that counts as one unit of deviance."""
        return 1.0 if self.is_classifier else self.noise

    @property
    def cost_unit(self) -> float:
        # The less is left unexplained, the likelier that it is structure and not noise.
        doubt = 1.0 if self.is_classifier else _LEAST_DOUBT + _DOUBT * self.noise
        return self.unit * doubt + self.noise * self.n_rows / _ROWS_THAT_DOUBLE_COSTS

    @property
    def ridge(self) -> float:
        if self.is_classifier:
            return _LOG_ODDS_PRECISION
        return self.noise * (_EFFECT_PRECISION + self.n_rows / _ROWS_PER_PRECISION)

    @property
    def shrink(self) -> float:
        """The ridge on an effect for each unit of its column's centred sum of squares."""
        return self.noise * (_SHRINK + _SHRINK_ROWS / self.n_rows) * (0.1 if self.is_classifier else 1.0)

    @cached_property
    def input_cost(self) -> float:
        return INPUT_COST * float(np.log(max(len(self.axes), 1)))

    @cached_property
    def _knots(self) -> Floats:
        scales = {index: axis.knots for index, axis in enumerate(self.axes) if isinstance(axis, Scale)}
        table = np.full((len(self.axes), 2 + max(map(len, scales.values()), default=0)), np.inf)
        for index, knots in scales.items():
            table[index, : len(knots)] = knots
        return table

    @cached_property
    def _is_constrained(self) -> bool:
        return any(isinstance(axis, Scale) and axis.direction for axis in self.axes)

    def ridges(self, moments: Floats) -> Floats:
        """The ridge on the baseline and on each rule's effect."""
        ridges = self.ridge + self.shrink * (moments.diagonal() - moments[0] ** 2 / moments[0, 0])
        ridges[0] = 1e-9
        return ridges

    def group_cost(self, axis: Axis) -> float:
        return LEVEL_COST * max(axis.size - 2, 0) if isinstance(axis, Levels) and not axis.fixed else 0.0

    def cost(self, layout: Layout) -> float:
        extra_conditions = sum(map(len, layout.structure)) - len(layout.structure)
        total = CONDITION_COST * extra_conditions + PEAK_COST * layout.n_moving
        total += TWO_SIDED_COST * sum(isinstance(c, Span) and c.a > -inf and c.d < inf for c in layout.clauses)
        total += self.input_cost * len({clause.axis for clause in layout.clauses})
        groups = sum(self.group_cost(self.axes[c.axis]) for c in layout.clauses if isinstance(c, Among))
        return self.cost_unit * total + self.unit * groups

    def wrong_signs(self, structure: Structure, effects: Floats) -> list[int]:
        """The rules whose effects break a monotonic constraint."""
        if not self._is_constrained:
            return []
        signs = [demanded_sign(rule, self.axes) for rule in structure]
        return [r for r, sign in enumerate(signs) if sign is None or sign * effects[1 + r, 0] < 0]

    def is_sound(self, fit: Fit) -> bool:
        """Whether every rule obeys the constraints, covers some rows, and differs from the others."""
        moments, covariance = fit.moments, fit.covariance
        variance = covariance.diagonal()
        if not fit.structure:
            return True
        if moments[0, 1:].min() < min(_LEAST_ROWS, self.n_rows / 10) or variance.min() < 1e-6:
            return False
        subjects = np.array([hash(tuple([clause.axis for clause in rule])) for rule in fit.structure])
        limits = np.where(subjects == subjects[:, None], _MOST_CORRELATION_ON_SAME_INPUTS, _MOST_CORRELATION)
        alike = np.count_nonzero(covariance**2 > limits**2 * variance * variance[:, None])
        return alike == len(variance) and not self.wrong_signs(fit.structure, fit.effects)

    def least_useful(self, fit: Fit) -> int:
        variances = np.linalg.inv(fit.moments + np.diag(self.ridges(fit.moments))).diagonal()
        return int(((fit.effects**2).sum(axis=1) / variances)[1:].argmin())

    def without(self, fit: Fit, victims: list[int]) -> Fit:
        """Refit with some rules taken out, and with them any that then break a monotonic constraint."""
        while victims:
            fit = self.fit(*fit.less(victims))
            victims = self.wrong_signs(fit.structure, fit.effects)[:1]
        return fit

    def nudged(self, fit: Fit, steps: int) -> Fit:
        """Try each peak a knot to either side. A peak on a tied value, or at an end, has no useful gradient."""
        for index in range(len(Layout(fit.structure, self.axes).keys)):
            for direction in (-1.0, 1.0):
                layout = Layout(fit.structure, self.axes)
                # Sorted, because a layout's own order changes when a peak leaves an end.
                key = sorted(layout.keys)[index]
                if self.axes[key[0]].fixed:
                    continue
                step = np.where([other == key for other in layout.keys], direction, 0.0)
                moved = move_peaks(layout.peaks, step, layout.peak_axes, self._knots, 1.0)
                trial = self.fit(layout.moved(np.where(step != 0, moved, layout.peaks)), fit.effects)
                fit = trial if trial.score < fit.score and self.is_sound(trial) else fit
        tuned = self.fit(fit.structure, fit.effects, steps)
        return tuned if tuned.score < fit.score and self.is_sound(tuned) else fit

    def fit(self, structure: Structure, start: Floats, steps: int = 0) -> Fit:
        """Solve for the effects from `start`, and take up to `steps` Levenberg-Marquardt steps on the peaks."""
        layout = Layout(structure, self.axes)
        peaks, n_moving = layout.peaks, layout.n_moving if steps else 0
        point = self._solved(layout, peaks, n_moving, start)
        damping, reach = 1e-3, 2.0
        for _ in range(steps if n_moving else 0):
            curvature = point.model.curvature.copy()
            diagonal = curvature.reshape(-1)[:: len(curvature) + 1]
            diagonal[start.size :] += damping * diagonal[start.size :] + self.unit
            step = _solve(curvature, point.model.pull)
            if point.decrement + 0.05 * self.cost_unit > step @ point.model.pull:
                break
            moved = move_peaks(peaks, step[start.size :], layout.peak_axes, self._knots, reach)
            trial = self._solved(layout, moved, n_moving, point.at + step[: start.size].reshape(-1, len(start)).T)
            if trial.penalised < point.penalised and not self.wrong_signs(structure, trial.effects):
                peaks, point, damping = moved, trial, damping / 3
            else:
                damping, reach = max(10 * damping, 0.03), reach / 2
        if peaks is not layout.peaks:
            structure = layout.moved(peaks)
        moments = point.model.moments
        covariance = moments[1:, 1:] - moments[0, 1:, None] * (moments[0, 1:] / moments[0, 0])
        contrary = _CONTRARY_COST * self.noise * self.n_rows * _contrariness(covariance, point.effects[1:])
        score = point.penalised + self.cost(layout) + contrary
        return Fit(structure, point.effects, point.loss, score, moments, covariance)

    def _solved(self, layout: Layout, peaks: Floats, n_moving: int, start: Floats) -> _Point:
        """One Newton step on the effects is exact for squared error. Log loss takes a few."""
        point = self._point(layout, peaks, n_moving, start)
        for _ in range(_NEWTON_STEPS if self.is_classifier else 0):
            if point.decrement < 0.5:
                break
            step = point.effects - point.at
            for share in (1.0, 0.25, 0.05, 0.005):
                trial = self._point(layout, peaks, n_moving, point.at + share * step)
                if trial.model.loss < point.model.loss:
                    break
            point = trial
        if self.is_classifier and point.decrement >= 0.5:
            return point._replace(effects=point.at, penalised=point.model.loss)
        return point

    def _point(self, layout: Layout, peaks: Floats, n_moving: int, at: Floats) -> _Point:
        at = np.ascontiguousarray(at)
        model: losses.Quadratic = self.rows.sum(losses.quadratic, layout, peaks, n_moving, at, self.is_classifier)
        size, flat = at.size, at.T.ravel()
        ridges = self.ridges(model.moments)
        if at.shape[1] > 1:
            ridges = np.tile(ridges, at.shape[1])
        model.loss += float(ridges @ flat**2)
        model.pull[:size] -= ridges * flat
        model.curvature[np.diag_indices(size)] += ridges
        step = _solve(model.curvature[:size, :size], model.pull[:size])
        decrement, best = float(step @ model.pull[:size]), flat + step
        penalised = model.loss - decrement
        loss = max(penalised - float(ridges @ best**2), 0.0)
        return _Point(model, at, best.reshape(-1, len(at)).T, loss, penalised, decrement)


def _contrariness(covariance: Floats, effects: Floats) -> float:
    """How many rules would mislead if quoted alone: each counts up to 1 as its contribution opposes the total."""
    agreement = (effects * (covariance @ effects)).sum(axis=1)
    spreads = np.sqrt(np.abs(covariance.diagonal() * (effects * effects).sum(axis=1) * agreement.sum())) + 1e-12
    return float(np.minimum(np.maximum(-agreement / (_CLEAR_TREND * spreads), 0.0), 1.0).sum())


def _solve(matrix: Floats, right: Floats) -> Floats:
    return lapack.dgesv(matrix, right)[2]
