"""Curves and a few combinations, as a scikit-learn regressor and classifier."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError
from clearfis.estimators import knowledge
from clearfis.estimators.assembly import finished
from clearfis.estimators.base import FuzzyEstimator, FuzzyRegressor
from clearfis.estimators.classifier import FuzzyClassifier
from clearfis.estimators.parameters import MAX_CONDITIONS, one_of, real, whole
from clearfis.learn import compact
from clearfis.learn.rows import Training
from clearfis.system import Classes, FuzzySystem, NumericInput
from clearfis.system.losses import OF_FACTORS, require_domain
from clearfis.tables import weights
from clearfis.tables.schema import attached

MAX_RULES, MAX_TERMS = 400, 25
SIZES = {
    "small": compact.Limits(inputs=5, combinations=2, terms=4, discrete_terms=6, groups=8, price=0.002),
    "medium": compact.Limits(inputs=10, combinations=6, terms=7, discrete_terms=12, groups=24, price=0.0004),
    "large": compact.Limits(inputs=24, combinations=24, terms=16, discrete_terms=25, groups=50, price=0.00003),
}
LOSSES = ("auto", "squared_error", "huber", "poisson", "gamma", "tweedie")


class _Compact(FuzzyEstimator):
    max_rules: int | None
    max_conditions: int
    max_terms: int | None
    size: str
    monotonic_cst: Any
    vocabulary: Any
    cv: Any
    _for_accuracy, _sample_rows = False, 100_000
    _order: Any = ()

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, counts: Any, groups: Any, loss: Any, exposure: Any = None
    ) -> Self:
        limits = self._limits()
        power = real("tweedie_power", getattr(self, "tweedie_power", 1.5), 1.01, 1.99) if loss == "tweedie" else 1.5
        with self._training(X, y, sample_weight, counts, self.cv, groups, exposure) as data:
            if exposure is not None:
                data = replace(data, exposure=str(getattr(exposure, "name", None) or "exposure"))
            for output in data.outputs:
                require_domain(loss, np.array(output.range), output.name)
            inputs = {variable.name: variable for variable in data.inputs}
            inputs |= knowledge.with_given_terms(self.vocabulary, data)
            directions, classes = knowledge.directions(self.monotonic_cst, data.inputs), self._classes(data)
            if directions and classes is not None and classes.link == "softmax":
                raise ClearfisError("monotonic_cst needs a number or two classes as the target.")
            for name, direction in directions.items():
                if isinstance(inputs[name], NumericInput):
                    inputs[name] = inputs[name].replace(direction=direction)
            result = compact.learn(data, compact.Settings(limits, inputs, loss, classes, self._order, power))
        result.path.finish = partial(
            finished, schema=attached(X), is_scored=getattr(self, "class_weight", None) is None
        )
        self._sizes: Mapping[int, FuzzySystem] = result.path
        self.system_ = self._sizes[len(self._sizes) - 1]
        sizes = np.arange(len(result.path))
        self.history_ = {
            "rules": sizes,
            "train_loss": result.train_loss,
            "validation_loss": result.held_out_loss,
            "chosen": sizes == sizes[-1],
        }
        return self

    @property
    def path_(self) -> dict[int, FuzzySystem]:
        """The system of each size, from 0 rules up to the one that was learned."""
        return dict(self._sizes)

    def _limits(self) -> compact.Limits:
        limits = SIZES[one_of("size", self.size, SIZES)]
        if self.max_rules is not None:
            rules = whole("max_rules", self.max_rules, 1, MAX_RULES)
            inputs, combinations = min(rules, SIZES["large"].inputs), min(rules // 2, SIZES["large"].combinations)
            limits = SIZES["medium"]._replace(rules=rules, inputs=inputs, combinations=combinations)
        if self.max_terms is not None:
            terms = whole("max_terms", self.max_terms, 2, MAX_TERMS)
            limits = limits._replace(terms=terms, discrete_terms=terms, groups=terms)
        length = whole("max_conditions", self.max_conditions, 1, MAX_CONDITIONS)
        return limits._replace(length=length, for_accuracy=self._for_accuracy)

    def with_rules(self, n_rules: int) -> Self:
        """A copy that uses the system of another size. Nothing is fitted again.

        Parameters
        ----------
        n_rules : int
            The most rules. A number beyond the sizes in `path_` gives the largest.

        Returns
        -------
        estimator
            The copy.

        Examples
        --------
        >>> model.with_rules(0).system_.rules
        ()
        """
        check_is_fitted(self)
        resized = copy.copy(self)
        size = min(whole("n_rules", n_rules, 0, self.max_rules or MAX_RULES), len(self._sizes) - 1)
        resized.system_ = self._sizes[size]
        resized.history_ = self.history_ | {"chosen": self.history_["rules"] == size}
        return resized

    def _classes(self, data: Training) -> Classes | None:
        return None

    def _wanted_columns(self, names: list[str]) -> Collection[str]:
        directed = knowledge.by_column(self.monotonic_cst, names, "monotonic_cst")
        return {*knowledge.by_column(self.vocabulary, names, "vocabulary"), *filter(directed.get, directed)}


class CompactRegressor(FuzzyRegressor, _Compact):
    """A baseline for the typical case, one curve for each input that matters, and a few combinations of inputs.

    Parameters
    ----------
    max_rules : int, optional
        The most rules, which overrides `size`. A curve has a rule for each term but its typical one, and a combination
        is one rule.
    size : {"small", "medium", "large"}
        A small model has up to 5 inputs and 2 combinations, a medium one 10 and 6, and a large one 24 of each.
    max_conditions : int
        The most conditions in a rule. With 1 there are curves alone.
    max_terms : int, optional
        The most terms on an input. By default the size sets it.
    loss : {"squared_error", "auto", "huber", "poisson", "gamma", "tweedie"}
        Huber's loss is robust to wild values. Poisson loss is for counts, gamma loss for positive amounts, and Tweedie
        loss for amounts that are often 0; under these three, effects are factors and predictions are positive. "auto"
        takes Poisson loss where factors clearly predict better or there is an exposure, and otherwise squared error.
    tweedie_power : float
        Under Tweedie loss, the variance goes with the mean to this power, between 1 and 2.
    categorical_features : list or "from_dtype"
        Names, positions or flags of the columns that hold category codes. Text, boolean and category columns always
        count as categories.
    monotonic_cst : dict or array of shape (inputs,), optional
        By column, 1 if the prediction may never fall as the input rises, and -1 if it may never rise. It holds exactly,
        for all values.
    vocabulary : dict, optional
        Terms that learning must leave as they are. `{"age": {"young": 7, "old": 90}}` gives each label's peak, and
        `{"day": {"weekend": ["Sat", "Sun"]}}` each label's levels.
    cv : splitter or int, optional
        How rows are held out to choose the size and to measure recurrence, scores and intervals. By default whole
        `groups` are held out if `fit` is given them, the latest rows if X has a column of dates, and otherwise rows at
        random. A number gives so many folds, each with a like share of every class or size of the target.
    random_state : int
        The seed. The same seed gives the same model at any `n_jobs`.
    n_jobs : int
        The number of threads, or -1 for one on each core.

    Attributes
    ----------
    system_ : FuzzySystem
        The model that predicts.
    path_ : dict of int to FuzzySystem
        The system of each size, from 0 rules up to the one that was learned.
    history_ : dict of arrays of shape (sizes,)
        It has "rules", "train_loss", "validation_loss" and "chosen", which is true at the size in use. A loss is the
        RMSE, the mean deviance or the log loss.
    left_out_ : dict
        The reason for each column that could not be used.

    Examples
    --------
    >>> import numpy as np
    >>> from clearfis import CompactRegressor
    >>> X = {"age": np.linspace(0, 10, 200)}
    >>> y = 20 + 3 * X["age"]
    >>> model = CompactRegressor(max_rules=2).fit(X, y)
    >>> model.system_
    <FuzzySystem: 2 rules for y, on 1 input>
    """

    def __init__(
        self,
        max_rules: int | None = None,
        *,
        size: str = "medium",
        max_conditions: int = 3,
        max_terms: int | None = None,
        loss: str = "squared_error",
        tweedie_power: float = 1.5,
        categorical_features: Any = "from_dtype",
        monotonic_cst: Any = None,
        vocabulary: Any = None,
        cv: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.max_rules = max_rules
        self.size = size
        self.max_conditions = max_conditions
        self.max_terms = max_terms
        self.loss = loss
        self.tweedie_power = tweedie_power
        self.categorical_features = categorical_features
        self.monotonic_cst = monotonic_cst
        self.vocabulary = vocabulary
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, counts: Any = None, exposure: Any = None, groups: Any = None
    ) -> Self:
        """Learn `system_` from a table.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The inputs, unscaled. Text columns and missing cells are allowed.
        y : array of shape (rows,) or (rows, outputs)
            The target.
        sample_weight : array of shape (rows,), optional
            Relative weights. Multiplying them all by one number changes nothing.
        counts : array of shape (rows,), optional
            How many observations each row stands for.
        exposure : array of shape (rows,), optional
            The time or size, such as years insured, over which each y was added up. The model then predicts the rate
            for one unit. It needs a loss whose effects are factors. A row with neither exposure nor target is skipped.
        groups : array of shape (rows,), optional
            Each row's subject or batch or, for a `TimeSplit`, its time.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> model.fit(X, y, groups=np.arange(200) % 10).system_.scorecard.split
        'group'
        """
        loss = one_of("loss", self.loss, LOSSES)
        loss = "poisson" if loss == "auto" and exposure is not None else loss
        if exposure is not None and loss not in OF_FACTORS:
            raise ClearfisError("exposure needs loss='poisson', 'gamma', 'tweedie' or 'auto'.")
        return self._fit(X, y, sample_weight, counts, groups, loss, exposure)

    def predict(self, X: Any, *, input_width: Any = None, exposure: Any = None) -> Any:
        """Predict with `system_`.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.
        input_width : dict, float or array, optional
            The inputs' noise, as in `FuzzySystem.predict`.
        exposure : array of shape (rows,), optional
            The predicted rates are multiplied by this.

        Returns
        -------
        array of shape (rows,) or (rows, outputs)
            The predictions.

        Examples
        --------
        >>> model.predict({"age": [0, 5]}).round(1)
        array([20., 35.])
        """
        rates = super().predict(X, input_width=input_width)
        return rates if exposure is None else (rates.T * weights.exposures(exposure, len(rates))).T

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss in OF_FACTORS
        return tags


class CompactClassifier(FuzzyClassifier, _Compact):
    """Curves and combinations for classes. Their effects are factors on the odds.

    It has the attributes of `CompactRegressor` too.

    Parameters
    ----------
    max_rules, size, max_conditions, max_terms, categorical_features, vocabulary, cv, random_state, n_jobs
        These are as in `CompactRegressor`.
    class_weight : "balanced" or dict, optional
        A weight for each class. The probabilities are then those of a population with the classes in the weighted
        shares.
    positive : label, optional
        The class of interest, whose odds the rules speak of. By default it is the second of two. It comes last in
        `system_.classes.labels`.
    threshold : float or "balanced", optional
        The probability from which the positive class is predicted, or "balanced" for its share of the training rows. By
        default the likeliest class is predicted.
    monotonic_cst : dict or array of shape (inputs,), optional
        As in `CompactRegressor`, for the probability of the positive one of two classes.

    Attributes
    ----------
    classes_ : array of shape (classes,)
        The labels, sorted.

    Examples
    --------
    >>> import numpy as np
    >>> from clearfis import CompactClassifier
    >>> X = {"heat": np.linspace(0, 100, 200)}
    >>> y = np.where(X["heat"] > 70, "fault", "ok")
    >>> model = CompactClassifier(max_rules=1, positive="fault").fit(X, y)
    >>> model.system_.classes.labels
    ('ok', 'fault')
    """

    def __init__(
        self,
        max_rules: int | None = None,
        *,
        size: str = "medium",
        max_conditions: int = 3,
        max_terms: int | None = None,
        class_weight: Any = None,
        positive: Any = None,
        threshold: float | str | None = None,
        categorical_features: Any = "from_dtype",
        monotonic_cst: Any = None,
        vocabulary: Any = None,
        cv: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.max_rules = max_rules
        self.size = size
        self.max_conditions = max_conditions
        self.max_terms = max_terms
        self.class_weight = class_weight
        self.positive = positive
        self.threshold = threshold
        self.categorical_features = categorical_features
        self.monotonic_cst = monotonic_cst
        self.vocabulary = vocabulary
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, counts: Any = None, groups: Any = None) -> Self:
        """Learn `system_` from a table.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The inputs, unscaled. Text columns and missing cells are allowed.
        y : array of shape (rows,)
            Each row's class.
        sample_weight : array of shape (rows,), optional
            Relative weights. Multiplying them all by one number changes nothing.
        counts : array of shape (rows,), optional
            How many observations each row stands for.
        groups : array of shape (rows,), optional
            Each row's subject or batch or, for a `TimeSplit`, its time.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> model.fit(X, y).score(X, y) > 0.95
        True
        """
        sample_weight = self._with_class_weights(X, y, sample_weight, counts)
        return self._fit(X, y, sample_weight, counts, groups, "log_loss")

    def decision_function(self, X: Any) -> Floats:
        """The log-odds.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.

        Returns
        -------
        array of shape (rows,) or (rows, classes)
            With two classes, they are for the second of `classes_`.

        Examples
        --------
        >>> model.decision_function({"heat": [20, 90]}) > 0
        array([ True, False])
        """
        log_odds = self._applied("evaluate", X)
        if len(self.classes_) > 2:
            return log_odds[:, np.argsort(self._order)]
        return log_odds[:, 0] if self._order[1] else -log_odds[:, 0]
