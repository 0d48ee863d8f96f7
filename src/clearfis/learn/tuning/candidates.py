"""The systems that a search may try, each as a point: the terms, and perhaps the rules' conclusions and weights."""

from typing import Any

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import rounded
from clearfis.errors import ClearfisError
from clearfis.learn.tuning import holding, steps
from clearfis.learn.tuning.holding import Pins
from clearfis.learn.tuning.limits import limits, peaks_within
from clearfis.learn.tuning.parameters import free_terms, with_terms
from clearfis.system import Constant, FuzzySystem, Is, Linear, Rule, monotonic
from clearfis.system.inference import level

# A weight runs from 0 to 1 over a step of this size, and a conclusion is rounded to this share of its output's span.
_WEIGHT_STEP, _ROUNDING = 0.5, 1e-3
# Meeting a pin may take a term so far past its limits, in ranges. They leave room for that.
_LEEWAY = 0.004


class Candidates:
    """The origin is the system as it was given. A point has `size` coordinates, which are in ranges."""

    def __init__(self, system: FuzzySystem, pins: Pins, mirrored: bool, conclusions: bool, weights: bool) -> None:
        self._system, self._pins, self._mirrored = system, pins, mirrored
        self._terms = free_terms(system)
        self._of_terms = holding.basis_of(list(holding.term_ties(self._terms, mirrored)))
        start = np.zeros(len(self._of_terms))
        self._limits = limits(self._terms, start, distinct=True) + peaks_within(self._terms)
        self._normal = steps.normals(self._limits, start) @ self._of_terms
        ties: list[tuple[Any, float]] = []
        keys = [holding.rule_tie(system, rule) if mirrored else (n, 1.0) for n, rule in enumerate(system.rules)]
        # A locked rule holds its mirror image too.
        locked = {key for (key, _), rule in zip(keys, system.rules, strict=True) if rule.locked}
        for (key, side), rule in zip(keys, system.rules, strict=True):
            ties.append(((key, "weight"), float(weights and key not in locked)))
            for index, said in enumerate(rule.conclusions):
                ties.append(((key, index), side * (conclusions and key not in locked and said is not None)))
        self._of_rules = holding.basis_of(ties)
        self._spans = [
            np.ptp([*output.range, *(level(output, said) for said in system.conclusions_for(index).values())]) or 1.0
            for index, output in enumerate(system.outputs)
        ]
        self.size = self._of_terms.shape[1] + self._of_rules.shape[1]

    def at(self, point: Floats) -> tuple[Floats, FuzzySystem]:
        """The nearest point within the limits, and its system as it would be printed. It may be refused."""
        count = self._of_terms.shape[1]
        vector, broken = steps.x_pass(
            self._of_terms @ point[:count], self._limits, np.eye(count), self._normal, self._of_terms
        )
        changes = (self._of_rules @ point[count:]).reshape(len(self._system.rules), -1)
        rules = [
            self._rule(rule, own) if own.any() else rule for rule, own in zip(self._system.rules, changes, strict=True)
        ]
        free = with_terms(self._system.replace(rules=rules), self._terms, vector, in_digits=True)
        system = self._pins.held(free, self._mirrored)
        if system is not free and len(terms := free_terms(system)) == len(self._terms):
            moved = np.zeros(len(vector))
            broken += max(-steps.slacks(limits(terms, moved, distinct=True), moved).min(initial=0.0) - _LEEWAY, 0.0)
        if broken:
            raise ClearfisError("The terms cannot be kept in order and apart.")
        return np.append(vector @ self._of_terms, point[count:]), monotonic.kept(system)

    def _rule(self, rule: Rule, changes: Floats) -> Rule:
        said: list[Any] = list(rule.conclusions)
        for index in np.flatnonzero(changes[1:]).tolist():
            output, span, old = self._system.outputs[index], self._spans[index], said[index]
            value = level(output, old) + span * changes[1 + index]
            if isinstance(old, Is):
                distances = [abs(term.shape.center - value) for term in output.terms]
                said[index] = old.replace(term=output.terms[int(np.argmin(distances))].label)
            else:
                value = rounded(value, _ROUNDING * span)
                said[index] = old.replace(intercept=value) if isinstance(old, Linear) else Constant(value)
        weight = round(float(np.clip(rule.weight + changes[0] / _WEIGHT_STEP, 0, 1)), 2) if changes[0] else rule.weight
        return rule.replace(conclusions=said, weight=weight)
