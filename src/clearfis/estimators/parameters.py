"""Checks on an estimator's parameters, each naming the parameter at fault."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from clearfis.errors import ClearfisError, listing


def whole(name: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or not low <= int(value) <= high:
        raise ClearfisError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def real(name: str, value: Any, low: float, high: float) -> float:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ClearfisError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    if value not in list(choices):
        raise ClearfisError(f"{name} must be one of {listing(choices)}, not {value!r}.")
    return value
