"""The scikit-learn protocol that every estimator shares: fitted attributes, and predicting through `system_`."""

import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, is_classifier
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.estimators.assembly import column_major, shard_of, training_on, without_copies
from clearfis.estimators.parameters import seed_of, thread_count
from clearfis.estimators.splitting import held_out_by
from clearfis.estimators.validation import Observations, checked, dense_frame, is_dask
from clearfis.learn.rows import SAMPLE_ROWS, LocalRows, Shard, Training, distinct_rows, split
from clearfis.learn.threads import Threads, threads
from clearfis.system import FuzzySystem
from clearfis.tables import columns, frames, weights


class FuzzyEstimator(BaseEstimator):
    """Subclasses set `system_` in `fit`, from what `_training` gives them."""

    system_: FuzzySystem
    categorical_features: Any = "from_dtype"
    random_state: Any = 0
    n_jobs: int | None = None
    # The windows of a series that repeats itself are no copies.
    _may_have_copies = True
    _sample_rows = SAMPLE_ROWS

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "system_")

    def predict(self, X: Any, *, input_width: Any = None) -> Any:
        """Predict with `system_`.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.
        input_width : dict, float or array, optional
            The inputs' noise, as in `FuzzySystem.predict`.

        Returns
        -------
        array of shape (rows,) or (rows, outputs)
            The predictions.

        Examples
        --------
        >>> model.predict(X).shape
        (200,)
        """
        return self._applied("predict", X, input_width=input_width)

    def _score(self, metric: Callable[..., Any], X: Any, y: Any, sample_weight: Any) -> float:
        values = self.predict(X), y, sample_weight
        predicted, actual, weight = (own.compute() if is_dask(own) else own for own in values)
        return float(metric(actual, predicted, sample_weight=weight))

    def _encode_target(self, y: pd.Series, name: str) -> Floats:
        raise NotImplementedError

    def _encode_targets(self, target: Any, name: str) -> Floats:
        if target.ndim == 1:
            return self._encode_target(target, name)
        return np.column_stack([self._encode_target(values, own) for own, values in target.items()])

    def _wanted_columns(self, names: list[str]) -> Collection[str]:
        """Columns that the parameters name, which are therefore never taken for identifiers."""
        return ()

    def _describe(self, frame: pd.DataFrame) -> columns.Columns:
        names = columns.column_names(frame)
        categories = columns.declared_categories(self.categorical_features, names)
        return columns.describe_columns(frame, categories, self._wanted_columns(names))

    @contextmanager
    def _training(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        counts: Any = None,
        cv: Any = None,
        groups: Any = None,
        exposure: Any = None,
    ) -> Iterator[Training]:
        seed = seed_of(self.random_state)
        with threads(thread_count(self.n_jobs)) as workers:
            if not is_dask(X):
                splitter = partial(held_out_by, cv, groups=groups, seed=seed) if hasattr(self, "cv") else None
                observations = checked(X, y, sample_weight, counts, splitter, not is_classifier(self), exposure)
                yield self._in_memory(observations, counts is None and self._may_have_copies, seed, workers)
            elif all(option is None for option in (sample_weight, counts, exposure)):
                yield self._on_cluster(X, y, cv, groups, seed, workers)
            else:
                raise ClearfisError("sample_weight, counts and exposure are not supported with Dask data.")

    def _in_memory(self, observations: Observations, may_have_copies: bool, seed: int, workers: Threads) -> Training:
        frame, target, name, weight, count, exposure, held_out, roles = observations
        frame = column_major(frame, workers)
        described = self._remembered(frame)
        matrix = frames.encode(frame, described.inputs, described.needed, missing_ok=True)
        shard = Shard(matrix, self._encode_targets(target, name), weight, count, roles, exposure)
        if may_have_copies:
            shard = without_copies(shard)
        if shard.exposure is not None:
            shard = shard._replace(y=(shard.y.T / shard.exposure).T, weight=shard.weight * shard.exposure)
        weight = weights.effective(shard.weight, shard.count.astype(float))
        shard = distinct_rows(shard._replace(weight=weight), seed, workers)
        rows, sample = LocalRows(split(shard), workers), shard.take(slice(self._sample_rows))
        names = [name] if target.ndim == 1 else list(target)
        data = training_on(described, names, shard.y, rows, sample, float(weight.sum()), workers, seed)
        return replace(data, split=held_out)

    def _on_cluster(self, X: Any, y: Any, cv: Any, groups: Any, seed: int, workers: Threads) -> Training:
        from clearfis.estimators.distributed import Partitions

        if getattr(y, "ndim", 1) > 1 and y.shape[1] > 1:
            raise ClearfisError("Several outputs are not supported with Dask data.")
        parts = Partitions.of(X, y, seed)
        names = columns.column_names(parts.sample[0])
        codes = [names.index(name) for name in columns.declared_categories(self.categorical_features, names)]
        if is_classifier(self):
            codes.append(len(names))
        frame, target, name, *_ = checked(*parts.survey(codes))
        described, targets = self._remembered(frame), self._encode_target(target, name)
        recipe = described, getattr(self, "classes_", None), name, seed
        groups = None if groups is None else parts.sample_of(groups, seed)
        held_out, roles = (hasattr(self, "cv") and held_out_by(cv, *parts.sample, groups, seed)) or (None, None)
        rows, sample = parts.rows.map(shard_of, *recipe), shard_of(parts.sample, *recipe, True, roles)
        data = training_on(described, [name], targets, rows, sample, parts.n_rows, workers, seed)
        return replace(data, split=held_out)

    def _further_rows(self, data: Training, X: Any, y: Any) -> Shard:
        frame, target, name, weight, count, *_ = checked(X, y)
        needed = {data.inputs[index].name for index in data.usable}
        names = [output.name for output in data.outputs]
        target = target[names] if target.ndim == 2 and set(target) == set(names) else target
        shard = Shard(frames.encode(frame, data.inputs, needed), self._encode_targets(target, name), weight, count)
        if shard.targets.shape[1] != len(names):
            raise ClearfisError(f"y_val must have as many columns as y, which has {len(names)}.")
        return shard

    def _remembered(self, frame: pd.DataFrame) -> columns.Columns:
        described = self._describe(frame)
        self.n_features_in_ = frame.shape[1]
        self.inputs_, self.left_out_ = described.inputs, described.left_out
        if frames.has_names(frame):
            self.feature_names_in_ = np.array(columns.column_names(frame), dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        for name, reason in described.left_out.items():
            if reason in (columns.IDENTIFIER, columns.DATE):
                warnings.warn(f"Column {name!r} is left out: {reason}.", ClearfisWarning, stacklevel=6)
        return described

    def _applied(self, method: str, X: Any, **options: Any) -> Any:
        """The system's method of this name on X, or lazily on each partition of a Dask X."""
        # A lone row that needs no matching would spend longer on its way than in the rules.
        if method in ("predict", "predict_proba") and hasattr(self, "system_"):
            cells = frames.lone_cells(X, self.system_)
            if frames.lone_row(cells, self.system_, self.system_.schema) is not None:
                return getattr(self.system_, method)(cells, **options)
        check_is_fitted(self)
        if not is_dask(X):
            return getattr(self.system_, method)(self._matched(X), **options)
        from clearfis.estimators.distributed import lazily

        like = self._applied(method, np.empty((0, self.n_features_in_)), **options)
        return lazily(partial(self._applied, method, **options), X, like)

    def _matched(self, X: Any) -> pd.DataFrame:
        frame = dense_frame(X)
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
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the target's variance that the predictions explain.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows, in memory or on Dask.
        y : array of shape (rows,) or (rows, outputs)
            The true values.
        sample_weight : array of shape (rows,), optional
            Relative weights.

        Returns
        -------
        float
            The R2, averaged over any outputs.

        Examples
        --------
        >>> model.score(X, model.predict(X))
        1.0
        """
        return self._score(r2_score, X, y, sample_weight)

    def predict_interval(self, X: Any, coverage: float = 0.9, *, exposure: Any = None) -> Floats:
        """Intervals from the errors on held-out training rows, as in `FuzzySystem.predict_interval`.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.
        coverage : float
            The share of true values that the intervals should hold.
        exposure : array of shape (rows,), optional
            For a model of rates, this gives the bounds of each row's total over its exposure.

        Returns
        -------
        array of shape (rows, 2) or (rows, outputs, 2)
            The lower and upper bounds, or NaN for a row that has none.

        Examples
        --------
        >>> model.predict_interval(X, coverage=0.8).shape
        (200, 2)
        """
        return self._applied("predict_interval", X, coverage=coverage, exposure=exposure)

    def _encode_target(self, y: pd.Series, name: str) -> Floats:
        values = frames.numbers(y, name)
        if np.abs(values).max() > 1e150:
            raise ClearfisError(f"The target {name!r} holds values too large to compute with.")
        return values
