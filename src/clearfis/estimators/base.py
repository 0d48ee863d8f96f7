"""What every estimator does before and after learning: validate, encode, and predict through `system_`."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from clearfis.arrays import Floats, Integers
from clearfis.errors import ClearfisError
from clearfis.estimators import columns
from clearfis.learn.rows import (
    SAMPLE_ROWS,
    LocalRows,
    Shard,
    Training,
    distinct_rows,
    split,
    threads,
    weighted_quantiles,
)
from clearfis.system import FuzzySystem, NumericInput, frames
from clearfis.system.digits import rounded
from clearfis.system.variables import Input


class FuzzyEstimator(BaseEstimator):
    """Subclasses set `system_` in `fit`, from what `_training` gives them."""

    system_: FuzzySystem
    categorical_features: Any = "from_dtype"
    random_state: Any = 0
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "system_")

    def predict(self, X: Any, *, input_width: Any = None) -> Any:
        """Predict with `system_`. A data frame's columns are matched by name, in any order.

        `input_width` is the noise of the inputs; see `FuzzySystem.predict`.
        """
        frame = self._matched(X)
        return self.system_.predict(frame, input_width=input_width)

    def _encode_target(self, y: pd.Series, name: str) -> Floats:
        raise NotImplementedError

    def _wanted_columns(self, names: list[str]) -> Collection[str]:
        """Columns that the parameters name, which are therefore never taken for identifiers."""
        return ()

    def _describe(self, frame: pd.DataFrame) -> columns.Columns:
        names = columns.column_names(frame)
        categories = columns.declared_categories(self.categorical_features, names)
        return columns.describe_columns(frame, categories, self._wanted_columns(names))

    @contextmanager
    def _training(self, X: Any, y: Any, sample_weight: Any) -> Iterator[Training]:
        seed = _seed(self.random_state)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise ClearfisError(f"n_jobs must be None or a whole number other than 0, not {self.n_jobs!r}.")
        frame, target, name, weight, count = _checked(X, y, sample_weight)
        described = self._describe(frame)
        self._remember_columns(frame, described)
        usable = [index for index, v in enumerate(described.inputs) if v.name not in described.left_out]
        needed = {described.inputs[index].name for index in usable}
        matrix = frames.encode(frame, described.inputs, needed, missing_ok=True)
        shard = distinct_rows(matrix, self._encode_target(target, name), weight, count, seed)
        del matrix
        sample = shard.take(slice(SAMPLE_ROWS))
        with threads(effective_n_jobs(self.n_jobs or 1)) as workers:
            yield Training(
                inputs=tuple(with_fill(v, sample, index) for index, v in enumerate(described.inputs)),
                usable=tuple(usable),
                target=name,
                target_range=(float(shard.y.min()), float(shard.y.max())),
                rows=LocalRows(split(shard), workers),
                sample=sample,
                n_rows=int(count.sum()),
                workers=workers,
                seed=seed,
            )

    def _further_rows(self, data: Training, X: Any, y: Any) -> Shard:
        frame, target, name, weight, count = _checked(X, y, None)
        needed = {data.inputs[index].name for index in data.usable}
        return Shard(frames.encode(frame, data.inputs, needed), self._encode_target(target, name), weight, count)

    def _remember_columns(self, frame: pd.DataFrame, described: columns.Columns) -> None:
        self.n_features_in_ = frame.shape[1]
        self.left_out_ = described.left_out
        if frames.has_names(frame):
            self.feature_names_in_ = np.array(columns.column_names(frame), dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        for name, reason in described.left_out.items():
            if reason in (columns.IDENTIFIER, columns.DATE):
                warnings.warn(f"Column {name!r} is left out: {reason}.", UserWarning, stacklevel=5)

    def _matched(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        frame = _dense_frame(X)
        names = {variable.name for variable in self.system_.inputs}
        if frames.has_names(frame) and (hasattr(self, "feature_names_in_") or names <= set(frame.columns)):
            return frame
        if frame.shape[1] != self.n_features_in_:
            raise ClearfisError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return frame.set_axis(getattr(self, "feature_names_in_", range(frame.shape[1])), axis=1)


class FuzzyRegressor(RegressorMixin, FuzzyEstimator):
    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Conformal intervals from the errors on held-out training rows, shape (rows, 2)."""
        frame = self._matched(X)
        return self.system_.predict_interval(frame, coverage)

    def _encode_target(self, y: pd.Series, name: str) -> Floats:
        values = frames.numbers(y, name)
        if np.abs(values).max() > 1e150:
            raise ClearfisError(f"The target {name!r} holds values too large to compute with.")
        return values


def with_fill(variable: Input, sample: Shard, column: int) -> Input:
    """Make a missing number count as the median."""
    if not isinstance(variable, NumericInput) or variable.fill is not None:
        return variable
    values = sample.x[:, column]
    if np.isnan(values).all():
        return variable.replace(fill=variable.range[0])
    low, median, high = weighted_quantiles(values, sample.weight, [0.25, 0.5, 0.75])
    return variable.replace(fill=float(np.clip(rounded(median, (high - low) / 200), *variable.range)))


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def _dense_frame(X: Any) -> pd.DataFrame:
    if sparse.issparse(X):
        raise TypeError("Sparse data is not supported: pass X.toarray().")
    if isinstance(X, pd.Series):
        X = X.to_numpy()
    return frames.as_frame(X)


def _checked(X: Any, y: Any, sample_weight: Any) -> tuple[pd.DataFrame, pd.Series, str, Floats, Integers]:
    """The inputs, the target and its name, and each row's weight and count, without rows of weight 0."""
    if y is None:
        raise ClearfisError("This estimator requires y to be passed, but the target y is None.")
    frame = _dense_frame(X)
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
        return frame, target, str(name), count.astype(float), count
    return frame, target, str(name), weight / weight.mean(), np.ones(len(weight), dtype=np.int64)


def _weights(sample_weight: Any, n_rows: int) -> Floats:
    weight = np.asarray(1.0 if sample_weight is None else sample_weight, dtype=float)
    if weight.shape not in ((), (n_rows,)):
        raise ClearfisError(f"sample_weight has shape {weight.shape}; expected ({n_rows},).")
    if not np.isfinite(weight).all() or (weight < 0).any():
        raise ClearfisError("sample_weight must hold finite numbers that are not negative.")
    if not weight.any():
        raise ClearfisError("Every sample weight is zero; at least one must be above zero.")
    return np.broadcast_to(weight, n_rows)
