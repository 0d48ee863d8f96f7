"""Strengths of rules on trapezoids and sets of levels, and the prediction's derivatives by the corners.

`x` is (axes, rows). Condition c reads the axis `axes[c]`. A trapezoid's four corners are `places[corners[c]]`, with -1
for an open side. A condition without corners reads level codes, whose matches are `members[c]`. `slots` is (rules,
longest rule) of conditions, padded with -1.
"""

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.jit import kernel


@kernel
def design(
    x: Floats,
    axes: Integers,
    corners: Integers,
    members: Floats,
    slots: Integers,
    places: Floats,
    n_moving: int,
    effects: Floats,
) -> Floats:
    """Rows of ones; of each rule's strength; and, for each output, of eta's derivative by the first `n_moving` places.

    `effects` is (outputs, 1 + rules).
    """
    n_rows, n_rules = x.shape[1], len(slots)
    result = np.empty((1 + n_rules + len(effects) * n_moving, n_rows))
    result[: 1 + n_rules] = 1.0
    result[1 + n_rules :] = 0.0
    matches, change = np.empty((slots.shape[1], n_rows)), np.empty(n_rows)
    for rule in range(n_rules):
        conditions = slots[rule][slots[rule] >= 0]
        for slot, c in enumerate(conditions):
            _match(x[axes[c]], corners[c], members[c], places, matches[slot])
            _multiply(result[1 + rule], matches[slot])
        for slot, c in enumerate(conditions):
            for corner in range(4):
                place = corners[c, corner]
                if not 0 <= place < n_moving:
                    continue
                _derivative(x[axes[c]], corners[c], places, corner, change)
                for other in range(len(conditions)):
                    if other != slot:
                        _multiply(change, matches[other])
                for output in range(len(effects)):
                    row, effect = result[1 + n_rules + output * n_moving + place], effects[output, 1 + rule]
                    for i in range(n_rows):
                        row[i] += effect * change[i]
    return result


@kernel
def _multiply(product: Floats, factor: Floats) -> None:
    for i in range(len(product)):
        product[i] *= factor[i]


@kernel
def _match(values: Floats, corners: Integers, members: Floats, places: Floats, match: Floats) -> None:
    if corners.max() < 0:
        for i in range(len(values)):
            match[i] = members[min(int(values[i]), len(members) - 1)]
        return
    match[:] = 1.0
    for foot, top in ((corners[0], corners[1]), (corners[3], corners[2])):
        if foot >= 0:
            start, slope = places[foot], 1.0 / (places[top] - places[foot])
            for i in range(len(values)):
                match[i] = min(match[i], max((values[i] - start) * slope, 0.0))


@kernel
def _derivative(values: Floats, corners: Integers, places: Floats, corner: int, change: Floats) -> None:
    """On a side of height h = (x - foot) / (top - foot), that is (h - 1) / (top - foot) or -h / (top - foot)."""
    foot, top = (corners[0], corners[1]) if corner < 2 else (corners[3], corners[2])
    start, slope = places[foot], 1.0 / (places[top] - places[foot])
    is_foot = corner == 0 or corner == 3
    for i in range(len(values)):
        height = (values[i] - start) * slope
        by_height = height - 1.0 if is_foot else -height
        change[i] = by_height * slope if (height > 0.0) & (height < 1.0) else 0.0
