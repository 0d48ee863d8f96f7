"""Terms that share an input out between them."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from clearfis.system.shapes import Shoulder, Triangle
from clearfis.system.value import require
from clearfis.system.variables import Term


def partition(peaks: Mapping[str, float]) -> tuple[Term, ...]:
    """Triangles between neighbouring peaks, with a shoulder at each end. Memberships add up to 1."""
    ordered = sorted(peaks.items(), key=lambda item: item[1])
    values = [float(value) for _, value in ordered]
    require(len(values) >= 2 and all(a < b for a, b in pairwise(values)), "terms need two or more different peaks")
    inner = [Triangle(*values[index : index + 3]) for index in range(len(values) - 2)]
    shapes = [Shoulder(values[1], values[0]), *inner, Shoulder(values[-2], values[-1])]
    return tuple(Term(label, shape) for (label, _), shape in zip(ordered, shapes, strict=True))  # type: ignore[arg-type]


def is_partition(terms: Sequence[Term]) -> bool:
    peaks = [term.shape.center for term in terms]
    ascending = len(peaks) >= 2 and all(a < b for a, b in pairwise(peaks))
    return ascending and tuple(terms) == partition({term.label: term.shape.center for term in terms})
