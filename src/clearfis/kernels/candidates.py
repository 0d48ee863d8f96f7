"""The best condition to add to each parent rule, on each axis.

A candidate's strength is f = s c, a parent's strength times a condition. With row weights w, gradients g, an
orthonormal basis Q of the present rules and a ridge r, adding it lowers the deviance by

    gain = (f . g)^2 / (f . w f + r - |Q w f|^2),

added up over the outputs. A condition with its corners on knots is a sum of hat functions, one at each knot, so one
pass of sums over the rows scores all of them. `z` is (rows, outputs + rules + 1): the gradients, and then w Q, whose
first column is that of the baseline.
"""

from typing import TypeAlias

import numpy as np

from clearfis.arrays import Flags, Floats, Integers, Singles
from clearfis.kernels.jit import kernel

# The ridge, the least variance of a rule, and the least share of that which the present rules may not explain.
Bounds: TypeAlias = tuple[float, float, float]
Corners: TypeAlias = tuple[int, int, int, int]


@kernel
def hat_sums(
    bins: Integers, fractions: Singles, n_knots: int, parents: Singles, z: Singles, weight: Singles
) -> tuple[Singles, Singles]:
    """For each knot, the sums of hat x s x z and of hat x w s^2; and of hat x next hat x w s^2.

    A row lies `fractions[axis, row]` of the way from the knot `bins[axis, row]` to the next. `parents` is (rows,
    parents). The shapes are (knots, parents, columns of z + 1) and (knots, parents).
    """
    n_parents, width = parents.shape[1], z.shape[1] + 1
    sums = np.zeros((n_knots, n_parents * width), np.float32)
    overlaps = np.zeros((n_knots, n_parents), np.float32)
    products, squares = np.empty(n_parents * width, np.float32), np.empty(n_parents, np.float32)
    for row in range(len(weight)):
        own_z = z[row]
        for parent in range(n_parents):
            strength, own = parents[row, parent], products[parent * width : (parent + 1) * width]
            for column in range(width - 1):
                own[column] = strength * own_z[column]
            own[width - 1] = squares[parent] = weight[row] * strength * strength
        for axis in range(len(bins)):
            knot, right = bins[axis, row], fractions[axis, row]
            left = np.float32(1.0) - right
            for column in range(len(products)):
                sums[knot, column] += left * products[column]
            if right > 0:
                for column in range(len(products)):
                    sums[knot + 1, column] += right * products[column]
                for parent in range(n_parents):
                    overlaps[knot, parent] += left * right * squares[parent]
    return sums.reshape(n_knots, n_parents, width), overlaps


@kernel
def _gain(squared_gradient: float, own: float, explained: float, mean: float, bounds: Bounds) -> float:
    """Minus infinity for a rule that covers too few rows or all but repeats others.

    `own` is f . w f, `explained` is |Q w f|^2, and `mean` is the first element of Q w f.
    """
    ridge, least_variance, least_novelty = bounds
    variance = own - mean * mean
    if variance <= least_variance or own - explained < least_novelty * variance:
        return -np.inf
    return squared_gradient / (own - explained + ridge)


@kernel
def best_trapezoids(
    sums: Singles,
    overlaps: Singles,
    knots: Floats,
    shapes: Integers,
    costs: Floats,
    discounts: Floats,
    n_outputs: int,
    direction: int,
    signs: Integers,
    bounds: Bounds,
) -> tuple[Floats, Integers]:
    """For each parent, the best gain less the shape's cost, times its discount; and which of the `shapes` has it.

    A shape is four knots a, b, c, d: the ramp from a to b less that from c to d, with -1 for an open side. `direction`
    is the axis's monotonic constraint, and `signs` are those that the parents demand of the effect.
    """
    n_knots, n_parents, width = sums.shape
    scores, choices = np.full(n_parents, -np.inf), np.zeros(n_parents, np.int64)
    # Row a is the hinge max(x - knots[a], 0), as its values at the knots. The last hinge is 0, and 1 follows it.
    basis = np.ones((n_knots + 1, n_knots))
    basis[:-1] = np.maximum(knots - knots.reshape(-1, 1), 0.0)
    rows, factors = np.full((len(shapes), 4), n_knots - 1, np.uint32), np.zeros((len(shapes), 2))
    for shape in range(len(shapes)):
        rows[shape, 0], factors[shape, 0] = n_knots, 1.0
        for side in range(2):
            start, end = shapes[shape, 2 * side], shapes[shape, 2 * side + 1]
            if start >= 0:
                rows[shape, 2 * side], rows[shape, 2 * side + 1] = start, end
                factors[shape, side] = 1.0 / (knots[end] - knots[start])
    hats, gram = np.empty((n_knots, width - 1)), np.zeros((n_knots, n_knots))
    for parent in range(n_parents):
        for knot in range(n_knots):
            for column in range(width - 1):
                hats[knot, column] = sums[knot, parent, column]
            gram[knot, knot] = sums[knot, parent, width - 1] - overlaps[knot, parent]
            if knot:
                gram[knot, knot] -= overlaps[knot - 1, parent]
                gram[knot, knot - 1] = gram[knot - 1, knot] = overlaps[knot - 1, parent]
        linear = np.dot(basis, hats)
        projected = np.ascontiguousarray(linear[:, n_outputs:])
        own, explained = np.dot(np.dot(basis, gram), basis.T), np.dot(projected, projected.T)
        for shape in range(len(shapes)):
            corners = rows[shape, 0], rows[shape, 1], rows[shape, 2], rows[shape, 3]
            slopes = factors[shape, 0], factors[shape, 1]
            sign = direction if shapes[shape, 0] >= 0 else -direction
            if sign * signs[parent] < 0 or (sign or signs[parent]) * _linear(linear, 0, corners, slopes) > 0:
                continue
            squared = 0.0
            for output in range(n_outputs):
                squared += _linear(linear, output, corners, slopes) ** 2
            mean = _linear(linear, n_outputs, corners, slopes)
            gain = _gain(squared, _square(own, corners, slopes), _square(explained, corners, slopes), mean, bounds)
            score = min(gain - costs[shape], (gain - costs[shape]) * discounts[shape])
            if score > scores[parent]:
                scores[parent], choices[parent] = score, shape
    return scores, choices


@kernel
def _linear(sums: Floats, column: int, corners: Corners, slopes: tuple[float, float]) -> float:
    (a, b, c, d), (rise, fall) = corners, slopes
    return rise * (sums[a, column] - sums[b, column]) - fall * (sums[c, column] - sums[d, column])


@kernel
def _square(matrix: Floats, corners: Corners, slopes: tuple[float, float]) -> float:
    """A shape's quadratic form under a symmetric matrix on the basis."""
    (a, b, c, d), (rise, fall) = corners, slopes
    rising = matrix[a, a] - 2 * matrix[a, b] + matrix[b, b]
    falling = matrix[c, c] - 2 * matrix[c, d] + matrix[d, d]
    both = matrix[a, c] - matrix[a, d] - matrix[b, c] + matrix[b, d]
    return rise * rise * rising + fall * fall * falling - 2 * rise * fall * both


@kernel
def best_groups(
    sums: Singles, n_outputs: int, is_ordered: bool, signs: Integers, bounds: Bounds
) -> tuple[Floats, Flags]:
    """For each parent, the best gain of a group of levels, and its members.

    The best split of the levels has those with the larger mean gradient on one side.
    """
    n_levels, n_parents, width = sums.shape
    scores, members = np.full(n_parents, -np.inf), np.zeros((n_parents, n_levels), np.bool_)
    for parent in range(n_parents):
        levels = sums[:, parent].astype(np.float64)
        for output in range(1 if is_ordered or n_levels == 2 else n_outputs):
            # An empty or rare level is drawn to the middle, away from the splits at either end.
            order = np.arange(n_levels) if is_ordered else np.argsort(levels[:, output] / (levels[:, -1] + bounds[1]))
            for side in (order, order[::-1].copy()):
                total = np.zeros(width)
                for count in range(1, n_levels):
                    squared, explained = 0.0, 0.0
                    for column in range(width):
                        total[column] += levels[side[count - 1], column]
                    for column in range(n_outputs):
                        squared += total[column] ** 2
                    for column in range(n_outputs, width - 1):
                        explained += total[column] ** 2
                    score = _gain(squared, total[-1], explained, total[n_outputs], bounds)
                    if score > scores[parent] and signs[parent] * total[0] <= 0:
                        scores[parent] = score
                        members[parent] = False
                        members[parent][side[:count]] = True
    return scores, members
