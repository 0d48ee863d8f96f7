"""The usual models, made to take the same table as ours."""

from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, TweedieRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from clearfis.estimators.base import FuzzyEstimator
from clearfis.system import CategoricalInput
from clearfis.system.losses import Loss
from clearfis.system.variables import Input
from clearfis.tables import frames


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


def linear_model(for_classes: bool, loss: Loss | None = None) -> Any:
    """A linear model with the same link as ours."""
    if for_classes:
        return LogisticRegression(max_iter=1000)
    if loss is None or loss.link != "log":
        return Ridge()
    return TweedieRegressor(power=loss.variance_power, link="log", alpha=1e-4, solver="newton-cholesky")


def usable_inputs(model: FuzzyEstimator) -> list[Input]:
    """A fitted estimator's inputs, for a peer to read the same columns."""
    return [variable for variable in model.inputs_ if variable.name not in model.left_out_]
