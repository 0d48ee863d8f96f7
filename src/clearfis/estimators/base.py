"""What every estimator does before and after learning: validate, encode, and predict through `system_`."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, is_classifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from clearfis.arrays import Floats, Integers
from clearfis.errors import ClearfisError
from clearfis.estimators import columns
from clearfis.learn.rows import (
    SAMPLE_ROWS,
    LocalRows,
    Rows,
    Shard,
    Threads,
    Training,
    distinct_rows,
    split,
    threads,
    weighted_quantiles,
)
from clearfis.system import FuzzySystem, NumericInput, frames
from clearfis.system.digits import rounded
from clearfis.system.variables import Input

_LARGE_CELLS = 1_000_000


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
        return self._applied("predict", X, input_width=input_width)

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
        with threads(effective_n_jobs(self.n_jobs or 1)) as workers:
            yield (self._on_cluster if is_dask(X) else self._in_memory)(X, y, sample_weight, seed, workers)

    def _in_memory(self, X: Any, y: Any, sample_weight: Any, seed: int, workers: Threads) -> Training:
        frame, target, name, weight, count = _checked(X, y, sample_weight)
        frame = _by_column(frame, workers)
        described = self._remembered(frame)
        matrix = frames.encode(frame, described.inputs, described.needed, missing_ok=True)
        shard = distinct_rows(matrix, self._encode_target(target, name), weight, count, seed, workers)
        rows, sample = LocalRows(split(shard), workers), shard.take(slice(SAMPLE_ROWS))
        return _training_on(described, name, shard.y, rows, sample, int(count.sum()), workers, seed)

    def _on_cluster(self, X: Any, y: Any, sample_weight: Any, seed: int, workers: Threads) -> Training:
        from clearfis.estimators.distributed import Partitions

        if sample_weight is not None:
            raise ClearfisError("sample_weight is not supported with Dask data.")
        parts = Partitions.of(X, y, seed)
        names = columns.column_names(parts.sample[0])
        codes = [names.index(name) for name in columns.declared_categories(self.categorical_features, names)]
        frame, target, name, *_ = _checked(*parts.survey([*codes, *[len(names)] * is_classifier(self)]), None)
        described, targets = self._remembered(frame), self._encode_target(target, name)
        recipe = described, getattr(self, "classes_", None), name, seed
        rows, sample = parts.rows.map(_shard_of, *recipe), _shard_of(parts.sample, *recipe)
        return _training_on(described, name, targets, rows, sample, parts.n_rows, workers, seed)

    def _further_rows(self, data: Training, X: Any, y: Any) -> Shard:
        frame, target, name, weight, count = _checked(X, y, None)
        needed = {data.inputs[index].name for index in data.usable}
        return Shard(frames.encode(frame, data.inputs, needed), self._encode_target(target, name), weight, count)

    def _remembered(self, frame: pd.DataFrame) -> columns.Columns:
        described = self._describe(frame)
        self.n_features_in_ = frame.shape[1]
        self.left_out_ = described.left_out
        if frames.has_names(frame):
            self.feature_names_in_ = np.array(columns.column_names(frame), dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        for name, reason in described.left_out.items():
            if reason in (columns.IDENTIFIER, columns.DATE):
                warnings.warn(f"Column {name!r} is left out: {reason}.", UserWarning, stacklevel=6)
        return described

    def _applied(self, method: str, X: Any, **options: Any) -> Any:
        """The system's method of this name on X, or lazily on each partition of a Dask X."""
        check_is_fitted(self)
        if not is_dask(X):
            return getattr(self.system_, method)(self._matched(X), **options)
        from clearfis.estimators.distributed import lazily

        like = self._applied(method, np.empty((0, self.n_features_in_)), **options)
        return lazily(partial(self._applied, method, **options), X, like)

    def _matched(self, X: Any) -> pd.DataFrame:
        frame = _dense_frame(X)
        was_named, names = hasattr(self, "feature_names_in_"), {variable.name for variable in self.system_.inputs}
        if not was_named and set(frame.columns) == set(range(frame.shape[1])):
            frame = frame.sort_index(axis=1) if frames.has_names(frame) else frame
        elif names <= set(map(str, frame.columns)) or (was_named and frames.has_names(frame)):
            return frame.rename(columns=str)
        if frame.shape[1] != self.n_features_in_:
            raise ClearfisError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return frame.set_axis(getattr(self, "feature_names_in_", range(frame.shape[1])), axis=1)


class FuzzyRegressor(RegressorMixin, FuzzyEstimator):
    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Conformal intervals from the errors on held-out training rows, shape (rows, 2)."""
        return self._applied("predict_interval", X, coverage=coverage)

    def _encode_target(self, y: pd.Series, name: str) -> Floats:
        values = frames.numbers(y, name)
        if np.abs(values).max() > 1e150:
            raise ClearfisError(f"The target {name!r} holds values too large to compute with.")
        return values


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def _by_column(frame: pd.DataFrame, workers: Threads) -> pd.DataFrame:
    """A large table of floats stored row by row, turned once so that every later pass over a column is quick."""
    if frame.size < _LARGE_CELLS or (frame.dtypes != np.float64).any() or frame.iloc[:, 0].to_numpy().flags.contiguous:
        return frame
    source, turned = frame.to_numpy(), np.empty(frame.shape, order="F")
    stretches = [slice(start, start + 2048) for start in range(0, len(frame), 2048)]
    workers.apply(lambda rows: np.copyto(turned[rows], source[rows]), stretches)
    return pd.DataFrame(turned, columns=frame.columns, copy=False)


def _shard_of(
    part: tuple[pd.DataFrame, pd.Series], described: columns.Columns, classes: Any, name: str, seed: int
) -> Shard:
    frame, target = part
    y = frames.numbers(target, name) if classes is None else pd.Index(classes).get_indexer(target).astype(float)
    matrix = frames.encode(frame, described.inputs, described.needed, missing_ok=True)
    return distinct_rows(matrix, y, np.ones(len(y)), np.ones(len(y), np.int64), seed, Threads())


def _training_on(
    described: columns.Columns,
    name: str,
    y: Floats,
    rows: Rows,
    sample: Shard,
    n_rows: int,
    workers: Threads,
    seed: int,
) -> Training:
    inputs = tuple(_with_fill(variable, sample, index) for index, variable in enumerate(described.inputs))
    usable = tuple(index for index, variable in enumerate(inputs) if variable.name not in described.left_out)
    return Training(inputs, usable, name, (float(y.min()), float(y.max())), rows, sample, n_rows, workers, seed)


def _with_fill(variable: Input, sample: Shard, column: int) -> Input:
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
