"""The error of a rule base as a function of its sets, with the conclusions solved for.

`sets` is (3, terms, inputs): the centres, widths and bell slopes of each input's terms, in the unit cube.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from clearfis.arrays import Floats, Integers
from clearfis.kernels.anfis import passes
from clearfis.kernels.anfis.annealing import settle
from clearfis.kernels.anfis.gram import gram_of
from clearfis.learn.anfis.space import Blocks
from clearfis.learn.rows import Rows

_QUICK_UNKNOWNS = 256
_BOUNDED_SWEEPS = 50


class _Fired(NamedTuple):
    """One shard after the forward pass."""

    blocks: Blocks
    shares: Floats
    gram: Floats


def _shares(blocks: Blocks, sets: Floats, family: int) -> Floats:
    if blocks.x.dtype == np.float32:
        return passes.single_cauchy_shares(blocks.x, sets)
    return passes.firing_shares(blocks.x, sets, family)


def _forward(blocks: Blocks, sets: Floats, family: int, n_slopes: int | None) -> _Fired:
    shares = _shares(blocks, sets, family)
    gram = np.empty(0) if n_slopes is None else gram_of(*blocks, shares, n_slopes)
    return _Fired(blocks, shares, gram)


def _backward(fired: _Fired, conclusions: Floats, price: Floats, sets: Floats, family: int) -> Floats:
    if fired.shares.dtype == np.float32:
        return passes.single_cauchy_gradient(*fired.blocks, fired.shares, conclusions, price, sets)
    return passes.gradient(*fired.blocks, fired.shares, conclusions, price, sets, family)


def _squared_error(blocks: Blocks, sets: Floats, family: int, conclusions: Floats) -> float:
    return passes.squared_error(*blocks, _shares(blocks, sets, family), conclusions)


def _weight(blocks: Blocks) -> float:
    return float(blocks.weight.sum(dtype=float))


def _gram(fired: _Fired) -> Floats:
    return fired.gram


def _listed(fired: _Fired) -> list[tuple[Floats, ...]]:
    return [(*fired.blocks, fired.shares)]


class Part:
    """Some of the training rows, in blocks."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.weight: float = rows.sum(_weight)


class Solution(NamedTuple):
    """The best conclusions for some sets, their mean squared error, and each rule's mean share."""

    conclusions: Floats
    error: float
    mean_shares: Floats
    fired: Rows


@dataclass(frozen=True)
class Network:
    """`term_of[rule, input]` is the term that a rule asks for, or -1; None gives each rule its own terms.

    Ridge regression pulls the conclusions, shape (outputs, rules, 1 + slopes), toward `prior`. Errors are the mean
    over the outputs. Constants that are bounded need no ridge: they stay in [0, 1], and for classes add up to 1.
    """

    family: int
    prior: Floats
    term_of: Integers | None = None
    is_bounded: bool = False
    are_classes: bool = False

    @property
    def precision(self) -> type:
        """Constants are well enough conditioned for single precision; slopes are not."""
        is_default = self.family == passes.CAUCHY and self.prior.shape[2] == 1
        return np.float32 if is_default and (self.term_of is None or self.is_bounded) else np.float64

    def _by_rule(self, sets: Floats) -> Floats:
        if self.term_of is None:
            return sets
        sets = np.ascontiguousarray(np.take_along_axis(sets, self.term_of[None], axis=1))
        sets[1, self.term_of < 0] = np.inf if self.precision is np.float64 else passes.SINGLE_IGNORING
        return sets

    def solve(self, part: Part, sets: Floats, ridge: float) -> Solution:
        """Minimise the mean squared error plus `ridge` times the squared distance from the prior."""
        width, prior = self.prior.shape[2], self.prior.reshape(len(self.prior), -1).T
        few_rows = len(prior) > max(part.weight, _QUICK_UNKNOWNS)
        fired = part.rows.map(_forward, self._by_rule(sets), self.family, None if few_rows else width - 1)
        if few_rows:
            return self._solve_by_rows(fired, part.weight, ridge)
        gram = fired.sum(_gram) / part.weight
        size = len(prior)
        square, moments = gram[:size, :size], gram[:size, size:]
        found = _ridge_solve(square, ridge, moments + ridge * prior)
        if self.is_bounded:
            found = found.copy()
            settle(square.copy(), moments.copy(), np.zeros(len(self.prior)), found, self.are_classes, _BOUNDED_SWEEPS)
        error = max(float(gram[size:, size:].trace() + np.vdot(found, square @ found - 2 * moments)), 0.0)
        conclusions = np.ascontiguousarray(found.T).reshape(self.prior.shape)
        return Solution(conclusions, error / len(conclusions), square[::width, ::width].sum(axis=0), fired)

    def _solve_by_rows(self, fired: Rows, total: float, ridge: float) -> Solution:
        """The same solution through a rows x rows system, for when there are fewer rows than unknowns."""
        x, y, weight, shares = (np.concatenate(arrays) for arrays in zip(*fired.sum(_listed), strict=True))
        real = weight > 0
        root = np.sqrt(weight[real] / total)
        shares = shares.transpose(0, 2, 1)[real] * root[:, None]
        sloped = x.transpose(0, 2, 1)[real][:, : self.prior.shape[2] - 1]
        linear = np.column_stack([np.ones(len(root)), sloped])
        residual = root[:, None] * y.transpose(0, 2, 1)[real] - ((shares @ self.prior) * linear).sum(axis=2).T
        dual = _ridge_solve((shares @ shares.T) * (linear @ linear.T), ridge, residual)
        conclusions = self.prior + shares.T @ (dual.T[:, :, None] * linear)
        return Solution(conclusions, float(ridge**2 * (dual**2).sum()) / len(conclusions), root @ shares, fired)

    def error(self, part: Part, sets: Floats, conclusions: Floats) -> float:
        total = part.rows.sum(_squared_error, self._by_rule(sets), self.family, conclusions)
        return total / part.weight / len(conclusions)

    def gradient(self, part: Part, sets: Floats, solution: Solution, price: Floats) -> Floats:
        """The gradient by `sets` of: mean squared error + mean shares . price."""
        arguments = solution.conclusions, price * len(self.prior), self._by_rule(sets), self.family
        by_rule = solution.fired.sum(_backward, *arguments) / (part.weight * len(self.prior))
        if self.term_of is None:
            return by_rule
        by_term = np.zeros_like(sets)
        rules, axes = np.nonzero(self.term_of >= 0)
        for total, values in zip(by_term, by_rule, strict=True):
            np.add.at(total, (self.term_of[rules, axes], axes), values[rules, axes])
        return by_term


def _ridge_solve(square: Floats, ridge: float, right: Floats) -> Floats:
    # LAPACK directly: on five unknowns NumPy's wrapper costs several times the solution itself.
    square = square.copy()
    square.flat[:: len(square) + 1] += ridge
    return lapack.dgesv(square.T, right, overwrite_a=True)[2]
