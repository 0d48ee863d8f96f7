"""All the shapes that a term over numbers may have, and the straight-sided ones as points."""

from collections.abc import Sequence
from typing import TypeAlias

from clearfis.system.shapes.basic import Bell, Cauchy, Gaussian, Shoulder, Trapezoid, Triangle
from clearfis.system.shapes.fuzzylite import Arc, Concave, Cosine, Polyline, SemiEllipse, Spike
from clearfis.system.shapes.matlab import Sigmoid, SmoothShoulder, SmoothTrapezoid, TwoSidedGaussian, TwoSigmoids

_Ours: TypeAlias = Cauchy | Gaussian | Bell | Triangle | Trapezoid | Shoulder
_Matlab: TypeAlias = Sigmoid | TwoSigmoids | TwoSidedGaussian | SmoothShoulder | SmoothTrapezoid
BumpShape: TypeAlias = Cauchy | Gaussian | Bell
NumericShape: TypeAlias = _Ours | _Matlab | Polyline | Cosine | SemiEllipse | Spike | Arc | Concave
Points: TypeAlias = Sequence[tuple[float, float]]

# These never reach 0, and far from their centres only their logarithms can be computed.
WITH_TAILS = Cauchy, Gaussian, Bell, TwoSidedGaussian, Spike


def as_points(shape: NumericShape) -> Points | None:
    """Ascending places with their matches, or None for a curved shape."""
    if type(shape) is Triangle:
        return (shape.left, 0.0), (shape.center, 1.0), (shape.right, 0.0)
    if type(shape) is Trapezoid:
        return (shape.left, 0.0), (shape.top_left, 1.0), (shape.top_right, 1.0), (shape.right, 0.0)
    if type(shape) is Shoulder:
        return sorted([(shape.foot, 0.0), (shape.center, 1.0)])
    return list(zip(shape.places, shape.matches, strict=True)) if isinstance(shape, Polyline) else None


def from_points(points: Points) -> NumericShape:
    """The plainest shape that goes through these points."""
    points = [point for n, point in enumerate(points) if n == 0 or point != points[n - 1]]
    # A level stretch at either end says nothing, since a line is level beyond its ends anyway.
    while len(points) > 2 and (points[0][1] == points[1][1] or points[-1][1] == points[-2][1]):
        points = points[1:] if points[0][1] == points[1][1] else points[:-1]
    places, matches = tuple(place for place, _ in points), tuple(match for _, match in points)
    if matches == (0, 1, 0):
        return Triangle(*places)
    if matches == (0, 1, 1, 0):
        return Trapezoid(*places)
    if matches in ((0, 1), (1, 0)) and places[0] < places[1]:
        return Shoulder(places[matches.index(0)], places[matches.index(1)])
    return Polyline(places, matches)
