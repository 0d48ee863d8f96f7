"""Tuning a given system: steps on its terms, alternating in a Sugeno system with least squares for its conclusions."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from clearfis import progress
from clearfis.arrays import Floats
from clearfis.digits import significant
from clearfis.errors import ClearfisError, listing
from clearfis.learn.conclusions.refitting import refit, shard_of
from clearfis.learn.diagnostics.support import described, judged_by, with_support
from clearfis.learn.rows import LocalRows, Shard, Training
from clearfis.learn.tuning import steps
from clearfis.learn.tuning.holding import Pins, basis_of, term_ties
from clearfis.learn.tuning.limits import limits
from clearfis.learn.tuning.parameters import FreeTerm, free_terms, with_terms
from clearfis.system import Constant, FuzzySystem, Linear, Output
from clearfis.system.inference import totals

MAX_TERMS = 300

_ROUNDS, _PATIENCE, _LAST_ROUNDS = 25, 4, 2
_MOST_ROWS, _FOLDS = 3000, 8
# A curved output is split this finely while it is tuned.
_STEPS = 60
_DAMPINGS = (1e-3, 0.03, 1.0, 30.0)
# The prior's deviation, and the longest step, in ranges.
_PRIOR_SPREAD = _LONGEST_STEP = 0.2


def for_targets(system: FuzzySystem, targets: Sequence[Output]) -> FuzzySystem:
    """The system with one output for each target, matched by name or else by position."""
    names, wanted = [output.name for output in system.outputs], [target.name for target in targets]
    if system.classes is not None or not (set(wanted) <= set(names) or len(wanted) == len(names)):
        raise ClearfisError(
            f"init must predict numbers, and y must be named for some of its outputs: {listing(names)}."
        )
    order = [names.index(name) for name in wanted] if set(wanted) <= set(names) else range(len(names))
    rules = [rule.unmeasured().replace(conclusions=[rule.conclusions[n] for n in order]) for rule in system.rules]
    outputs = [system.outputs[n] for n in order]
    return system.bare().replace(outputs=outputs, rules=[rule for rule in rules if any(rule.conclusions)])


def _on_data(system: FuzzySystem, data: Training, order: int, mirrored: bool) -> FuzzySystem:
    """With ranges that take in the data, and a default if some rows need one."""
    system, outputs = system.replace(inputs=data.inputs), []
    is_silent = np.isnan(totals(system, data.sample.x[:_MOST_ROWS], steps=_STEPS)).sum(axis=0) > 0
    for output, target, needs_default in zip(system.outputs, data.with_means(data.outputs), is_silent, strict=True):
        (low, high), margin = output.range, np.ptp(target.range) / 10
        # A centroid reaches a value only if the range goes on beyond it.
        low = low if low <= target.range[0] else significant(target.range[0] - margin, 6)
        high = high if high >= target.range[1] else significant(target.range[1] + margin, 6)
        output = output.replace(range=(low, high) if output.terms else target.range)
        outputs.append(output.replace(default=target.default) if needs_default else output)
    if mirrored:
        outputs = [_centred(o).replace(default=None if o.default is None else 0.0) for o in outputs]
        system = system.replace(inputs=[_centred(v) if v in system.used_inputs else v for v in system.inputs])
    flat = (0.0,) * len(system.inputs)
    said = [
        [Linear(c.value, flat) if order and isinstance(c, Constant) else c for c in r.conclusions] for r in system.rules
    ]
    return system.replace(
        outputs=outputs, rules=[r.replace(conclusions=c) for r, c in zip(system.rules, said, strict=True)]
    )


def _centred(variable: Any) -> Any:
    reach = float(np.abs(variable.range).max())
    return variable.replace(range=(-reach, reach))


class _Tuner:
    """`system` is where the terms stand at `vector`."""

    def __init__(self, system: FuzzySystem, data: Training, distinct: bool, pins: Pins, mirrored: bool) -> None:
        self._pins, self._mirrored = pins, mirrored
        self.system, self._terms = system, free_terms(system)
        if len(self._terms) > MAX_TERMS:
            raise ClearfisError(f"init has {len(self._terms):,} terms; for such a system the limit is {MAX_TERMS}.")
        targets = data.sample.targets
        self._means, self._spreads = targets.mean(axis=0), np.where(np.ptp(targets, axis=0) > 0, targets.std(axis=0), 1)
        self.vector = np.zeros(self._terms[-1].steps.stop if self._terms else 0)
        self._limits = limits(self._terms, self.vector, distinct)
        self._basis = basis = basis_of(list(term_ties(self._terms, True))) if mirrored else np.eye(len(self.vector))
        for _ in range(_LAST_ROUNDS):
            normal = steps.normals(self._limits, self.vector) @ basis
            self.vector, self._broken = steps.x_pass(self.vector, self._limits, np.eye(basis.shape[1]), normal, basis)
        self.system = with_terms(system, self._terms, self.vector)

    def residuals(self, system: FuzzySystem, rows: Shard) -> Floats:
        """Their squares add up to the weighted squared error, in deviations of each target."""
        predicted = totals(system, rows.x, steps=_STEPS)
        errors = np.where(np.isnan(predicted), self._means, predicted) - rows.targets
        return (errors / self._spreads * np.sqrt(rows.weight)[:, None]).ravel()

    def rmse(self, rows: Shard) -> float:
        mean_square = np.sum(self.residuals(self.system, rows) ** 2) / rows.weight.sum() / len(self._spreads)
        return float(np.sqrt(mean_square) * self._spreads.mean())

    def _held(self, rows: Shard) -> Shard:
        """With each pin as a row that weighs as much as all others, and under symmetry with every row mirrored."""
        x, y, weight = rows.x, rows.targets, rows.weight
        if len(self._pins.rows):
            pinned = np.where(np.isnan(self._pins.values), totals(self.system, self._pins.rows), self._pins.values)
            x, y = np.vstack([x, self._pins.rows]), np.vstack([y, np.nan_to_num(pinned)])
            weight = np.append(weight, np.full(len(pinned), weight.sum()))
        if self._mirrored and self.system.inference.kind != "mamdani":
            x, y, weight = np.vstack([x, -x]), np.vstack([y, -y]), np.tile(weight / 2, 2)
        return rows if x is rows.x else shard_of(self.system, x, y, weight)

    def conclude(self, rows: Shard) -> None:
        if self.system.inference.kind != "mamdani":
            rows = self._held(rows)
            self.system = refit(self.system, rows.x, rows.targets, rows.weight)

    def finished(self) -> FuzzySystem:
        return with_terms(self.system, self._terms, self.vector, in_digits=True)

    def _moved(self, system: FuzzySystem, term: FreeTerm, rows: Shard, vector: Floats) -> Floats:
        return self.residuals(with_terms(system, [term], vector), rows)

    def _jacobian(self, rows: Shard) -> Floats:
        system, inference, columns = self.system, self.system.inference, range(len(self.vector))
        # A maximum jumps as the inputs' terms move, so the centroid shows which way they should go.
        smooth = system.replace(inference=inference.replace(defuzzifier="centroid"))
        smooth = smooth if "maximum" in inference.defuzzifier else system
        parts = []
        for term in self._terms:
            function = partial(self._moved, system if isinstance(term.variable, Output) else smooth, term, rows)
            parts.append(steps.differences(function, self.vector, columns[term.steps]))
        return np.hstack(parts)

    def step(self, rows: Shard) -> bool:
        """Whether a better place was found."""
        if not self._basis.size:
            return False
        rows, basis = self._held(rows), self._basis
        jacobian, now = self._jacobian(rows) @ basis, self.residuals(self.system, rows)
        precision = now @ now / rows.weight.sum() / _PRIOR_SPREAD**2 + 1e-12
        hessian, gradient = jacobian.T @ jacobian, jacobian.T @ now + precision * self.vector @ basis
        normal, slack = steps.normals(self._limits, self.vector) @ basis, steps.slacks(self._limits, self.vector)
        best = first = self._broken, now @ now + precision * self.vector @ self.vector
        start, typical = self.vector, hessian.diagonal().mean() + precision
        for damping in _DAMPINGS:
            damped = (hessian + (damping * typical / 10 + precision) * np.eye(len(hessian))) / typical
            step = basis @ steps.step_within(damped, gradient / typical, normal, slack)
            step *= min(1.0, _LONGEST_STEP / (np.abs(step).max() + 1e-300))
            # A long step may fold a shape over, and is then no option.
            with suppress(ClearfisError):
                vector, broken = steps.x_pass(start + step, self._limits, damped, normal, basis)
                system = with_terms(self.system, self._terms, vector)
                loss = np.sum(self.residuals(system, rows) ** 2) + precision * vector @ vector
                if (broken, loss) < best:
                    best, self.system, self.vector, self._broken = (broken, loss), system, vector, broken
        return best is not first


def tune(
    init: FuzzySystem,
    data: Training,
    validation: Shard | None,
    order: int,
    most_rounds: int,
    distinct: bool,
    pins: Pins,
    mirrored: bool,
) -> tuple[FuzzySystem, dict[str, Floats]]:
    """The system and its history. With `distinct`, the X-pass keeps neighbouring terms in order and apart."""
    tuner = _Tuner(_on_data(init, data, order, mirrored), data, distinct, pins, mirrored)
    sample = data.sample.take(slice(_MOST_ROWS))
    # One fold decides when to stop, and another, which decides nothing, gives the errors.
    holds_out = validation is None and data.n_rows >= 5 * _FOLDS
    held, unseen_weight = (sample.fold_weight(fold, _FOLDS) * holds_out for fold in (0, 1))
    fitting = sample.with_weight(sample.weight - held - unseen_weight)
    judging = validation or (sample.with_weight(held) if holds_out else fitting)
    states, errors, rounds = [], [], min(most_rounds, _ROUNDS)
    for done in range(rounds + 1):
        progress.report("Tuning", done, rounds)
        tuner.conclude(fitting)
        states.append((tuner.system, tuner.vector))
        errors.append((tuner.rmse(fitting), tuner.rmse(judging)))
        best = int(np.argmin([unseen for _, unseen in errors]))
        if done == rounds or done - best >= _PATIENCE or not tuner.step(fitting):
            break
    tuner.system, tuner.vector = states[best]
    for _ in range(_LAST_ROUNDS * (holds_out and best > 0)):
        tuner.step(sample)
    tuner.system = tuner.finished()
    tuner.conclude(data.sample)
    result = with_support(pins.held(tuner.system, mirrored), LocalRows([sample]), float(sample.weight.sum()))
    result = described(result, data.sample.x, data.sample.weight)
    if judging is not fitting:
        rows, weight = (sample, unseen_weight) if validation is None else (validation, validation.weight)
        result = judged_by(result, data, states[best][0], rows, weight)
    train, unseen = np.array(errors).T
    return result, {"train_rmse": train, "validation_rmse": unseen, "chosen": np.arange(len(errors)) == best}
