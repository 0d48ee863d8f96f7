"""The normal equations for a Sugeno system's conclusions. The arrays are as in `anfis`."""

from functools import cache
from typing import Any

import numpy as np

from clearfis.arrays import Floats
from clearfis.kernels.anfis.blocks import BLOCK, aligned
from clearfis.kernels.jit import kernel

_MOST_FOR_PAIRS = 32
_LOOPS_BEAT_BLAS = 12


@kernel
def normal_equations(x: Any, y: Any, weight: Any, shares: Any, n_slopes: int) -> Floats:
    """The weighted Gram matrix of the conclusions' design, with the targets as its last columns."""
    n_rules, n_outputs = shares.shape[1], y.shape[1]
    size = n_rules * (1 + n_slopes) + n_outputs
    gram = np.zeros((size, size))
    design, root = aligned(x, size), aligned(x, 1)[0]
    for block in range(x.shape[0]):
        for i in range(BLOCK):
            root[i] = np.sqrt(weight[block, i])
        for o in range(n_outputs):
            for i in range(BLOCK):
                design[size - n_outputs + o, i] = root[i] * y[block, o, i]
        for r in range(n_rules):
            row = r * (1 + n_slopes)
            for i in range(BLOCK):
                design[row, i] = root[i] * shares[block, r, i]
            for j in range(n_slopes):
                for i in range(BLOCK):
                    design[row + 1 + j, i] = root[i] * shares[block, r, i] * x[block, j, i]
        if size > _LOOPS_BEAT_BLAS:
            product = np.dot(design, design.T)
            for a in range(size):
                for b in range(a + 1):
                    gram[a, b] += product[a, b]
            continue
        for a in range(size):
            for b in range(a + 1):
                total = x.dtype.type(0)
                for i in range(BLOCK):
                    total += design[a, i] * design[b, i]
                gram[a, b] += total
    for a in range(size):
        for b in range(a):
            gram[b, a] = gram[a, b]
    return gram


def gram_of(x: Any, y: Any, weight: Any, shares: Any, n_slopes: int) -> Floats:
    """`normal_equations`, by the quicker way."""
    if not n_slopes or shares.shape[1] > _MOST_FOR_PAIRS:
        return normal_equations(x, y, weight, shares, n_slopes)
    summed = _pair_sums if n_slopes < _MOST_FOR_PAIRS else _wide_pair_sums
    sums, width = summed(x, y, weight, shares, n_slopes), 1 + n_slopes
    by_rules, by_columns = _pair_numbers(shares.shape[1]), _pair_numbers(width + y.shape[1])
    whole = sums[by_rules[:, None, :, None], by_columns[None, :, None, :]]
    # The shares add up to 1, so summing over one rule of a pair leaves the other's own share.
    square = whole[:, :width, :, :width].reshape(shares.shape[1] * width, -1)
    moments = whole[:, :width, :, width:].sum(axis=2).reshape(len(square), -1)
    return np.vstack(
        [np.hstack([square, moments]), np.hstack([moments.T, whole[:, width:, :, width:].sum(axis=(0, 2))])]
    )


@cache
def _pair_numbers(count: int) -> Any:
    larger, smaller = (extreme.outer(np.arange(count), np.arange(count)) for extreme in (np.maximum, np.minimum))
    return larger * (larger + 1) // 2 + smaller


@kernel
def _pair_sums(x: Floats, y: Floats, weight: Floats, shares: Floats, n_slopes: int) -> Floats:
    """For each pair of rules and each pair of the columns 1, inputs and targets, the weighted sum of their product.

    The Gram matrix holds each of these up to four times.
    """
    n_rules, n_columns = shares.shape[1], 1 + n_slopes + y.shape[1]
    rules, pairs = aligned(x, n_rules * (n_rules + 1) // 2), aligned(x, n_columns * (n_columns + 1) // 2)
    columns, sums = aligned(x, n_columns), np.zeros((len(rules), len(pairs)))
    for block in range(x.shape[0]):
        for i in range(BLOCK):
            columns[0, i] = 1.0
        for a in range(1, n_columns):
            source = x[block, a - 1] if a <= n_slopes else y[block, a - 1 - n_slopes]
            for i in range(BLOCK):
                columns[a, i] = source[i]
        for a in range(n_rules):
            for b in range(a + 1):
                row = rules[a * (a + 1) // 2 + b]
                for i in range(BLOCK):
                    row[i] = weight[block, i] * shares[block, a, i] * shares[block, b, i]
        for a in range(n_columns):
            for b in range(a + 1):
                row = pairs[a * (a + 1) // 2 + b]
                for i in range(BLOCK):
                    row[i] = columns[a, i] * columns[b, i]
        sums += np.dot(rules, pairs.T)
    return sums


def _wide_pair_sums(x: Floats, y: Floats, weight: Floats, shares: Floats, n_slopes: int) -> Floats:
    """As `_pair_sums`, where the pairs of columns would not fit the cache, by symmetric products."""
    columns = np.hstack(list(np.concatenate([np.ones_like(weight)[:, None], x[:, :n_slopes], y], axis=1)))
    roots, lower = np.sqrt(np.hstack(list(shares)) * np.sqrt(weight.ravel())), np.tril_indices(len(columns))
    scaled = (columns * (roots[a] * roots[b]) for a, b in zip(*np.tril_indices(len(roots)), strict=True))
    return np.array([(own @ own.T)[lower] for own in scaled], dtype=float)
