"""What readability costs on one table: our learners beside the usual ones, cross-validated."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from clearfis import progress
from clearfis.errors import ClearfisError
from clearfis.estimators.anfis import ANFISRegressor
from clearfis.estimators.compact import CompactClassifier, CompactRegressor
from clearfis.estimators.xanfis import XANFISClassifier, XANFISRegressor
from clearfis.system import Classes
from clearfis.system.fitted.scorecard import scorecard
from clearfis.tables.columns import describe_columns
from clearfis.tables.dataset import Dataset
from clearfis.text.layout import grid
from clearfis.text.results.scores import NAMES, score_rows
from clearfis.workflow.table import peers, scoring
from clearfis.workflow.table.splits import Subset, splits

OURS = "compact rules"
_TREE_LEAVES = 12
_SPLITS = {"random": "", "time": ", each later than its training rows", "group": " of whole groups"}


def size_of(model: Any) -> tuple[float, str]:
    """How much there is to read, and in what unit."""
    if hasattr(model, "system_"):
        return sum(len(rule.conditions) for rule in model.system_.rules), "conditions"
    last = model[-1]
    if hasattr(last, "coef_"):
        return last.coef_.size, "coefficients"
    if hasattr(last, "tree_"):
        depths = last.tree_.compute_node_depths() - 1
        return int(depths[last.tree_.children_left < 0].sum()), "conditions"
    return last.n_iter_ * last.n_trees_per_iteration_, "trees"


@dataclass(frozen=True, eq=False)
class Comparison:
    """`table` has a row for each model: its mean scores, its `size` in some `unit`, and the `seconds` of a fit."""

    table: pd.DataFrame
    folds: int
    split: str = "random"

    def __str__(self) -> str:
        header, *rows = score_rows(self.table.to_dict("index"))
        for row, model in zip(rows, self.table.to_dict("records"), strict=True):
            row += [f"{model['size']:,.0f} {model['unit']}", f"{model['seconds']:.2f} s"]
        table = grid([[*header, "size", "fit time"], *rows])
        return f"Mean of {self.folds} folds{_SPLITS[self.split]}\n{table}\n\n{self._cost()}"

    def _cost(self) -> str:
        key = "accuracy" if "accuracy" in self.table else "r2"
        scores, measure = self.table[key], NAMES[key]
        best = scores.drop(OURS).idxmax()
        if (gap := scores[best] - scores[OURS]) < 0.0005:
            return f"Readability costs nothing here: no other model has a higher {measure} than the {OURS}."
        both = f"{scores[OURS]:.3f} for {OURS}, {scores[best]:.3f} for {best}"
        return f"Readability costs {gap:.3f} in {measure} here: {both}."


def compare(dataset: Dataset, *, folds: int = 5, seed: int = 0) -> Comparison:
    """Cross-validate our learners beside a linear model, a small tree and boosting, as `clearfis compare` does.

    Parameters
    ----------
    dataset : Dataset
        What `read_dataset` returns, with one target and no weights.
    folds : int
        The number of folds.
    seed : int
        The seed of the folds and of the models.

    Returns
    -------
    Comparison
        Its `table` has a row for each model, with its mean scores, its size and the seconds of a fit. `print` it to
        read it.

    Examples
    --------
    >>> import pandas as pd
    >>> from clearfis import compare, read_dataset
    >>> table = pd.DataFrame({"load": [0.5 * n for n in range(40)]}).eval("is_worn = load > 12")
    >>> list(compare(read_dataset(table, "is_worn"), folds=2).table.index)
    ['compact rules', 'X-ANFIS', 'logistic regression', 'small tree', 'gradient boosting']
    """
    (X, y), categories, for_classes = dataset, dataset.categories, dataset.for_classes
    if y.ndim > 1:
        raise ClearfisError("Models are compared on one target at a time.")
    if len(y) < 4 * folds or (for_classes and y.value_counts().min() < 2):
        raise ClearfisError(f"{folds} folds need at least {4 * folds} rows, and at least 2 of each class.")
    if dataset.amounts:
        raise ClearfisError("compare takes no weights, counts or exposures.")
    inputs = list(describe_columns(X, categories).inputs)
    ours = {"categorical_features": list(categories), "random_state": seed}
    compact = CompactClassifier() if for_classes else CompactRegressor(loss="auto")
    models: dict[str, Any] = {OURS: compact.set_params(**ours)}
    if for_classes:
        models["X-ANFIS"] = XANFISClassifier().set_params(**ours)
    else:
        models |= {"X-ANFIS": XANFISRegressor().set_params(**ours), "ANFIS": ANFISRegressor().set_params(**ours)}
    tree = DecisionTreeClassifier if for_classes else DecisionTreeRegressor
    boosting = HistGradientBoostingClassifier if for_classes else HistGradientBoostingRegressor
    usual = {
        "logistic regression" if for_classes else "ridge": peers.linear_model(for_classes),
        "small tree": tree(max_leaf_nodes=_TREE_LEAVES, min_samples_leaf=5, random_state=seed),
        "gradient boosting": boosting(random_state=seed),
    }
    models |= {name: peers.peer(model, inputs) for name, model in usual.items()}
    rows, part = [], Subset.of(dataset).without_copies()
    classes = Classes("", tuple(y.unique()), "softmax") if for_classes else None
    positions = splits(part, for_classes, seed, folds)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for fold, (train, test) in enumerate(positions):
            progress.report("Cross-validating", fold, len(positions))
            if for_classes and part.y.iloc[train].nunique() < 2:
                raise ClearfisError("The training rows of one fold are all of one class. Use other folds or rows.")
            for name, model in models.items():
                start = time.perf_counter()
                with progress.listening(None):
                    fitted = part.take(train).fit(clone(model))
                seconds, (size, unit) = time.perf_counter() - start, size_of(fitted)
                outcomes = scoring.outcomes_of(fitted, part.take(test), classes)._replace(covered=None)
                scores = scorecard(outcomes, classes, len(y)).ours
                rows.append({"model": name, "unit": unit, "size": size, "seconds": seconds} | scores)
    groups = pd.DataFrame(rows).groupby(["model", "unit"], sort=False)
    # The median time leaves out a first fit's loading and compiling.
    table = groups.mean().assign(seconds=groups["seconds"].median(), size=lambda means: np.rint(means["size"]))
    return Comparison(table.reset_index("unit"), len(positions), part.kind)
