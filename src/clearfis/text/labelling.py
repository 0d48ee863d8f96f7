"""Labels for straight-sided terms that are true of the data."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import number, rounded
from clearfis.system import Shoulder, Trapezoid, Triangle


class Ramp(NamedTuple):
    """A term that rises from a to b and falls from c to d. An open side is infinite."""

    a: float
    b: float
    c: float
    d: float

    @property
    def shape(self) -> Shoulder | Triangle | Trapezoid:
        if self.a == -inf:
            return Shoulder(self.d, self.c)
        if self.d == inf:
            return Shoulder(self.a, self.b)
        return Triangle(self.a, self.b, self.d) if self.b == self.c else Trapezoid(*self)

    @property
    def order(self) -> tuple[float, float]:
        """Where it is half matched on either side. Terms are listed by this."""
        return (self.a + self.b) / 2, (self.c + self.d) / 2


class Values(NamedTuple):
    """What a label needs to know of an input: three quantiles, its `only` two values if so, and if all are whole."""

    tenth: float
    median: float
    ninth_tenth: float
    only: tuple[float, ...] = ()
    are_whole: bool = False

    @classmethod
    def of(cls, values: Floats, weight: Floats) -> "Values":
        is_known = ~np.isnan(values)
        known, weight = values[is_known], weight[is_known]
        tenth, median, ninth_tenth = np.quantile(known, [0.1, 0.5, 0.9], weights=weight, method="inverted_cdf").tolist()
        ends = float(known.min()), float(known.max())
        return cls(tenth, median, ninth_tenth, ends if np.isin(known, ends).all() else (), bool((known % 1 == 0).all()))


def labelled(ramps: Sequence[Ramp], values: Values) -> dict[Ramp, str]:
    """A different label for each of an input's terms.

    A term is "high" only if the median row matches it by a half at most, and "very high" only if that holds for nine
    rows in ten. Of several such terms the widest gets the word. The others go by their numbers.
    """
    result: dict[Ramp, str] = {}
    for ramp in sorted(ramps, key=lambda ramp: (ramp.order[0], -ramp.order[1], ramp)):
        options = [_exact(ramp, values), *_words(ramp, values), by_numbers(ramp), by_numbers(ramp, finer=10)]
        fallback = f"{by_numbers(ramp)} no. {len(result) + 1}"
        result[ramp] = next((label for label in options if label and label not in result.values()), fallback)
    return result


def _exact(ramp: Ramp, values: Values) -> str | None:
    """For a term that each of the input's values matches wholly or not at all."""
    a, b, c, d = ramp
    if values.only in ((a, b), (c, d)):
        return number(b if d == inf else c)
    sides = [side for side in ((a, b), (c, d)) if abs(side[0]) < inf]
    if not values.are_whole or any(start % 1 or end - start != 1 for start, end in sides):
        return None
    if len(sides) == 1:
        return f"{number(b)} or more" if d == inf else f"{number(c)} or less"
    return number(b) if b == c else f"from {number(b)} to {number(c)}"


def _words(ramp: Ramp, values: Values) -> list[str]:
    rise, fall = ramp.order
    if fall == inf and rise >= values.median:
        return ["high", "very high"] if rise >= values.ninth_tenth > values.median else ["high"]
    if rise == -inf and fall <= values.median:
        return ["low", "very low"] if fall <= values.tenth < values.median else ["low"]
    is_narrow = fall - rise <= (values.ninth_tenth - values.tenth) / 3
    return [f"about {number(ramp.b)}"] if ramp.b == ramp.c and is_narrow else []


def by_numbers(ramp: Ramp, finer: float = 1.0) -> str:
    """By the places at which the term is half matched."""
    rise, fall = ramp.order
    start = "" if rise == -inf else number(rounded(rise, (ramp.b - ramp.a) / 2 / finer))
    end = "" if fall == inf else number(rounded(fall, (ramp.d - ramp.c) / 2 / finer))
    if not start or not end:
        return f"above about {start}" if start else f"below about {end}"
    return f"between about {start} and {end}"
