"""ANFIS and MO-ANFIS (Khaled, Kaymak and Genga, 2026) as scikit-learn regressors."""

from typing import Any, Self

import pandas as pd

from clearfis.errors import ClearfisError
from clearfis.estimators import given_system
from clearfis.estimators.assembly import finished
from clearfis.estimators.base import FuzzyRegressor
from clearfis.estimators.parameters import one_of, real, whole
from clearfis.learn import anfis
from clearfis.learn.anfis.settings import FAMILIES, MAX_RULES
from clearfis.system import FuzzySystem, monotonic
from clearfis.tables import columns
from clearfis.tables.schema import attached

MAX_EPOCHS = 100_000


def training_settings(estimator: Any) -> dict[str, Any]:
    return {
        "membership": one_of("membership", estimator.membership, FAMILIES),
        "max_epochs": whole("max_epochs", estimator.max_epochs, 1, MAX_EPOCHS),
        "patience": whole("patience", estimator.patience, 1, MAX_EPOCHS),
        "learning_rate": real("learning_rate", estimator.learning_rate, 1e-9, 10),
    }


class Alternating(FuzzyRegressor):
    n_rules: int
    order: int
    solver: str
    keep_in_range: bool
    init: FuzzySystem | None = None
    pin: Any = None
    keep_symmetry: bool = True

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, counts: Any = None, X_val: Any = None, y_val: Any = None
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
        X_val, y_val : optional
            Rows that decide when to stop and give the intervals, in place of some of X and y. Nothing is fitted to
            them.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> model.fit(X[::2], y[::2], X_val=X[1::2], y_val=y[1::2]).score(X, y) > 0.9
        True
        """
        settings = anfis.Settings(
            n_rules=whole("n_rules", self.n_rules, 1, MAX_RULES),
            order=int(one_of("order", self.order, (0, 1))),
            solver=one_of("solver", self.solver, ("adam", "paper")),
            keep_in_range=bool(one_of("keep_in_range", self.keep_in_range, (False, True))),
            init=self._checked_init(),
            pin=self.pin,
            keep_symmetry=bool(self.keep_symmetry),
            **training_settings(self),
            **self._own_settings(),
        )
        with self._training(X, y, sample_weight, counts) as given:
            data = given if self.init is None else given_system.with_own_fills(given, self.init)
            validation = None if X_val is None and y_val is None else self._further_rows(data, X_val, y_val)
            system, self.history_ = anfis.learn(data, settings, validation)
        self.system_ = finished(monotonic.kept(system), attached(X))
        return self

    def _own_settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def _checked_init(self) -> FuzzySystem | None:
        if self.init is not None and not isinstance(self.init, FuzzySystem):
            raise ClearfisError(f"init must be a FuzzySystem, such as model.system_, not {type(self.init).__name__}.")
        if self.init is not None and self.init.multiplies:
            raise ClearfisError("init cannot be a system whose effects are factors. Use its refit method.")
        if self.init is not None and self.init.classes is not None:
            raise ClearfisError("init must predict numbers, and this system is a classifier. Use its refit method.")
        if self.init is None and self.pin:
            raise ClearfisError("pin is for tuning a given system. Pass that as init.")
        return self.init

    def _describe(self, frame: pd.DataFrame) -> columns.Columns:
        return super()._describe(frame) if self.init is None else given_system.columns_for(self.init, frame)

    def _target(self, requested: float | str) -> float:
        room = 1 / max(self.n_rules - 1, 1)
        if requested == "auto":
            return min(0.5, room if self.keep_in_range else 2 * room)
        return real("target_distinguishability, unless 'auto',", requested, 0.01, 1)


class MOANFISRegressor(Alternating):
    """MO-ANFIS: ANFIS with a penalty on the sum of (D - target)^2 over neighbouring sets.

    It has the attributes of `XANFISRegressor`.

    Parameters
    ----------
    distinguishability_weight : float
        What the penalty is multiplied by before it is added to the mean squared error.
    n_rules, target_distinguishability, keep_in_range, order, membership, solver
        These are as in `XANFISRegressor`.
    max_epochs, patience, learning_rate, categorical_features, random_state, n_jobs
        So are these.

    Examples
    --------
    >>> import numpy as np
    >>> from clearfis import MOANFISRegressor
    >>> X = np.random.default_rng(0).uniform(0, 2, (200, 1))
    >>> y = np.sin(X[:, 0])
    >>> model = MOANFISRegressor(n_rules=3, distinguishability_weight=0.1).fit(X, y)
    >>> round(model.system_.interpretability().distinguishability, 1)
    0.5
    """

    def __init__(
        self,
        n_rules: int = 5,
        *,
        distinguishability_weight: float = 1.0,
        target_distinguishability: float | str = "auto",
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
        self.distinguishability_weight = distinguishability_weight
        self.target_distinguishability = target_distinguishability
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
        weight = real("distinguishability_weight", self.distinguishability_weight, 0, 1e9)
        return {"target": self._target(self.target_distinguishability), "penalty": weight}


class ANFISRegressor(Alternating):
    """ANFIS, in which the sets go wherever the error is least. With `order=1` it is Jang's (1993).

    It has the attributes of `XANFISRegressor`.

    Parameters
    ----------
    start : {"c-means", "grid", "subtractive"}
        Fuzzy c-means clusters the rows into `n_rules`. A grid has a rule for every combination of terms. Subtractive
        clustering finds the number of rules itself.
    n_terms : int
        The terms on each input of a grid.
    radius : float
        The radius of a cluster in subtractive clustering, as a share of each range.
    initial_width : float, optional
        Every set starts this wide, as a share of the input's range, and not as wide as its cluster.
    init : FuzzySystem, optional
        A system to tune. Its rules, labels and kinds of set are kept, and `n_rules` and `membership` are ignored. A
        Mamdani system stays one, unless `order` is 1. What the data says nothing about stays as it was.
    pin : list of pairs, optional
        With `init`, inputs by name and the output that must come out there, as in `[({"e": 0, "de": 0}, 0)]`.
    keep_symmetry : bool
        If negating the inputs of `init` negates its output, whether that stays so.
    n_rules, order, membership, solver, keep_in_range
        These are as in `XANFISRegressor`.
    max_epochs, patience, learning_rate, categorical_features, random_state, n_jobs
        So are these.

    Examples
    --------
    >>> import numpy as np
    >>> from clearfis import ANFISRegressor
    >>> X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    >>> y = X[:, 0] * X[:, 1]
    >>> model = ANFISRegressor(start="grid", n_terms=2, order=1).fit(X, y)
    >>> model.system_
    <FuzzySystem: 4 rules for y, on 2 inputs>
    """

    def __init__(
        self,
        n_rules: int = 5,
        *,
        order: int = 0,
        membership: str = "gaussian",
        solver: str = "adam",
        start: str = "c-means",
        n_terms: int = 2,
        radius: float = 0.5,
        initial_width: float | None = None,
        init: FuzzySystem | None = None,
        pin: Any = None,
        keep_symmetry: bool = True,
        keep_in_range: bool = False,
        max_epochs: int = 500,
        patience: int = 100,
        learning_rate: float = 0.1,
        categorical_features: Any = "from_dtype",
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_rules = n_rules
        self.order = order
        self.membership = membership
        self.solver = solver
        self.start = start
        self.n_terms = n_terms
        self.radius = radius
        self.initial_width = initial_width
        self.init = init
        self.pin = pin
        self.keep_symmetry = keep_symmetry
        self.keep_in_range = keep_in_range
        self.max_epochs = max_epochs
        self.patience = patience
        self.learning_rate = learning_rate
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _own_settings(self) -> dict[str, Any]:
        start = one_of("start", self.start, ("c-means", "grid", "subtractive"))
        if self.init is not None and start != "c-means":
            raise ClearfisError(f"init and start={start!r} are two ways to start. Give one.")
        return {
            "start": start,
            "n_terms": whole("n_terms", self.n_terms, 2, MAX_RULES),
            "radius": real("radius", self.radius, 0.01, 10),
            "initial_width": None
            if self.initial_width is None
            else real("initial_width", self.initial_width, 0.001, 1),
        }
