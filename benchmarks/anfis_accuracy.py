"""X-ANFIS with shared terms and with own sets on the paper's tables, and the classifier beside logistic regression."""

import time

import common
import numpy as np
import pandas as pd
import real_tables
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from clearfis import XANFISClassifier, XANFISRegressor
from clearfis.studies.published import TABLE_VI
from clearfis.studies.sweep import trial

print("| Table | Terms | R2 | Conditions | Least D | Worst crossing | Centres outside | Time over own sets' |")
print("|---" * 8 + "|")
for name in TABLE_VI:
    table, seconds = real_tables.read(common.data_dir(), name, leak=True), {}
    for terms in ("own", "shared"):
        trial(XANFISRegressor(terms=terms, max_epochs=3), *table, 0)
        start = time.perf_counter()
        models, scores = zip(
            *(trial(XANFISRegressor(terms=terms, n_jobs=1), *table, n) for n in range(10)), strict=True
        )
        seconds[terms], found = time.perf_counter() - start, [model.system_.interpretability() for model in models]
        print(
            f"| {name} | {terms} | {np.mean([own['r2'] for own in scores]):.3f} "
            f"| {np.mean([m.conditions for m in found]):.0f} "
            f"| {min(m.least_distinguishability or 1 for m in found):.3f} "
            f"| {max(m.worst_crossing or 0 for m in found):.2f} | {np.mean([m.centers_outside for m in found]):.0%} "
            f"| {seconds[terms] / seconds['own']:.1f} |"
        )

tables = {"wine": load_wine(return_X_y=True, as_frame=True)}
for name, target in (("penguins", "species"), ("pima", "diabetes")):
    X = pd.read_csv(next(common.data_dir().glob(f"*/{name}*")))
    tables[name] = X.drop(columns=target), X[target]
print("\n| Accuracy | X-ANFIS | Logistic regression |\n|---|---|---|")
for name, (X, y) in tables.items():
    numbers, splits = pd.get_dummies(X).astype(float), StratifiedShuffleSplit(20, test_size=0.25, random_state=0)
    linear = make_pipeline(StandardScaler(), LogisticRegression())
    ours = cross_val_score(XANFISClassifier(), X, y, cv=splits).mean()
    theirs = cross_val_score(linear, numbers.fillna(numbers.median()), y, cv=splits).mean()
    print(f"| {name} | {ours:.3f} | {theirs:.3f} |")
