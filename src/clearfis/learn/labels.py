"""Words for terms."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from clearfis.digits import number

SCALES = {
    1: ("any",),
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "medium", "high", "very high"),
    7: ("very low", "low", "fairly low", "medium", "fairly high", "high", "very high"),
}
_DISTANCES = ("", "far ", "very far ")


def scale(n_terms: int) -> tuple[str, ...]:
    """Labels for terms that divide a range between them, lowest first."""
    if n_terms == 6:
        return SCALES[7][:3] + SCALES[7][4:]
    return SCALES.get(n_terms) or tuple(f"level {rank}" for rank in range(1, n_terms + 1))


def by_position(centers: Sequence[float], low: float, high: float) -> list[str]:
    """Labels for ascending centres that may lie anywhere. One outside the range says so."""
    inside = [center for center in centers if low <= center <= high]
    if len(inside) > 7:
        middle = unique([f"about {number(center)}" for center in inside])
    else:
        from scipy.optimize import linear_sum_assignment  # Slow to load, and reading a file needs only `unique`.

        words = SCALES[5 if len(inside) <= 5 else 7]
        places = (np.array(inside) - low) / (high - low)
        ideal = (np.arange(len(words)) + 0.5) / len(words)
        middle = [words[index] for index in sorted(linear_sum_assignment((places[:, None] - ideal) ** 2)[1])]
    below = _beyond("below range", sum(center < low for center in centers))
    return [*reversed(below), *middle, *_beyond("above range", sum(center > high for center in centers))]


def _beyond(words: str, count: int) -> list[str]:
    if count <= len(_DISTANCES):
        return [distance + words for distance in _DISTANCES[:count]]
    return [f"{words} {step}" for step in range(1, count + 1)]


def unique(labels: Sequence[str]) -> list[str]:
    """Number any label that has come before."""
    result: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for label in labels:
        candidate = label
        while candidate in result:
            repeats[label] += 1
            candidate = f"{label} ({repeats[label] + 1})"
        result[candidate] = None
    return list(result)
