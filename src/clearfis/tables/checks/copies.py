"""Rows that repeat more than chance can explain, as after a careless join or after oversampling.

Where chance makes twins, it also makes near twins that differ in one column. Those say how many twins to expect,
however the columns depend on each other.
"""

import warnings
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from clearfis.arrays import Flags, Floats, Integers
from clearfis.errors import ClearfisWarning

# Rows are copies if this many times more of them repeat than chance would have, and at least so many do.
_BEYOND_CHANCE, _LEAST_REPEATED = 2, 4
# A row that repeats this many times more than the others do is a state, such as a plant at rest.
_STATE = 10
_MOST_DISCRETE_VALUES = 25
# Inputs are observed repeatedly if this share of the less usual outcomes have a twin with another outcome.
_MIXED = 0.1


def are_copies(inputs: Sequence[Any], others: Sequence[Any]) -> Flags:
    """Whether each row is a copy of an earlier one. `others` are the columns of targets, weights and exposures."""
    columns, is_copy = [*inputs, *others], np.zeros(len(others[0]), dtype=bool)
    if not _has_twins(columns):
        return is_copy
    codes = [pd.factorize(column, use_na_sentinel=False)[0] for column in columns]
    _, first, row_of, counts = np.unique(_keys(codes), return_index=True, return_inverse=True, return_counts=True)
    distinct, repeats = [own[first] for own in codes], counts[counts > 1]
    if _is_lookup_table(inputs, distinct[: len(inputs)], len(is_copy)):
        return is_copy
    if inputs and _are_repeated_trials(_keys(distinct[: len(inputs)]), _keys(distinct[len(inputs) :])):
        return is_copy
    by_chance = _repeated_by_chance([column[first] for column in columns], distinct, counts)
    if len(repeats) < max(_BEYOND_CHANCE * by_chance, _LEAST_REPEATED):
        return is_copy
    is_state = counts > _STATE * np.median(repeats)
    return (first[row_of] != np.arange(len(row_of))) & ~is_state[row_of]


def originals(inputs: Sequence[Any], others: Sequence[Any]) -> Integers | None:
    """The rows to keep, with a warning, or None if no row is a copy."""
    is_copy = are_copies(inputs, others)
    if not is_copy.any():
        return None
    warnings.warn(
        f"{is_copy.sum():,} of the {len(is_copy):,} rows are exact copies of others, more than chance can explain, "
        "so each such row counts once. If they are separate observations, give them as counts.",
        ClearfisWarning,
        stacklevel=3,
    )
    return np.flatnonzero(~is_copy)


def _has_twins(columns: Sequence[Any]) -> bool:
    """Most tables show after a column or two that they have none."""
    rows, key = np.arange(len(columns[0])), np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes, values = pd.factorize(column[rows], use_na_sentinel=False)
        key = pd.factorize(key * len(values) + codes)[0]
        is_shared = np.bincount(key)[key] > 1
        rows, key = rows[is_shared], key[is_shared]
    return len(rows) >= 2 * _LEAST_REPEATED


def _hashes(codes: Integers, column: int) -> np.ndarray:
    return np.random.default_rng(column).integers(2**64, size=codes.max() + 1, dtype=np.uint64)[codes]


def _keys(codes: Sequence[Integers]) -> np.ndarray:
    """A number for each row. It is a sum, so that one column can be taken out again."""
    keys = _hashes(codes[0], 0)
    for column, own in enumerate(codes[1:], start=1):
        keys += _hashes(own, column)
    return keys


def _is_lookup_table(inputs: Sequence[Any], distinct: Sequence[Integers], n_rows: int) -> bool:
    """Whether a few discrete inputs settle the target, which leaves no near twins to judge by."""
    sizes = [int(own.max()) + 1 for own in distinct]
    is_discrete = (
        size <= _MOST_DISCRETE_VALUES or column.dtype.kind != "f" or not np.any(column % 1 > 0)
        for size, column in zip(sizes, inputs, strict=True)
    )
    cells = min(prod(sizes), n_rows + 1)
    return cells <= n_rows and all(is_discrete) and (not sizes or pd.Index(_keys(distinct)).is_unique)


def _are_repeated_trials(inputs: np.ndarray, outcomes: np.ndarray) -> bool:
    """Whether equal inputs come with different outcomes of which one is common, as many orders of a product do.

    Most repeats then have that outcome, so to count each once would inflate the rate of the others.
    """
    _, outcome_of, counts = np.unique(outcomes, return_inverse=True, return_counts=True)
    is_unusual = outcome_of != counts.argmax()
    if counts.max() < max(len(outcomes) / _MOST_DISCRETE_VALUES, _LEAST_REPEATED) or not is_unusual.any():
        return False
    return bool(pd.Index(inputs).duplicated(keep=False)[is_unusual].mean() > _MIXED)


def _repeated_by_chance(columns: Sequence[Any], distinct: Sequence[Integers], counts: Integers) -> float:
    """A row's near twins in one column would be its twins by the odds of its value in that column."""
    keys, twins = _keys(distinct), np.zeros(len(counts))
    for column, own in enumerate(distinct):
        alike = _others_with(own, counts)
        odds = np.maximum(alike / np.maximum(counts.sum() - counts - alike, 1), _coarseness(columns[column], own))
        twins = np.maximum(twins, odds * _others_with(pd.factorize(keys - _hashes(own, column))[0], counts))
    return float(-np.expm1(-twins).sum())


def _coarseness(column: Any, codes: Integers) -> float:
    """About how often two values are equal only because they are rounded, or are levels."""
    values = np.unique(column[pd.notna(column)] if column.dtype.kind in "iuf" else codes)
    gaps = np.diff(values)
    return float(gaps.min() / np.median(gaps) / len(gaps)) if len(gaps) else 0.0


def _others_with(codes: Integers, counts: Integers) -> Floats:
    """For each distinct row, how many rows other than its own copies share its code."""
    return np.bincount(codes, counts).astype(float)[codes] - counts
