"""Which rows of a table are held out to score a model, so that the score is the one that new rows will give."""

from collections.abc import Mapping
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from clearfis.arrays import Floats, Integers
from clearfis.errors import ClearfisError
from clearfis.estimators.splitting import TimeSplit, dealt, ranks, stratified
from clearfis.system.fitted.scorecard import PARTS, SplitKind
from clearfis.tables.checks import copies
from clearfis.tables.dataset import Dataset

TEST_SHARE, FOLDS = 0.2, 5
LEAST_ROWS = 6
# Every row is tested unless one fifth holds this many rows, groups or members of each class, or the table is large.
_ENOUGH_TO_TEST, _MOST_ROWS_TO_CROSS_VALIDATE = 400, 30_000
# A dated table is tested on its latest fifth, or on more of it until so many rows are, a tenth at a time.
_ENOUGH_LATEST = 100
# Errors run in spells, so an error in time is known from a few long stretches.
_STRETCHES = 8


class Subset(NamedTuple):
    """Some rows of a table. `amounts` are as in a `Dataset`, and `groups` are times if the `kind` is "time"."""

    X: pd.DataFrame
    y: Any
    amounts: Mapping[str, pd.Series] = {}
    kind: SplitKind = "random"
    groups: pd.Series | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> "Subset":
        X, y, order, groups = dataset.X, dataset.y, dataset.order, dataset.groups
        if order is None:
            return cls(X, y, dataset.amounts, "random" if groups is None else "group", groups)
        times = pd.Series(ranks(order), y.index, name=order.name)
        if groups is not None:
            # A group is as old as its first row, and so stays whole.
            times = (
                times.groupby(groups, observed=True)
                .transform("min")
                .rename(f"{order.name}, with each {groups.name} whole")
            )
        return cls(X, y, dataset.amounts, "time", times)

    def without_copies(self) -> "Subset":
        if "counts" in self.amounts:
            return self
        others = [*(own.y for own in self.each), *self.amounts.values()]
        rows = copies.originals([own.to_numpy() for _, own in self.X.items()], [own.to_numpy() for own in others])
        return self if rows is None else self.take(rows)

    def take(self, rows: Any) -> "Subset":
        amounts = {name: values.iloc[rows] for name, values in self.amounts.items()}
        groups = None if self.groups is None else self.groups.iloc[rows]
        return Subset(self.X.iloc[rows], self.y.iloc[rows], amounts, self.kind, groups)

    @property
    def each(self) -> list["Subset"]:
        """The rows with each one of their targets."""
        return [self] if self.y.ndim == 1 else [self._replace(y=values) for _, values in self.y.items()]

    def amount(self, name: str) -> Floats:
        return self.amounts[name].to_numpy(dtype=float) if name in self.amounts else np.ones(len(self.y))

    @property
    def weight(self) -> Floats:
        relative = self.amount("sample_weight") * self.amount("exposure")
        return relative / (relative.mean() or 1.0) * self.amount("counts")

    @property
    def target(self) -> pd.Series:
        """What the rules predict: with exposures, a rate."""
        return self.y / self.amount("exposure") if "exposure" in self.amounts else self.y

    @property
    def n_units(self) -> int:
        """How many of the rows are independent, as far as is known."""
        return self.groups.nunique() if self.kind == "group" and self.groups is not None else len(self.y)

    def fit(self, estimator: Any) -> Any:
        """Fit the estimator, holding out rows in the same way if it can."""
        options = dict(self.amounts)
        if self.groups is not None and "cv" in estimator.get_params() and len(self.groups.unique()) > 1:
            options["groups"] = self.groups
            if self.kind == "time" and estimator.cv is None:
                estimator.set_params(cv=TimeSplit())
        return estimator.fit(self.X, self.y, **options)

    def parts(self, rows: Integers) -> Integers:
        """For these rows, the parts that may err together."""
        if self.groups is None:
            return np.arange(len(rows)) % PARTS
        codes = ranks(self.groups.iloc[rows])
        return (
            codes % PARTS if self.kind == "group" else np.searchsorted(np.sort(codes), codes) * _STRETCHES // len(rows)
        )


def splits(rows: Subset, for_classes: bool, seed: int, folds: int | None = None) -> list[tuple[Integers, Integers]]:
    """The positions of the training rows and of the test rows. `folds` asks for that many, whatever the size."""
    n_rows = len(rows.y)
    if n_rows < LEAST_ROWS:
        raise ClearfisError(f"Learning and testing need at least {LEAST_ROWS} rows; there are {n_rows}.")
    if rows.kind == "time":
        share = 0.5 if folds else min(max(TEST_SHARE, _ENOUGH_LATEST / n_rows), 0.5)
        count = folds or (1 if share == TEST_SHARE else ceil(10 * share))
        return list(TimeSplit(count, share).split(rows.X, groups=rows.groups))
    rarest = int(rows.y.value_counts().loc[lambda counts: counts > 0].min()) if for_classes else n_rows
    is_enough = TEST_SHARE * min(rarest, rows.n_units) >= _ENOUGH_TO_TEST or n_rows > _MOST_ROWS_TO_CROSS_VALIDATE
    if rows.groups is not None:
        fold_of = dealt(rows.groups, folds or FOLDS, seed)
    elif is_enough and not folds:
        strata = rows.y if for_classes and rarest >= 2 else None
        train, test = train_test_split(np.arange(n_rows), test_size=TEST_SHARE, random_state=seed, stratify=strata)
        return [(train, test)]
    else:
        fold_of = stratified(rows.y if for_classes else pd.Series(np.zeros(n_rows)), folds or FOLDS, seed)
    tested = range(1 if is_enough and not folds else fold_of.max() + 1)
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in tested]


def has_pattern_in_order(rows: Subset) -> bool:
    """Whether neighbouring rows are alike in some column, as they would not be after shuffling.

    A table that is sorted by its target was put so afterwards, and its order says nothing of new rows.
    """
    changes = np.count_nonzero(np.diff(ranks(rows.y)))
    is_by_class = changes < rows.y.nunique() < len(rows.y) / 10
    if is_by_class or rows.y.is_monotonic_increasing or rows.y.is_monotonic_decreasing:
        return False
    n_rows = min(len(rows.y), 5000)
    columns = (column.iloc[:n_rows] for _, column in [*rows.X.items(), ("", rows.y)])
    places = np.array([ranks(column) for column in columns], dtype=float)
    centred = places - places.mean(axis=1, keepdims=True)
    lagged, variance = (centred[:, 1:] * centred[:, :-1]).sum(axis=1), (centred**2).sum(axis=1)
    return bool((lagged > variance * (0.1 + 4 / np.sqrt(n_rows))).any())
