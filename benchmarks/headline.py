"""Compact rules beside boosting, EBM, a GLM and FIGS on the fresh tables. It also draws `docs/accuracy.png`.

Every model has one thread, and is tested on the same three fifths of a table, one fifth at a time. Install the peers
with `pip install --group peers`. EBM's results take an hour, and are kept in `build/peers`.
"""

import time
import warnings
from pathlib import Path

import common  # noqa: F401
import contenders
import fresh_tables
import numpy as np
import pandas as pd
from joblib import Memory
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from threadpoolctl import threadpool_limits

from clearfis.report.plots.style import BLUE, GREY, INK, prepared

ROOT, FOLDS = Path(__file__).parents[1], 3
MODELS = contenders.OURS | contenders.PEERS
LABEL_SHIFTS = {"medium": -11, "large": 0, "Boosting": -11}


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
    return {"table": table, "rows": len(y), "model": name, **figures}


def summary(results):
    """For each kind of table and each model: the mean score, and the medians of the rest."""
    boosting = results[results.model == "Boosting"].set_index("table")
    results = results.assign(
        gap=results.score - results.table.map(boosting.score),
        time=results.seconds / results.table.map(boosting.seconds),
    )
    figures = {"score": "mean", "gap": "median", "numbers": "median", "time": "median"}
    return results.groupby(["kind", "model"], sort=False).agg(figures)


def report(results):
    means = summary(results)
    for kind, own in results.groupby("kind", sort=False):
        print(f"\n| Model | Mean {kind} | Median gap to boosting | Printed numbers | Time over boosting's |")
        print("|---" * 5 + "|")
        for name, row in means.loc[kind].iterrows():
            print(f"| {name} | {row.score:.3f} | {row.gap:+.3f} | {row.numbers:,.0f} | {row.time:.3g} |")
        print(f"\n| {kind} on | Rows | {' | '.join(MODELS)} | Numbers in medium |\n" + "|---" * (3 + len(MODELS)) + "|")
        for table, rows in own.groupby("table", sort=False):
            cells = [f"{row.score:.3f}" for row in rows.itertuples()]
            size = rows.set_index("model").numbers["medium"]
            print(f"| {table} | {rows.rows.iloc[0]:,} | {' | '.join(cells)} | {size:.0f} |")


def plot(results, path):
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for ax, (kind, own) in zip(figure.subplots(1, 2), summary(results).groupby("kind", sort=False), strict=True):
        own = own.loc[kind]
        ax.plot(*own.loc[list(contenders.OURS), ["numbers", "score"]].to_numpy().T, "o-", color=BLUE, label="clearfis")
        ax.plot(*own.loc[list(contenders.PEERS), ["numbers", "score"]].to_numpy().T, "s", color=GREY, label="peers")
        for name, row in own.iterrows():
            place = {"xytext": (7, LABEL_SHIFTS.get(name, -4)), "textcoords": "offset points"}
            ax.annotate(name, (row.numbers, row.score), color=BLUE if name in contenders.OURS else INK, **place)
        count = results[results.kind == kind].table.nunique()
        prepared(ax).set(xscale="log", xlabel="printed numbers, median", ylabel=f"mean test {kind} on {count} tables")
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.margins(0.14)
    figure.axes[0].legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    kept = Memory(ROOT / "build" / "peers", verbose=0).cache(measured)
    kinds = dict.fromkeys(fresh_tables.NUMBERS, "R²") | dict.fromkeys(fresh_tables.CLASSES, "AUC")
    with threadpool_limits(1):
        results = pd.DataFrame(
            (kept if name == "EBM" else measured)(table, name) | {"kind": kind}
            for table, kind in kinds.items()
            for name in MODELS
        )
    report(results)
    plot(results, ROOT / "docs" / "accuracy.png")
