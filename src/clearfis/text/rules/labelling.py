"""Labels for learned terms that are true of the data."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import ceil, floor, inf
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import number, rounded
from clearfis.system import CategoricalInput
from clearfis.system.shapes.catalogue import NumericShape
from clearfis.system.shapes.ramps import Ramp

_SCALES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "medium", "high", "very high"),
    6: ("very low", "low", "fairly low", "fairly high", "high", "very high"),
    7: ("very low", "low", "fairly low", "medium", "fairly high", "high", "very high"),
}
_SIDES = {0: (), 1: ("",), 2: ("", "very "), 3: ("fairly ", "", "very ")}
# Whole numbers within this span, such as hours, are better known by themselves than by words.
_MOST_COUNTED = 31
# An end that lies so many spans from the other peaks is a code such as 999, which is not "high".
_FAR = 20
_MOST_LEVELS_NAMED = 6


class Values(NamedTuple):
    """What a label needs to know of an input: three quantiles, its two ends, and what kind its values are."""

    tenth: float
    median: float
    ninth_tenth: float
    ends: tuple[float, float] = (-inf, inf)
    are_two: bool = False
    are_whole: bool = False

    @classmethod
    def of(cls, values: Floats, weight: Floats) -> "Values":
        is_known = ~np.isnan(values)
        if not is_known.any():
            return cls(np.nan, np.nan, np.nan)
        known, weight = values[is_known], weight[is_known]
        tenth, median, ninth_tenth = np.quantile(known, [0.1, 0.5, 0.9], weights=weight, method="inverted_cdf").tolist()
        ends = float(known.min()), float(known.max())
        return cls(tenth, median, ninth_tenth, ends, bool(np.isin(known, ends).all()), bool((known % 1 == 0).all()))


def for_peaks(peaks: Sequence[float], values: Values) -> list[str]:
    """Labels for the terms of a partition: words on either side of the median's term if they suffice, or the peaks."""
    is_step = [values.are_two or (values.are_whole and b - a == 1) for a, b in pairwise(peaks)]
    # A term is exact if no value of the input matches it only in part.
    labels = ["about " * (not all(is_step[max(n - 1, 0) : n + 1])) + number(peak) for n, peak in enumerate(peaks)]
    if values.are_two:
        return labels
    labels[0] += " or less" * (peaks[0] > values.ends[0])
    labels[-1] += " or more" * (peaks[-1] < values.ends[1])
    middle, gaps = round(float(np.interp(values.median, peaks, range(len(peaks))))), np.diff(peaks)
    has_code = len(gaps) > 1 and max(gaps[0], gaps[-1]) > _FAR * (gaps.sum() - max(gaps[0], gaps[-1]))
    below, above = _SIDES.get(middle), _SIDES.get(len(peaks) - 1 - middle)
    are_few = values.are_whole and values.ends[1] - values.ends[0] <= _MOST_COUNTED
    if below is None or above is None or are_few or any(is_step) or has_code:
        return labels
    return [
        *(f"{word}low" for word in below[::-1]),
        "medium" if below and above else labels[middle],
        *(f"{word}high" for word in above),
    ]


def for_group(variable: CategoricalInput, members: tuple[str, ...], count: int) -> str:
    """A label for the group of levels that is the `count`th of a category's."""
    if variable.ordered and len(members) > 2 and members == variable.levels[: len(members)]:
        return f"{members[-1]} or lower"
    if variable.ordered and len(members) > 2 and members == variable.levels[-len(members) :]:
        return f"{members[0]} or higher"
    return " or ".join(members) if len(members) <= _MOST_LEVELS_NAMED else f"in group {count}"


def by_numbers(ramp: Ramp, are_whole: bool = False, finer: float = 1.0) -> str:
    """By the places at which the term is half matched. Whole numbers take the nearest that are matched better."""
    rise, fall = ramp.halfway
    start = "" if rise == -inf else number(rounded(ceil(rise) if are_whole else rise, (ramp.b - ramp.a) / 2 / finer))
    end = "" if fall == inf else number(rounded(floor(fall) if are_whole else fall, (ramp.d - ramp.c) / 2 / finer))
    if not start or not end:
        return f"above about {start}" if start else f"below about {end}"
    return f"about {start}" if start == end else f"between about {start} and {end}"


def for_bumps(shapes: Sequence[NumericShape], bounds: tuple[float, float], values: Values) -> list[str]:
    """Labels for ascending bell-like terms: words where those are true of the data, and otherwise the centre."""
    labels = [f"about {number(shape.center)}" for shape in shapes]
    inside = {n: shape for n, shape in enumerate(shapes) if bounds[0] <= shape.center <= bounds[1]}
    for word, outward in (("low", -1), ("high", 1)):
        own = [n for n, shape in inside.items() if _is_true(word, shape, values.median)][::outward]
        for position, degree in zip(own, _SIDES.get(len(own), ()), strict=False):
            labels[position] = degree + word
    middling = [n for n, shape in inside.items() if _is_true("medium", shape, values.median)]
    if len(middling) == 1 and values.tenth < values.median < values.ninth_tenth:
        low, high = inside[middling[0]].membership(np.array([values.tenth, values.ninth_tenth])) >= 0.5
        words = {(False, False): "medium", (True, False): "low to medium", (False, True): "medium to high"}
        labels[middling[0]] = words.get((low, high), labels[middling[0]])
    return unique(labels)


def for_scale(shapes: Sequence[NumericShape], values: Values) -> list[str]:
    """Labels for ascending terms that divide a range between them: words if all are true, or else numbers."""
    words = _SCALES.get(len(shapes))
    if words and all(_is_true(word, shape, values.median) for word, shape in zip(words, shapes, strict=True)):
        return list(words)
    peaks = np.array([shape.center for shape in shapes])
    step, between = np.diff(peaks).min() / 4, (peaks[1:] + peaks[:-1]) / 2
    first, *inner, last = (number(rounded(place, step)) for place in (between[0], *peaks[1:-1], between[-1]))
    return [f"below about {first}", *(f"about {peak}" for peak in inner), f"above about {last}"]


def _is_true(word: str, shape: NumericShape, median: float) -> bool:
    match = shape.membership(np.array([median]))[0]
    if word == "medium":
        return bool(match >= 0.5)
    return bool(match <= 0.5 and (shape.center > median) == word.endswith("high"))


def unique(labels: Sequence[str]) -> list[str]:
    """Number any label that has come before."""
    result: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for label in labels:
        candidate = label
        while candidate in result:
            repeats[label] += 1
            candidate = f"{label} no. {repeats[label] + 1}"
        result[candidate] = None
    return list(result)
