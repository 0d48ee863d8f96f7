"""What tuning must keep true of the terms, as slacks that may not fall below 0.

A term's cut at a level is the stretch where it matches at least that well. Two neighbours cross at or below a level
exactly when their cuts do not overlap. The ends of cuts move evenly with the corners, even where the height of the
crossing is stuck at 0 or 1, so they make good constraints.
"""

from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Floats
from clearfis.learn.tuning.parameters import FreeTerm
from clearfis.system import NumericInput
from clearfis.system.shapes.catalogue import NumericShape

# The X-pass keeps the cuts at this level apart, by the share of the range that follows. That leaves room below 0.7.
_DISTINCT, _APART = 0.68, 0.005
# Values that some term matched this well, or at all, still are matched so.
_COVERED_LEVELS = (0.1, 0.01, 1e-6)
_POINTS = 600


class Limit(NamedTuple):
    """`slack` of the vector depends on these terms alone."""

    terms: tuple[FreeTerm, ...]
    slack: Callable[[Floats], Floats]


def cut(term: FreeTerm, shape: NumericShape, level: float) -> Floats:
    """Its two ends, in ranges from the low end. An open side ends a whole range beyond the range."""
    corners = (np.array(shape.landmarks) - term.variable.range[0]) / term.span
    beside = np.add.outer(corners, [-1e-9, 1e-9]).ravel()
    x = np.append(term.variable.range[0] + term.span * np.append(np.linspace(-1, 2, _POINTS), beside), shape.landmarks)
    x.sort()
    matches = shape.membership(x)
    level *= matches.max()
    first, last = np.flatnonzero(matches >= level)[[0, -1]]
    sides = [max(first - 1, 0), first], [min(last + 1, len(x) - 1), last]
    ends = np.array([np.interp(level, matches[side], x[side]) for side in sides])
    return np.clip((ends - term.variable.range[0]) / term.span, -1.0, 2.0)


def limits(terms: list[FreeTerm], start: Floats, distinct: bool) -> list[Limit]:
    """Corners keep their order, and inputs stay covered. With `distinct`, neighbours stay in order and apart."""
    result = [Limit((term,), term.gaps) for term in terms if len(term.places) > 1]
    for variable, group in groupby(terms, key=lambda term: term.variable):
        own = sorted(group, key=lambda term: np.clip(cut(term, term.shape(start), _DISTINCT), 0, 1).sum())
        result += _covering(own, start) if isinstance(variable, NumericInput) else []
        result += _apart(own, start) if distinct else []
    return result


def peaks_within(terms: list[FreeTerm]) -> list[Limit]:
    """A term whose peak has left the range never holds in full, and no longer reads as it did."""

    def within(term: FreeTerm) -> Limit:
        return Limit(
            (term,), lambda at: np.array([1, -1]) * (term.shape(at).center - np.array(term.variable.range)) / term.span
        )

    return [
        within(t)
        for t in terms
        if t.variable.range[0] <= t.variable.terms[t.position].shape.center <= t.variable.range[1]
    ]


def _end(term: FreeTerm, vector: Floats, level: float, side: int) -> Floats:
    return cut(term, term.shape(vector), level)[side : side + 1]


def _between(first: FreeTerm, second: FreeTerm, level: float, sign: int, least: float) -> Limit:
    """On the gap between two cuts or, with a `sign` of -1, on their overlap."""
    return Limit((first, second), lambda at: sign * (_end(second, at, level, 0) - _end(first, at, level, 1)) - least)


def _reaching(term: FreeTerm, level: float, side: int) -> Limit:
    return Limit((term,), lambda at: _end(term, at, level, 1) - 1 if side else -_end(term, at, level, 0))


def _covering(terms: list[FreeTerm], start: Floats) -> Iterator[Limit]:
    """A gap would leave some inputs without any rule."""
    options = [[_between(*pair, level, -1, 0.0) for level in _COVERED_LEVELS] for pair in pairwise(terms)]
    options += [[_reaching(terms[-side], level, side) for level in _COVERED_LEVELS] for side in (0, 1)]
    for ever_looser in options:
        yield from [limit for limit in ever_looser if limit.slack(start)[0] >= -1e-6][:1]


def _apart(terms: list[FreeTerm], start: Floats) -> Iterator[Limit]:
    for pair in pairwise(terms):
        (low, high), (next_low, next_high) = (np.clip(cut(t, t.shape(start), _DISTINCT), 0, 1) for t in pair)
        # One term within another, as "very hot" is within "hot", is meant to be so.
        if low < next_low and high < next_high:
            yield _between(*pair, _DISTINCT, 1, _APART)
