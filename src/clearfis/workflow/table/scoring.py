"""Honest scores: on rows that played no part in learning, beside a plain linear model's."""

import copy
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

from clearfis.arrays import Floats, Integers
from clearfis.estimators.base import FuzzyEstimator
from clearfis.system import Classes, FuzzySystem, intervals
from clearfis.system.fitted.scorecard import Outcomes, Scorecard, scorecard
from clearfis.system.losses import Loss
from clearfis.tables import frames
from clearfis.tables.cells.levels import level_name
from clearfis.workflow.table.peers import linear_model, peer, usable_inputs
from clearfis.workflow.table.splits import Subset

_MOST_LINEAR_ROWS = 200_000


@dataclass(frozen=True)
class HeldOut:
    """The result of learning from some rows and predicting the others, which are `X`."""

    X: pd.DataFrame
    outcomes: Outcomes
    scorecard: Scorecard

    @property
    def scores(self) -> dict[str, float]:
        return self.scorecard.ours


def predictions(model: Any, X: pd.DataFrame, classes: Classes | None) -> Floats:
    """A fitted model's numbers, or its probabilities of these classes. One that it never saw has none."""
    if classes is None:
        return np.asarray(model.predict(X), dtype=float)
    chances = pd.DataFrame(model.predict_proba(X), columns=[level_name(label) for label in model.classes_])
    return chances.reindex(columns=[level_name(label) for label in classes.labels], fill_value=0.0).to_numpy()


def outcomes_of(model: Any, rows: Subset, classes: Classes | None) -> Outcomes:
    """The parts are yet to be set."""
    parts = np.zeros(len(rows.y), dtype=np.int64)
    if classes is not None:
        codes, names = pd.factorize(rows.y)
        actual = pd.Index(map(level_name, classes.labels)).get_indexer([level_name(name) for name in names])[codes]
        return Outcomes(actual.astype(float), predictions(model, rows.X, classes), rows.weight, parts)
    actual = rows.target.to_numpy(dtype=float)
    if not isinstance(model, FuzzyEstimator):
        return Outcomes(actual, predictions(model, rows.X, None), rows.weight, parts)
    matrix = frames.encode_watched(rows.X, model.system_, None, warn=False)
    return intervals.outcomes(model.system_, matrix, actual, rows.weight, parts, rows.amount("exposure"))


def fitted_blind(estimator: Any, train: Subset) -> Any:
    """A copy of the estimator, fitted to training rows that may lack some of the classes."""
    model = clone(estimator)
    if is_classifier(model) and train.y.nunique() < 2:
        return DummyClassifier().fit(train.X, train.y)
    if getattr(model, "positive", None) is not None and level_name(model.positive) not in map(
        level_name, train.y.unique()
    ):
        model.set_params(positive=None, threshold=None)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return train.fit(model)


def fitted_linear(model: Any, train: Subset, loss: Loss | None) -> Any:
    """A linear model on the inputs that this fitted one could use."""
    train = train.take(slice(_MOST_LINEAR_ROWS))
    inputs = usable_inputs(model) if isinstance(model, FuzzyEstimator) else []
    if not inputs:
        dummy = DummyClassifier() if is_classifier(model) else DummyRegressor()
        return dummy.fit(train.X, train.target, sample_weight=train.weight)
    linear = peer(linear_model(is_classifier(model), loss), inputs)
    weight = {f"{linear.steps[-1][0]}__sample_weight": train.weight / train.weight.mean()}
    return linear.fit(train.X, train.target, **weight)


def joined(pieces: Sequence[Outcomes], parts: Integers) -> Outcomes:
    actual, predicted, weight = (np.concatenate([piece[field] for piece in pieces]) for field in range(3))
    covered = None if pieces[0].covered is None else np.concatenate([piece.covered for piece in pieces])
    return Outcomes(actual, predicted, weight, parts, covered)


def judged_each(
    trials: Iterable[tuple[Any, Subset, Subset]], system: FuzzySystem, parts: Integers, n_rows: int
) -> list[HeldOut]:
    """As `judged`, for each output."""
    by_trial = [list(zip(_each(model), train.each, test.each, strict=True)) for model, train, test in trials]
    return [judged(own, system, parts, n_rows) for own in zip(*by_trial, strict=True)]


def _each(model: Any) -> list[Any]:
    """A fitted estimator for each output."""
    if not isinstance(model, FuzzyEstimator):
        return [model]
    models = [copy.copy(model) for _ in model.system_.each]
    for one, system in zip(models, model.system_.each, strict=True):
        one.system_ = system
    return models


def judged(trials: Iterable[tuple[Any, Subset, Subset]], system: FuzzySystem, parts: Integers, n_rows: int) -> HeldOut:
    """Pool the test rows of each fitted model, training rows and test rows, and score them beside a linear model.

    Both are scored by the classes and the loss of the final `system`.
    """
    ours, linear, tested, classes, loss = [], [], [], system.classes, system.loss
    for model, train, test in trials:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            ours.append(outcomes_of(model, test, classes))
            linear.append(outcomes_of(fitted_linear(model, train, loss), test, classes))
        tested.append(test.X)
    outcomes = joined(ours, parts)
    if np.isnan(outcomes.predicted).any():
        # A tuned system without a default may leave a rare row without a rule, which then counts as the mean.
        outcomes = outcomes._replace(predicted=np.nan_to_num(outcomes.predicted, nan=outcomes.actual.mean()))
    card, rival = (scorecard(own, classes, n_rows, loss) for own in (outcomes, joined(linear, parts)))
    scores = [(name, value, rival.ours.get(name)) for name, value in card.ours.items()]
    return HeldOut(pd.concat(tested), outcomes, card.replace(scores=scores, linear_lift=rival.lift, folds=len(ours)))


def hold_out(
    estimator: Any, rows: Subset, splits: Sequence[tuple[Integers, Integers]], system: FuzzySystem
) -> list[HeldOut]:
    """Fit a copy of the estimator for each split, and score each output on all the test rows together."""
    pairs = ((rows.take(train), rows.take(test)) for train, test in splits)
    trials = ((fitted_blind(estimator, train), train, test) for train, test in pairs)
    each = judged_each(trials, system, rows.parts(np.concatenate([test for _, test in splits])), len(rows.y))
    by = "" if rows.groups is None else str(rows.groups.name)
    return [replace(one, scorecard=one.scorecard.replace(split=rows.kind, by=by, units=rows.n_units)) for one in each]
