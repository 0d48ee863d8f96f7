"""The search for a rule base of each size: add the best rule, try swaps, and rebuild parts at random."""

from dataclasses import dataclass

import numpy as np

from clearfis import progress
from clearfis.learn.compact.candidates import Move, Scorer
from clearfis.learn.compact.fitting import Fit, Objective
from clearfis.learn.compact.structure import Premise, made_room, premise

# How many candidates are refitted exactly: those that leave the vocabulary's slopes alone, and those that cut one.
_SHORT_LISTS = (3, 2)
_LONG_LIST = 40
_FINALISTS = 2
_STEPS = 8
_MOST_VICTIMS = 6
# The share by which a rebuilt rule base may be worse than the best and still be built on.
_SLACK = 0.02
_EXACT = 1e-8


@dataclass(frozen=True)
class Search:
    scorer: Scorer
    objective: Objective
    n_outputs: int

    def grow(self, max_rules: int, thorough: bool, start: list[Fit] | None = None) -> list[Fit]:
        """The path from the baseline alone. It ends early if the fit is exact or no sound rule is left."""
        path = list(start or [self.objective.fit((), np.zeros((1, self.n_outputs)))])
        steps = _STEPS if thorough else _STEPS // 2
        while len(path) <= max_rules and self.objective.axes and path[-1].loss > _EXACT * self.objective.n_rows:
            grown = self._best_move(self.objective.around(path[-1]), path[-1], steps=steps)
            if grown is None:
                break
            if thorough:
                objective = self.objective.around(grown)
                grown = self._swapped(objective, objective.fit(grown.structure, grown.effects, steps), 1)
            path.append(grown)
        return path

    def polished_path(self, path: list[Fit], size: int, rounds: int, rng: np.random.Generator) -> list[Fit]:
        """Polish one size, and pass what that gained on to the smaller and the larger ones."""
        if size == 0:
            return path
        better = [*path[:size], self._polished(path[size], rounds, rng)]
        for count in range(size - 1, 0, -1):
            objective, larger = self.objective.around(path[count]), better[count + 1]
            pruned = objective.without(larger, [objective.least_useful(larger)])
            options = [objective.fit(fit.structure, fit.effects, _STEPS // 2) for fit in (path[count], pruned)]
            sound = (fit for fit in options if len(fit.structure) == count and objective.is_sound(fit))
            better[count] = min(sound, key=lambda fit: fit.score, default=path[count])
        return self.grow(len(path) - 1, False, better)

    def _polished(self, fit: Fit, rounds: int, rng: np.random.Generator) -> Fit:
        """Take out a few rules and grow back as many, over and over, and keep the best result."""
        size = len(fit.structure)
        objective = self.objective.around(fit)
        current = best = self._settled(objective, fit)
        for done in range(rounds if size > 1 else 0):
            progress.report("Improving the rules", done, rounds)
            victims = _victims(current, rng)
            # Left to itself, the greedy step would put back what was taken out.
            barred = _axes_of(current.structure[victims[0]])
            trial = self._best_move(objective, objective.without(current, victims), barred=barred)
            while trial is not None and len(trial.structure) < size:
                trial = self._best_move(objective, trial)
            if trial is None:
                continue
            trial = self._swapped(objective, trial, 1)
            if trial.score < best.score - objective.cost_unit:
                objective = objective.around(trial)
                current = best = self._settled(objective, trial)
            elif trial.score < best.score + _SLACK * objective.noise * objective.n_rows:
                current = trial
        return objective.nudged(best, _STEPS)

    def _settled(self, objective: Objective, fit: Fit) -> Fit:
        tuned = objective.fit(fit.structure, fit.effects, 2 * _STEPS)
        start = tuned if objective.is_sound(tuned) else objective.fit(fit.structure, fit.effects)
        return self._swapped(objective, start, len(fit.structure))

    def _swapped(self, objective: Objective, fit: Fit, most: int) -> Fit:
        for _ in range(most):
            trial = self._best_move(objective, fit, swap=True)
            if trial is None or trial.score > fit.score - objective.cost_unit:
                break
            fit = trial
        return fit

    def _best_move(
        self,
        objective: Objective,
        fit: Fit,
        *,
        swap: bool = False,
        barred: frozenset[int] = frozenset(),
        steps: int = _STEPS,
    ) -> Fit | None:
        """Score every candidate, refit a short list exactly, and let the best of those move their peaks."""
        ranking = self.scorer.rank(objective, fit, swap)
        trials: list[Fit] = []
        for kind, wanted in enumerate(_SHORT_LISTS):
            found: dict[Premise, Fit | None] = {}
            for move in ranking.moves(swap, kind, _LONG_LIST):
                rule = premise(*move.parent, move.clause)
                if rule not in found and _axes_of(rule) != barred:
                    found[rule] = _applied(objective, fit, move)
                if len(list(filter(None, found.values()))) == wanted:
                    break
            trials += filter(None, found.values())
        trials = sorted(trials, key=lambda trial: trial.score)[:_FINALISTS]
        tuned = self.scorer.workers.apply(lambda trial: objective.fit(trial.structure, trial.effects, steps), trials)
        return min([*filter(objective.is_sound, tuned), *trials], key=lambda trial: trial.score, default=None)


def _axes_of(rule: Premise) -> frozenset[int]:
    return frozenset(clause.axis for clause in rule)


def _victims(fit: Fit, rng: np.random.Generator) -> list[int]:
    """Either a few rules at random, or some that share an axis, whose peaks can then start afresh."""
    rules = rng.permutation(len(fit.structure)).tolist()
    if rng.random() < 0.5:
        return rules[: rng.integers(2, 4)]
    first = fit.structure[rules[0]]
    axis = first[rng.integers(len(first))].axis
    return [r for r in rules if axis in _axes_of(fit.structure[r])][:_MOST_VICTIMS]


def _applied(objective: Objective, fit: Fit, move: Move) -> Fit | None:
    others, effects = fit.less([] if move.replaces is None else [move.replaces])
    start = np.vstack([effects, np.zeros(effects.shape[1])])
    rule = premise(*move.parent, move.clause)
    trials = [objective.fit((*rules, rule), start) for rules in made_room(others, move.clause) if rule not in rules]
    return min(filter(objective.is_sound, trials), key=lambda trial: trial.score, default=None)
