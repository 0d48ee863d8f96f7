"""How the sets of each input lie beside each other: the X-pass, and penalties on their arrangement.

`sets` is (3, rules, inputs): centre, width and bell slope. The first `n_numeric` inputs are spaced.
D is the distance between neighbours, sqrt((difference of centres)^2 + (difference of widths)^2).
"""

from typing import Any

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.jit import kernel

_PROBES = 5
_FLAT = 0.01


@kernel
def _sort_rules(sets: Floats, j: int, order: Integers) -> None:
    # An insertion sort: there are few rules, and it compiles far faster than argsort.
    for r in range(len(order)):
        k = r
        while k > 0 and sets[0, order[k - 1], j] > sets[0, r, j]:
            order[k] = order[k - 1]
            k -= 1
        order[k] = r


@kernel
def distance_loss(sets: Floats, n_numeric: int, target: float) -> tuple[float, float, Floats]:
    """Mean D, the sum of (D - target)^2 over neighbours, and that sum's gradient by `sets`."""
    n_rules = sets.shape[1]
    gradient, order = np.zeros(sets.shape), np.empty(n_rules, np.int64)
    total = loss = 0.0
    for j in range(n_numeric):
        _sort_rules(sets, j, order)
        for k in range(n_rules - 1):
            a, b = order[k], order[k + 1]
            gap, stretch = sets[0, b, j] - sets[0, a, j], sets[1, b, j] - sets[1, a, j]
            distance = np.sqrt(gap * gap + stretch * stretch)
            total += distance
            loss += (distance - target) ** 2
            # Equal sets have no direction between them; part them along the centres.
            along, across = (gap / distance, stretch / distance) if distance > 0.0 else (1.0, 0.0)
            by_distance = 2.0 * (distance - target)
            gradient[0, b, j] += by_distance * along
            gradient[0, a, j] -= by_distance * along
            gradient[1, b, j] += by_distance * across
            gradient[1, a, j] -= by_distance * across
    pairs = n_numeric * (n_rules - 1)
    return (total / pairs if pairs else np.nan), loss, gradient


@kernel
def spread(sets: Floats, n_numeric: int, target: float, widest: float, strength: float, in_range: bool) -> None:
    """Move the sets `strength` of the way to the nearest arrangement with every D equal to `target`.

    No set stays wider than `widest`, which must be below `target`.
    """
    n_rules = sets.shape[1]
    order, place = np.empty(n_rules, np.int64), np.zeros(n_rules)
    for j in range(n_numeric):
        _sort_rules(sets, j, order)
        offset = 0.0
        for k in range(n_rules):
            r = order[k]
            sets[1, r, j] -= strength * max(sets[1, r, j] - widest, 0.0)
            if k > 0:
                stretch = min(sets[1, r, j], widest) - min(sets[1, order[k - 1], j], widest)
                place[k] = place[k - 1] + np.sqrt(target * target - stretch * stretch)
            offset += (sets[0, r, j] - place[k]) / n_rules
        length = place[n_rules - 1]
        # Free centres may leave the data, but the row of them still has to touch it.
        offset = min(max(offset, 0.0), 1.0 - length) if in_range else min(max(offset, -length), 1.0)
        for k in range(n_rules):
            sets[0, order[k], j] += strength * (offset + place[k] - sets[0, order[k], j])


@kernel
def least_gap(width: Any, other: Any, target: float, widest: float) -> Any:
    """How far apart two centres must be for a D of `target`, and to cross no higher than the widest sets then do.

    It is never above `target`, and where it can it leaves some room for rounding.
    """
    for_distance = np.sqrt((1.02 * target) ** 2 - (width - other) ** 2)
    return np.minimum(np.maximum(for_distance, (width + other) * target / (2 * widest)), target)


@kernel
def keep_apart(sets: Floats, counts: Integers, target: float, widest: float) -> None:
    """The X-pass for shared terms, which are in order: the nearest centres in [0, 1] that leave each least gap."""
    offsets, rest = np.zeros(sets.shape[1]), np.empty(sets.shape[1])
    for j, count in enumerate(counts):
        for k in range(1, count):
            offsets[k] = offsets[k - 1] + least_gap(sets[1, k - 1, j], sets[1, k, j], target, widest)
        room = 1.0 - offsets[count - 1]
        for k in range(count):
            rest[k] = sets[0, k, j] - offsets[k]
        # What is left of the centres must not fall, and this is its isotonic regression.
        for k in range(count):
            level = -np.inf
            for first in range(k + 1):
                least = np.inf
                for last in range(k, count):
                    least = min(least, rest[first : last + 1].mean())
                level = max(level, least)
            sets[0, k, j] = max(min(level, room), 0.0) + offsets[k]


@kernel
def mean_distance(sets: Floats, counts: Integers) -> float:
    """The mean D between shared terms, which are in order."""
    total, pairs = 0.0, 0
    for j, count in enumerate(counts):
        for k in range(1, count):
            total += np.hypot(sets[0, k, j] - sets[0, k - 1, j], sets[1, k, j] - sets[1, k - 1, j])
            pairs += 1
    return total / pairs if pairs else np.nan


@kernel
def influence(sets: Floats) -> tuple[float, Floats]:
    """A group-lasso penalty on how far each input tells the rules apart, and its gradient by `sets`.

    For each input: the root mean square of the rules' log memberships at a few points, less the means by
    rule and by point, which cancel in a weighted average. Cauchy memberships stand in for every family.
    """
    n_rules = sets.shape[1]
    gradient = np.zeros(sets.shape)
    z, logs = np.empty((n_rules, _PROBES)), np.empty((n_rules, _PROBES))
    total = 0.0
    for j in range(sets.shape[2]):
        for r in range(n_rules):
            mean = 0.0
            for p in range(_PROBES):
                z[r, p] = ((p + 0.5) / _PROBES - sets[0, r, j]) / sets[1, r, j]
                logs[r, p] = -np.log(1.0 + z[r, p] ** 2)
                mean += logs[r, p] / _PROBES
            for p in range(_PROBES):
                logs[r, p] -= mean
        square = _FLAT
        for p in range(_PROBES):
            mean = 0.0
            for r in range(n_rules):
                mean += logs[r, p] / n_rules
            for r in range(n_rules):
                logs[r, p] -= mean
                square += logs[r, p] ** 2 / logs.size
        total += np.sqrt(square)
        for r in range(n_rules):
            scale = 2.0 / (np.sqrt(square) * logs.size * sets[1, r, j])
            for p in range(_PROBES):
                part = scale * logs[r, p] * z[r, p] / (1.0 + z[r, p] ** 2)
                gradient[0, r, j] += part
                gradient[1, r, j] += part * z[r, p]
    return total, gradient
