"""The inputs as the search sees them: a few slots each, and for every row its slot and the way to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clearfis.arrays import Floats, Integers
from clearfis.learn.compact.constants import KNOTS, LEAST_ROWS, MOST_LEVELS
from clearfis.learn.compact.knots import around_jump, knots_of
from clearfis.learn.conclusions.effects import Target
from clearfis.learn.rows import Shard, Training
from clearfis.system import CategoricalInput, NumericInput
from clearfis.system.variables import Input

# A gap counts as at most this many times the usual span, or sums over a far code would swamp those over the rest.
_WIDEST_GAP = 1000.0
# A curve ends this share of the rows inside the data, unless the rows further out show that it goes on.
_TAIL = 0.01


@dataclass(frozen=True, eq=False)
class Axis:
    """One input. Its slots are a number's `knots`, or a category's levels as `codes` assigns them.

    A "scale" is straight between any two of its knots. "Steps" have a fixed order, as an expert's terms and an ordered
    category have, and "levels" have none. `typical` is the slot of the median or of the commonest level. With
    `has_missing`, the rows that lack a value have one more slot after these. Otherwise they count as typical.
    `ends` are the slots between which nearly all rows lie, and `start` has the marks that a search tries first.
    """

    column: int
    variable: Input
    kind: Literal["scale", "steps", "levels"]
    size: int
    typical: int
    knots: Floats
    codes: Integers
    has_missing: bool = False
    is_discrete: bool = False
    ends: tuple[int, int] = (0, 0)
    start: tuple[int, ...] = (0,)
    sign: int = 1

    @cached_property
    def places(self) -> Floats:
        """Where each position lies, without the last bits, which depend on the user's units."""
        if self.kind != "scale":
            return np.arange(self.size, dtype=float)
        gaps = np.diff(self.knots)
        gaps = np.minimum(gaps / np.median(gaps), _WIDEST_GAP * self.size).astype(np.float32)
        return np.append(0.0, np.cumsum(gaps, dtype=float))

    @property
    def direction(self) -> int:
        return self.sign * self.variable.direction if isinstance(self.variable, NumericInput) else 0

    def read(self, x: Floats) -> Floats:
        """Each row's slot, with the way to the next as its fraction."""
        values = x[:, self.column]
        if isinstance(self.variable, CategoricalInput):
            return self.codes[self.variable.effective(values).astype(np.intp)].astype(float)
        slots = np.interp(values, self.knots, np.arange(self.size)).round(7)
        return np.where(np.isnan(values), self.size if self.has_missing else self.typical, slots)


class Points(NamedTuple):
    """Rows on the axes. `cells` and `parts` are (axes, rows), and `y` is (outputs, rows)."""

    cells: Integers
    parts: NDArray[Any]
    y: Floats
    weight: Floats
    count: Floats  # type: ignore[assignment]

    def take(self, rows: Integers | slice) -> "Points":
        return Points._make(np.ascontiguousarray(values[..., rows]) for values in self)

    def with_weight(self, weight: Floats, most: int | None = None) -> "Points":
        """The first `most` of the rows that have some of this weight, each with its share of its count."""
        rows = np.flatnonzero(weight > 1e-12)[:most]
        return self._replace(weight=weight, count=self.count * weight / self.weight).take(rows)


def on_axes(shard: Shard, axes: Sequence[Axis], target: Target) -> Points:
    cells, parts = np.empty((len(axes), len(shard.y)), np.int16), np.empty((len(axes), len(shard.y)), np.float32)
    for index, axis in enumerate(axes):
        slots = axis.read(shard.x)
        cells[index] = slots
        parts[index] = slots - cells[index]
    return Points(cells, parts, target.encoded(shard.y), shard.weight, shard.count.astype(float))


def least_rows(n_rows: float) -> float:
    return min(LEAST_ROWS, max(n_rows / 8, 1.0))


def axes_of(data: Training, inputs: Mapping[str, Input], sign: int = 1) -> list[Axis]:
    """`inputs` stand in for those of the data, with an expert's terms and directions. A `sign` of -1 reverses those."""
    sample, axes = data.sample, []
    for column in data.usable:
        variable = inputs[data.inputs[column].name]
        if isinstance(variable, CategoricalInput):
            axes.append(_of_category(column, variable, sample))
        elif not np.isnan(sample.x[:, column]).all():
            axes.append(_of_number(column, variable, sample))
    return [replace(axis, sign=sign) for axis in axes if axis.size > 1]


def _of_category(column: int, variable: CategoricalInput, sample: Shard) -> Axis:
    seen = variable.effective(sample.x[:, column]).astype(np.intp)
    weights = np.bincount(seen, sample.weight, len(variable.levels) + 1)
    if variable.terms:
        # The levels that the expert left out come first, and have no effect.
        is_member = np.array([term.shape.table(variable.levels) > 0 for term in variable.terms])
        has_others = bool(weights @ ~is_member.any(axis=0))
        codes = np.where(is_member.any(axis=0), is_member.argmax(axis=0) + has_others, 0)
        size = len(variable.terms) + has_others
        typical = 0 if has_others else int(np.bincount(codes, weights).argmax())
        return Axis(column, variable, "steps", size, typical, np.empty(0), codes)
    is_missing = np.array([level == variable.fill for level in (*variable.levels, "")])
    has_missing = bool(sample.count[is_missing[seen]].sum() >= least_rows(sample.count.sum())) and len(weights) > 3
    known = np.flatnonzero(~(is_missing & has_missing)[:-1])
    common = np.sort(known[np.argsort(-weights[known], kind="stable")[:MOST_LEVELS]])
    size = min(len(known), MOST_LEVELS + 1)
    codes = np.where(is_missing & has_missing, size, size - 1)
    codes[common] = np.arange(len(common))
    codes[-1] = typical = int(codes[known[weights[known].argmax()]])
    is_ordered = variable.ordered and len(known) <= MOST_LEVELS
    return Axis(column, variable, "steps" if is_ordered else "levels", size, typical, np.empty(0), codes, has_missing)


def _of_number(column: int, variable: NumericInput, sample: Shard) -> Axis:
    is_known = ~np.isnan(sample.x[:, column])
    values, which = np.unique(sample.x[is_known, column], return_inverse=True)
    counts, shares = (np.bincount(which, own[is_known]).astype(float) for own in (sample.count, sample.weight))
    least = least_rows(sample.count.sum())
    if variable.terms:
        knots, jump = np.array([term.shape.center for term in variable.terms]), np.empty(0)
    else:
        jump = around_jump(values, np.bincount(which, (sample.weight * sample.targets[:, 0])[is_known]) / shares)
        knots = np.union1d(knots_of(values, counts, min(least, counts.sum())), jump)
    quantiles = values[
        np.searchsorted(np.cumsum(shares), shares.sum() * (1 - 1e-9) * np.array([_TAIL, 0.5, 1 - _TAIL]))
    ]
    low, typical, high = np.rint(np.interp(quantiles, knots, np.arange(len(knots))).round(7)).astype(int).tolist()
    has_missing = bool(sample.count[~is_known].sum() >= least)
    if len(knots) == 1 and has_missing:
        # Only whether it is there can matter, and any two terms will do.
        knots = np.append(knots, max(values[-1], knots[0] + max(abs(knots[0]), 1.0)))
    kind: Literal["scale", "steps"] = "steps" if variable.terms else "scale"
    is_discrete = len(values) <= KNOTS
    start = (0,) if variable.terms else tuple(sorted({0, len(knots) - 1, *np.searchsorted(knots, jump).tolist()}))
    codes = np.empty(0, np.int64)
    return Axis(column, variable, kind, len(knots), typical, knots, codes, has_missing, is_discrete, (low, high), start)
