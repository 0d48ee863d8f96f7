"""What the classifiers share: their labels, the class of interest, and predicting probabilities."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets

from clearfis.arrays import Floats
from clearfis.digits import significant
from clearfis.errors import ClearfisError, suggestion
from clearfis.estimators.base import FuzzyEstimator
from clearfis.estimators.parameters import real
from clearfis.estimators.validation import checked, is_dask
from clearfis.learn.rows import Training
from clearfis.system import Classes
from clearfis.tables import weights
from clearfis.tables.cells.levels import level_name

MAX_CLASSES = 50


class FuzzyClassifier(ClassifierMixin, FuzzyEstimator):
    """Rows give their class by its place in `classes_`. The system has them in `_order`, the positive one last."""

    class_weight: Any
    positive: Any
    threshold: float | str | None
    _order: Any = ()

    def predict(self, X: Any, *, input_width: Any = None) -> Any:
        """The class of each row, which is the likeliest unless there is a `threshold`.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.
        input_width : dict, float or array, optional
            The inputs' noise, as in `FuzzySystem.predict`.

        Returns
        -------
        array of shape (rows,)
            The labels.

        Examples
        --------
        >>> model.predict({"heat": [20, 90]}).tolist()
        ['ok', 'fault']
        """
        return super().predict(X, input_width=input_width).astype(self.classes_.dtype)

    def predict_proba(self, X: Any, *, input_width: Any = None) -> Floats:
        """The probability of each class.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.
        input_width : dict, float or array, optional
            The inputs' noise, as in `FuzzySystem.predict`.

        Returns
        -------
        array of shape (rows, classes)
            The columns are in the order of `classes_`.

        Examples
        --------
        >>> model.predict_proba({"heat": [20, 90]}).round()
        array([[0., 1.],
               [1., 0.]])
        """
        return self._applied("predict_proba", X, input_width=input_width)[:, np.argsort(self._order)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows whose class is predicted.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows, in memory or on Dask.
        y : array of shape (rows,)
            The true classes.
        sample_weight : array of shape (rows,), optional
            Relative weights.

        Returns
        -------
        float
            The accuracy.

        Examples
        --------
        >>> model.score({"heat": [20, 90]}, ["ok", "ok"])
        0.5
        """
        return self._score(accuracy_score, X, y, sample_weight)

    def _with_class_weights(self, X: Any, y: Any, sample_weight: Any, counts: Any) -> Any:
        if self.class_weight is not None:
            if is_dask(X):
                raise ClearfisError("class_weight is not supported with Dask data.")
            classes = checked(X, y, several=False).target.astype(object).infer_objects()
            sample_weight = weights.amounts(sample_weight, "sample_weight", len(classes))
            totals = sample_weight * weights.amounts(counts, "counts", len(classes))
            sample_weight = sample_weight * weights.by_class(self.class_weight, classes, totals)
        return sample_weight

    def _encode_target(self, y: pd.Series, name: str) -> Floats:
        values = np.asarray(y.astype(object).infer_objects())
        if values.dtype.kind == "f" and np.isinf(values).any():
            raise ClearfisError(f"The target {name!r} holds infinity.")
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            check_classification_targets(values)
        self.classes_, codes = np.unique(values, return_inverse=True)
        if not 2 <= len(self.classes_) <= MAX_CLASSES:
            raise ClearfisError(
                f"The target {name!r} has {len(self.classes_):,} class(es); a classifier takes 2 to {MAX_CLASSES}."
            )
        names = [level_name(label) for label in self.classes_]
        last = names[-1] if self.positive is None else level_name(self.positive)
        if last not in names:
            raise ClearfisError(f"The target {name!r} has no class {last!r}. {suggestion(last, names)}")
        self._order = np.argsort([label == last for label in names], kind="stable")
        return codes.astype(float)

    def _link(self) -> Any:
        return "logistic" if len(self.classes_) == 2 else "softmax"

    def _classes(self, data: Training) -> Classes:
        classes = Classes(
            data.outputs[0].name,
            tuple(self.classes_[self._order]),
            self._link(),
            last_is_named=self.positive is not None,
        )
        if self.threshold is None:
            return classes
        if not classes.has_positive:
            raise ClearfisError("With more than two classes, a threshold needs the positive class to be named.")
        if self.threshold != "balanced":
            return classes.replace(threshold=real("threshold, unless 'balanced',", self.threshold, 1e-9, 1 - 1e-9))
        share = np.average(data.sample.y == self._order[-1], weights=data.sample.weight)
        return classes.replace(threshold=significant(np.clip(share, 1e-4, 0.99), 2))
