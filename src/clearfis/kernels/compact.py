"""Firing strengths of rules on trapezoids and level sets, and their derivatives by the corners.

`x` is (axes, rows). Condition c reads axis `axis[c]`. If `table[c, 0]` is negative it is a trapezoid whose
four corners are `peaks[corners[c]]`, with -1 for an open side. Otherwise the axis holds level codes and
`table[c]` their memberships. `rules` is (rules, slots) of conditions, padded with -1.
"""

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.jit import kernel


@kernel
def design(
    x: Floats,
    first: int,
    last: int,
    axis: Integers,
    corners: Integers,
    table: Floats,
    rules: Integers,
    peaks: Floats,
    n_moving: int,
    effects: Floats,
) -> Floats:
    """Columns for rows `first` to `last`, each stored as a row of the result.

    They are: ones; each rule's strength; for each output, the derivative of the prediction by each of the
    first `n_moving` peaks; and one spare. `effects` is (1 + rules, outputs).
    """
    n, n_rules = last - first, rules.shape[0]
    result = np.zeros((2 + n_rules + effects.shape[1] * n_moving, n))
    match, rest = np.empty((len(axis), n)), np.empty(n)
    for c in range(len(axis)):
        values = x[axis[c], first:last]
        if table[c, 0] >= 0.0:
            for i in range(n):
                match[c, i] = table[c, int(values[i])]
            continue
        for i in range(n):
            match[c, i] = 1.0
        for side in range(2):
            if corners[c, 2 * side] >= 0:
                foot, top = peaks[corners[c, 3 * side]], peaks[corners[c, 1 + side]]
                slope = 1.0 / (top - foot)
                for i in range(n):
                    match[c, i] = min(match[c, i], max((values[i] - foot) * slope, 0.0))
    for r in range(1 + n_rules):
        for i in range(n):
            result[r, i] = 1.0
    for r in range(n_rules):
        for slot in range(rules.shape[1]):
            c = rules[r, slot]
            if c < 0:
                break
            for i in range(n):
                result[1 + r, i] *= match[c, i]
            values = x[axis[c], first:last]
            for corner in range(4):
                peak = corners[c, corner]
                if not 0 <= peak < n_moving:
                    continue
                side = corner // 2
                foot, top = peaks[corners[c, 3 * side]], peaks[corners[c, 1 + side]]
                slope, is_foot = 1.0 / (top - foot), 1.0 if corner == 3 * side else 0.0
                for i in range(n):
                    height = (values[i] - foot) * slope
                    change = (height - 1.0) * is_foot - height * (1.0 - is_foot)
                    rest[i] = change * slope if (height > 0.0) & (height < 1.0) else 0.0
                for other_slot in range(rules.shape[1]):
                    other = rules[r, other_slot]
                    if other >= 0 and other != c:
                        for i in range(n):
                            rest[i] *= match[other, i]
                for output in range(effects.shape[1]):
                    row, effect = 1 + n_rules + output * n_moving + peak, effects[1 + r, output]
                    for i in range(n):
                        result[row, i] += effect * rest[i]
    return result


@kernel
def place(knots: Floats, value: float) -> float:
    """Where a value lies among ascending knots, as a fractional index. The knots are padded with infinity."""
    index = 0
    while knots[index + 1] <= value and np.isfinite(knots[index + 2]):
        index += 1
    return index + (value - knots[index]) / (knots[index + 1] - knots[index])


@kernel
def _value_at(knots: Floats, position: float) -> float:
    index = 0
    while index + 1 <= position and np.isfinite(knots[index + 2]):
        index += 1
    share = min(max(position - index, 0.0), 1.0)
    return knots[index + 1] if share == 1.0 else knots[index] + share * (knots[index + 1] - knots[index])


@kernel
def move_peaks(peaks: Floats, step: Floats, axis: Integers, knots: Floats, reach: float) -> Floats:
    """The X-pass: step the first peaks, by at most `reach` knots, keeping neighbours in order and a knot apart."""
    result = peaks.copy()
    for p in range(len(step)):
        own = knots[axis[p]]
        here = place(own, peaks[p])
        low, high = here - reach, here + reach
        for other in range(len(peaks)):
            if other != p and axis[other] == axis[p]:
                there = place(own, result[other])
                if there < here:
                    low = max(low, min(there + 1.0, here))
                else:
                    high = min(high, max(there - 1.0, here))
        result[p] = min(max(peaks[p] + step[p], _value_at(own, low)), _value_at(own, high))
    return result
