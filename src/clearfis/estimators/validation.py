"""Checks on the data that `fit` and `predict` are given."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from clearfis.arrays import Floats, Integers
from clearfis.errors import ClearfisError
from clearfis.tables import frames


class Observations(NamedTuple):
    """The inputs, the target and its name, and each row's weight and count."""

    frame: pd.DataFrame
    target: pd.Series
    name: str
    weight: Floats
    repeats: Integers


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def dense_frame(X: Any) -> pd.DataFrame:
    if sparse.issparse(X):
        raise TypeError("Sparse data is not supported: pass X.toarray().")
    if isinstance(X, pd.Series):
        X = X.to_numpy()
    return frames.as_frame(X)


def checked(X: Any, y: Any, sample_weight: Any) -> Observations:
    """The training data, without rows of weight 0."""
    if y is None:
        raise ClearfisError("This estimator requires y to be passed, but the target y is None.")
    frame = dense_frame(X)
    for size, noun in zip(frame.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ClearfisError(f"Found 0 {noun}(s) (shape={frame.shape}) while a minimum of 1 is required.")
    name = getattr(y, "name", None) or next(iter(getattr(y, "columns", ())), None) or "y"
    target = y if isinstance(y, pd.Series) else pd.Series(column_or_1d(np.asarray(y), warn=True))
    if len(target) != len(frame):
        raise ClearfisError(f"X has {len(frame)} rows and y has {len(target)}: inconsistent numbers of samples.")
    if (missing := np.flatnonzero(target.isna())).size:
        raise ClearfisError(f"The target {str(name)!r} is missing (NaN) in row {missing[0] + 1}. Drop such rows.")
    weight = _weights(sample_weight, len(frame))
    if not weight.all():
        frame, target, weight = frame[weight > 0], target[weight > 0], weight[weight > 0]
    if (weight == np.floor(weight)).all() and weight.sum() < 2**53:
        # Whole-number weights are repeats of a row.
        count = weight.astype(np.int64) // np.gcd.reduce(weight.astype(np.int64))
        return Observations(frame, target, str(name), count.astype(float), count)
    return Observations(frame, target, str(name), weight / weight.mean(), np.ones(len(weight), dtype=np.int64))


def _weights(sample_weight: Any, n_rows: int) -> Floats:
    weight = np.asarray(1.0 if sample_weight is None else sample_weight, dtype=float)
    if weight.shape not in ((), (n_rows,)):
        raise ClearfisError(f"sample_weight has shape {weight.shape}; expected ({n_rows},).")
    if not np.isfinite(weight).all() or (weight < 0).any():
        raise ClearfisError("sample_weight must hold finite numbers that are not negative.")
    if not weight.any():
        raise ClearfisError("Every sample weight is zero; at least one must be above zero.")
    return np.broadcast_to(weight, n_rows)
