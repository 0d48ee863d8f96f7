"""How much each row counts."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearfis.arrays import Flags, Floats
from clearfis.errors import ClearfisError, ClearfisWarning, listing
from clearfis.system.core import System
from clearfis.tables.frames import as_frame, numbers, targets, unmasked


def amounts(given: Any, parameter: str, n_rows: int) -> Floats:
    """Weights, counts or exposures, shape (rows,). None gives every row 1."""
    try:
        values = unmasked(1.0 if given is None else given).astype(float)
    except (TypeError, ValueError):
        raise ClearfisError(f"{parameter} must hold numbers.") from None
    if values.shape not in ((), (n_rows,)):
        raise ClearfisError(f"{parameter} has shape {values.shape}; expected ({n_rows},).")
    if not np.isfinite(values).all() or (values < 0).any():
        raise ClearfisError(f"{parameter} must hold finite numbers that are not negative.")
    if not values.any():
        raise ClearfisError(f"Every weight in {parameter} is zero; at least one must be above zero.")
    return np.broadcast_to(values, n_rows)


def exposures(given: Any, n_rows: int) -> Floats:
    return amounts(given, "exposure", n_rows)


def are_exposed(exposure: Floats, totals: Any, name: str = "exposure") -> Flags:
    """A row without exposure tells nothing. It can have no total either, so one that has is a mistake."""
    is_idle, has_total = exposure == 0, (np.reshape(totals, (len(exposure), -1)) != 0).any(axis=1)
    if (wrong := np.flatnonzero(is_idle & has_total)).size:
        raise ClearfisError(
            f"{name} is 0 in row {wrong[0] + 1}, whose target is not, so it has no rate. Mend or drop such rows."
        )
    return ~is_idle


def idle_note(is_exposed: Flags) -> str:
    return f"{np.count_nonzero(~is_exposed):,} of the rows have no exposure and a target of 0, and are skipped"


class Observed(NamedTuple):
    """Encoded rows, their targets or rates as `frames.targets` gives them, their effective weights and exposures."""

    matrix: Floats
    goal: Floats
    weight: Floats
    exposure: Floats


def observed(system: System, matrix: Floats, y: Any, sample_weight: Any, exposure: Any) -> Observed:
    over, totals = exposures(exposure, len(matrix)), targets(system, y, len(matrix))
    weight = amounts(sample_weight, "sample_weight", len(matrix)) * over
    if not (rows := are_exposed(over, totals)).all():
        warnings.warn(f"{idle_note(rows)}.", ClearfisWarning, stacklevel=3)
        matrix, totals, weight, over = matrix[rows], totals[rows], weight[rows], over[rows]
    return Observed(matrix, totals / over[:, None], effective(weight), over)


def effective(weight: Floats, count: Floats | float = 1.0) -> Floats:
    """Relative weights times counts, scaled to add up to Kish's effective sample size.

    Uneven weights are less evidence than even ones, and never more.
    """
    # Rounding the ratios makes weights that differ by a factor give the very same model.
    ratios = (weight / weight.max()).astype(np.float32).astype(float)
    if not (total := np.sum(ratios * count)):
        raise ClearfisError("Every row has a weight or a count of zero.")
    return ratios * count * (total / np.sum(ratios**2 * count))


def by_class(class_weight: Any, classes: pd.Series, weight: Floats) -> Floats:
    """Each row's class weight. "balanced" gives every class the same total of `weight`."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        codes, _ = pd.factorize(classes)
        return 1 / np.maximum(np.bincount(codes, weight), 1e-300)[codes]
    if not isinstance(class_weight, Mapping):
        raise ClearfisError(f"class_weight must be None, 'balanced' or a dict by class, not {class_weight!r}.")
    known = set(classes)
    if (unknown := set(class_weight) - known) and known - set(class_weight):
        raise ClearfisError(f"class_weight names {listing(unknown)}, but the classes are {listing(sorted(known))}.")
    return amounts([class_weight.get(label, 1.0) for label in classes], "class_weight", len(classes))


def exposures_in(X: Any, system: System) -> Floats | None:
    """For a model of rates, the rows' exposures if X has that column. They are NaN where it is empty or negative."""
    if system.exposure is None or system.exposure not in (frame := as_frame(X)):
        return None
    values = numbers(frame[system.exposure], system.exposure)
    return np.where(values >= 0, values, np.nan)
