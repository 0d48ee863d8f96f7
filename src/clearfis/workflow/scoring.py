"""Honest scores: on rows that played no part in learning, beside a plain linear model's."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import GammaRegressor, LogisticRegression, PoissonRegressor, Ridge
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


def regression_scores(actual: Floats, predicted: Floats, weight: Floats | None = None) -> dict[str, float]:
    mse = float(metrics.mean_squared_error(actual, predicted, sample_weight=weight))
    return {
        "r2": float(metrics.r2_score(actual, predicted, sample_weight=weight)),
        "rmse": mse**0.5,
        "mae": float(metrics.mean_absolute_error(actual, predicted, sample_weight=weight)),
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


def class_scores(actual: Any, probabilities: Floats, classes: Any, weight: Floats | None = None) -> dict[str, float]:
    """AUC is each class against the rest, averaged over the classes that the rows can tell about."""
    is_class = np.asarray(actual)[:, None] == np.asarray(classes)
    testable = [c for c in range(len(classes)) if 0 < is_class[:, c].sum() < len(is_class)]
    areas = [metrics.roc_auc_score(is_class[:, c], probabilities[:, c], sample_weight=weight) for c in testable]
    surprises = -np.log(np.maximum((probabilities * is_class).sum(axis=1), 1e-15))
    return {
        "accuracy": float(np.average(is_class[np.arange(len(is_class)), probabilities.argmax(axis=1)], weights=weight)),
        "auc": float(np.mean(areas)) if areas else float("nan"),
        "log_loss": float(np.average(surprises, weights=weight)),
    }


class Part(NamedTuple):
    """Some rows of a table. `amounts` are as in a `Dataset`."""

    X: pd.DataFrame
    y: pd.Series
    amounts: Mapping[str, pd.Series] = {}

    def take(self, rows: Any) -> "Part":
        return Part(self.X.iloc[rows], self.y.iloc[rows], {name: v.iloc[rows] for name, v in self.amounts.items()})

    def amount(self, *names: str) -> Floats:
        """The product of these amounts, each 1 where the table has none."""
        return np.prod([np.ones(len(self.y)), *(self.amounts[n] for n in names if n in self.amounts)], axis=0)

    def predicted(self, model: Any) -> Any:
        return model.predict(self.X) * self.amount("exposure") if "exposure" in self.amounts else model.predict(self.X)


def scores(model: Any, rows: Part) -> dict[str, float]:
    weight = rows.amount("sample_weight", "counts")
    if not is_classifier(model):
        return regression_scores(rows.y.to_numpy(dtype=float), rows.predicted(model), weight)
    return class_scores(rows.y, model.predict_proba(rows.X), model.classes_, weight)


def linear_model(for_classes: bool, loss: str = "squared_error") -> Any:
    """A linear model with the same link as ours."""
    if for_classes:
        return LogisticRegression(max_iter=1000)
    return {"poisson": PoissonRegressor(alpha=1e-4), "gamma": GammaRegressor(alpha=1e-4)}.get(loss, Ridge())


def usable_inputs(model: FuzzyEstimator) -> list[Input]:
    """A fitted estimator's inputs, for a peer to read the same columns."""
    return [variable for variable in model.system_.inputs if variable.name not in model.left_out_]


def hold_out(estimator: FuzzyEstimator, rows: Part, seed: int) -> HeldOut:
    """Fit a copy of the estimator on four fifths of the rows and score it on the rest."""
    y = rows.y
    if len(y) < LEAST_ROWS:
        raise ClearfisError(f"Learning and testing need at least {LEAST_ROWS} rows; there are {len(y)}.")
    can_stratify = is_classifier(estimator) and y.value_counts().min() >= 2 and y.nunique() <= TEST_SHARE * len(y)
    positions = train_test_split(
        np.arange(len(y)), test_size=TEST_SHARE, random_state=seed, stratify=y if can_stratify else None
    )
    train, test = map(rows.take, positions)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = clone(estimator).fit(train.X, train.y, **train.amounts)
    return judged(model, len(train.y), train, test)


def judged(model: FuzzyEstimator, train_rows: int, train: Part, test: Part) -> HeldOut:
    """Score a fitted model beside a linear one that learns from `train`."""
    for_classes, train = is_classifier(model), train.take(slice(_MOST_LINEAR_ROWS))
    weight = train.amount("sample_weight", "counts", "exposure")
    y = train.y / train.amount("exposure") if "exposure" in train.amounts else train.y
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        if inputs := usable_inputs(model):
            linear = peer(linear_model(for_classes, getattr(model, "loss", "")), inputs)
            linear.fit(train.X, y, **{f"{linear.steps[-1][0]}__sample_weight": weight / weight.mean()})
        else:
            linear = (DummyClassifier() if for_classes else DummyRegressor()).fit(train.X, y, sample_weight=weight)
        results = [scores(fitted, test) for fitted in (model, linear)]
        return HeldOut(train_rows, test.y.to_numpy(), test.predicted(model), *results)
