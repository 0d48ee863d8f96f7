"""The IF parts of rules during the search, as plain tuples, and their strengths on rows."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations
from math import inf
from typing import NamedTuple, TypeAlias

import numpy as np

from clearfis.arrays import Floats
from clearfis.kernels.compact import design
from clearfis.learn.compact.axes import Axis, Scale


class Span(NamedTuple):
    """A trapezoid that rises from a to b and falls from c to d. An open side is infinite."""

    axis: int
    a: float
    b: float
    c: float
    d: float


class Among(NamedTuple):
    axis: int
    codes: frozenset[int]


Clause: TypeAlias = Span | Among
Premise: TypeAlias = tuple[Clause, ...]
# A corner on an axis. The conditions that share one keep sharing it when it moves.
Landmark: TypeAlias = tuple[int, float]


def premise(*clauses: Clause) -> Premise:
    return tuple(sorted(clauses, key=lambda clause: clause.axis))


def opposite(clause: Clause, axis: Axis) -> Clause | None:
    """The condition that is 1 minus this one. A two-sided one has none."""
    if isinstance(clause, Among):
        assert not isinstance(axis, Scale)
        return Among(clause.axis, frozenset(range(axis.size)) - clause.codes)
    if clause.a == -inf:
        return Span(clause.axis, clause.c, clause.d, inf, inf)
    return Span(clause.axis, -inf, -inf, clause.a, clause.b) if clause.d == inf else None


def parts(rule: Premise) -> Iterator[Premise]:
    """The rule without one of its conditions, in every way."""
    return combinations(rule, len(rule) - 1)


def turned(rule: Premise, axes: Sequence[Axis]) -> Iterator[Premise]:
    """The rule with one condition turned into its opposite, in every way."""
    for slot, clause in enumerate(rule):
        if (other := opposite(clause, axes[clause.axis])) is not None:
            yield (*rule[:slot], other, *rule[slot + 1 :])


def demanded_sign(rule: Premise, axes: Sequence[Axis]) -> int | None:
    """The sign that monotonic inputs demand of a rule's effect, 0 for any, or None if they disagree."""
    signs = set()
    for clause in rule:
        axis = axes[clause.axis]
        if isinstance(clause, Span) and isinstance(axis, Scale) and (direction := axis.variable.direction):
            signs |= {direction} if clause.a > -inf else set()
            signs |= {-direction} if clause.d < inf else set()
    return None if len(signs) > 1 else sum(signs)


def inner_corners(rule: Premise) -> int:
    """How many corners lie inside their axes. A ramp with none is a straight line over the whole range."""
    return sum(0 < corner < 1 for clause in rule if isinstance(clause, Span) for corner in clause[1:])


def landmarks(rules: Sequence[Premise]) -> list[Landmark]:
    spans = (clause for rule in rules for clause in rule if isinstance(clause, Span))
    return sorted({(span.axis, corner) for span in spans for corner in span[1:] if abs(corner) < inf})


def moved(rules: Sequence[Premise], places: Mapping[Landmark, float]) -> tuple[Premise, ...]:
    @cache
    def shifted(clause: Clause) -> Clause:
        if isinstance(clause, Among):
            return clause
        return Span(clause.axis, *[places.get((clause.axis, corner), corner) for corner in clause[1:]])

    return tuple(tuple(map(shifted, rule)) for rule in rules)


def _positions(span: Span, place: dict[Landmark, int]) -> list[int]:
    """The span's corners among the landmarks, to which new ones are added, with -1 for an open side."""
    axis, a, b, c, d = span
    rise = [-1, -1] if a == -inf else [place.setdefault((axis, a), len(place)), place.setdefault((axis, b), len(place))]
    fall = [-1, -1] if d == inf else [place.setdefault((axis, c), len(place)), place.setdefault((axis, d), len(place))]
    return rise + fall


class Layout:
    """Rules as the kernel takes them. `moving` are the landmarks by which derivatives are wanted.

    `slots` is (rules, longest rule) of positions among the distinct conditions, whose axes are `axes`.
    """

    def __init__(self, rules: Sequence[Premise], moving: Sequence[Landmark] = ()) -> None:
        clauses: dict[Clause, int] = {}
        longest = max(map(len, rules), default=0)
        slots = [[clauses.setdefault(c, len(clauses)) for c in rule] + [-1] * (longest - len(rule)) for rule in rules]
        place = {landmark: index for index, landmark in enumerate(moving)}
        # One column more than the highest code in use stands for all the codes above it.
        n_codes = 2 + max((max(clause.codes) for clause in clauses if isinstance(clause, Among)), default=0)
        self._members, corners = np.zeros((len(clauses), n_codes)), []
        for clause, index in clauses.items():
            if isinstance(clause, Among):
                self._members[index, list(clause.codes)] = 1.0
                corners.append([-1] * 4)
            else:
                corners.append(_positions(clause, place))
        self.slots = np.array(slots, dtype=np.int64).reshape(len(rules), longest)
        self.axes = np.array([clause.axis for clause in clauses], dtype=np.int64)
        self._corners = np.array(corners, dtype=np.int64).reshape(-1, 4)
        self._n_moving, self._places = len(moving), np.array([corner for _, corner in place], dtype=float)

    def design(self, x: Floats) -> Floats:
        """A row of ones and then each rule's strength, shape (1 + rules, rows)."""
        return design(x, self.axes, self._corners, self._members, self.slots, self._places, 0, np.zeros((0, 0)))

    def with_derivatives(self, x: Floats, moving: Floats, effects: Floats) -> tuple[Floats, Floats]:
        """With the moving landmarks at these places: the design, and eta's derivatives (outputs, moving, rows)."""
        places, size = np.append(moving, self._places[self._n_moving :]), 1 + len(self.slots)
        rows = design(x, self.axes, self._corners, self._members, self.slots, places, self._n_moving, effects)
        return rows[:size], rows[size:].reshape(len(effects), self._n_moving, x.shape[1])
