"""The search for a rule base of each size: add the best rule, try swaps, and rebuild parts at random."""

from dataclasses import dataclass

import numpy as np

from clearfis import progress
from clearfis.learn.compact.candidates import Move, Ranking, Scorer
from clearfis.learn.compact.fitting import Fit, Objective
from clearfis.learn.compact.structure import made_room, premise

_SHORT_LIST, _SPLITS, _FINALISTS = 3, 2, 2
_STEPS = 4
_WORTH_A_SWAP = 1.0
_TRIAL_SWAPS = 1
_MOST_VICTIMS = 6
_EXACT = 1e-8


@dataclass(frozen=True)
class Search:
    scorer: Scorer
    objective: Objective
    n_outputs: int

    def grow(self, max_rules: int, swaps: int, start: list[Fit] | None = None) -> list[Fit]:
        """The path from the baseline alone. It ends early if the fit is exact or no sound rule is left."""
        path = list(start or [self.objective.fit((), np.zeros((1, self.n_outputs)))])
        while (
            len(path) <= max_rules and self.objective.axes and path[-1].loss > _EXACT * self.objective.n_rows
        ):
            objective = self.objective.around(path[-1])
            grown = self._added(objective, objective.fit(path[-1].structure, path[-1].effects))
            if grown is None:
                break
            objective = objective.around(grown)
            path.append(
                self._swapped(objective, objective.fit(grown.structure, grown.effects, _STEPS), swaps)
            )
        return path

    def polished_path(self, path: list[Fit], size: int, rounds: int, rng: np.random.Generator) -> list[Fit]:
        """Polish one size, and pass what that gained on to the smaller and the larger ones."""
        if size == 0:
            return path
        better = [*path[:size], self._polished(path[size], rounds, rng)]
        for count in range(size - 1, 0, -1):
            objective, larger = self.objective.around(path[count]), better[count + 1]
            pruned = without(objective, larger, [_least_useful(objective, larger)])
            options = [objective.fit(fit.structure, fit.effects, _STEPS) for fit in (path[count], pruned)]
            sound = (fit for fit in options if len(fit.structure) == count and objective.is_sound(fit))
            better[count] = min(sound, key=lambda fit: fit.score, default=path[count])
        return self.grow(len(path) - 1, 0, better)

    def _polished(self, fit: Fit, rounds: int, rng: np.random.Generator) -> Fit:
        """Take out a few rules and grow back as many, keeping the result whenever it is better."""
        size = len(fit.structure)
        objective = self.objective.around(fit)
        best = self._swapped(objective, objective.fit(fit.structure, fit.effects, 2 * _STEPS), size)
        for done in range(rounds if size > 1 else 0):
            progress.report("Improving the rules", done, rounds)
            trial: Fit | None = without(objective, best, self._victims(best, rng))
            while trial is not None and len(trial.structure) < size:
                trial = self._added(objective, trial)
            if trial is None:
                continue
            trial = self._swapped(objective, trial, _TRIAL_SWAPS)
            if trial.score < best.score - _WORTH_A_SWAP * objective.cost_unit:
                objective = objective.around(trial)
                best = self._swapped(
                    objective, objective.fit(trial.structure, trial.effects, 2 * _STEPS), size
                )
        return best

    def _victims(self, fit: Fit, rng: np.random.Generator) -> list[int]:
        """Either a few rules at random, or some that share an axis, whose peaks can then start afresh."""
        rules = rng.permutation(len(fit.structure)).tolist()
        if rng.random() < 0.5:
            return rules[: rng.integers(2, 4)]
        first = fit.structure[rules[0]]
        axis = first[rng.integers(len(first))].axis
        return [r for r in rules if any(clause.axis == axis for clause in fit.structure[r])][:_MOST_VICTIMS]

    def _added(self, objective: Objective, fit: Fit) -> Fit | None:
        return self._best_of(objective, fit, self.scorer.rank(objective, fit, swaps=False), swaps=False)

    def _swapped(self, objective: Objective, fit: Fit, most: int) -> Fit:
        for _ in range(most):
            trial = self._best_of(objective, fit, self.scorer.rank(objective, fit, swaps=True), swaps=True)
            if trial is None or trial.score > fit.score - _WORTH_A_SWAP * objective.cost_unit:
                break
            fit = trial
        return fit

    def _best_of(self, objective: Objective, fit: Fit, ranking: Ranking, swaps: bool) -> Fit | None:
        """Refit a short list exactly, and let the best of it move their peaks."""
        trials: list[Fit] = []
        for kind, wanted in enumerate((_SHORT_LIST, _SPLITS)):
            seen: set[object] = set()
            for move in ranking.moves(swaps, kind, 40):
                if wanted == 0:
                    break
                key = premise(*move.parent, move.clause)
                if key not in seen and (trial := _applied(objective, fit, move)):
                    trials.append(trial)
                    wanted -= 1
                seen.add(key)
        trials = sorted(trials, key=lambda trial: trial.score)[:_FINALISTS]
        tuned = [objective.fit(trial.structure, trial.effects, _STEPS) for trial in trials]
        return min([*filter(objective.is_sound, tuned), *trials], key=lambda trial: trial.score, default=None)


def _least_useful(objective: Objective, fit: Fit) -> int:
    variances = np.linalg.inv(fit.moments + np.diag(objective.ridges(fit.moments))).diagonal()
    return int(((fit.effects**2).sum(axis=1) / variances)[1:].argmin())


def _applied(objective: Objective, fit: Fit, move: Move) -> Fit | None:
    kept = [r for r in range(len(fit.structure)) if r != move.replaces]
    start = np.zeros((len(kept) + 2, fit.effects.shape[1]))
    start[:-1] = fit.effects[[0, *(1 + r for r in kept)]]
    rule = premise(*move.parent, move.clause)
    others = tuple(fit.structure[r] for r in kept)
    trials = [
        objective.fit((*rules, rule), start) for rules in made_room(others, move.clause) if rule not in rules
    ]
    return min(filter(objective.is_sound, trials), key=lambda trial: trial.score, default=None)


def without(objective: Objective, fit: Fit, victims: list[int]) -> Fit:
    """Refit with some rules taken out, and with them any that then break a monotonic constraint."""
    while victims:
        kept = [r for r in range(len(fit.structure)) if r not in victims]
        fit = objective.fit(tuple(fit.structure[r] for r in kept), fit.effects[[0, *(1 + r for r in kept)]])
        victims = objective.wrong_signs(fit.structure, fit.effects)[:1]
    return fit
