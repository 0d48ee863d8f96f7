"""X-ANFIS (Khaled, Kaymak and Genga, 2026) as a scikit-learn regressor and classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError
from clearfis.estimators.anfis import Alternating, training_settings
from clearfis.estimators.assembly import finished
from clearfis.estimators.classifier import FuzzyClassifier
from clearfis.estimators.parameters import MAX_CONDITIONS, one_of, real, whole
from clearfis.learn import anfis
from clearfis.learn.anfis.settings import MAX_RULES
from clearfis.learn.rows import Shard
from clearfis.system import FuzzySystem
from clearfis.tables.schema import attached

_PAPERS_D, _PAPERS_RULES = 0.5, 5


def _shared_settings(estimator: Any) -> dict[str, Any]:
    target = _PAPERS_D if estimator.target_distinguishability == "auto" else estimator.target_distinguishability
    return {
        "shares_terms": True,
        "target": real("target_distinguishability, unless 'auto',", target, 0.01, 1),
        "max_conditions": whole("max_conditions", estimator.max_conditions, 1, MAX_CONDITIONS),
    }


class XANFISRegressor(Alternating):
    """X-ANFIS: a few rules whose conclusions are averaged, on terms that are kept a distance D apart.

    Parameters
    ----------
    n_rules : int
        The most rules with shared terms, and their number with their own.
    terms : {"shared", "own"}
        Shared terms are a few words for each input, centred inside the data, of which a rule names some. With "own",
        each rule has its own set on every input, as in the paper. `solver="paper"` and `order=1` imply that.
    max_conditions : int
        The most conditions in a rule, with shared terms.
    target_distinguishability : float or "auto"
        D, on inputs scaled to [0, 1]. With shared terms it is the least between neighbours, and "auto" is 0.5, which
        leaves room for three terms. With own sets "auto" is min(0.5, 2 / (n_rules - 1)), and at most
        1 / (n_rules - 1) with `keep_in_range`.
    init : FuzzySystem, optional
        A system to tune, as in `ANFISRegressor`, whose terms are kept. The X-pass then keeps each variable's terms in
        their order, with neighbours crossing at or below 0.7, and `terms` and `target_distinguishability` are ignored.
    pin, keep_symmetry
        These concern `init`, as in `ANFISRegressor`.
    keep_in_range : bool
        Whether the centres of own sets stay inside the training range, which costs accuracy.
    order : {0, 1}
        Conclusions are constants for 0, and linear functions for 1.
    membership : {"cauchy", "gaussian", "bell"}
        The shape of the sets.
    solver : {"adam", "paper"}
        The second is the paper's Algorithm 1.
    max_epochs : int
        The most epochs for one start. The length of the search for shared terms is in proportion.
    patience : int
        Training stops after so many epochs without a gain on the validation rows.
    learning_rate : float
        The size of a step on inputs scaled to [0, 1].
    categorical_features : list or "from_dtype"
        Names, positions or flags of the columns that hold category codes. Text, boolean and category columns always
        count as categories.
    random_state : int
        The seed. The same seed gives the same model at any `n_jobs`.
    n_jobs : int
        The number of threads, or -1 for one on each core.

    Attributes
    ----------
    system_ : FuzzySystem
        The model that predicts.
    history_ : dict of arrays of shape (epochs,)
        It has "train_rmse", "validation_rmse", "distinguishability" and "chosen", which is true at the epoch that was
        kept. "widths" has the shape (epochs, terms, numeric inputs), and holds shares of the range. With shared
        terms it covers the last passes, on the inputs in use, and only `X_val` gives a validation error of its own.
    left_out_ : dict
        The reason for each column that was not used.

    Examples
    --------
    >>> import numpy as np
    >>> from clearfis import XANFISRegressor
    >>> X = np.random.default_rng(0).uniform(0, 2, (200, 2))
    >>> y = np.sin(X[:, 0]) + X[:, 1]
    >>> model = XANFISRegressor(n_rules=4).fit(X, y)
    >>> model.system_.interpretability().worst_crossing <= 0.7
    True
    """

    def __init__(
        self,
        n_rules: int = 5,
        *,
        terms: str = "shared",
        max_conditions: int = 3,
        target_distinguishability: float | str = "auto",
        init: FuzzySystem | None = None,
        pin: Any = None,
        keep_symmetry: bool = True,
        keep_in_range: bool = False,
        order: int = 0,
        membership: str = "cauchy",
        solver: str = "adam",
        max_epochs: int = 500,
        patience: int = 100,
        learning_rate: float = 0.1,
        categorical_features: Any = "from_dtype",
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_rules = n_rules
        self.terms = terms
        self.max_conditions = max_conditions
        self.target_distinguishability = target_distinguishability
        self.init = init
        self.pin = pin
        self.keep_symmetry = keep_symmetry
        self.keep_in_range = keep_in_range
        self.order = order
        self.membership = membership
        self.solver = solver
        self.max_epochs = max_epochs
        self.patience = patience
        self.learning_rate = learning_rate
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _own_settings(self) -> dict[str, Any]:
        is_shared = one_of("terms", self.terms, ("shared", "own")) == "shared"
        if is_shared and self.order == 0 and self.solver == "adam" and self.init is None:
            return _shared_settings(self)
        target = self._target(self.target_distinguishability)
        if self.keep_in_range and self.solver == "adam" and target * (self.n_rules - 1) > 1 + 1e-9:
            raise ClearfisError(
                f"{self.n_rules} centres {target:g} apart do not fit in the range. Lower "
                f"target_distinguishability to {1 / (self.n_rules - 1):.3g}, or turn keep_in_range off."
            )
        return {"target": target}


class XANFISClassifier(FuzzyClassifier):
    """X-ANFIS with shared terms, for classes. Each rule concludes a class, with a probability for every class.

    The prediction is the average of the rules' probabilities, weighted by strength. It has the attributes of
    `XANFISRegressor` too.

    Parameters
    ----------
    n_rules : int, optional
        The most rules. By default it is 5, or two more than the number of classes if that is more.
    max_conditions, target_distinguishability, membership, max_epochs, patience, learning_rate
        These are as in `XANFISRegressor`.
    class_weight, positive, threshold, categorical_features, random_state, n_jobs
        These are as in `CompactClassifier`.

    Attributes
    ----------
    classes_ : array of shape (classes,)
        The labels, sorted.

    Examples
    --------
    >>> import numpy as np
    >>> from clearfis import XANFISClassifier
    >>> X = {"heat": np.linspace(0, 100, 200)}
    >>> y = np.where(X["heat"] > 70, "fault", "ok")
    >>> model = XANFISClassifier().fit(X, y)
    >>> model.system_
    <FuzzySystem: 2 rules for y, on 1 input>
    """

    def __init__(
        self,
        n_rules: int | None = None,
        *,
        max_conditions: int = 3,
        target_distinguishability: float | str = "auto",
        membership: str = "cauchy",
        class_weight: Any = None,
        positive: Any = None,
        threshold: float | str | None = None,
        max_epochs: int = 500,
        patience: int = 100,
        learning_rate: float = 0.1,
        categorical_features: Any = "from_dtype",
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_rules = n_rules
        self.max_conditions = max_conditions
        self.target_distinguishability = target_distinguishability
        self.membership = membership
        self.class_weight = class_weight
        self.positive = positive
        self.threshold = threshold
        self.max_epochs = max_epochs
        self.patience = patience
        self.learning_rate = learning_rate
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, counts: Any = None) -> Self:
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

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> model.fit(X, y).score(X, y) > 0.95
        True
        """
        n_rules = None if self.n_rules is None else whole("n_rules", self.n_rules, 1, MAX_RULES)
        chosen = training_settings(self) | _shared_settings(self)
        with self._training(X, y, self._with_class_weights(X, y, sample_weight, counts), counts) as data:
            n_rules = n_rules or max(_PAPERS_RULES, len(self.classes_) + 2)
            settings = anfis.Settings(n_rules=n_rules, classes=self._classes(data), **chosen)
            places = np.argsort(self._order).astype(float)
            data = replace(data, rows=data.rows.map(_recoded, places), sample=_recoded(data.sample, places))
            system, self.history_ = anfis.learn(data, settings)
        self.system_ = finished(system, attached(X), is_scored=self.class_weight is None)
        return self

    def _link(self) -> str:
        return "identity"


def _recoded(shard: Shard, places: Floats) -> Shard:
    return shard._replace(y=places[shard.y.astype(np.intp)])
