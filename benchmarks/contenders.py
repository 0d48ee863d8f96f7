"""The models of the headline, and the size of each in printed numbers.

A printed number is a threshold, a peak, a named level or an effect: what one would have to copy to predict by hand.
"""

import numpy as np
import pandas as pd
from imodels import FIGSClassifier, FIGSRegressor
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from clearfis import CompactClassifier, CompactRegressor
from clearfis.system import CategoricalInput


def one_hot(X):
    numbers = pd.get_dummies(X, dtype=float)
    return numbers.fillna(numbers.median()).set_axis([f"x{n}" for n in range(numbers.shape[1])], axis=1)


def compact(size):
    def build(X, y, for_classes):
        options = {"size": size, "n_jobs": 1}
        return CompactClassifier(**options) if for_classes else CompactRegressor(loss="auto", **options), X

    return build


def compact_size(model, X):
    """The baseline, each peak, level and effect, and the two ends of each condition of a combination."""
    system = model.system_
    terms = sum(
        sum(len(term.shape.levels) for term in v.terms) if isinstance(v, CategoricalInput) else len(v.terms)
        for v in system.used_inputs
    )
    ends = sum(2 * len(rule.conditions) for rule in system.rules if len(rule.conditions) > 1)
    return terms + ends + len(system.outputs) * (1 + len(system.rules))


def boosting(X, y, for_classes):
    return (HistGradientBoostingClassifier if for_classes else HistGradientBoostingRegressor)(random_state=0), X


def boosting_size(model, X):
    return sum(len(tree.nodes) for trees in model._predictors for tree in trees)


def ebm(X, y, for_classes):
    return (ExplainableBoostingClassifier if for_classes else ExplainableBoostingRegressor)(n_jobs=1), X


def ebm_size(model, X):
    cuts = sum(len(level) for levels in model.bins_ for level in levels)
    return cuts + sum(np.count_nonzero(scores) for scores in model.term_scores_) + np.size(model.intercept_)


def glm(X, y, for_classes):
    linear = LogisticRegression(max_iter=1000) if for_classes else RidgeCV(np.logspace(-2, 3, 11))
    return make_pipeline(StandardScaler(), linear), one_hot(X)


def glm_size(model, X):
    levels = sum(X[name].nunique() for name in X.select_dtypes("category"))
    return levels + np.count_nonzero(model[-1].coef_) + np.size(model[-1].intercept_)


def figs(splits):
    def build(X, y, for_classes):
        return (FIGSClassifier if for_classes else FIGSRegressor)(max_rules=splits, random_state=0), one_hot(X)

    return build


def figs_size(model, X):
    def numbers(node):
        if node.left is None:
            return np.size(node.value) if np.size(node.value) > 2 else 1
        return 1 + numbers(node.left) + numbers(node.right)

    return sum(map(numbers, model.trees_))


OURS = {size: (compact(size), compact_size) for size in ("small", "medium", "large")}
PEERS = {
    "Boosting": (boosting, boosting_size),
    "EBM": (ebm, ebm_size),
    "GLM": (glm, glm_size),
    "FIGS 12": (figs(12), figs_size),
    "FIGS 40": (figs(40), figs_size),
}
