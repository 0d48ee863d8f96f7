"""Rule bases during the search, as plain tuples, and the ways to edit them.

A condition carries its own corners, so an axis's peaks are simply the corners in use. Two slopes on one
axis are always either the same or disjoint, which is what makes them one shared vocabulary.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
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

    @property
    def slopes(self) -> list[tuple[float, float]]:
        return [edge for edge in ((self.a, self.b), (self.c, self.d)) if -inf < edge[0] < inf]


class Among(NamedTuple):
    axis: int
    codes: frozenset[int]


Clause: TypeAlias = Span | Among
Premise: TypeAlias = tuple[Clause, ...]
Structure: TypeAlias = tuple[Premise, ...]

_MOST_SPLIT_VARIANTS = 4


def premise(*clauses: Clause) -> Premise:
    return tuple(sorted(clauses, key=lambda clause: clause.axis))


def opposite(clause: Clause, axis: Axis) -> Clause | None:
    """The condition that is 1 minus this one, if the vocabulary can say it."""
    if isinstance(clause, Among):
        assert not isinstance(axis, Scale)
        return Among(clause.axis, frozenset(range(axis.size)) - clause.codes)
    if clause.a == -inf:
        return Span(clause.axis, clause.c, clause.d, inf, inf)
    return Span(clause.axis, -inf, -inf, clause.a, clause.b) if clause.d == inf else None


def demanded_sign(rule: Premise, axes: Sequence[Axis]) -> int | None:
    """The sign that monotonic inputs demand of a rule's effect, 0 for any, or None if they disagree."""
    signs = set()
    for clause in rule:
        axis = axes[clause.axis]
        if isinstance(clause, Span) and isinstance(axis, Scale) and axis.direction:
            signs |= {axis.direction} if clause.a > -inf else set()
            signs |= {-axis.direction} if clause.d < inf else set()
    return None if len(signs) > 1 else sum(signs)


def slopes_by_axis(structure: Structure) -> dict[int, set[tuple[float, float]]]:
    slopes: dict[int, set[tuple[float, float]]] = {}
    for rule in structure:
        for clause in rule:
            if isinstance(clause, Span):
                slopes.setdefault(clause.axis, set()).update(clause.slopes)
    return slopes


def with_corners(structure: Structure, moved: Mapping[tuple[int, float], float]) -> Structure:
    """Move peaks, each named by its axis and value."""

    def shifted(clause: Clause) -> Clause:
        if isinstance(clause, Among):
            return clause
        axis, a, b, c, d = clause
        get = moved.get
        return Span(axis, get((axis, a), a), get((axis, b), b), get((axis, c), c), get((axis, d), d))

    return tuple([tuple([shifted(clause) for clause in rule]) for rule in structure])


def made_room(structure: Structure, newcomer: Clause) -> Iterator[Structure]:
    """The ways to keep one vocabulary when a new peak cuts a slope in use: each user keeps one half."""
    cuts = [
        (index, slot, side, corner)
        for index, rule in enumerate(structure)
        for slot, clause in enumerate(rule)
        if isinstance(clause, Span) and isinstance(newcomer, Span) and clause.axis == newcomer.axis
        for side in (1, 3)
        for corner in set(newcomer[1:])
        if clause[side] < corner < clause[side + 1]
    ]
    every = list(product((0, 1), repeat=len(cuts))) if 2 ** len(cuts) <= _MOST_SPLIT_VARIANTS else None
    for halves in every or [(0,) * len(cuts), (1,) * len(cuts)]:
        rules = [list(rule) for rule in structure]
        for (index, slot, side, corner), half in zip(cuts, halves, strict=True):
            rules[index][slot] = rules[index][slot]._replace(**{"abcd"[side - 1 + half]: corner})  # type: ignore[arg-type]
        yield tuple(map(tuple, rules))


class Layout:
    """A structure as the kernels take it. The peaks that may move come first."""

    def __init__(self, structure: Structure, axes: Sequence[Axis]) -> None:
        self.structure = structure
        index: dict[Clause, int] = {}
        width = max([1, *map(len, structure)])
        slots = [[index.setdefault(c, len(index)) for c in rule] + [-1] * (width - len(rule)) for rule in structure]
        self.clauses = list(index)
        corners = {(c.axis, value): None for c in index if isinstance(c, Span) for value in c[1:] if -inf < value < inf}
        # A peak at either end of the ordinary values makes a plain straight line, and stays there.
        moving = [key for key in corners if key[1] not in (0.0, 1.0) and not axes[key[0]].fixed]
        self.keys = list(dict.fromkeys([*moving, *corners]))
        self.n_moving = len(moving)
        self.peaks: Floats = np.array([value for _, value in self.keys], dtype=float)
        self.peak_axes = np.array([axis for axis, _ in self.keys], dtype=np.int64)
        place = {key: position for position, key in enumerate(self.keys)}
        sizes = [axis.size for c in index if not isinstance(axis := axes[c.axis], Scale)]
        table = np.full((len(index), max([1, *sizes])), -1.0)
        rows = []
        for position, clause in enumerate(index):
            if isinstance(clause, Among):
                table[position] = 0.0
                table[position, list(clause.codes)] = 1.0
                rows.append([-1] * 4)
            else:
                rows.append([place.get((clause.axis, value), -1) for value in clause[1:]])
        self._arrays = (
            np.array([clause.axis for clause in index], dtype=np.int64),
            np.array(rows, dtype=np.int64).reshape(-1, 4),
            table,
            np.array(slots, dtype=np.int64).reshape(-1, width),
        )

    def design(self, x: Floats, rows: range, peaks: Floats, n_moving: int, effects: Floats) -> Floats:
        return design(x, rows.start, rows.stop, *self._arrays, peaks, n_moving, effects)

    def strengths(self, x: Floats) -> Floats:
        """A row of ones and then each rule's strength, shape (1 + rules, rows)."""
        return self.design(x, range(x.shape[1]), self.peaks, 0, np.zeros((1, 1)))[:-1]

    def moved(self, peaks: Floats) -> Structure:
        return with_corners(self.structure, dict(zip(self.keys, peaks.tolist(), strict=True)))
