"""Checks on an estimator's parameters, each naming the parameter at fault."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from clearfis.errors import ClearfisError, listing


def whole(name: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or not low <= int(value) <= high:
        raise ClearfisError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def positive(name: str, value: Any, high: float = math.inf, *, or_zero: bool = False) -> float:
    is_number = isinstance(value, Real) and math.isfinite(value)
    if not is_number or not (0 < float(value) <= high or (or_zero and value == 0)):
        bounds = ("of 0 or more" if or_zero else "above 0") + (
            f" and at most {high:g}" if high < math.inf else ""
        )
        raise ClearfisError(f"{name} must be a number {bounds}, not {value!r}.")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    if value not in list(choices):
        raise ClearfisError(f"{name} must be one of {listing(choices)}, not {value!r}.")
    return value
