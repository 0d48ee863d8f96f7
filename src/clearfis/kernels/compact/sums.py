"""Passes over the rows.

A row lies in the slot `cell` of an axis and a share `part` of the way to the next. Any function of the input is a table
with a value for each slot, and is straight between them. The slots' own functions are hats.
"""

import numpy as np

from clearfis.arrays import Flags, Floats, Integers
from clearfis.kernels.jit import kernel


@kernel
def values(table: Floats, cell: Integers, part: Floats) -> Floats:
    result = np.empty(len(cell))
    for row in range(len(cell)):
        low = table[cell[row]]
        result[row] = low + part[row] * (table[cell[row] + 1] - low)
    return result


@kernel
def write(design: Floats, columns: Integers, tables: Floats, cell: Integers, part: Floats) -> None:
    """Put the functions `tables` (slots, functions) into these columns of the design (rows, columns)."""
    for row in range(len(cell)):
        slot, share = cell[row], part[row]
        for index in range(len(columns)):
            low = tables[slot, index]
            design[row, columns[index]] = low + share * (tables[slot + 1, index] - low)


@kernel
def moments(cell: Integers, part: Floats, size: int, weight: Floats, count: Floats, errors: Floats) -> Floats:
    """For each hat its rows, its weight, and the squared scores of the errors (rows, outputs) around its own mean."""
    result, means = np.zeros((3, size)), np.zeros((size, errors.shape[1]))
    for row in range(len(cell)):
        slot = cell[row] + (part[row] > 0.5)
        result[0, cell[row]] += count[row] * (1 - part[row])
        result[0, cell[row] + 1] += count[row] * part[row]
        result[1, slot] += weight[row]
        for output in range(errors.shape[1]):
            means[slot, output] += weight[row] * errors[row, output]
    for row in range(len(cell)):
        slot = cell[row] + (part[row] > 0.5)
        for output in range(errors.shape[1]):
            score = weight[row] * (errors[row, output] - means[slot, output] / result[1, slot])
            result[2, slot] += score * score / count[row]
    return result


@kernel
def crosses(
    design: Floats, width: int, weight: Floats, cell: Integers, part: Floats, size: int, factors: Floats
) -> tuple[Floats, Floats]:
    """The weighted products of an axis's hats with each other, and with the first `width` columns of the design.

    The hats come in blocks of `size`, each multiplied by one of the `factors` (blocks, rows).
    """
    total = len(factors) * size
    own, cross = np.zeros((total, total)), np.zeros((total, width))
    for row in range(len(cell)):
        upper = np.float64(part[row])
        for block in range(len(factors)):
            scaled = weight[row] * factors[block, row]
            if scaled == 0:
                continue
            slot, below, above = block * size + cell[row], scaled * (1 - upper), scaled * upper
            for column in range(width):
                cross[slot, column] += below * design[row, column]
            if upper:
                for column in range(width):
                    cross[slot + 1, column] += above * design[row, column]
            for other in range(len(factors)):
                to, factor = other * size + cell[row], factors[other, row]
                own[slot, to] += below * factor * (1 - upper)
                own[slot, to + 1] += below * factor * upper
                own[slot + 1, to] += above * factor * (1 - upper)
                own[slot + 1, to + 1] += above * factor * upper
    return own, cross


@kernel
def conditioned(own: Floats, cross: Floats, gram: Floats, given: Integers, ridges: Floats, n_outputs: int) -> Floats:
    """The Gram matrix of some new columns and then the targets, once the columns `given` are regressed out of both.

    The targets are the first columns of `gram`, and `cross` has the new columns' products with all of its columns.
    """
    n_given, n_new = len(given), len(own)
    size = n_new + n_outputs
    rows, result = np.empty((n_given, n_given + size)), np.empty((size, size))
    for i in range(n_given):
        for j in range(n_given):
            rows[i, j] = gram[given[i], given[j]]
        rows[i, i] += ridges[given[i]]
        for j in range(size):
            rows[i, n_given + j] = cross[j, given[i]] if j < n_new else gram[j - n_new, given[i]]
    for i in range(size):
        for j in range(i, size):
            result[i, j] = own[i, j] if j < n_new else cross[i, j - n_new] if i < n_new else gram[i - n_new, j - n_new]
    for pivot in range(n_given):
        line = rows[pivot]
        if not line[pivot] > 0:
            continue
        for i in range(pivot + 1, n_given + size):
            factor = line[i] / line[pivot]
            target, source = (rows[i, i:] if i < n_given else result[i - n_given, i - n_given :]), line[i:]
            for j in range(len(source)):
                target[j] -= factor * source[j]
    for i in range(size):
        for j in range(i):
            result[i, j] = result[j, i]
    return result


@kernel
def promises(
    cells: Integers, sizes: Integers, is_sorted: Flags, weight: Floats, errors: Floats, noise: float
) -> Floats:
    """About what each axis could gain on its own: by the best single step, or by all levels beyond their noise."""
    result, amounts = np.zeros(len(sizes)), np.empty((max(sizes) + 1, 1 + errors.shape[1]))
    for axis in range(len(sizes)):
        amounts[:] = 0.0
        for row in range(len(weight)):
            amounts[cells[axis, row], 0] += weight[row]
        for output in range(errors.shape[1]):
            for row in range(len(weight)):
                amounts[cells[axis, row], 1 + output] += weight[row] * errors[row, output]
        total, best, levels = amounts[:, 0].sum(), 0.0, 0.0
        for slot in range(sizes[axis] + 1):
            alone = onward = 0.0
            own = amounts[slot, 0]
            for layer in range(amounts.shape[1]):
                alone += (layer > 0) * amounts[slot, layer] ** 2
                amounts[slot, layer] += amounts[slot - 1, layer] if slot else 0.0
                onward += (layer > 0) * amounts[slot, layer] ** 2
            levels += alone / own - noise if own else 0.0
            below = amounts[slot, 0]
            if 0 < below < (1 - 1e-9) * total:
                best = max(best, onward / (below * (1 - below / total)), alone / own / 2 if own else 0.0)
        result[axis] = max(levels, best * (not is_sorted[axis] or sizes[axis] == 2))
    return result
