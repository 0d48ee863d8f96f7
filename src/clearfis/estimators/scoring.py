"""Honest scores: on rows that played no part in learning, beside a plain linear model's."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError
from clearfis.estimators.base import FuzzyEstimator
from clearfis.system import CategoricalInput, frames
from clearfis.system.variables import Input

TEST_SHARE = 0.2
LEAST_ROWS = 6


@dataclass(frozen=True)
class HeldOut:
    """The result of learning from some rows and predicting the others."""

    train_rows: int
    actual: Any
    predicted: Any
    scores: dict[str, float]
    linear_scores: dict[str, float]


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


def hold_out(estimator: FuzzyEstimator, X: pd.DataFrame, y: pd.Series, seed: int) -> HeldOut:
    """Fit a copy of the estimator on four fifths of the rows and score it on the rest."""
    if len(y) < LEAST_ROWS:
        raise ClearfisError(f"Learning and testing need at least {LEAST_ROWS} rows; there are {len(y)}.")
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=TEST_SHARE, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = clone(estimator).fit(X_train, y_train)
    actual, predicted = y_test.to_numpy(dtype=float), model.predict(X_test)
    inputs = [variable for variable in model.system_.inputs if variable.name not in model.left_out_]
    if inputs:
        linear = peer(Ridge(), inputs).fit(X_train, y_train).predict(X_test)
    else:
        linear = np.full(len(actual), y_train.mean())
    return HeldOut(
        len(y_train),
        actual,
        predicted,
        regression_scores(actual, predicted),
        regression_scores(actual, linear),
    )
