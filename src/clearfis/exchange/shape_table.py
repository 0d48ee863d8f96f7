"""How each shape is named, and its parameters ordered, in a .fis and in a .fll."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from clearfis.errors import ClearfisError
from clearfis.system import (
    Bell,
    Cauchy,
    Gaussian,
    Shoulder,
    Sigmoid,
    SmoothShoulder,
    SmoothTrapezoid,
    Trapezoid,
    Triangle,
    TwoSidedGaussian,
    TwoSigmoids,
)
from clearfis.system.matlab_shapes import NumericShape


class Kind(NamedTuple):
    """`build` takes MATLAB's order of parameters, and `fll_order` gives their places in FuzzyLite's."""

    fll: str
    fll_order: tuple[int, ...]
    build: Callable[..., NumericShape]


def _ascending(a: float, b: float) -> tuple[float, float]:
    if not a < b:
        raise ClearfisError("its first parameter must be below its second")
    return a, b


KINDS = {
    "trimf": Kind("Triangle", (0, 1, 2), Triangle),
    "trapmf": Kind("Trapezoid", (0, 1, 2, 3), Trapezoid),
    # A width is squared, so tuning in MATLAB can leave it negative.
    "gaussmf": Kind("Gaussian", (1, 0), lambda width, center: Gaussian(center, abs(width))),
    "gbellmf": Kind("Bell", (2, 0, 1), lambda w, slope, c: Cauchy(c, abs(w)) if slope == 1 else Bell(c, abs(w), slope)),
    "gauss2mf": Kind("GaussianProduct", (1, 0, 3, 2), lambda w, c, v, d: TwoSidedGaussian(abs(w), c, abs(v), d)),
    "sigmf": Kind("Sigmoid", (1, 0), Sigmoid),
    "dsigmf": Kind("SigmoidDifference", (1, 0, 2, 3), lambda a, b, c, d: TwoSigmoids(a, b, c, d, difference=True)),
    "psigmf": Kind("SigmoidProduct", (1, 0, 2, 3), TwoSigmoids),
    "smf": Kind("SShape", (0, 1), lambda a, b: SmoothShoulder(*_ascending(a, b))),
    "zmf": Kind("ZShape", (0, 1), lambda a, b: SmoothShoulder(*_ascending(a, b)[::-1])),
    "pimf": Kind("PiShape", (0, 1, 2, 3), SmoothTrapezoid),
    "linsmf": Kind("", (0, 1), lambda a, b: Shoulder(*_ascending(a, b))),
    "linzmf": Kind("", (0, 1), lambda a, b: Shoulder(*_ascending(a, b)[::-1])),
    "rampmf": Kind("Ramp", (0, 1), Shoulder),
    "rectmf": Kind("Rectangle", (0, 1), lambda a, b: Trapezoid(a, a, b, b)),
}


def build(kind: str, parameters: Sequence[float], surplus_is_height: bool) -> NumericShape:
    """MATLAB ignores surplus parameters, and FuzzyLite takes one as the set's height."""
    needed = len(KINDS[kind].fll_order)
    if len(parameters) < needed:
        raise ClearfisError(f"this shape needs {needed} parameters, not {len(parameters)}")
    if surplus_is_height and list(parameters[needed:]) not in ([], [1]):
        raise ClearfisError("a set with a height other than 1 is not supported")
    return KINDS[kind].build(*parameters[:needed])


def described(shape: NumericShape) -> tuple[str, tuple[float, ...]]:
    """The MATLAB name and parameters."""
    match shape:
        case SmoothShoulder(foot, center):
            return "smf" if foot < center else "zmf", (min(foot, center), max(foot, center))
        case Shoulder(foot, center):
            return "rampmf", (foot, center)
        case Triangle(a, b, c):
            return "trimf", (a, b, c)
        case Trapezoid(a, b, c, d):
            return "pimf" if isinstance(shape, SmoothTrapezoid) else "trapmf", (a, b, c, d)
        case Gaussian(center, width):
            return "gaussmf", (width, center)
        case Cauchy(center, width) | Bell(center, width):
            return "gbellmf", (width, getattr(shape, "slope", 1.0), center)
        case Sigmoid(slope, midpoint):
            return "sigmf", (slope, midpoint)
        case TwoSigmoids(a, b, c, d, difference):
            return "dsigmf" if difference else "psigmf", (a, b, c, d)
        case TwoSidedGaussian(a, b, c, d):
            return "gauss2mf", (a, b, c, d)
