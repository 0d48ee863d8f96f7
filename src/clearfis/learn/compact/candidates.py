"""Which changes to a rule base look best: every rule, or part of one, extended by one condition."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from clearfis.arrays import Floats
from clearfis.kernels import candidates as kernels
from clearfis.kernels.trapezoids import offers
from clearfis.learn.compact import fitting
from clearfis.learn.compact.axes import Axis, Points, Scale
from clearfis.learn.compact.fitting import Fit, Objective
from clearfis.learn.compact.losses import row_terms
from clearfis.learn.compact.structure import (
    Among,
    Clause,
    Layout,
    Premise,
    Span,
    demanded_sign,
    opposite,
    premise,
    slopes_by_axis,
)
from clearfis.learn.rows import Threads

_MOST_PARENTS = 96
_MOST_NEW_AXES = 16
_CELLS_WORTH_THREADS = 20_000


class Move(NamedTuple):
    """Add the rule `parent` AND `clause`, in the place of rule `replaces` unless that is None."""

    gain: float
    parent: Premise
    clause: Clause
    replaces: int | None


class _Scored(NamedTuple):
    """`best` is (kinds, score and tag, 1 + rules, parents); `clause` turns a tag and a parent into a condition."""

    best: Floats
    clause: Callable[[int, int], Clause]


class _State(NamedTuple):
    channels: NDArray[np.float32]
    weight: NDArray[np.float32]
    parents: NDArray[np.float32]
    incumbent: kernels.Incumbent


class Ranking:
    """The scores of one pass over the rows."""

    def __init__(self, fit: Fit, parents: list[Premise], scored: list[_Scored], gains: Floats) -> None:
        self._fit, self._parents, self._scored, self._gains = fit, parents, scored, gains

    def moves(self, swaps: bool, kind: int, most: int) -> Iterator[Move]:
        """The best additions or swaps. Those of kind 1 cut a slope in use, so their gain is an estimate."""
        gains = self._gains[:, kind, 1:] if swaps else self._gains[:, kind, :1]
        flat = gains.ravel()
        top = np.argpartition(-flat, most)[:most] if len(flat) > most else np.arange(len(flat))
        for index in top[np.argsort(-flat[top], kind="stable")].tolist():
            if flat[index] == -inf:
                return
            axis, (row, parent) = index // gains[0].size, divmod(index % gains[0].size, gains.shape[2])
            best, clause_of = self._scored[axis]
            clause = clause_of(int(best[kind, 1, row + swaps, parent]), parent)
            if premise(*self._parents[parent], clause) not in self._fit.structure:
                yield Move(float(flat[index]), self._parents[parent], clause, row if swaps else None)


class Scorer:
    """Scores candidates on one set of rows, in time linear in their number."""

    def __init__(self, points: Points, axes: Sequence[Axis], max_conditions: int, max_terms: int, workers: Threads):
        self._points, self._axes = points, axes
        self._max_conditions, self._max_terms = max_conditions, max_terms
        self.workers = workers if points.x.size >= _CELLS_WORTH_THREADS else Threads()
        self._order = np.argsort(points.x, axis=1, kind="stable")
        self._sorted = np.take_along_axis(points.x, self._order, axis=1)

    def rank(self, objective: Objective, fit: Fit, swaps: bool) -> Ranking:
        used = {clause.axis for rule in fit.structure for clause in rule}
        chosen = self._chosen_axes(objective, fit, used)
        parents = self._parents(fit, [axis for axis in chosen if axis not in used])
        scored = self._score(objective, fit, parents, chosen, swaps)
        gains = np.array([item.best[:, 0, :, : len(parents)] for item in scored])
        unit, input_cost = objective.cost_unit, objective.input_cost
        opened = [sum(clause.axis not in used for clause in parent) for parent in parents]
        gains -= unit * (fitting.CONDITION_COST * np.array(list(map(len, parents))) + input_cost * np.array(opened))
        if swaps:
            gains[:, :, 1:] += unit * fitting.CONDITION_COST * np.array([[len(rule) - 1] for rule in fit.structure])
        row_of = {axis: row for row, axis in enumerate(chosen)}
        for column, parent in enumerate(parents):
            for clause in parent:
                gains[row_of[clause.axis], :, :, column] = -inf
        gains[[row for axis, row in row_of.items() if axis not in used]] -= unit * input_cost
        return Ranking(fit, parents, scored, gains)

    def _chosen_axes(self, objective: Objective, fit: Fit, used: set[int]) -> list[int]:
        """On a wide table only the axes in use, and those that promise most on their own, are combined."""
        others = [axis for axis in range(len(self._axes)) if axis not in used]
        if len(others) > _MOST_NEW_AXES:
            alone = [item.best[:, 0].max() for item in self._score(objective, fit, [()], others, False)]
            others = [others[index] for index in np.argsort(alone, kind="stable")[-_MOST_NEW_AXES:]]
        return sorted([*used, *others])

    def _parents(self, fit: Fit, unused: list[int]) -> list[Premise]:
        parents: list[Premise] = [()]
        for size in range(1, self._max_conditions):
            parents += [part for rule in fit.structure for part in combinations(rule, size)]
        if self._max_conditions > 1:
            # Inputs that matter only together would never be found one at a time.
            seeds = [clause for axis in unused for clause in self._seeds(axis)]
            clauses = [*(clause for rule in fit.structure for clause in rule), *seeds]
            parents += [(other,) for clause in clauses if (other := opposite(clause, self._axes[clause.axis]))]
            parents += [(clause,) for clause in seeds]
        allowed = [parent for parent in dict.fromkeys(parents) if demanded_sign(parent, self._axes) is not None]
        return allowed[:_MOST_PARENTS]

    def _seeds(self, index: int) -> list[Clause]:
        axis = self._axes[index]
        if isinstance(axis, Scale):
            return [Span(index, a, b, inf, inf) for a, b in pairwise(axis.fixed or (0.0, 1.0))]
        return [Among(index, codes) for codes in axis.fixed or [frozenset({0})] * (axis.size == 2)]

    def _score(
        self, objective: Objective, fit: Fit, parents: list[Premise], chosen: list[int], swaps: bool
    ) -> list[_Scored]:
        state, slopes = self._state(objective, fit, parents, swaps), slopes_by_axis(fit.structure)

        def score(index: int) -> _Scored:
            axis = self._axes[index]
            if isinstance(axis, Scale):
                return self._score_scale(index, axis, slopes.get(index, set()), objective, state)
            groups = [c.codes for rule in fit.structure for c in rule if isinstance(c, Among) and c.axis == index]
            return self._score_levels(index, groups, objective, state)

        return self.workers.apply(score, chosen)

    def _state(self, objective: Objective, fit: Fit, parents: list[Premise], swaps: bool) -> _State:
        x, y, weight = self._points
        size = len(fit.effects)
        columns = Layout((*fit.structure, *parents), self._axes).strengths(x)
        strengths = columns[:size]
        _, residuals, expected = row_terms(y, fit.effects.T @ strengths, objective.is_classifier)
        curved, shrink = weight, objective.shrink
        if objective.is_classifier:
            # One curvature a row stands in for softmax's matrix; the short list is refitted exactly.
            curved = weight * ((expected * (1 - expected)).sum(axis=0) / max(len(y) - 1, 1) + 1e-6)
            shrink *= weight.sum() / curved.sum()
        weighted = strengths * curved
        gram = weighted @ strengths.T + np.diag(objective.ridges(fit.moments))
        inverse = lapack.dtrtri(lapack.dpotrf(gram, lower=True)[0], lower=True)[0]
        lengths = np.sqrt((inverse[:, 1:] ** 2).sum(axis=0))[:, None]
        kept = size - 1 if swaps else 0
        signs = np.zeros(-(-len(parents) // 8) * 8)
        signs[: len(parents)] = [demanded_sign(parent, self._axes) for parent in parents]
        incumbent = kernels.Incumbent(
            np.ascontiguousarray((inverse.T[1:] / lengths)[:kept]),
            np.ascontiguousarray((fit.effects[1:] / lengths)[:kept]),
            signs,
            objective.ridge,
            shrink,
        )
        padded = np.zeros((len(weight), len(signs)), np.float32)
        padded[:, : len(parents)] = columns[size:].T
        channels = np.ascontiguousarray(np.vstack([residuals * weight, inverse @ weighted]).T, dtype=np.float32)
        return _State(channels, curved.astype(np.float32), padded, incumbent)

    def _score_scale(
        self, index: int, axis: Scale, slopes: set[tuple[float, float]], objective: Objective, state: _State
    ) -> _Scored:
        peaks = sorted(axis.fixed or {corner for slope in slopes for corner in slope})
        used = np.array([pair in slopes for pair in pairwise([*peaks, inf])], dtype=bool)
        room = 0 if axis.fixed else self._max_terms - len(peaks)
        points, shapes, added = offers(axis.knots, 0.0, 1.0, np.array(peaks), used, room, axis.direction != 0)
        two_sided = (shapes[:, 0] >= 0) & (shapes[:, 2] >= 0)
        costs = objective.cost_unit * (fitting.PEAK_COST * added + fitting.TWO_SIDED_COST * two_sided)
        best = kernels.score_trapezoids(
            self._sorted[index], self._order[index], points, shapes, costs, float(axis.direction), *state
        )

        def clause(tag: int, parent: int) -> Span:
            a, b, c, d = points[shapes[tag, :4]].tolist()
            return Span(
                index,
                *((a, b) if shapes[tag, 0] >= 0 else (-inf, -inf)),
                *((c, d) if shapes[tag, 2] >= 0 else (inf, inf)),
            )

        return _Scored(best, clause)

    def _score_levels(self, index: int, groups: list[frozenset[int]], objective: Objective, state: _State) -> _Scored:
        """The groups in use and their complements; and, while there is room, every cut of the ranked levels."""
        axis = self._axes[index]
        assert not isinstance(axis, Scale)
        sums, norms = kernels.level_sums(self._sorted[index], self._order[index], axis.size, *state[:3])
        everything = frozenset(range(axis.size))
        known = list(dict.fromkeys(side for g in axis.fixed or groups for side in (g, everything - g) if side))
        members = np.zeros((len(known), axis.size))
        for row, group in zip(members, known, strict=True):
            row[list(group)] = 1.0
        # Norms ride along as a last channel.
        sums = np.concatenate([sums, norms[:, None]], axis=1)
        offered = [(members @ sums.reshape(axis.size, -1)).reshape(-1, *sums.shape[1:])]
        n_outputs = state.incumbent.owed.shape[1]
        leading = np.abs(sums[:, :n_outputs]).sum(axis=0).argmax(axis=0)
        residual = sums[:, leading, np.arange(len(leading))]
        ranked = np.argsort(residual / (norms + objective.ridge), axis=0, kind="stable")
        if not axis.fixed and len(known) < 2 * self._max_terms:
            running = np.cumsum(np.take_along_axis(sums, ranked[:, None], axis=0), axis=0)
            offered += [running[:-1], running[-1] - running[:-1], sums]
        stacked = np.concatenate(offered)
        costs = np.full(len(stacked), objective.unit * objective.group_cost(axis))
        costs[: len(known)] = 0.0
        dual = np.zeros((len(stacked), len(state.incumbent.dual), stacked.shape[2]))
        full = np.concatenate([stacked[:, :-1], dual], axis=1)
        best = kernels.score_sets(full, np.ascontiguousarray(stacked[:, -1]), costs, state.incumbent)

        def clause(tag: int, parent: int) -> Among:
            levels = ranked[:, parent].tolist()
            cuts = range(1, axis.size)
            if tag < len(known):
                return Among(index, known[tag])
            part, position = divmod(tag - len(known), len(cuts))
            if part >= 2:
                return Among(index, frozenset({tag - len(known) - 2 * len(cuts)}))
            return Among(index, frozenset(levels[cuts[position] :] if part else levels[: cuts[position]]))

        return _Scored(best, clause)
