"""Stepwise regression on a Gram matrix, by the sweep operator.

`table` is (candidates, candidates + outputs): the centred, ridged Gram matrix beside the right-hand sides. Once some
candidates are swept in, the others' rows hold residual sums of squares and of products. A swept row holds regression
coefficients, and on the diagonal the negative of the inverse matrix.
"""

from typing import NamedTuple

import numpy as np

from clearfis.arrays import Flags, Floats, Integers
from clearfis.kernels.jit import kernel


class Candidates(NamedTuple):
    """A rule is worth (gain - `cost`) x `discount`, and must keep the `least_residual` that others do not explain.

    `signs` are those demanded of the effects. `conditions` is (candidates, longest rule), padded with -1, and
    `inputs` gives for each condition the input among whose terms it counts, or -1.
    """

    cost: Floats
    discount: Floats
    least_residual: Floats
    signs: Integers
    conditions: Integers
    inputs: Integers


@kernel
def stepwise(
    gram: Floats,
    right_sides: Floats,
    ridge: float,
    present: Integers,
    candidates: Candidates,
    limits: tuple[int, int, int],
    least_change: float,
    must_pay: bool,
) -> Flags:
    """Which candidates to use, starting from those `present`.

    Each move swaps a rule for one that is worth `least_change` more, or else adds the one worth most. With `must_pay`,
    a rule that is worth less than nothing is not added, and is dropped. `limits` are the most rules, conditions in all,
    and terms on an input.
    """
    size = len(gram)
    table, chosen = np.empty((size, size + right_sides.shape[1])), np.zeros(size, np.bool_)
    for row in range(size):
        for column in range(table.shape[1]):
            table[row, column] = gram[row, column] if column < size else right_sides[row, column - size]
    # With a ridge even the copy of a rule has a residual, so novelty is judged without one.
    plain = gram.copy()
    for row in range(size):
        table[row, row] += ridge
        plain[row, row] += 1e-9 * table[row, row]
    for index in present:
        _toggle(table, plain, index, chosen)
    # Worth depends on the other rules, so swaps could go round in a circle.
    swaps_left = 3 * limits[0]
    while True:
        best, new, old = least_change, -1, -1
        for index in np.flatnonzero(chosen)[: size if swaps_left else 0]:
            held = _worth(np.sum(table[index, size:] ** 2) / -table[index, index], index, candidates)
            worth, candidate = _best(table, plain, chosen, index, candidates, limits, held + best)
            if candidate >= 0:
                best, new, old = worth - held, candidate, index
            if must_pay and -held > best:
                best, new, old = -held, -1, index
        if old >= 0:
            _toggle(table, plain, old, chosen)
            swaps_left -= 1
        elif chosen.sum() < limits[0]:
            new = _best(table, plain, chosen, -1, candidates, limits, 0.0 if must_pay else -np.inf)[1]
        if new >= 0:
            _toggle(table, plain, new, chosen)
        elif old < 0:
            return chosen


@kernel
def _worth(gain: float, index: int, candidates: Candidates) -> float:
    net = gain - candidates.cost[index]
    return min(net, net * candidates.discount[index])


@kernel
def _best(
    table: Floats,
    plain: Floats,
    chosen: Flags,
    dropped: int,
    candidates: Candidates,
    limits: tuple[int, int, int],
    floor: float,
) -> tuple[float, int]:
    """The most that a candidate is worth once `dropped`, if not -1, is out; and which, or -1 if none passes `floor`."""
    size, best = len(table), -1
    cost, discount, least_residual, signs = candidates[:4]
    precision = -1.0 / table[dropped, dropped] if dropped >= 0 else 0.0
    plain_precision = -1.0 / plain[dropped, dropped] if dropped >= 0 else 0.0
    for index in range(size):
        coupling = table[dropped, index] * precision
        residual = table[index, index] + coupling * table[dropped, index]
        novel = plain[index, index] + plain[dropped, index] ** 2 * plain_precision
        if chosen[index] or novel < least_residual[index]:
            continue
        squares = 0.0
        for column in range(size, table.shape[1]):
            squares += (table[index, column] + coupling * table[dropped, column]) ** 2
        net = squares / residual - cost[index]
        worth = min(net, net * discount[index])
        has_sign = signs[index] * (table[index, size] + coupling * table[dropped, size]) >= 0
        if worth > floor and has_sign and _has_room(chosen, dropped, index, candidates, limits):
            floor, best = worth, index
    return floor, best


@kernel
def _has_room(chosen: Flags, dropped: int, added: int, candidates: Candidates, limits: tuple[int, int, int]) -> bool:
    conditions, inputs = candidates.conditions, candidates.inputs
    in_use, terms, count = np.zeros(len(inputs), np.bool_), np.zeros(inputs.max() + 2, np.int64), 0
    for index in range(len(chosen)):
        if index == added or (chosen[index] and index != dropped):
            for slot in range(conditions.shape[1]):
                condition = conditions[index, slot]
                if condition >= 0:
                    count += 1
                    terms[1 + inputs[condition]] += not in_use[condition]
                    in_use[condition] = True
    terms[0] = 0
    return count <= limits[1] and terms.max() <= limits[2]


@kernel
def _toggle(table: Floats, plain: Floats, pivot: int, chosen: Flags) -> None:
    """Take a candidate in, or out again."""
    sign = -1.0 if chosen[pivot] else 1.0
    _sweep(table, pivot, sign)
    _sweep(plain, pivot, sign)
    chosen[pivot] = not chosen[pivot]


@kernel
def _sweep(table: Floats, pivot: int, sign: float) -> None:
    diagonal, row = table[pivot, pivot], table[pivot].copy()
    for index in range(len(table)):
        factor, own = row[index] / diagonal, table[index]
        for column in range(len(row)):
            own[column] -= factor * row[column]
        own[pivot] = sign * factor
    table[pivot] = sign * row / diagonal
    table[pivot, pivot] = -1.0 / diagonal
