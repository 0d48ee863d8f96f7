"""One voter: a greedy search on a subsample, over all conditions with their corners on knots."""

from functools import cache
from itertools import combinations
from math import inf, prod

import numpy as np

from clearfis.arrays import Floats, Integers, Singles
from clearfis.kernels.candidates import Bounds, best_groups, best_trapezoids, hat_sums
from clearfis.learn.compact import constants
from clearfis.learn.compact.axes import Levels, Scale
from clearfis.learn.compact.pool import Pool
from clearfis.learn.compact.premises import (
    Among,
    Clause,
    Layout,
    Premise,
    Span,
    inner_corners,
    landmarks,
    parts,
    premise,
    turned,
)
from clearfis.learn.compact.problem import Fit, Problem

# On a wide table, rules combine the inputs in use with this many others: those that promise most on their own.
_OTHER_AXES = 8
# A scan extends at most this many rules. The others wait for the next one.
_MOST_PARENTS = 20
# The side of a trapezoid starts no wider than this many steps between knots, which keeps the shapes few.
_LONGEST_SIDE = 2


def propose(problem: Problem) -> Fit:
    """Scan for promising rules, take a few of them, and so on up to the limits. A last scan only swaps."""
    grid, fit = _Grid(problem), problem.baseline
    most = problem.limits.rules + constants.SPARE_RULES
    limits = problem.limits._replace(conditions=problem.limits.conditions + 2 * constants.SPARE_RULES)
    n_scans = min(most, constants.SCANS * (1 + most // 40))
    for size in [*np.ceil(np.linspace(0, most, 1 + n_scans)[1:]), most]:
        shortlist = grid.shortlist(fit)
        if not shortlist or fit.deviance <= 1e-9 * problem.baseline.deviance:
            break
        discount = constants.EARLY_DISCOUNT if size <= most / 2 else constants.LATE_DISCOUNT
        rules = list(dict.fromkeys([*fit.rules, *shortlist]))
        discounts = np.array([discount ** (len(rule) - 1) * grid.shape_discount(rule) for rule in rules])
        fit = Pool(problem, rules, discounts=1.0 if problem.for_accuracy else discounts).improved(
            fit, limits._replace(rules=int(size))
        )
    return fit


def _corner_discount(scale: Scale) -> float:
    return constants.DISCRETE_CORNER_DISCOUNT if scale.discrete else constants.CORNER_DISCOUNT


@cache
def _shapes(n_knots: int, longest_ramp: int, longest_side: int) -> Integers:
    """Rising ramps, falling ones and trapezoids, as four knots each, with -1 for an open side."""
    ramps = [(a, b) for a, b in combinations(range(n_knots), 2) if b - a <= longest_ramp]
    sides = [(a, b) for a, b in ramps if b - a <= longest_side]
    trapezoids = [(a, b, c, d) for a, b in sides for c, d in sides if b <= c]
    # A peak with slopes to both ends of the range says that some middle value is best.
    trapezoids += [(0, peak, peak, n_knots - 1) for peak in range(1, n_knots - 1) if longest_side > 1]
    return np.array([*((a, b, -1, -1) for a, b in ramps), *((-1, -1, c, d) for c, d in ramps), *trapezoids])


class _Grid:
    """The rows' places among the knots or levels of every axis, and the shapes that each scale offers."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._discounts: dict[Clause, float] = {}
        self._scanned: dict[Premise, int] = {}
        self._knots = [axis.knots if isinstance(axis, Scale) else np.arange(float(axis.size)) for axis in problem.axes]
        places = [np.interp(x, own, np.arange(len(own))) for x, own in zip(problem.points.x, self._knots, strict=True)]
        fractions, bins = np.modf(np.reshape(places, problem.points.x.shape))
        self._bins, self._fractions = bins.astype(np.int32), fractions.astype(np.float32)
        self._scales = {index: axis for index, axis in enumerate(problem.axes) if isinstance(axis, Scale)}
        self._offers = {index: self._offer(scale) for index, scale in self._scales.items()}

    @staticmethod
    def _offer(scale: Scale) -> tuple[Integers, Floats, Floats]:
        """The shapes, how many inner corners each has, and its discount. An expert's sides join neighbouring peaks."""
        n_knots = len(scale.knots)
        ramp, side = (1, 1) if scale.variable.terms else (n_knots, _LONGEST_SIDE)
        shapes = _shapes(n_knots, ramp, 0 if scale.variable.direction else side)
        n_inner = ((shapes > 0) & (shapes < n_knots - 1)).sum(axis=1).astype(float)
        return shapes, n_inner, _corner_discount(scale) ** n_inner

    def shape_discount(self, rule: Premise) -> float:
        for clause in rule:
            if clause not in self._discounts:
                scale = self._scales.get(clause.axis)
                self._discounts[clause] = _corner_discount(scale) ** inner_corners((clause,)) if scale else 1.0
        return prod(map(self._discounts.__getitem__, rule))

    def shortlist(self, fit: Fit) -> list[Premise]:
        """The most promising ways to extend a present rule, a part of one, or nothing, by one condition."""
        problem = self._problem
        design = Layout(fit.rules).design(problem.points.x)
        here = problem.linearised(fit, design)
        weighted, ridges = design * here.weight, np.diag([0.0, *[here.bounds[0]] * len(fit.rules)])
        inverse_root = np.linalg.inv(np.linalg.cholesky(np.dot(weighted, design.T) + ridges))
        z = np.ascontiguousarray(np.vstack([here.gradient, np.dot(inverse_root, weighted)]).T, dtype=np.float32)
        sums = z, here.weight.astype(np.float32), here.bounds
        scores, choices = self._scan(fit, [()], list(range(len(problem.axes))), *sums)
        ranked = [index for index in np.argsort(-scores[:, 0], kind="stable").tolist() if scores[index, 0] > -inf]
        rules: list[Premise] = [(self._clause(index, choices[index][0]),) for index in ranked[: constants.SHORTLIST]]
        if not (parents := self._parents(fit)):
            return rules
        axes = sorted({clause.axis for rule in fit.rules for clause in rule} | set(ranked[:_OTHER_AXES]))
        scores, choices = self._scan(fit, parents, axes, *sums)
        if not problem.for_accuracy:
            scores = np.minimum(scores, scores * constants.EARLY_DISCOUNT ** np.array([len(p) for p in parents]))
        for column, parent in enumerate(parents):
            scores[[axes.index(clause.axis) for clause in parent], column] = -inf
        best = np.argsort(-scores, axis=None, kind="stable")[: constants.SHORTLIST]
        for row, column in zip(*np.unravel_index(best, scores.shape), strict=True):
            if scores[row, column] > -inf:
                rules.append(premise(*parents[column], self._clause(axes[row], choices[row][column])))
        return rules

    def _scan(
        self, fit: Fit, parents: list[Premise], axes: list[int], z: Singles, weight: Singles, bounds: Bounds
    ) -> tuple[Floats, list[np.ndarray]]:
        """The best score, shape (axes, parents); and for each axis and parent, the corners or the members."""
        problem, n_outputs = self._problem, len(fit.effects)
        starts = np.cumsum([0, *(len(self._knots[index]) for index in axes)], dtype=np.int32)
        strengths = np.ascontiguousarray(Layout(parents).design(problem.points.x)[1:].T, dtype=np.float32)
        bins, fractions = self._bins[axes] + starts[:-1, None], self._fractions[axes]
        sums, overlaps = hat_sums(bins, fractions, int(starts[-1]), strengths, z, weight)
        signs, in_use = np.array(problem.signs(parents)), landmarks(fit.rules)
        scores = np.empty((len(axes), len(parents)))
        choices: list[np.ndarray] = []
        for row, index in enumerate(axes):
            axis, own, knots = problem.axes[index], slice(starts[row], starts[row + 1]), self._knots[index]
            if isinstance(axis, Scale):
                shapes, n_new, discounts = self._offers[index]
                # A corner that is in use already costs nothing, so rules come to share theirs.
                if shared := [corner for other, corner in in_use if other == index and 0 < corner < 1]:
                    is_shared = np.zeros(len(knots) + 1)
                    is_shared[np.searchsorted(knots, shared)] = 1.0
                    n_new = n_new - is_shared[shapes] @ np.ones(4)
                costs, direction = constants.CORNER_COST * fit.dispersion * n_new, axis.variable.direction
                scores[row], best = best_trapezoids(
                    sums[own], overlaps[own], knots, shapes, costs, discounts, n_outputs, direction, signs, bounds
                )
                choices.append(shapes[best])
            else:
                is_ordered = isinstance(axis, Levels) and axis.variable.ordered and axis.variable.fill is None
                gains, members = best_groups(sums[own], n_outputs, is_ordered, signs, bounds)
                scores[row] = gains - fit.dispersion * problem.group_cost(index)
                choices.append(members)
        return scores, choices

    def _parents(self, fit: Fit) -> list[Premise]:
        """The present rules, their parts, and the opposites of single conditions; those that waited longest first."""
        problem = self._problem
        found = [*fit.rules, *(part for rule in fit.rules for part in parts(rule))]
        found += [other for rule in found if len(rule) == 1 for other in turned(rule, problem.axes)]
        short = [rule for rule in dict.fromkeys(found) if 0 < len(rule) < problem.limits.length]
        due = sorted(short, key=lambda rule: self._scanned.get(rule, -1))[: max(_MOST_PARENTS, len(short) // 2)]
        self._scanned |= dict.fromkeys(due, 1 + max(self._scanned.values(), default=0))
        return due

    def _clause(self, index: int, choice: np.ndarray) -> Clause:
        if index not in self._scales:
            return Among(index, frozenset(np.flatnonzero(choice).tolist()))
        corners = self._knots[index][choice].tolist()
        rise = corners[:2] if choice[0] >= 0 else [-inf, -inf]
        fall = corners[2:] if choice[2] >= 0 else [inf, inf]
        return Span(index, *rise, *fall)
