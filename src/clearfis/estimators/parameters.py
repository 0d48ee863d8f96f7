"""Checks on an estimator's parameters, each naming the parameter at fault."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from joblib import effective_n_jobs
from sklearn.utils import check_random_state

from clearfis.errors import ClearfisError, listing

MAX_CONDITIONS = 6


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


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def thread_count(n_jobs: Any) -> int:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ClearfisError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    return effective_n_jobs(n_jobs or 1)
