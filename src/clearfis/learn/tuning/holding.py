"""What tuning holds fast: a system's symmetry, and its outputs at chosen inputs."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from clearfis.arrays import Floats
from clearfis.digits import significant
from clearfis.errors import ClearfisError
from clearfis.learn.tuning.parameters import FreeTerm, free_terms, with_terms
from clearfis.system import Constant, FuzzySystem, Is, Linear, NumericInput, Rule
from clearfis.system.inference import evaluate, firing, level
from clearfis.tables import frames

# Outputs that differ by this share of their size count as equal.
_EXACT, _PROBES = 1e-11, 64


def basis_of(ties: Sequence[tuple[Hashable, float]]) -> Floats:
    """Orthonormal columns, one for each key. Each parameter is its key's value times its sign, which may be 0."""
    keys = {key: column for column, key in enumerate(dict.fromkeys(key for key, sign in ties if sign))}
    basis = np.zeros((len(ties), len(keys)))
    for row, (key, sign) in zip(basis, ties, strict=True):
        if sign:
            row[keys[key]] = sign
    return basis / np.linalg.norm(basis, axis=0)


def term_ties(terms: Sequence[FreeTerm], mirrored: bool) -> Iterator[tuple[Hashable, float]]:
    """Corners that coincide move together, so a partition stays one. `mirrored` ties each to its mirror image too."""
    for term in terms:
        name, shape = term.variable.name, term.variable.terms[term.position].shape
        places = np.round(term.places / term.span, 9)
        yield from (((name, abs(place)), np.sign(place)) if mirrored else ((name, place), 1.0) for place in places)
        for scale in term.scales:
            twin = round(abs(shape.center) / term.span, 9), significant(abs(getattr(shape, scale)), 9)
            yield (name, *(twin if mirrored else (term.position, scale))), 1.0


def _is_odd(system: FuzzySystem) -> bool:
    reach = [v.range[1] if isinstance(v, NumericInput) else 0.0 for v in system.inputs]
    points = np.random.default_rng(0).uniform(-1, 1, (_PROBES, len(reach))) * reach
    there, back = evaluate(system, points), evaluate(system, -points)
    size = np.abs(np.nan_to_num(there)).max()
    return bool(size > 0 and np.allclose(there, -back, rtol=0, atol=1e-6 * size, equal_nan=True))


def is_symmetric(system: FuzzySystem) -> bool:
    """Whether negating the inputs negates the outputs, and goes on doing so when mirrored corners move together."""
    is_centred = all(isinstance(v, NumericInput) and v.range[0] == -v.range[1] for v in system.used_inputs)
    if not is_centred or system.classes is not None or not _is_odd(system):
        return False
    terms = free_terms(system)
    basis = basis_of(list(term_ties(terms, mirrored=True)))
    return _is_odd(with_terms(system, terms, basis @ np.random.default_rng(0).uniform(-1e-3, 1e-3, basis.shape[1])))


def rule_tie(system: FuzzySystem, rule: Rule) -> tuple[Hashable, float]:
    """A key that a rule shares with its mirror image, and its side. That is 0 for a rule that is its own."""

    def seen_from(side: int) -> list[tuple[Any, ...]]:
        conditions = []
        for own in rule.conditions:
            variable: Any = system.input(own.input)
            shapes = (variable.terms[variable.position(label)].shape for label in (own.term, own.through) if label)
            conditions.append((own.input, own.negated, own.power, *sorted(round(side * s.center, 9) for s in shapes)))
        return sorted(conditions)

    ours, theirs = seen_from(1), seen_from(-1)
    return (rule.connective, *max(ours, theirs)), float(ours > theirs) - float(ours < theirs)


def shifted(conclusion: Any, shift: float) -> Any:
    if isinstance(conclusion, Linear):
        return conclusion.replace(intercept=conclusion.intercept + shift)
    return Constant(conclusion.value + shift)


class Pins(NamedTuple):
    """The `values` (pins, outputs) that must come out at the encoded `rows`, with NaN where an output is free."""

    rows: Floats
    values: Floats

    @classmethod
    def of(cls, system: FuzzySystem, given: Any) -> "Pins":
        names = [output.name for output in system.outputs]
        rows, values = np.empty((0, len(system.inputs))), np.empty((0, len(names)))
        for pin in given or ():
            if not isinstance(pin, Sequence) or len(pin) != 2 or not isinstance(pin[0], Mapping):
                raise ClearfisError('pin must be a list of inputs and outputs, like [({"e": 0, "de": 0}, 0)].')
            wanted = pin[1] if isinstance(pin[1], Mapping) else dict(zip(names, np.ravel(pin[1]), strict=False))
            if not set(wanted) <= set(names) or (not isinstance(pin[1], Mapping) and np.size(pin[1]) != len(names)):
                raise ClearfisError(f"A pin needs a value for each output, or some by name: {', '.join(names)}.")
            rows = np.vstack([rows, frames.encode(pin[0], system.inputs, {v.name for v in system.used_inputs})])
            values = np.vstack([values, [float(wanted.get(name, np.nan)) for name in names]])
        return cls(rows, values)

    def keep_symmetric(self, system: FuzzySystem) -> bool:
        """Whether it is so and can stay so: a pin at no input must be 0, and two at opposite inputs be opposite."""
        rows = np.nan_to_num(self.rows)
        are_opposite = (rows[:, None] == -rows[None]).all(axis=2)
        is_allowed = not np.nan_to_num(self.values[:, None] + self.values[None])[are_opposite].any()
        return is_allowed and is_symmetric(system)

    def misses(self, system: FuzzySystem) -> Floats:
        """As shares of the outputs' sizes. Where no rule fires, the miss is large."""
        sizes = [max(*np.abs(output.range), 1e-300) if np.ptp(output.range) else 1.0 for output in system.outputs]
        return np.nan_to_num((evaluate(system, self.rows) - self.values) / sizes, nan=1.0)[~np.isnan(self.values)]

    def held(self, system: FuzzySystem, mirrored: bool) -> FuzzySystem:
        """With the conclusions that are strongest at the pins moved just so far that each pin is met."""
        if not len(self.rows) or np.abs(self.misses(system)).max(initial=0.0) <= _EXACT:
            return system
        knobs = list(self._knobs(system, mirrored))

        def turned(shifts: Floats) -> FuzzySystem:
            result = system
            for (index, position), shift in zip(knobs, shifts, strict=True):
                result = _moved(result, index, position, float(shift), mirrored)
            return result

        if knobs:
            found = least_squares(lambda v: self.misses(turned(v)), np.zeros(len(knobs)), xtol=1e-15, gtol=1e-15)
            if np.abs(found.fun).max() <= _EXACT:
                return turned(found.x)
        raise ClearfisError("The pins cannot all be met by moving the conclusions of the rules that fire there.")

    def _knobs(self, system: FuzzySystem, mirrored: bool) -> Iterator[tuple[int, int]]:
        """For each value that is pinned, its output and a rule whose conclusion no other pin has taken."""
        strengths, taken = firing(system, self.rows), set()
        for pin, index in np.argwhere(~np.isnan(self.values)).tolist():
            for position in np.argsort(-strengths[:, pin], kind="stable").tolist():
                rule = system.rules[position]
                if (said := rule.conclusions[index]) is None or rule.locked or not strengths[position, pin] > 0:
                    continue
                center = level(system.outputs[index], said)
                if isinstance(said, Is):
                    key, side = (abs(center), center) if mirrored else (said.term, 1.0)
                else:
                    key, side = rule_tie(system, rule) if mirrored else (position, 1.0)  # type: ignore[assignment]
                if side and (index, key) not in taken:
                    taken.add((index, key))
                    yield index, position
                    break


def _moved(system: FuzzySystem, index: int, position: int, shift: float, mirrored: bool) -> FuzzySystem:
    """With one rule's conclusion shifted, and if `mirrored` its mirror image the other way."""
    output, said = system.outputs[index], system.rules[position].conclusions[index]
    if isinstance(said, Is):
        center, terms = level(output, said), list(output.terms)
        for n, term in enumerate(terms):
            side = 1 if term.label == said.term else -int(mirrored and bool(np.isclose(term.shape.center, -center)))
            terms[n] = term.replace(shape=term.shape.moved(side * shift)) if side else term
        return system.replace(outputs=[o.replace(terms=terms) if o is output else o for o in system.outputs])
    rules, (key, own_side) = list(system.rules), rule_tie(system, system.rules[position]) if mirrored else (None, 0)
    for n, rule in enumerate(rules):
        side = 1 if n == position else -int(mirrored and rule_tie(system, rule) == (key, -own_side))
        if side:
            moved = [shifted(c, side * shift) if k == index else c for k, c in enumerate(rule.conclusions)]
            rules[n] = rule.replace(conclusions=moved)
    return system.replace(rules=rules)
