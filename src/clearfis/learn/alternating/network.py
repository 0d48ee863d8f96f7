"""The error of a rule base as a function of its sets, with the conclusions solved for.

`sets` is (3, terms, inputs): the centres, widths and bell slopes of each input's terms, in the unit cube.
"""

from dataclasses import dataclass

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels import anfis
from clearfis.learn.alternating.space import Blocks
from clearfis.learn.rows import Rows


def _weight(part: Blocks) -> float:
    return float(part.weight.sum())


def _normal_equations(part: Blocks, sets: Floats, family: int, n_slopes: int) -> Floats:
    return anfis.normal_equations(*part, sets, family, n_slopes)


def _squared_error(part: Blocks, sets: Floats, family: int, conclusions: Floats) -> float:
    return anfis.squared_error(*part, sets, family, conclusions)


def _error_gradient(part: Blocks, sets: Floats, family: int, conclusions: Floats) -> Floats:
    return anfis.error_gradient(*part, sets, family, conclusions)


def _listed(part: Blocks) -> list[Blocks]:
    return [part]


class Part:
    """Some of the training rows, in blocks."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.weight: float = rows.sum(_weight)


@dataclass(frozen=True)
class Network:
    """`term_of[rule, input]` is the term that a rule asks for, or -1; None gives each rule its own terms.

    Ridge regression pulls the conclusions, shape (rules, 1 + slopes), toward `prior`.
    """

    family: int
    prior: Floats
    term_of: Integers | None = None

    def rule_sets(self, sets: Floats) -> Floats:
        """The sets as the kernels take them."""
        sets = sets.copy()
        sets[1] = 1 / sets[1]
        if self.term_of is None:
            return sets
        return np.ascontiguousarray(
            np.take_along_axis(sets, self.term_of[None], axis=1) * (self.term_of >= 0)
        )

    def solve(self, part: Part, sets: Floats, ridge: float) -> tuple[Floats, float]:
        """The conclusions that minimise mean squared error plus `ridge` times their distance from the prior.

        Returns them with that mean squared error.
        """
        if self.prior.size > max(part.weight, anfis.BLOCK):
            return self._solve_by_rows(part, sets, ridge)
        n_slopes = self.prior.shape[1] - 1
        gram = part.rows.sum(_normal_equations, self.rule_sets(sets), self.family, n_slopes) / part.weight
        square, moment, prior = gram[:-1, :-1], gram[-1, :-1], self.prior.ravel()
        solution = np.linalg.solve(square + ridge * np.eye(len(prior)), moment + ridge * prior)
        error = gram[-1, -1] + solution @ (square @ solution - 2 * moment)
        return solution.reshape(self.prior.shape), max(float(error), 0.0)

    def _solve_by_rows(self, part: Part, sets: Floats, ridge: float) -> tuple[Floats, float]:
        """The same solution through a rows x rows system, for when there are fewer rows than unknowns."""
        x, y, weight = (np.concatenate(arrays) for arrays in zip(*part.rows.sum(_listed), strict=True))
        real = weight > 0
        root = np.sqrt(weight[real] / part.weight)
        shares = anfis.firing_shares(x, self.rule_sets(sets), self.family).transpose(0, 2, 1)[real]
        shares *= root[:, None]
        linear = np.column_stack(
            [np.ones(len(root)), x.transpose(0, 2, 1)[real][:, : self.prior.shape[1] - 1]]
        )
        residual = root * y[real] - ((shares @ self.prior) * linear).sum(axis=1)
        inner = (shares @ shares.T) * (linear @ linear.T)
        dual = np.linalg.solve(inner + ridge * np.eye(len(root)), residual)
        return self.prior + shares.T @ (dual[:, None] * linear), float(ridge**2 * (dual @ dual))

    def error(self, part: Part, sets: Floats, conclusions: Floats) -> float:
        return part.rows.sum(_squared_error, self.rule_sets(sets), self.family, conclusions) / part.weight

    def gradient(self, part: Part, sets: Floats, conclusions: Floats) -> Floats:
        """The gradient of `error` by `sets`."""
        by_rule = part.rows.sum(_error_gradient, self.rule_sets(sets), self.family, conclusions) / part.weight
        if self.term_of is None:
            return by_rule
        by_term = np.zeros_like(sets)
        np.add.at(by_term, (slice(None), self.term_of, np.arange(sets.shape[2])), by_rule)
        return by_term
