"""Choosing among given rules by stepwise regression."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from clearfis.arrays import Floats
from clearfis.kernels.stepwise import Candidates, stepwise
from clearfis.learn.compact.axes import Gaps
from clearfis.learn.compact.premises import Layout, Premise
from clearfis.learn.compact.problem import Fit, Limits, Problem


class Pool:
    """Rules to choose from. The `charges`, in units of deviance, come off their gains, and `discounts` multiply."""

    def __init__(
        self,
        problem: Problem,
        rules: Sequence[Premise],
        *,
        charges: Floats | float = 0.0,
        discounts: Floats | float = 1.0,
    ) -> None:
        self._problem, self._rules = problem, rules
        self._position = {rule: index for index, rule in enumerate(rules)}
        self._layout = Layout(rules)
        self._design = self._layout.design(problem.points.x)
        self._charges, self._discounts = charges, discounts * np.ones(len(rules))
        self._signs = np.array(problem.signs(rules))
        self._costs, self._lengths = np.array([*map(problem.cost, rules)]), (self._layout.slots >= 0).sum(axis=1)
        # An expert's terms, and "is missing", do not count against the limit on terms.
        is_learned = np.array([not isinstance(axis, Gaps) and not axis.variable.terms for axis in problem.axes])
        self._inputs = np.where(is_learned[self._layout.axes], self._layout.axes, -1)
        self._weight, self._gram = np.empty(0), np.empty(0)

    def improved(self, fit: Fit, limits: Limits, price: float = 0.0) -> Fit:
        """After swapping rules for better ones, and adding more up to the limits.

        With a `price`, each condition costs that share of the deviance, and only rules that are worth it are kept.
        """
        present = np.array([self._position[rule] for rule in fit.rules], dtype=np.int64)
        design = self._design[np.append(0, 1 + present)]
        here = self._problem.linearised(fit, design)
        ridge, least_variance, least_novelty = here.bounds
        gram = self._gram_for(here.weight)
        candidates = Candidates(
            cost=fit.dispersion * self._costs + self._charges + price * fit.deviance * self._lengths,
            discount=self._discounts,
            least_residual=np.where(gram.diagonal() > least_variance, least_novelty * gram.diagonal(), np.inf),
            signs=self._signs,
            conditions=self._layout.slots,
            inputs=self._inputs,
        )
        # The gradient's own mean is the baseline's to take up.
        gradient = here.gradient - np.outer(here.gradient.sum(axis=1), here.weight / here.weight.sum())
        right_sides = gram[:, present] @ here.effects[:, 1:].T - np.dot(self._design[1:], gradient.T)
        least_change = 0.5 * fit.dispersion + 1e-9 * self._problem.baseline.deviance
        chosen = stepwise(gram, right_sides, ridge, present, candidates, limits[:3], least_change, price > 0)
        new_design = self._design[np.append(True, chosen)]
        # Newton's method starts from the effects that come closest to the present predictions.
        products = np.dot(new_design, new_design.T) + 1e-6 * np.eye(len(new_design))
        start = np.linalg.solve(products, np.dot(new_design, design.T) @ fit.effects.T).T
        return self._problem.fitted(replace(fit, rules=tuple(compress(self._rules, chosen)), effects=start), new_design)

    def _gram_for(self, weight: Floats) -> Floats:
        """The weighted products of the centred strengths. Under squared error the weights never change."""
        if not np.array_equal(weight, self._weight):
            scaled = self._design * np.sqrt(weight)
            products = np.dot(scaled, scaled.T)
            self._weight, self._gram = (
                weight,
                products[1:, 1:] - np.outer(products[0, 1:], products[0, 1:] / products[0, 0]),
            )
        return self._gram
