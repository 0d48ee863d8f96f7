"""Honest scores: on rows that played no part in learning, beside a plain linear model's."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError
from clearfis.estimators.base import FuzzyEstimator
from clearfis.system import CategoricalInput
from clearfis.system.evidence import Scorecard
from clearfis.system.variables import Input
from clearfis.tables import frames

TEST_SHARE = 0.2
LEAST_ROWS = 6
_MOST_LINEAR_ROWS = 200_000


@dataclass(frozen=True)
class HeldOut:
    """The result of learning from some rows and predicting the others."""

    train_rows: int
    actual: Any
    predicted: Any
    scores: dict[str, float]
    linear_scores: dict[str, float]

    def scorecard(self, n_rows: int) -> Scorecard:
        both = [(name, ours, self.linear_scores[name]) for name, ours in self.scores.items()]
        finite = tuple(row for row in both if np.isfinite(row[1:]).all())
        return Scorecard(n_rows, len(self.actual), finite)


def regression_scores(actual: Floats, predicted: Floats) -> dict[str, float]:
    mse = float(metrics.mean_squared_error(actual, predicted))
    return {
        "r2": float(metrics.r2_score(actual, predicted)),
        "rmse": mse**0.5,
        "mae": float(metrics.mean_absolute_error(actual, predicted)),
        "mse": mse,
    }


def peer(model: Any, inputs: list[Input]) -> Pipeline:
    """A scikit-learn model behind the encoding that lets it take the same table as ours."""
    categories = [index for index, variable in enumerate(inputs) if isinstance(variable, CategoricalInput)]
    encode = FunctionTransformer(
        frames.encode, kw_args={"inputs": inputs, "needed": {v.name for v in inputs}, "missing_ok": True}
    )
    columns = ColumnTransformer(
        [
            (
                "levels",
                OneHotEncoder(handle_unknown="ignore", max_categories=64, sparse_output=False),
                categories,
            )
        ],
        remainder=make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()),
    )
    return make_pipeline(encode, columns, model)


def class_scores(actual: Any, probabilities: Floats, classes: Any) -> dict[str, float]:
    """AUC is each class against the rest, averaged over the classes that the rows can tell about."""
    is_class = np.asarray(actual)[:, None] == np.asarray(classes)
    testable = [c for c in range(len(classes)) if 0 < is_class[:, c].sum() < len(is_class)]
    areas = [metrics.roc_auc_score(is_class[:, c], probabilities[:, c]) for c in testable]
    return {
        "accuracy": float(is_class[np.arange(len(is_class)), probabilities.argmax(axis=1)].mean()),
        "auc": float(np.mean(areas)) if areas else float("nan"),
        "log_loss": float(-np.log(np.maximum((probabilities * is_class).sum(axis=1), 1e-15)).mean()),
    }


def scores(model: Any, X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    if is_classifier(model):
        return class_scores(y, model.predict_proba(X), model.classes_)
    return regression_scores(y.to_numpy(dtype=float), model.predict(X))


def linear_model(for_classes: bool) -> Any:
    return LogisticRegression(max_iter=1000) if for_classes else Ridge()


def usable_inputs(model: FuzzyEstimator) -> list[Input]:
    """A fitted estimator's inputs, for a peer to read the same columns."""
    return [variable for variable in model.system_.inputs if variable.name not in model.left_out_]


def hold_out(estimator: FuzzyEstimator, X: pd.DataFrame, y: pd.Series, seed: int) -> HeldOut:
    """Fit a copy of the estimator on four fifths of the rows and score it on the rest."""
    if len(y) < LEAST_ROWS:
        raise ClearfisError(f"Learning and testing need at least {LEAST_ROWS} rows; there are {len(y)}.")
    for_classes = is_classifier(estimator)
    can_stratify = for_classes and y.value_counts().min() >= 2 and y.nunique() <= TEST_SHARE * len(y)
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=TEST_SHARE, random_state=seed, stratify=y if can_stratify else None
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = clone(estimator).fit(X_train, y_train)
    return judged(model, len(y_train), (X_train, y_train), (X_test, y_test))


def judged(
    model: FuzzyEstimator, train_rows: int, train: tuple[pd.DataFrame, pd.Series], test: tuple[pd.DataFrame, pd.Series]
) -> HeldOut:
    """Score a fitted model beside a linear one that learns from `train`."""
    (X_train, y_train), (X_test, y_test), for_classes = train, test, is_classifier(model)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        if inputs := usable_inputs(model):
            linear = peer(linear_model(for_classes), inputs)
        else:
            linear = DummyClassifier() if for_classes else DummyRegressor()
        linear.fit(X_train[:_MOST_LINEAR_ROWS], y_train[:_MOST_LINEAR_ROWS])
        results = [scores(fitted, X_test, y_test) for fitted in (model, linear)]
        return HeldOut(train_rows, y_test.to_numpy(), model.predict(X_test), *results)
