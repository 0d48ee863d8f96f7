"""Checks on the data that `fit` and `predict` are given."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from clearfis.arrays import Floats, Integers
from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.learn.folds import Split
from clearfis.tables import frames, weights

MAX_OUTPUTS = 50

Splitter: TypeAlias = Callable[[pd.DataFrame, pd.Series], tuple[Split, Integers] | None]


class Observations(NamedTuple):
    """The inputs, the target and its name, each row's relative weight, count and exposure, and any split.

    The target is a Series or, for several outputs, a data frame.
    """

    frame: pd.DataFrame
    target: Any
    name: str
    weight: Floats
    repeats: Integers
    exposure: Floats | None = None
    split: Split | None = None
    roles: Integers | None = None


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def dense_frame(X: Any) -> pd.DataFrame:
    if sparse.issparse(X):
        raise TypeError("Sparse data is not supported: pass X.toarray().")
    if isinstance(X, pd.Series):
        X = X.to_numpy()
    return frames.as_frame(X)


def _as_target(y: Any, several: bool) -> Any:
    if isinstance(y, pd.Series):
        return y
    values = frames.unmasked(y)
    if not several or values.ndim != 2 or values.shape[1] < 2:
        return pd.Series(column_or_1d(values, warn=not several))
    if values.shape[1] > MAX_OUTPUTS:
        raise ClearfisError(f"y has {values.shape[1]:,} columns, and a model may have up to {MAX_OUTPUTS} outputs.")
    is_named = isinstance(y, pd.DataFrame) and frames.has_names(y)
    target = y.rename(columns=str) if is_named else pd.DataFrame(values).rename(columns=lambda n: f"y{n}")
    if target.columns.has_duplicates:
        raise ClearfisError("y has two columns of one name.")
    return target


def checked(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    counts: Any = None,
    splitter: Splitter | None = None,
    several: bool = True,
    exposure: Any = None,
) -> Observations:
    """The training data, without rows of weight 0. Unless `several` are allowed, there is one target."""
    if y is None:
        raise ClearfisError("This estimator requires y to be passed, but the target y is None.")
    frame = dense_frame(X)
    for size, noun in zip(frame.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ClearfisError(f"Found 0 {noun}(s) (shape={frame.shape}) while a minimum of 1 is required.")
    if not isinstance(y, pd.Series) and hasattr(y, "schema"):
        y = frames.as_frame(y)
    name = getattr(y, "name", None) or next(iter(getattr(y, "columns", ())), None) or "y"
    target = _as_target(y, several)
    if len(target) != len(frame):
        raise ClearfisError(f"X has {len(frame)} rows and y has {len(target)}: inconsistent numbers of samples.")
    for own, values in target.items() if target.ndim == 2 else [(name, target)]:
        if (missing := np.flatnonzero(values.isna())).size:
            raise ClearfisError(f"The target {str(own)!r} is missing (NaN) in row {missing[0] + 1}. Drop such rows.")
    count = weights.amounts(counts, "counts", len(frame))
    if (count % 1).any() or count.sum() >= 2**53:
        raise ClearfisError("counts must hold whole numbers. For relative weights, use sample_weight.")
    weight = weights.amounts(sample_weight, "sample_weight", len(frame))
    exposure = None if exposure is None else weights.exposures(exposure, len(frame))
    if exposure is not None and not (is_exposed := weights.are_exposed(exposure, target)).all():
        warnings.warn(f"{weights.idle_note(is_exposed)}.", ClearfisWarning, stacklevel=6)
        weight = weight * is_exposed
    split, roles = (splitter and splitter(frame, target if target.ndim == 1 else target.iloc[:, 0])) or (None, None)
    if not (is_kept := weight * count > 0).any():
        raise ClearfisError("Every row has a weight or a count of zero.")
    if not is_kept.all():
        frame, target, weight, count = frame[is_kept], target[is_kept], weight[is_kept], count[is_kept]
        exposure, roles = (None if values is None else values[is_kept] for values in (exposure, roles))
    return Observations(frame, target, str(name), weight, count.astype(np.int64), exposure, split, roles)
