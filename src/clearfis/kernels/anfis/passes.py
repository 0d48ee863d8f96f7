"""The forward and backward passes of a Sugeno system with one smooth set for each rule and input.

Rows come in blocks: `x` is (blocks, inputs, BLOCK), `y` is (blocks, outputs, BLOCK) and `weight` is (blocks, BLOCK),
padded with rows of weight 0. The row loop is always innermost, so that it vectorises.

`sets` is (3, rules, inputs): centre, width and a bell's slope. An infinite width makes a rule ignore an
input. `shares` is (blocks, rules, BLOCK): each rule's share of a row's total firing strength.
`conclusions` is (outputs, rules, 1 + k): a constant, then slopes on the first k inputs.

The `single_` kernels serve the default case, Cauchy sets, in single precision and three inputs at a time.
They need x in [0, 1], centres within 500 of it and finite widths of at least 0.001. Every kernel adds up
the blocks in double precision.
"""

import math
from typing import Any

import numpy as np

from clearfis.arrays import Floats
from clearfis.kernels.anfis.blocks import BLOCK, aligned
from clearfis.kernels.jit import inlined, kernel

CAUCHY, GAUSSIAN, BELL = 0, 1, 2
# In single precision, this width stands in for an infinite one.
SINGLE_IGNORING = 3e4

# A set's denominator is at most this, and so many of them are multiplied before a logarithm is taken.
_LOG_HUGE, _BELLS_AT_ONCE, _CAUCHYS_AT_ONCE = 170.0, 4, 16
_LOG_2, _ROOT_HALF_BITS = math.log(2.0), 0x3FE6A09E667F3BCD
_EXP_SERIES = tuple(1.0 / math.factorial(k) for k in range(12))
_ATANH_SERIES = tuple(2.0 / k for k in range(1, 19, 2))
_HALF = BLOCK // 2
# Shares stay above this, so that their products are never subnormal, which is slow.
_LEAST_SINGLE_SHARE = np.float32(1e-15)
_LEAST_LOG_SHARE = -200.0


@inlined
def _four_terms(series: Any, first: int, x: float) -> float:
    """Four terms of a power series. Such pieces need not wait for each other, as the steps of Horner's rule do."""
    return (series[first] + x * series[first + 1]) + x * x * (series[first + 2] + x * series[first + 3])


@inlined
def _exp(value: float) -> float:
    """For values within 700 of 0. The library's is as exact, but a loop that calls it does not vectorise."""
    twos = np.floor(value * (1 / _LOG_2) + 0.5)
    rest = value - twos * _LOG_2
    total = _four_terms(_EXP_SERIES, 0, rest) + rest**4 * (
        _four_terms(_EXP_SERIES, 4, rest) + rest**4 * _four_terms(_EXP_SERIES, 8, rest)
    )
    return total * np.int64((np.int64(np.int32(twos)) + 1023) << 52).view(np.float64)


@inlined
def _log(value: float) -> float:
    """For normal numbers above 0, as twos times a mantissa near 1."""
    bits = np.float64(value).view(np.int64)
    twos = np.int32((bits - _ROOT_HALF_BITS) >> 32) >> np.int32(20)
    mantissa = np.int64(bits - (np.int64(twos) << 52)).view(np.float64)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square, series = ratio * ratio, _ATANH_SERIES
    total = _four_terms(series, 0, square) + square**4 * (_four_terms(series, 4, square) + square**4 * series[8])
    return np.float64(np.int32(twos)) * _LOG_2 + total * ratio


@inlined
def _log_squares(values: Floats, center: float, inverse: float, out: Floats) -> None:
    for i in range(BLOCK):
        out[i] = _log(((values[i] - center) * inverse) ** 2 + 1e-300)


@inlined
def _power(log_square: float, slope: float) -> float:
    return _exp(min(max(slope * log_square, -_LOG_HUGE), _LOG_HUGE))


@kernel
def _log_strength(rows: Floats, sets: Floats, r: int, family: int, logs: Floats, work: Floats) -> None:
    product, log_squares, size = work[0], work[1], sets.shape[2]
    at_once = _BELLS_AT_ONCE if family == BELL else _CAUCHYS_AT_ONCE
    for i in range(BLOCK):
        logs[i], product[i] = 0.0, 1.0
    for j in range(size):
        center, inverse, slope = sets[0, r, j], 1.0 / sets[1, r, j], sets[2, r, j]
        if family == GAUSSIAN:
            for i in range(BLOCK):
                logs[i] -= 0.5 * ((rows[j, i] - center) * inverse) ** 2
            continue
        if family == CAUCHY:
            for i in range(BLOCK):
                product[i] *= 1.0 + min(((rows[j, i] - center) * inverse) ** 2, 1e18)
        elif inverse > 0.0:
            _log_squares(rows[j], center, inverse, log_squares)
            for i in range(BLOCK):
                product[i] *= 1.0 + _power(log_squares[i], slope)
        if j % at_once == at_once - 1 or j == size - 1:
            for i in range(BLOCK):
                logs[i], product[i] = logs[i] - _log(product[i]), 1.0


@kernel
def firing_shares(x: Floats, sets: Floats, family: int) -> Floats:
    n_blocks, n_rules = x.shape[0], sets.shape[1]
    shares = aligned(x, n_blocks * n_rules).reshape(n_blocks, n_rules, BLOCK)
    top, total, work = aligned(x, 1)[0], aligned(x, 1)[0], aligned(x, 2)
    for block in range(n_blocks):
        logs = shares[block]
        for i in range(BLOCK):
            top[i], total[i] = -np.inf, 0.0
        for r in range(n_rules):
            _log_strength(x[block], sets, r, family, logs[r], work)
            for i in range(BLOCK):
                top[i] = max(top[i], logs[r, i])
        for r in range(n_rules):
            for i in range(BLOCK):
                logs[r, i] = _exp(max(logs[r, i] - top[i], _LEAST_LOG_SHARE))
                total[i] += logs[r, i]
        for i in range(BLOCK):
            total[i] = 1.0 / total[i]
        for r in range(n_rules):
            for i in range(BLOCK):
                logs[r, i] *= total[i]
    return shares


@kernel
def _triple(sets: Floats, rule: int, first: int, offset: int) -> tuple[int, np.float32, np.float32]:
    """The input, centre and squared width of one of three inputs; past the last, a set too wide to matter."""
    j = first + offset
    if j < sets.shape[2]:
        return j, np.float32(sets[0, rule, j]), np.float32(sets[1, rule, j] ** 2)
    return first, np.float32(0.0), np.float32(SINGLE_IGNORING**2)


@kernel
def _move_exponents(bits: Any, exponents: Any, rule: int) -> None:
    for i in range(BLOCK):
        exponents[rule, i] += (bits[rule, i] >> 23) - 127
        bits[rule, i] = (bits[rule, i] & 0x007FFFFF) | 0x3F800000


@kernel
def single_cauchy_shares(x: Any, sets: Floats) -> Any:
    """`firing_shares` with no logarithm: a product that might overflow hands its exponent to an integer."""
    n_blocks, n_rules, one = x.shape[0], sets.shape[1], np.float32(1.0)
    shares = aligned(x, n_blocks * n_rules).reshape(n_blocks, n_rules, BLOCK)
    product, total = aligned(x, n_rules), aligned(x, 1)[0]
    bits, exponents = product.view(np.int32), np.zeros((n_rules, BLOCK), np.int32)
    n_triples = (sets.shape[2] + 2) // 3
    scales, crowded = np.ones((n_rules, n_triples)), np.zeros((n_rules, n_triples), np.bool_)
    any_crowded = False
    for r in range(n_rules):
        bound = 1.0
        for t in range(n_triples):
            most = 1.0
            for offset in range(3):
                _, center, square = _triple(sets, r, 3 * t, offset)
                scales[r, t] /= square
                most *= 1.0 + float((abs(center - 0.5) + 0.5) ** 2 / square)
            crowded[r, t] = bound * most > 1e36
            bound = (2.0 if crowded[r, t] else bound) * most
            any_crowded |= crowded[r, t]
    for block in range(n_blocks):
        for r in range(n_rules):
            for i in range(BLOCK):
                product[r, i] = one
            for t in range(n_triples):
                if crowded[r, t]:
                    _move_exponents(bits, exponents, r)
                j0, c0, w0 = _triple(sets, r, 3 * t, 0)
                j1, c1, w1 = _triple(sets, r, 3 * t, 1)
                j2, c2, w2 = _triple(sets, r, 3 * t, 2)
                scale = np.float32(scales[r, t])
                for i in range(BLOCK):
                    d0, d1, d2 = x[block, j0, i] - c0, x[block, j1, i] - c1, x[block, j2, i] - c2
                    # The max stops the compiler from regrouping the factors into one that overflows.
                    product[r, i] *= max((w0 + d0 * d0) * (w1 + d1 * d1) * (w2 + d2 * d2) * scale, one)
        if any_crowded:
            for r in range(n_rules):
                _move_exponents(bits, exponents, r)
            for i in range(BLOCK):
                least = exponents[0, i]
                for r in range(1, n_rules):
                    least = min(least, exponents[r, i])
                for r in range(n_rules):
                    bits[r, i] += min(exponents[r, i] - least, 100) << 23
                    exponents[r, i] = 0
        for i in range(BLOCK):
            total[i] = 0
        for r in range(n_rules):
            for i in range(BLOCK):
                product[r, i] = one / product[r, i]
                total[i] += product[r, i]
        for i in range(BLOCK):
            total[i] = one / total[i]
        for r in range(n_rules):
            for i in range(BLOCK):
                shares[block, r, i] = max(product[r, i] * total[i], _LEAST_SINGLE_SHARE)
    return shares


@kernel
def _conclude(x: Any, shares: Any, block: int, conclusions: Floats, said: Any, prediction: Any) -> None:
    for i in range(BLOCK):
        prediction[i] = 0
    for r in range(conclusions.shape[0]):
        constant = x.dtype.type(conclusions[r, 0])
        for i in range(BLOCK):
            said[r, i] = constant
        for j in range(conclusions.shape[1] - 1):
            slope = x.dtype.type(conclusions[r, j + 1])
            for i in range(BLOCK):
                said[r, i] += slope * x[block, j, i]
        for i in range(BLOCK):
            prediction[i] += shares[block, r, i] * said[r, i]


@kernel
def squared_error(x: Any, y: Any, weight: Any, shares: Any, conclusions: Floats) -> float:
    """The weighted sum of squared errors."""
    said, prediction = aligned(x, shares.shape[1]), aligned(x, 1)[0]
    total = 0.0
    for block in range(x.shape[0]):
        for o in range(y.shape[1]):
            _conclude(x, shares, block, conclusions[o], said, prediction)
            for i in range(BLOCK):
                error = prediction[i] - y[block, o, i]
                total += weight[block, i] * error * error
    return total


@kernel
def _derivatives(
    x: Any, y: Any, weight: Any, shares: Any, block: int, conclusions: Floats, price: Floats, out: Any
) -> None:
    """The derivative of each row's loss by each rule's log strength. `out` has as many spare rows, and two."""
    n_rules = shares.shape[1]
    said, prediction, paid = out[n_rules : 2 * n_rules], out[2 * n_rules], out[2 * n_rules + 1]
    for i in range(BLOCK):
        paid[i] = 0
    for r in range(n_rules):
        own = x.dtype.type(price[r])
        if own != 0:
            for i in range(BLOCK):
                paid[i] += own * shares[block, r, i]
    for r in range(n_rules):
        own = x.dtype.type(price[r])
        for i in range(BLOCK):
            out[r, i] = weight[block, i] * shares[block, r, i] * (own - paid[i])
    for o in range(y.shape[1]):
        _conclude(x, shares, block, conclusions[o], said, prediction)
        for r in range(n_rules):
            for i in range(BLOCK):
                error = prediction[i] - y[block, o, i]
                out[r, i] += weight[block, i] * shares[block, r, i] * (error + error) * (said[r, i] - prediction[i])


@kernel
def gradient(
    x: Floats,
    y: Floats,
    weight: Floats,
    shares: Floats,
    conclusions: Floats,
    price: Floats,
    sets: Floats,
    family: int,
) -> Floats:
    """The gradient by `sets` of the weighted sum over rows of: squared error + shares . price."""
    result, log_squares, powers = np.zeros(sets.shape), aligned(x, 1)[0], aligned(x, 1)[0]
    by_log = aligned(x, 2 * sets.shape[1] + 2)
    for block in range(x.shape[0]):
        _derivatives(x, y, weight, shares, block, conclusions, price, by_log)
        for r in range(sets.shape[1]):
            for j in range(sets.shape[2]):
                center, inverse, slope = sets[0, r, j], 1.0 / sets[1, r, j], sets[2, r, j]
                by_center = by_width = by_slope = 0.0
                if family == GAUSSIAN:
                    for i in range(BLOCK):
                        z = (x[block, j, i] - center) * inverse
                        by_center += by_log[r, i] * z
                        by_width += by_log[r, i] * z * z
                elif family == CAUCHY:
                    # Two rows share one division.
                    for i in range(_HALF):
                        z, v = (x[block, j, i] - center) * inverse, (x[block, j, i + _HALF] - center) * inverse
                        over_both = 2.0 / ((1.0 + z * z) * (1.0 + v * v))
                        part = by_log[r, i] * z * (1.0 + v * v) * over_both
                        other = by_log[r, i + _HALF] * v * (1.0 + z * z) * over_both
                        by_center += part + other
                        by_width += part * z + other * v
                elif inverse > 0.0:
                    _log_squares(x[block, j], center, inverse, log_squares)
                    for i in range(BLOCK):
                        powers[i] = _power(log_squares[i], slope)
                    for i in range(BLOCK):
                        z = (x[block, j, i] - center) * inverse
                        part = by_log[r, i] * powers[i] * z / ((1.0 + powers[i]) * z * z + 1e-300)
                        by_center += 2.0 * slope * part
                        by_width += 2.0 * slope * part * z
                        by_slope -= part * z * log_squares[i]
                result[0, r, j] += by_center * inverse
                result[1, r, j] += by_width * inverse
                result[2, r, j] += by_slope
    return result


@kernel
def single_cauchy_gradient(
    x: Any, y: Any, weight: Any, shares: Any, conclusions: Floats, price: Floats, sets: Floats
) -> Floats:
    """`gradient` with one division for three inputs."""
    n_rules, n_inputs = sets.shape[1], sets.shape[2]
    sums, totals = np.zeros((2, n_rules, n_inputs + 2)), np.zeros(n_rules)
    by_log = aligned(x, 2 * n_rules + 2)
    for block in range(x.shape[0]):
        _derivatives(x, y, weight, shares, block, conclusions, price, by_log)
        for r in range(n_rules):
            by_rule = np.float32(0.0)
            for i in range(BLOCK):
                by_rule += by_log[r, i]
            totals[r] += by_rule
            for first in range(0, n_inputs, 3):
                j0, c0, w0 = _triple(sets, r, first, 0)
                j1, c1, w1 = _triple(sets, r, first, 1)
                j2, c2, w2 = _triple(sets, r, first, 2)
                a0 = a1 = a2 = b0 = b1 = b2 = np.float32(0.0)
                for i in range(BLOCK):
                    d0, d1, d2 = x[block, j0, i] - c0, x[block, j1, i] - c1, x[block, j2, i] - c2
                    t0, t1, t2 = w0 + d0 * d0, w1 + d1 * d1, w2 + d2 * d2
                    over_all = by_log[r, i] / (t0 * t1 * t2)
                    q0, q1, q2 = over_all * t2 * t1, over_all * t2 * t0, over_all * (t0 * t1)
                    a0, a1, a2 = a0 + q0 * d0, a1 + q1 * d1, a2 + q2 * d2
                    b0, b1, b2 = b0 + q0, b1 + q1, b2 + q2
                for offset, (a, b) in enumerate(((a0, b0), (a1, b1), (a2, b2))):
                    sums[0, r, first + offset] += a
                    sums[1, r, first + offset] += b
    result = np.zeros(sets.shape)
    for r in range(n_rules):
        for j in range(n_inputs):
            result[0, r, j] = 2.0 * sums[0, r, j]
            # d^2 / t is 1 - width^2 / t, which spares the loop a multiplication.
            result[1, r, j] = 2.0 * (totals[r] / sets[1, r, j] - sets[1, r, j] * sums[1, r, j])
    return result
