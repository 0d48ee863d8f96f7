"""The conditions that an axis can offer, given the peaks that its vocabulary already has."""

import numpy as np

from clearfis.arrays import Flags, Floats, Integers
from clearfis.kernels.jit import kernel


@kernel
def _points(knots: Floats, peaks: Floats, used: Flags) -> tuple[Floats, Integers, Flags]:
    """The peaks and the knots at least one knot from any peak, in order.

    With them: each one's index among the knots, or -1 for a peak; and whether a rule slopes to its right.
    """
    size = len(knots) + len(peaks)
    points, knot_of, sloping = np.empty(size), np.empty(size, np.int64), np.empty(size, np.bool_)
    count = passed = 0
    for k in range(len(knots) + 1):
        while passed < len(peaks) and (k == len(knots) or peaks[passed] <= knots[k]):
            points[count], knot_of[count], sloping[count] = peaks[passed], -1, used[passed]
            count, passed = count + 1, passed + 1
        if k == len(knots):
            break
        crowded_left = passed > 0 and (k == 0 or peaks[passed - 1] > knots[k - 1])
        crowded_right = passed < len(peaks) and (k == len(knots) - 1 or peaks[passed] < knots[k + 1])
        if not crowded_left and not crowded_right:
            points[count], knot_of[count], sloping[count] = knots[k], k, passed > 0 and used[passed - 1]
            count += 1
    return points[:count], knot_of[:count], sloping[:count]


@kernel
def offers(
    knots: Floats, low: float, high: float, peaks: Floats, used: Flags, room: int, one_sided: bool
) -> tuple[Floats, Integers, Floats]:
    """Points, trapezoids on them for `score_trapezoids`, and how many peaks off `low` and `high` each adds.

    `used[i]` says that some rule slopes from peak i to the next, and `room` is how many peaks may be added.
    A trapezoid of kind 1 puts a peak inside such a slope, which changes the rules that have it.
    """
    points, knot_of, sloping = _points(knots, peaks, used)
    n = len(points)
    new, paid, coarse = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.bool_)
    for i in range(n):
        new[i] = knot_of[i] >= 0
        paid[i] = new[i] and points[i] != low and points[i] != high
        coarse[i] = not paid[i] or knot_of[i] % 2 == 0
    edges, n_edges = np.empty((n * n, 3), np.int64), 0
    for a in range(n):
        for b in range(a + 1, n):
            added = new[a] + new[b]
            # Two inner peaks at once are tried on every other knot; Gauss-Newton steps do the rest.
            is_sparse = paid[a] + paid[b] < 2 or b == a + 1 or (coarse[a] and coarse[b])
            if added <= (min(room, 1) if sloping[a] else room) and is_sparse:
                edges[n_edges, 0], edges[n_edges, 1], edges[n_edges, 2] = a, b, sloping[a] and added > 0
                n_edges += 1
            if not new[b]:
                break
    most = 2 * n_edges + (0 if one_sided else n_edges * n_edges)
    shapes, costs, count = np.empty((most, 5), np.int64), np.empty(most), 0
    for up in range(-1, n_edges):
        for down in range(-1, n_edges):
            a, b, splits_up = (edges[up, 0], edges[up, 1], edges[up, 2]) if up >= 0 else (-1, -1, 0)
            c, d, splits_down = (edges[down, 0], edges[down, 1], edges[down, 2]) if down >= 0 else (-1, -1, 0)
            if up >= 0 and down >= 0:
                if one_sided or b > c:
                    continue
                added = new[a] + new[b] + new[d] + (new[c] if c > b else 0)
                cost = paid[a] + paid[b] + paid[d] + (paid[c] if c > b else 0)
                is_bump = b == c and splits_up + splits_down == 0 and coarse[a] and coarse[b] and coarse[d]
                if added > room or (added > 1 and not is_bump):
                    continue
            elif up == down:
                continue
            else:
                cost = paid[max(a, c)] + paid[max(b, d)]
            shapes[count, 0], shapes[count, 1], shapes[count, 2], shapes[count, 3] = a, b, c, d
            shapes[count, 4], costs[count] = max(splits_up, splits_down), cost
            count += 1
    return points, shapes[:count], costs[:count]
