"""Which terms each rule names: annealing among the terms on offer, and pruning."""

from itertools import groupby

import numpy as np
from scipy.linalg import block_diag

from clearfis.arrays import Floats, Integers
from clearfis.kernels.anfis import annealing
from clearfis.learn.anfis.settings import Settings
from clearfis.learn.anfis.shared import constants, terms
from clearfis.learn.anfis.shared.terms import SharedTerm
from clearfis.learn.anfis.space import Space
from clearfis.learn.rows import Shard
from clearfis.system import CategoricalInput

RuleBase = list[tuple[SharedTerm, ...]]

_DRAWS_FOR_A_MOVE = 7
_NO_MOVES = np.zeros((1, _DRAWS_FOR_A_MOVE)), np.zeros(1)


def terms_of(*bases: RuleBase) -> list[SharedTerm]:
    """The terms in use, in order."""
    return sorted({term for rules in bases for rule in rules for term in rule})


class Search:
    """Rule bases of these terms on these rows. One costs the logarithm of its error, and a price for each condition."""

    def __init__(self, offered: list[SharedTerm], space: Space, sample: Shard, settings: Settings) -> None:
        self._terms = sorted(set(offered))
        self._position = {term: position for position, term in enumerate(self._terms)}
        self._shape = settings.n_rules, settings.max_conditions
        self._epochs = settings.max_epochs
        n_rows = sample.weight.sum()
        weight, targets = sample.weight / n_rows, space.scaled_targets(sample).T
        means = targets @ weight
        centred = targets - means[:, None]
        variance = float((centred**2 @ weight).sum())
        least_lead = min(constants.LEAST_LEAD, means.min() / 2) if space.n_classes else constants.LEAST_LEAD
        self._goal = annealing.Goal(
            weight=weight.astype(np.float32),
            root=np.sqrt(weight).astype(np.float32),
            centred=np.ascontiguousarray(centred, np.float32),
            means=means,
            variance=variance,
            floor=(constants.CLASS_ERROR_FLOOR if space.n_classes else constants.ERROR_FLOOR) * variance + 1e-12,
            fine=constants.FINE,
            grave=constants.GRAVE,
            least_lead=max(least_lead, constants.LEAST_ROWS_LED / n_rows),
            least_lift=constants.LEAST_LIFT,
            full_lift=constants.FULL_LIFT,
            overstatement=constants.OVERSTATEMENT,
            least_difference=constants.TWINS_DIFFER_BY * np.sqrt(variance),
            seeks_padding=True,
            are_classes=space.n_classes > 0,
        )
        # Where one class has nearly all rows, the others' few are all the evidence.
        n_rows *= min(2 * variance + 1e-9, 1.0) if space.n_classes else 1.0
        price = max(constants.CONDITION_EVIDENCE / n_rows, constants.LEAST_CONDITION_PRICE)
        by_axis = [list(own) for _, own in groupby(self._terms, key=lambda term: term.axis)]
        found = [
            terms.matches(own, terms.axis_values(space, sample, own[0].axis), settings.membership) for own in by_axis
        ]
        # No product of a rule's matches may underflow.
        matches = np.maximum(np.vstack(found), np.float32(1e-36 ** (1 / settings.max_conditions)))
        sizes = [len(own) for own in by_axis]
        doubts = [bool(space.n_classes) and not _tells_of(own, centred, weight) for own in found]
        self._candidates = annealing.Candidates(
            matches=matches,
            input_of=np.repeat(np.arange(len(sizes)), sizes),
            firsts=np.cumsum([0, *sizes]),
            clash=block_diag(*(terms.clashes(own, settings) for own in by_axis)),
            # Each level of a group was a choice, and could have fitted noise.
            price=price * np.repeat(np.where(doubts, constants.DOUBT, 1.0), sizes)
            + np.array([_choices(term, space) for term in self._terms]) / n_rows,
            mean_match=(matches @ self._goal.weight).astype(float),
        )

    def _encoded(self, rules: RuleBase) -> Integers:
        result = np.full(self._shape, -1)
        for row, rule in zip(result, rules, strict=False):
            row[: len(rule)] = [self._position[term] for term in rule]
        return result

    def cost(self, rules: RuleBase, grave: float = constants.GRAVE) -> float:
        return annealing.anneal(self._encoded(rules), self._candidates, self._goal._replace(grave=grave), *_NO_MOVES)

    def annealed(self, start: tuple[RuleBase, np.random.Generator], stage: constants.Stage) -> RuleBase:
        """The cheapest rule base that one chain meets as it cools."""
        rules, rng, n_moves = self._encoded(start[0]), start[1], stage.moves * self._epochs
        allowances = np.geomspace(*stage.heats, n_moves) * rng.exponential(size=n_moves)
        goal = self._goal._replace(seeks_padding=stage.seeks_padding)
        annealing.anneal(rules, self._candidates, goal, rng.random((n_moves, _DRAWS_FOR_A_MOVE)), allowances)
        return [own for rule in rules.tolist() if (own := tuple(self._terms[n] for n in sorted(rule) if n >= 0))]

    def has_grave_fault(self, rules: RuleBase) -> bool:
        return self.cost(rules, constants.FORBIDDEN) > self.cost(rules) + 1

    def pruned(self, rules: RuleBase) -> RuleBase:
        """Without the rules and conditions that do not pay their price, and without any grave fault."""
        while rules:
            options = [
                [*rules[:r], *filter(None, [tuple(term for term in rule if term not in gone)]), *rules[r + 1 :]]
                for r, rule in enumerate(rules)
                for gone in [rule, *((term,) for term in rule)]
            ]
            costs = [self.cost(option, constants.FORBIDDEN) for option in options]
            if min(costs) > self.cost(rules, constants.FORBIDDEN):
                break
            rules = options[int(np.argmin(costs))]
        return rules


def _tells_of(matches: Floats, centred: Floats, weight: Floats) -> bool:
    """Whether some term of an input goes with a target by more than chance."""
    departures = matches - (matches @ weight)[:, None]
    scores, variances = departures @ (weight * centred).T, departures**2 @ ((weight * centred) ** 2).T
    return bool((scores**2 > constants.BEYOND_CHANCE**2 * variances).any())


def _choices(term: SharedTerm, space: Space) -> int:
    variable = space.inputs[term.axis]
    if not isinstance(variable, CategoricalInput) or variable.ordered or len(term.members) == 1:
        return 0
    return len(variable.levels)
