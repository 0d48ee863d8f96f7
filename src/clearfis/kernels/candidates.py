"""The exact least-squares gain of every rule that extends a parent by one condition on one axis.

A candidate's column is v = parent * membership. Its gain on being added is (e.v)^2 / (|v|^2 - |Q'v|^2), for
residual e and an orthonormal basis Q of the present columns. If it replaces rule r instead, that rule's own
direction d_r returns to the residual, and d_r.v follows from Q'v.

All of these are sums over rows of `channels` (the residuals, then Q) times parent times membership. A
trapezoid is a combination of four hinges max(x - point, 0), so one pass over the sorted rows serves every
trapezoid and every parent. Parents are the innermost loop.
"""

from typing import Any, NamedTuple

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.jit import kernel

_ROWS_AT_ONCE = 256


class Incumbent(NamedTuple):
    """The present model.

    `dual` (rules, 1 + rules) turns Q'v into each d_r.v, and `owed` (rules, outputs) is d_r.y. `sign` is the
    sign that each parent demands of its effect, or 0. A new effect has a ridge of `ridge` + `shrink` times
    its column's centred sum of squares.
    """

    dual: Floats
    owed: Floats
    sign: Floats
    ridge: float
    shrink: float


@kernel
def _bin_sums(
    x: Floats, order: Integers, points: Floats, channels: Any, weight: Any, parents: Any
) -> tuple[Floats, Floats]:
    """Sums over each bin between points, of channel * parent * (1, t) and weight * parent^2 * (1, t, t^2).

    Bin b ends at points[b], and t is x less the bin's start. `x` is sorted, and `order` gives its rows.
    """
    n_channels, n_parents = channels.shape[1], parents.shape[1]
    linear = np.zeros((len(points) + 1, 2 * n_channels, n_parents))
    square = np.zeros((len(points) + 1, 3, n_parents))
    left, right = (
        np.empty((_ROWS_AT_ONCE, 2 * n_channels), np.float32),
        np.empty((_ROWS_AT_ONCE, n_parents), np.float32),
    )
    powers, squares = (
        np.empty((_ROWS_AT_ONCE, 3), np.float32),
        np.empty((_ROWS_AT_ONCE, n_parents), np.float32),
    )
    start = b = 0
    while start < len(x):
        while b < len(points) and x[start] >= points[b]:
            b += 1
        count = 0
        while count < min(_ROWS_AT_ONCE, len(x) - start) and (b == len(points) or x[start + count] < points[b]):
            row = order[start + count]
            t = np.float32(x[start + count] - points[b - 1] if 0 < b < len(points) else 0.0)
            for c in range(n_channels):
                left[count, c] = channels[row, c]
                left[count, n_channels + c] = t * channels[row, c]
            for p in range(n_parents):
                right[count, p] = parents[row, p]
                squares[count, p] = parents[row, p] * parents[row, p]
            powers[count, 0], powers[count, 1], powers[count, 2] = (
                weight[row],
                weight[row] * t,
                weight[row] * t * t,
            )
            count += 1
        first, second = np.dot(left[:count].T, right[:count]), np.dot(powers[:count].T, squares[:count])
        for c in range(2 * n_channels):
            for p in range(n_parents):
                linear[b, c, p] += first[c, p]
        for c in range(3):
            for p in range(n_parents):
                square[b, c, p] += second[c, p]
        start += count
    return linear, square


@kernel
def _add_dual_channels(sums: Floats, incumbent: Incumbent) -> None:
    """Fill the last channels of `sums` (rows, channels, parents) with each d_r.v."""
    dual, n_outputs = incumbent.dual, incumbent.owed.shape[1]
    for row in range(sums.shape[0]):
        for r in range(dual.shape[0]):
            target = n_outputs + dual.shape[1] + r
            for q in range(r + 1, dual.shape[1]):
                factor = dual[r, q]
                for p in range(sums.shape[2]):
                    sums[row, target, p] += factor * sums[row, n_outputs + q, p]


@kernel
def _judge(
    sums: Floats,
    norm: Floats,
    incumbent: Incumbent,
    sign: float,
    cost: float,
    tag: float,
    best: Floats,
    work: Floats,
) -> None:
    """Keep in `best` (score and tag, 1 + rules, parents) the better of it and this candidate.

    Row 0 is for adding the candidate, and row 1 + r for putting it in the place of rule r.
    """
    owed, n_parents = incumbent.owed, len(norm)
    n_rules, n_outputs = owed.shape
    n_basis = incumbent.dual.shape[1]
    explained, room, cross, demand = work[0], work[1], work[2], work[3]
    for p in range(n_parents):
        centred = norm[p] - sums[n_outputs, p] ** 2
        room[p] = norm[p] * (1.0 + 1e-5) + incumbent.ridge + incumbent.shrink * centred
        demand[p] = incumbent.sign[p] + sign
        explained[p] = -np.inf if incumbent.sign[p] * sign < 0.0 else 0.0
    for q in range(n_outputs, n_outputs + n_basis):
        for p in range(n_parents):
            room[p] -= sums[q, p] ** 2
    for c in range(n_outputs):
        for p in range(n_parents):
            explained[p] += sums[c, p] ** 2
    for p in range(n_parents):
        room[p] = max(room[p], incumbent.ridge)
        score = explained[p] / room[p] - cost
        better = (score > best[0, 0, p]) & (demand[p] * sums[0, p] >= 0.0)
        best[1, 0, p] = tag if better else best[1, 0, p]
        best[0, 0, p] = score if better else best[0, 0, p]
    for r in range(n_rules):
        lost, first, channel = 0.0, owed[r, 0], n_outputs + n_basis + r
        for c in range(n_outputs):
            lost += owed[r, c] ** 2
        for p in range(n_parents):
            cross[p] = first * sums[0, p]
        for c in range(1, n_outputs):
            for p in range(n_parents):
                cross[p] += owed[r, c] * sums[c, p]
        for p in range(n_parents):
            d = sums[channel, p]
            score = (explained[p] + d * (2.0 * cross[p] + d * lost)) / (room[p] + d * d) - lost - cost
            better = (score > best[0, 1 + r, p]) & (demand[p] * (sums[0, p] + first * d) >= 0.0)
            best[1, 1 + r, p] = tag if better else best[1, 1 + r, p]
            best[0, 1 + r, p] = score if better else best[0, 1 + r, p]


@kernel
def score_trapezoids(
    x: Floats,
    order: Integers,
    points: Floats,
    shapes: Integers,
    costs: Floats,
    direction: float,
    channels: Any,
    weight: Any,
    parents: Any,
    incumbent: Incumbent,
) -> Floats:
    """The best score and its row of `shapes`, as (kinds, 2, 1 + rules, parents).

    A row of `shapes` is four indices into `points`, -1 for an open side, and then its kind, 0 or 1.
    `direction` is the sign that the prediction's slope along this axis must have, or 0.
    """
    linear, square = _bin_sums(x, order, points, channels, weight, parents)
    n_points, n_channels, n_parents = len(points), channels.shape[1], parents.shape[1]
    n_rules = incumbent.owed.shape[0]
    # Hinges that level off at the last point, and after them the plain totals.
    hinge = np.zeros((n_points + 1, n_channels + n_rules, n_parents))
    for b in range(n_points, -1, -1):
        for c in range(n_channels):
            if 0 < b < n_points:
                width = points[b] - points[b - 1]
                for p in range(n_parents):
                    hinge[b - 1, c, p] = hinge[b, c, p] + width * hinge[n_points, c, p] + linear[b, n_channels + c, p]
            for p in range(n_parents):
                hinge[n_points, c, p] += linear[b, c, p]
    _add_dual_channels(hinge, incumbent)
    flat = hinge.reshape(n_points + 1, -1)
    best = np.full((2, 2, 1 + n_rules, n_parents), -np.inf)
    combined, norm, work = np.empty(flat.shape[1]), np.empty(n_parents), np.empty((4, n_parents))
    sums = combined.reshape(-1, n_parents)
    for index in range(len(shapes)):
        a, b, c, d = shapes[index, 0], shapes[index, 1], shapes[index, 2], shapes[index, 3]
        rise = 1.0 / (points[b] - points[a]) if a >= 0 else 1.0
        fall = 1.0 / (points[d] - points[c]) if c >= 0 else 0.0
        # An open left side is the total less the last hinge, which is zero.
        ra, rb = (flat[a], flat[b]) if a >= 0 else (flat[n_points], flat[n_points - 1])
        rc, rd = flat[c], flat[d]
        for i in range(len(combined)):
            combined[i] = rise * (ra[i] - rb[i]) - fall * (rc[i] - rd[i])
        for p in range(n_parents):
            norm[p] = 0.0
        for bin_ in range(a + 1, d + 1 if c >= 0 else n_points + 1):
            height, slope = 1.0, 0.0
            if bin_ <= b:
                height, slope = (points[bin_ - 1] - points[a]) * rise, rise
            elif 0 <= c < bin_:
                height, slope = (points[d] - points[bin_ - 1]) * fall, -fall
            for p in range(n_parents):
                norm[p] += height * (height * square[bin_, 0, p] + 2.0 * slope * square[bin_, 1, p])
                norm[p] += slope * slope * square[bin_, 2, p]
        sign = direction if a >= 0 else -direction
        _judge(sums, norm, incumbent, sign, costs[index], float(index), best[shapes[index, 4]], work)
    return best


@kernel
def level_sums(
    x: Floats, order: Integers, n_levels: int, channels: Any, weight: Any, parents: Any
) -> tuple[Floats, Floats]:
    """For each level, the sums of channel * parent (levels, channels, parents) and of weight * parent^2."""
    points = np.empty(n_levels)
    for level in range(n_levels):
        points[level] = level
    linear, square = _bin_sums(x, order, points, channels, weight, parents)
    return linear[1:, : channels.shape[1]], square[1:, 0]


@kernel
def score_sets(sums: Floats, norms: Floats, costs: Floats, incumbent: Incumbent) -> Floats:
    """As `score_trapezoids`, for candidates whose sums are given with room for the dual channels."""
    _add_dual_channels(sums, incumbent)
    best = np.full((2, 2, 1 + incumbent.owed.shape[0], norms.shape[1]), -np.inf)
    work = np.empty((4, norms.shape[1]))
    for index in range(len(sums)):
        _judge(sums[index], norms[index], incumbent, 0.0, costs[index], float(index), best[0], work)
    return best
