"""The best terms for one input, by stepwise regression on a Gram matrix from which all else is regressed out.

Terms are given by `marks`, which are positions on the axis. Rise s leads from term s - 1 to term s. On a scale the
marks are the peaks, and a rise spans two. On a stepped axis each mark starts a group, and a rise is the one step
before it. A rise is the difference of two hinges, so the products of any two come from four entries of the matrix.

The matrix has a block for the curve and one for each combination that the input is part of, and then the targets. A
block has a hinge for each position, then the rows that have a value, and then those that lack one. A combination's
condition rises at the rise that is nearest to one of its `sides`, and falls at that nearest to the other.
"""

from math import inf, log
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.jit import inlined, kernel

# The rows of `facts`: each position's value, and the hinges' sums of rows and of rows times their relative noise.
_PLACE, _ROWS, _NOISE = 0, 1, 2
_ENTRIES = 5
# A mark goes on moving until so many places in a row are no better.
_STRIDE = 2


class Setting(NamedTuple):
    """The charges are in the units of the Gram matrix.

    `term` is what a term must gain to be more than luck, `place` what a mark other than `low` and `high` must, `thin`
    over its rows what a term on few rows must, and `price` what makes a rule worth reading. `turn` is for a change of
    direction, and half of it for a condition's second side. Where the positions are levels in the order of their
    effects, `sorting` is for each nat of the choice of their groups, up to `merging` for each level that has no
    group of its own. The search looks `ahead` so many terms. Once the input `is_fitted`, rows that are still noisy are
    outliers and share no effect, so `thin` grows with their noise.
    """

    is_stepped: bool
    has_missing: bool
    is_fitted: bool
    typical: int
    low: int
    high: int
    direction: int
    most: int
    ahead: int
    least_rows: float
    ridge: float
    term: float
    place: float
    thin: float
    sorting: float
    merging: float
    turn: float
    price: float


@inlined
def _foot(setting: Setting, marks: Integers, rise: int) -> int:
    return marks[rise] - 1 if setting.is_stepped else marks[rise - 1]


@inlined
def _nearest(setting: Setting, marks: Integers, n_rises: int, side: float) -> int:
    """0 and `n_rises` + 1 stand for the open sides."""
    if abs(side) == inf:
        return 0 if side < 0 else n_rises + 1
    rise = 1
    while rise < n_rises and side > ((marks[rise] + marks[rise + 1] - 1) / 2 if setting.is_stepped else marks[rise]):
        rise += 1
    return rise


@inlined
def _height(setting: Setting, facts: Floats, marks: Integers, n_rises: int, rise: int) -> float:
    """How far up a rise the typical position lies, which is where the hinges are 0."""
    if rise == 0 or rise > n_rises:
        return 1.0 if rise == 0 else 0.0
    foot = facts[_PLACE, _foot(setting, marks, rise)]
    return min(max((facts[_PLACE, setting.typical] - foot) / (facts[_PLACE, marks[rise]] - foot), 0.0), 1.0)


@inlined
def _turns(effects: Floats, n_rises: int, column: int, skipped: int) -> int:
    """The first change of direction counts once, the second twice, and so on."""
    count, last = 0, 0.0
    for rise in range(n_rises):
        if rise != skipped and effects[rise, column] != 0:
            count += last * effects[rise, column] < 0
            last = effects[rise, column]
    return count * (count + 1) // 2


@kernel
def _cost(
    setting: Setting,
    gram: Floats,
    facts: Floats,
    sides: Floats,
    marks: Integers,
    n_rises: int,
    work: Floats,
    bound: float,
) -> float:
    """The charges less the gain, or anything from `bound` up if it is no lower. The effects are left in `work[1]`.

    `sides` (combinations, 3) has last the sign that the other conditions demand of the effect.
    """
    size, n_combinations = facts.shape[1] - 2, len(sides)
    first_target = (1 + n_combinations) * (size + 2)
    n_outputs, n = len(gram) - first_target, n_rises + setting.has_missing + n_combinations
    total, nats, rows_before, noise_before = 0.0, 0.0, facts[_ROWS, size], facts[_NOISE, size]
    for term in range(n_rises + 1):
        rows = noise = 0.0
        if term < n_rises:
            foot, top = _foot(setting, marks, term + 1), marks[term + 1]
            slope, height = (
                1 / (facts[_PLACE, top] - facts[_PLACE, foot]),
                _height(setting, facts, marks, n_rises, term + 1),
            )
            rows = slope * (facts[_ROWS, top] - facts[_ROWS, foot]) + height * facts[_ROWS, size]
            noise = slope * (facts[_NOISE, top] - facts[_NOISE, foot]) + height * facts[_NOISE, size]
            work[2, term, 0], work[2, term, 1], work[3, term, 0], work[3, term, 1] = top, foot, slope, -slope
            work[2, term, _ENTRIES] = 2
        if rows_before - rows < setting.least_rows:
            return inf
        charge = setting.term + setting.place * (marks[term] != setting.low and marks[term] != setting.high)
        noisiness = max((noise_before - noise) / (rows_before - rows), 1.0)
        total += charge * noisiness + setting.thin / (rows_before - rows) * (noisiness if setting.is_fitted else 1.0)
        if setting.sorting:
            members = (marks[term + 1] if term < n_rises else size) - marks[term]
            nats += members * log(size / members)
        rows_before, noise_before = rows, noise
    total += (
        n_rises * setting.price - setting.term + min(setting.sorting * nats, setting.merging * (size - 1 - n_rises))
    )
    if setting.has_missing:
        work[2, n_rises, 0], work[3, n_rises, 0], work[2, n_rises, _ENTRIES] = size + 1, 1.0, 1
    for column in range(n):
        work[3, column, _ENTRIES] = setting.direction * (column < n_rises)
    for index in range(n_combinations):
        column, start = n - n_combinations + index, (1 + index) * (size + 2)
        up, down = (
            _nearest(setting, marks, n_rises, sides[index, 0]),
            _nearest(setting, marks, n_rises, sides[index, 1]),
        )
        if up >= down or (up == 0 and down > n_rises):
            return inf
        entering, leaving = _height(setting, facts, marks, n_rises, up), _height(setting, facts, marks, n_rises, down)
        # A run that holds the typical term stands for its opposite.
        holds_typical = entering > 0.5 and leaving <= 0.5
        sign = -1.0 if holds_typical else 1.0
        work[2, column, 0], work[3, column, 0], count = start + size, sign * (entering - leaving - holds_typical), 1
        for rise, way in ((up, sign), (down, -sign)):
            if 0 < rise <= n_rises:
                foot, top = _foot(setting, marks, rise), marks[rise]
                slope = way / (facts[_PLACE, top] - facts[_PLACE, foot])
                work[2, column, count], work[2, column, count + 1] = start + top, start + foot
                work[3, column, count], work[3, column, count + 1] = slope, -slope
                count += 2
        work[2, column, _ENTRIES], demand = count, sides[index, 2]
        if setting.direction:
            own = setting.direction * (sign if up else -sign)
            if count == _ENTRIES or own * demand < 0:
                return inf
            demand = own
        work[3, column, _ENTRIES] = demand
        total += setting.turn / 2 * (count == _ENTRIES)
    for i in range(n):
        for j in range(i, n + n_outputs):
            work[0, i, j] = 0.0
        for a in range(int(work[2, i, _ENTRIES])):
            line, factor = int(work[2, i, a]), work[3, i, a]
            for j in range(i, n):
                for b in range(int(work[2, j, _ENTRIES])):
                    work[0, i, j] += factor * work[3, j, b] * gram[line, int(work[2, j, b])]
            for output in range(n_outputs):
                work[0, i, n + output] += factor * gram[line, first_target + output]
        work[0, i, i] += setting.ridge
    for pivot in range(n):
        if not work[0, pivot, pivot] > 0:
            return inf
        for output in range(n, n + n_outputs):
            total -= work[0, pivot, output] ** 2 / work[0, pivot, pivot]
        for i in range(pivot + 1, n):
            factor = work[0, pivot, i] / work[0, pivot, pivot]
            for j in range(i, n + n_outputs):
                work[0, i, j] -= factor * work[0, pivot, j]
    if total >= bound:
        return total
    if n_outputs > 1:
        work[1, :n, n] = 1.0
        return total
    return total + _flattening(setting, work, n_rises, n)


@kernel
def _flattening(setting: Setting, work: Floats, n_rises: int, n: int) -> float:
    """What the turns cost, once those that do not pay, and effects of a forbidden sign, are held at 0."""
    upper, solved = work[0], work[1]
    # Back-substitution gives the effects in column n, and their covariances before it.
    for i in range(n - 1, -1, -1):
        for j in range(n, i - 1, -1):
            value = upper[i, n] if j == n else 1.0 * (j == i)
            for k in range(i + 1, n):
                value -= upper[i, k] * solved[k, j]
            solved[i, j] = value / upper[i, i]
            if j < n:
                solved[j, i] = solved[i, j]
    lost = 0.0
    while True:
        turns, chosen, best = _turns(solved, n_rises, n, -1), -1, 0.0
        for column in range(n):
            if solved[column, n] == 0:
                continue
            loss, saving = solved[column, n] ** 2 / solved[column, column], 0.0
            if work[3, column, _ENTRIES] * solved[column, n] < 0:
                saving = 1e100 * loss
            elif turns and column < n_rises:
                saving = setting.turn * (turns - _turns(solved, n_rises, n, column)) - loss
            if saving > best:
                chosen, best = column, saving
        if chosen < 0:
            return lost + setting.turn * turns
        lost += solved[chosen, n] ** 2 / solved[chosen, chosen]
        for i in range(n):
            if i != chosen and solved[i, n] != 0:
                factor = solved[i, chosen] / solved[chosen, chosen]
                for j in range(n + 1):
                    solved[i, j] -= factor * solved[chosen, j]
        solved[chosen, n] = 0.0


@inlined
def _exchanged(marks: Integers, n_rises: int, gone: int, new: int, result: Integers) -> int:
    """Write the marks less the one at index `gone` and with the position `new`; either may be -1. Count the rises."""
    count = 0
    for index in range(n_rises + 1):
        if 0 <= new < marks[index]:
            result[count], count, new = new, count + 1, -1
        if index != gone:
            if marks[index] == new:
                return 0
            result[count], count = marks[index], count + 1
    if new >= 0:
        result[count], count = new, count + 1
    return count - 1


@kernel
def _step(
    setting: Setting,
    gram: Floats,
    facts: Floats,
    sides: Floats,
    marks: Integers,
    n_rises: int,
    work: Floats,
    change: int,
) -> tuple[float, int]:
    """Add the best mark, drop the worst or neither, as `change` is 1, -1 or 0. Then move each mark and each side."""
    size, trial, fixed = facts.shape[1] - 2, marks.copy(), int(setting.is_stepped)
    if change:
        best, choice = inf, -1
        for option in range(fixed, size if change > 0 else n_rises + 1):
            count = _exchanged(marks, n_rises, option if change < 0 else -1, option if change > 0 else -1, trial)
            cost = _cost(setting, gram, facts, sides, trial, count, work, best) if count else inf
            if cost < best:
                best, choice = cost, option
        if choice < 0:
            return inf, n_rises
        n_rises = _exchanged(marks, n_rises, choice if change < 0 else -1, choice if change > 0 else -1, trial)
        for index in range(len(marks)):
            marks[index] = trial[index]
    best, before = _cost(setting, gram, facts, sides, marks, n_rises, work, inf), inf
    least_gain = 1e-3 * setting.term
    for _ in range(1 + setting.ahead):
        for index in range(fixed, n_rises + 1):
            _center(setting, sides, marks, n_rises)
            kept = marks[index]
            low, high = marks[index - 1] if index else -1, marks[index + 1] if index < n_rises else size
            for way in (-1, 1):
                marks[index] = start = kept
                while low < marks[index] + way < high and (abs(marks[index] - kept) < _STRIDE or best == inf):
                    marks[index] += way
                    cost = _cost(setting, gram, facts, sides, marks, n_rises, work, best)
                    if cost < best - least_gain:
                        best, kept = cost, marks[index]
                if kept != start:
                    break
            marks[index] = kept
        for index in range(2 * len(sides)):
            side = sides[index // 2, index % 2]
            present = _nearest(setting, marks, n_rises, side)
            for rise in (present - 1, present + 1):
                if not 1 - (index + 1) % 2 <= rise <= n_rises + index % 2:
                    continue
                middle = inf if rise > n_rises else (_foot(setting, marks, rise) + marks[rise]) / 2 if rise else -inf
                sides[index // 2, index % 2] = middle
                cost = _cost(setting, gram, facts, sides, marks, n_rises, work, best)
                if cost < best - least_gain:
                    best, side = cost, middle
            sides[index // 2, index % 2] = side
        if not best < before - setting.term / 4:
            break
        before = best
    _center(setting, sides, marks, n_rises)
    return best, n_rises


@kernel
def _center(setting: Setting, sides: Floats, marks: Integers, n_rises: int) -> None:
    for index in range(2 * len(sides)):
        rise = _nearest(setting, marks, n_rises, sides[index // 2, index % 2])
        if 0 < rise <= n_rises:
            sides[index // 2, index % 2] = (_foot(setting, marks, rise) + marks[rise]) / 2


@kernel
def best_marks(
    setting: Setting, gram: Floats, facts: Floats, sides: Floats, start: Integers
) -> tuple[float, Integers, Floats, Floats]:
    """The least cost, which is infinite if nothing is allowed; its marks and sides; and each rise's effect."""
    room = max(setting.most, len(start)) + 3
    width = room + len(sides) + len(gram) - (1 + len(sides)) * facts.shape[1] + _ENTRIES
    work, marks, n_rises = np.zeros((4, width, width)), np.zeros(room, dtype=np.int64), len(start) - 1
    for index in range(len(start)):
        marks[index] = start[index]
    best, best_marks, best_sides, best_rises = inf, marks.copy(), sides.copy(), n_rises
    change, before = int(n_rises == 0), inf
    while True:
        cost, count = _step(setting, gram, facts, sides, marks, n_rises, work, change)
        is_stuck, n_rises = change != 0 and count == n_rises, count
        if n_rises <= setting.most and cost < best - 1e-3 * setting.term:
            best, best_marks, best_sides, best_rises = cost, marks.copy(), sides.copy(), n_rises
        # Grow past the best, since a bump takes several peaks at once, and then prune to below it.
        if change >= 0 and not is_stuck and n_rises < min(best_rises + setting.ahead, setting.most + 1):
            change = 1
        elif not (is_stuck and change < 0) and n_rises > max(min(best_rises - 1, setting.most), 1):
            change = -1
        elif best < before - setting.term and setting.ahead > 1:
            marks, sides, n_rises, change, before = best_marks.copy(), best_sides.copy(), best_rises, 1, best
        else:
            break
    if best < inf:
        _cost(setting, gram, facts, best_sides, best_marks, best_rises, work, inf)
    n = best_rises + setting.has_missing + len(sides)
    return best, best_marks[: best_rises + 1].copy(), best_sides, work[1, :best_rises, n].copy()
