"""Compact rules beside boosting, EBM, a GLM and FIGS on the fresh tables. It also draws `docs/accuracy.png`.

Every model has one thread, and is tested on the same three fifths of a table, one fifth at a time. Install the peers
with `pip install --group peers`. Their results take hours, and are kept in `build/peers`.
"""

import time
from pathlib import Path

import common  # noqa: F401
import contenders
import fresh_tables
import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.base import clone
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold

ROOT, FOLDS = Path(__file__).parents[1], 3
MODELS = contenders.OURS | contenders.PEERS


def measured(table, name):
    (X, y), for_classes, (build, size_of) = fresh_tables.read(table), table in fresh_tables.CLASSES, MODELS[name]
    estimator, inputs = build(X, y, for_classes)
    if name in contenders.OURS:
        clone(estimator).fit(inputs, y)  # Loads compiled code, which is no part of a fit.
    folds = (StratifiedKFold if for_classes else KFold)(5, shuffle=True, random_state=0).split(X, y)
    rows = []
    for train, test in list(folds)[:FOLDS]:
        start = time.perf_counter()
        model = clone(estimator).fit(inputs.iloc[train], y[train])
        seconds = time.perf_counter() - start
        if for_classes:
            score = roc_auc_score(pd.get_dummies(y[test]), model.predict_proba(inputs.iloc[test]))
        else:
            score = r2_score(y[test], np.ravel(model.predict(inputs.iloc[test])))
        rows.append((score, size_of(model, X), seconds))
    figures = dict(zip(("score", "numbers", "seconds"), np.mean(rows, axis=0), strict=True))
    return {"table": table, "rows": len(y), "model": name, "bags": getattr(model, "outer_bags", None), **figures}


kept = Memory(ROOT / "build" / "peers", verbose=0).cache(measured)
