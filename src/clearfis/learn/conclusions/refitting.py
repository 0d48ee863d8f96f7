"""New conclusions for fixed conditions and terms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.digits import rounded, significant
from clearfis.learn.conclusions import bounded, effects, solver
from clearfis.learn.conclusions.effects import Target
from clearfis.learn.conclusions.inequalities import nearest_within
from clearfis.learn.rows import LocalRows, Shard
from clearfis.system import FuzzySystem, monotonic
from clearfis.system.explain.attribution import effects_of
from clearfis.system.explain.parts import parts, rises_basis
from clearfis.system.firing import degree, shares
from clearfis.system.inference import firing, level
from clearfis.system.losses import Loss, require_domain
from clearfis.system.rules import Conclusion, Constant, Is, Linear, Rule
from clearfis.system.variables import NumericInput

# Toward the present conclusions, so that a rule which the rows never fire keeps its own.
_RIDGE = 1e-3
# A curved response is held at fewer places than it is checked at, so that a dip between them is seen and refused.
_FITTED_STEPS = monotonic.STEPS // 2
_NEWTON_STEPS, _PILOT_STEPS = 6, 30
# Far from the solution, a Newton step under a link is far too long.
_LONGEST_STEP = 2.0


def refit(system: FuzzySystem, matrix: Floats, goal: Floats, weight: Floats | None = None) -> FuzzySystem:
    weight = np.ones(len(matrix)) if weight is None else weight
    is_bounded = bounded.holds_for(system)
    if system.classes is None and system.inference.kind != "mamdani":
        seen = zip(system.outputs, goal[weight > 0].T, strict=True)
        system = system.replace(outputs=[output.replace(range=(y.min(), y.max())) for output, y in seen])
    if is_bounded:
        return bounded.fitted(system.changed(), LocalRows([shard_of(system, matrix, goal, weight)]))
    # A written system with several outputs may leave some out of a rule on purpose.
    is_whole = len(system.outputs) == 1 or bool(system.distributions)
    if system.classes is not None or (system.inference.kind == "sum" and is_whole and not system.has_slopes):
        return monotonic.kept(_effects(system, matrix, goal, weight).changed())
    for index in range(len(system.outputs)):
        system = _least_squares(system, index, matrix, goal[:, index], weight)
    supports = firing(system, matrix) @ weight / weight.sum()
    rules = [r.replace(support=significant(s, 4)) for r, s in zip(system.rules, supports, strict=True)]
    return monotonic.kept(system.changed(rules=rules))


def shard_of(
    system: FuzzySystem,
    matrix: Floats,
    goal: Floats,
    weight: Floats,
    exposure: Floats | None = None,
    roles: Integers | None = None,
) -> Shard:
    """The rows that have weight, with classes by their position."""
    y = goal.argmax(axis=1).astype(float) if system.classes else goal if goal.shape[1] > 1 else goal[:, 0]
    return Shard(matrix, y, weight, np.ones(len(y), np.int64), roles, exposure).with_weight(weight)


class _Conclusions:
    """One output's baseline and conclusions as a vector. Slopes are on inputs that are standardised on these rows."""

    def __init__(self, system: FuzzySystem, index: int, matrix: Floats) -> None:
        self._system, self._index, self._stated = system, index, system.conclusions_for(index)
        self.adds, output = system.inference.kind == "sum", system.outputs[index]
        self._sloped = [
            j for j, v in enumerate(system.inputs) if isinstance(v, NumericInput) and v in system.used_inputs
        ]
        x = self._numbers(matrix)
        self._middle, self._spread = x.mean(axis=1), np.where(np.ptp(x, axis=1) > 0, x.std(axis=1), 1.0)
        present, is_free = ([output.baseline], [True]) if self.adds else ([], [])
        for r, conclusion in self._stated.items():
            if isinstance(conclusion, Linear):
                slopes = np.array(conclusion.slopes)[self._sloped]
                present += [conclusion.intercept + slopes @ self._middle, *slopes * self._spread]
            else:
                present.append(level(output, conclusion))
            is_free += [not system.rules[r].locked] * (len(present) - len(is_free))
        self.present, self.is_free = np.array(present, dtype=float), np.array(is_free, dtype=bool)

    def _numbers(self, matrix: Floats) -> Floats:
        columns = [self._system.inputs[j].effective(matrix[:, j]) for j in self._sloped]
        return np.array(columns).reshape(len(columns), len(matrix))

    def design(self, matrix: Floats) -> Floats:
        """Shape (values, rows). The vector times this is the output."""
        table, rules = self._system.rule_table, list(self._stated)
        strengths = table.strengths(matrix)[rules] if self.adds else shares(table.log_strengths(matrix)[rules])
        x = (self._numbers(matrix) - self._middle[:, None]) / self._spread[:, None]
        columns = [np.ones(len(matrix))] if self.adds else []
        for strength, conclusion in zip(strengths, self._stated.values(), strict=True):
            columns += [strength, *strength * x] if isinstance(conclusion, Linear) else [strength]
        return np.array(columns).reshape(len(columns), len(matrix))

    def system_at(self, vector: Floats, step: float) -> FuzzySystem:
        """With these values, rounded to the step."""
        system, index = self._system, self._index
        values, rules, output = iter(vector), list(system.rules), system.outputs[index]
        output = output.replace(baseline=rounded(next(values), step)) if self.adds else output
        for r, old in self._stated.items():
            value = next(values)
            new: Conclusion = Constant(rounded(value, step))
            if isinstance(old, Linear):
                slopes = np.zeros(len(system.inputs))
                slopes[self._sloped] = [rounded(next(values) / size, step / size) for size in self._spread]
                new = Linear(rounded(value - slopes[self._sloped] @ self._middle, step), tuple(slopes))
            elif isinstance(old, Is):
                nearest = min(output.terms, key=lambda term: abs(term.shape.center - value))
                new = old if old.negated else old.replace(term=nearest.label)
            if not rules[r].locked:
                said = [new if n == index else c for n, c in enumerate(rules[r].conclusions)]
                rules[r] = rules[r].replace(conclusions=said)
        return system.replace(rules=rules, outputs=[output if n == index else o for n, o in enumerate(system.outputs)])

    def broken(self, vector: Floats) -> Floats:
        """The normals (limits, values) of the monotonic constraints that this vector breaks."""
        found = monotonic.breaches(self.system_at(vector, 0.0), _FITTED_STEPS)
        normals = [
            breach.input.direction * (self.design(breach.upper) - self.design(breach.lower)).T
            for breach in found
            if breach.output == self._index
        ]
        return np.vstack([np.empty((0, len(vector))), *normals])

    def monotonic_at(self, vector: Floats, step: float) -> FuzzySystem:
        """Rounded to the step, or as much more finely as the constraints need."""
        for finer in (1.0, 0.1, 0.01, 1e-3, 1e-10):
            system = self.system_at(vector, step * finer)
            if all(breach.output != self._index for breach in monotonic.breaches(system)):
                break
        return system


def _least_squares(system: FuzzySystem, index: int, matrix: Floats, y: Floats, weight: Floats) -> FuzzySystem:
    own = _Conclusions(system, index, matrix)
    design = own.design(matrix)
    free = design * own.is_free[:, None]
    ridges = np.full(len(design), _RIDGE)
    if own.adds:
        ridges[0] = 0.0
    gram = (free * weight) @ free.T + np.diag(ridges)
    solution = own.present + np.linalg.solve(gram, free @ (weight * (y - own.present @ design)))
    if system.inference.kind != "mamdani":
        solution = nearest_within(solution, gram, own.is_free, own.broken)
    return own.monotonic_at(solution, 0.01 * max(float(np.std(y - solution @ design)), 1e-6 * float(np.std(y))))


def _effects(system: FuzzySystem, matrix: Floats, goal: Floats, weight: Floats) -> FuzzySystem:
    """A weighted sum of constants, by the solver, loss, prior and constraints with which compact rules are learned."""
    if system.classes is not None:
        target = Target(Loss("log_loss"), n_classes=len(system.classes.labels))
        y = target.encoded(goal.argmax(axis=1))
    else:
        name = system.loss.name if system.loss else "squared_error"
        for output, values in zip(system.outputs, goal.T, strict=True):
            require_domain(name, values, output.name)
        target = Target.of(goal if goal.shape[1] > 1 else goal[:, 0], weight, name, power=(system.loss or Loss()).power)
        y = target.encoded(goal)
    design = np.vstack([np.ones(len(matrix)), firing(system, matrix)])
    levels = [effects_of(system, rule) for rule in system.rules]
    present = np.array([target.loss.baseline(y, weight), *levels]).T
    present[:, 1:] /= target.stretch
    # A rule that these rows never fire keeps its effect too.
    kept = [index for index, rule in enumerate(system.rules) if rule.locked or not design[1 + index].any()]
    is_kept = np.tile(np.isin(np.arange(len(design)) - 1, kept), len(y))
    basis, signs = _parameters(system, kept)
    on_rises, is_rule_kept = basis.T @ design, is_kept[: len(design)]
    best = np.where(is_rule_kept, present, 0.0)
    best[:, 0] = present[:, 0] - best[:, 1:] @ (design[1:] @ weight) / weight.sum()
    # From no effects, a few rows would look like noise, and the prior would hold the effects there.
    loose = (
        _RIDGE if target.loss.link != "logit" and weight.sum() > 2 * len(design) else effects.ridge(target.loss, 1.0)
    )
    pilot = effects.prior(loose, signs, len(y)).holding(best.ravel(), is_kept)
    rises_at = effects.quadratic_of(target.loss, on_rises, y, weight)
    longest = np.inf if target.loss.link == "identity" else _LONGEST_STEP
    best = solver.minimize(rises_at, best.ravel(), pilot, _PILOT_STEPS, 1e-6, longest)[0].reshape(best.shape)
    best, loss = effects.fitted(target.loss, on_rises, y, weight, np.ones(len(weight)), signs, best, is_kept)
    best, target = best @ basis.T, replace(target, loss=loss)
    result = effects.with_effects(system, target, best, design, y, weight, weight**2, kept)
    if not any(monotonic.breaches(result)):
        return result
    # The signs did not see to it, so the constraints go on the response itself.
    each = [_Conclusions(_stating_all(result, kept), index, matrix) for index in range(len(y))]
    stretch = np.broadcast_to(target.stretch, (len(y), 1))
    for _ in range(_NEWTON_STEPS):
        prior = effects.prior(_RIDGE, [0] * len(signs), len(y)).holding(best.ravel(), is_kept)
        best = _monotonic_step(each, solver.quadratic(loss, y, weight, design, best), best, prior, stretch)
    result = effects.with_effects(system, target, best, design, y, weight, weight**2, kept)
    exact = best * stretch
    exact[:, :1] += target.shift
    # The usual rounding can undo a tie between effects.
    for index in {breach.output for breach in monotonic.breaches(result)}:
        own = _Conclusions(_stating_all(result, kept), index, matrix)
        finer = own.monotonic_at(exact[index], 1e-3 * stretch[index, 0])
        rules = [new.replace(locked=old.locked) for old, new in zip(system.rules, finer.rules, strict=True)]
        result = finer.replace(rules=rules)
    return result


def _stating_all(system: FuzzySystem, kept: Sequence[int]) -> FuzzySystem:
    """With a constant for each rule and output, and with the rules at these positions locked."""
    rules = [
        rule.replace(conclusions=[c or Constant(0.0) for c in rule.conclusions], locked=position in kept)
        for position, rule in enumerate(system.rules)
    ]
    return system.replace(rules=rules)


def _monotonic_step(
    each: Sequence[_Conclusions], here: solver.Quadratic, start: Floats, prior: solver.Prior, stretch: Floats
) -> Floats:
    """The effects (outputs, 1 + rules) after a Newton step, moved back within the constraints at the least cost."""
    goal = start + solver.newton_step(here, start.ravel(), prior)[0].reshape(start.shape)
    hessian = solver.posterior_precision(here, prior)
    moved = [nearest_within(goal[n] * stretch[n], hessian[n], own.is_free, own.broken) for n, own in enumerate(each)]
    return np.array(moved) / stretch


def _parameters(system: FuzzySystem, kept: Sequence[int]) -> tuple[Floats, list[int | None]]:
    """The matrix from the baseline and the parameters to the effects, and the sign that each parameter must have."""
    basis, signs = np.eye(1 + len(system.rules)), [_demanded_sign(system, rule) for rule in system.rules]
    for curve in parts(system):
        if curve.input is not None and set(kept).isdisjoint(curve.rules) and (found := rises_basis(system, curve)):
            positions, rises = found
            basis[np.ix_(np.add(positions, 1), np.add(positions, 1))] = rises
            for position in positions:
                signs[position] = curve.input.direction if isinstance(curve.input, NumericInput) else 0
    # Other rules that rise and fall make a monotonic curve only together, so then no single one is bound.
    return basis, [0] * len(signs) if None in signs else signs


def _demanded_sign(system: FuzzySystem, rule: Rule) -> int | None:
    """The sign that monotonic inputs demand of a rule's effect, 0 for any, or None if they disagree."""
    signs = set()
    for condition in rule.conditions:
        variable = system.input(condition.input)
        if isinstance(variable, NumericInput) and variable.direction:
            places = np.union1d(np.linspace(*variable.range, 200), [term.shape.center for term in variable.terms])
            changes = np.diff(degree(variable, condition, places))
            signs |= {variable.direction * sign for sign in (-1, 1) if (sign * changes > 1e-9).any()}
    return None if len(signs) > 1 else sum(signs)
