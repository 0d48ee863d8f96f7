"""The forward and backward passes of a Sugeno system with one smooth set for each rule and input.

Rows come in blocks: `x` is (blocks, inputs, BLOCK), and `y` and `weight` are (blocks, BLOCK), padded with
rows of weight 0. The row loop is always innermost, so that it vectorises.

`sets` is (3, rules, inputs): centre, 1 / width, and a bell's slope. An inverse width of 0 means that the
rule ignores the input. `conclusions` is (rules, 1 + k): a constant, then slopes on the first k inputs.
"""

import numpy as np

from clearfis.arrays import Floats
from clearfis.kernels.jit import kernel

BLOCK = 256
CAUCHY, GAUSSIAN, BELL = 0, 1, 2

# So many Cauchy factors can be multiplied before the product has to move into a logarithm.
_SAFE_FACTORS = 32
_HUGE = 1e300
_LOOPS_BEAT_BLAS = 12


@kernel
def _cauchy_denominator(x: Floats, sets: Floats, rule: int, first: int, last: int, out: Floats) -> None:
    for i in range(BLOCK):
        out[i] = 1.0
    for j in range(first, last):
        center, inverse = sets[0, rule, j], sets[1, rule, j]
        for i in range(BLOCK):
            z = (x[j, i] - center) * inverse
            out[i] *= 1.0 + z * z


@kernel
def _log_strength(x: Floats, sets: Floats, family: int, rule: int, out: Floats, scratch: Floats) -> None:
    n_inputs = x.shape[0]
    for i in range(BLOCK):
        out[i] = 0.0
    if family == CAUCHY:
        for first in range(0, n_inputs, _SAFE_FACTORS):
            _cauchy_denominator(x, sets, rule, first, min(first + _SAFE_FACTORS, n_inputs), scratch)
            for i in range(BLOCK):
                out[i] -= np.log(min(scratch[i], _HUGE))
        return
    for j in range(n_inputs):
        center, inverse, slope = sets[0, rule, j], sets[1, rule, j], sets[2, rule, j]
        if family == GAUSSIAN:
            for i in range(BLOCK):
                z = (x[j, i] - center) * inverse
                out[i] -= 0.5 * z * z
        elif inverse > 0.0:
            for i in range(BLOCK):
                z = (x[j, i] - center) * inverse
                out[i] -= np.log1p(min((z * z) ** slope, _HUGE))


@kernel
def _fire(x: Floats, sets: Floats, family: int, shares: Floats, scratch: Floats) -> None:
    """Fill `shares` (rules, BLOCK) with each rule's share of the total firing strength."""
    n_rules, n_inputs = sets.shape[1], sets.shape[2]
    if family == CAUCHY and n_inputs <= _SAFE_FACTORS:
        for r in range(n_rules):
            _cauchy_denominator(x, sets, r, 0, n_inputs, scratch)
            for i in range(BLOCK):
                shares[r, i] = 1.0 / min(scratch[i], _HUGE)
    else:
        for r in range(n_rules):
            _log_strength(x, sets, family, r, shares[r], scratch)
        for i in range(BLOCK):
            scratch[i] = shares[0, i]
        for r in range(1, n_rules):
            for i in range(BLOCK):
                scratch[i] = max(scratch[i], shares[r, i])
        for r in range(n_rules):
            for i in range(BLOCK):
                # The floor keeps later products clear of subnormal numbers, which are slow.
                shares[r, i] = np.exp(max(shares[r, i] - scratch[i], -200.0))
    for i in range(BLOCK):
        scratch[i] = 0.0
    for r in range(n_rules):
        for i in range(BLOCK):
            scratch[i] += shares[r, i]
    for i in range(BLOCK):
        scratch[i] = 1.0 / scratch[i]
    for r in range(n_rules):
        for i in range(BLOCK):
            shares[r, i] *= scratch[i]


@kernel
def _conclude(x: Floats, conclusions: Floats, shares: Floats, said: Floats, prediction: Floats) -> None:
    for i in range(BLOCK):
        prediction[i] = 0.0
    for r in range(conclusions.shape[0]):
        constant = conclusions[r, 0]
        for i in range(BLOCK):
            said[r, i] = constant
        for j in range(conclusions.shape[1] - 1):
            slope = conclusions[r, j + 1]
            for i in range(BLOCK):
                said[r, i] += slope * x[j, i]
        for i in range(BLOCK):
            prediction[i] += shares[r, i] * said[r, i]


@kernel
def firing_shares(x: Floats, sets: Floats, family: int) -> Floats:
    """Shape (blocks, rules, BLOCK)."""
    shares = np.empty((x.shape[0], sets.shape[1], BLOCK))
    scratch = np.empty(BLOCK)
    for block in range(x.shape[0]):
        _fire(x[block], sets, family, shares[block], scratch)
    return shares


@kernel
def normal_equations(
    x: Floats, y: Floats, weight: Floats, sets: Floats, family: int, n_slopes: int
) -> Floats:
    """The weighted Gram matrix of the conclusions' design, with the target as its last column."""
    n_rules = sets.shape[1]
    size = n_rules * (1 + n_slopes) + 1
    gram = np.zeros((size, size))
    design, scratch = np.empty((size, BLOCK)), np.empty(BLOCK)
    shares = design[:n_rules] if n_slopes == 0 else np.empty((n_rules, BLOCK))
    for block in range(x.shape[0]):
        _fire(x[block], sets, family, shares, scratch)
        for i in range(BLOCK):
            design[size - 1, i] = y[block, i]
        if n_slopes:
            for r in range(n_rules):
                row = r * (1 + n_slopes)
                for i in range(BLOCK):
                    design[row, i] = shares[r, i]
                for j in range(n_slopes):
                    for i in range(BLOCK):
                        design[row + 1 + j, i] = shares[r, i] * x[block, j, i]
        if size > _LOOPS_BEAT_BLAS:
            for i in range(BLOCK):
                scratch[i] = np.sqrt(weight[block, i])
            for a in range(size):
                for i in range(BLOCK):
                    design[a, i] *= scratch[i]
            product = np.dot(design, design.T)
            for a in range(size):
                for b in range(a + 1):
                    gram[a, b] += product[a, b]
            continue
        for a in range(size):
            for b in range(a + 1):
                total = 0.0
                for i in range(BLOCK):
                    total += weight[block, i] * design[a, i] * design[b, i]
                gram[a, b] += total
    for a in range(size):
        for b in range(a):
            gram[b, a] = gram[a, b]
    return gram


@kernel
def squared_error(
    x: Floats, y: Floats, weight: Floats, sets: Floats, family: int, conclusions: Floats
) -> float:
    """The weighted sum of squared errors."""
    shares, said = np.empty((sets.shape[1], BLOCK)), np.empty((sets.shape[1], BLOCK))
    prediction = np.empty(BLOCK)
    total = 0.0
    for block in range(x.shape[0]):
        _fire(x[block], sets, family, shares, prediction)
        _conclude(x[block], conclusions, shares, said, prediction)
        for i in range(BLOCK):
            total += weight[block, i] * (prediction[i] - y[block, i]) ** 2
    return total


@kernel
def error_gradient(
    x: Floats, y: Floats, weight: Floats, sets: Floats, family: int, conclusions: Floats
) -> Floats:
    """The gradient of `squared_error` by centre, width and slope, shape (3, rules, inputs)."""
    n_rules, n_inputs = sets.shape[1], sets.shape[2]
    gradient = np.zeros((3, n_rules, n_inputs))
    shares, said = np.empty((n_rules, BLOCK)), np.empty((n_rules, BLOCK))
    prediction, pull = np.empty(BLOCK), np.empty(BLOCK)
    for block in range(x.shape[0]):
        rows = x[block]
        _fire(rows, sets, family, shares, prediction)
        _conclude(rows, conclusions, shares, said, prediction)
        for r in range(n_rules):
            # The derivative of each row's error by the logarithm of this rule's strength.
            for i in range(BLOCK):
                error = 2.0 * weight[block, i] * (prediction[i] - y[block, i])
                pull[i] = error * shares[r, i] * (said[r, i] - prediction[i])
            for j in range(n_inputs):
                center, inverse, slope = sets[0, r, j], sets[1, r, j], sets[2, r, j]
                by_center = by_width = by_slope = 0.0
                if family == CAUCHY:
                    for i in range(BLOCK):
                        z = (rows[j, i] - center) * inverse
                        part = pull[i] * z / (1.0 + z * z)
                        by_center += part
                        by_width += part * z
                    inverse *= 2.0
                elif family == GAUSSIAN:
                    for i in range(BLOCK):
                        z = (rows[j, i] - center) * inverse
                        part = pull[i] * z
                        by_center += part
                        by_width += part * z
                else:
                    for i in range(BLOCK):
                        z = (rows[j, i] - center) * inverse
                        if z * z > 0.0:
                            log_square = np.log(z * z)
                            part = pull[i] / (1.0 + np.exp(-slope * log_square))
                            by_center += part / z
                            by_width += part
                            by_slope -= part * log_square
                    inverse *= 2.0 * slope
                gradient[0, r, j] += by_center * inverse
                gradient[1, r, j] += by_width * inverse
                gradient[2, r, j] += by_slope
    return gradient
