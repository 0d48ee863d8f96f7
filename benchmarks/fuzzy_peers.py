"""Test R2, size and fit time beside other fuzzy libraries, in one run on one split of each table.

Install the peers with `pip install --group peers` (pip 25.1 or newer). Each fit has a process of its own
and may use every core. Name tables as arguments to run only those, and pass --cap SECONDS to change the time limit.
"""

import argparse
import multiprocessing
import os
import signal
import time
import warnings

import common
import numpy as np
import pandas as pd
import real_tables
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from clearfis import ANFISRegressor, CompactRegressor, XANFISRegressor
from clearfis.studies.published import TABLE_VI


def ours(model):
    return model, lambda: sum(len(rule.conditions) for rule in model.system_.rules)


def anfis_toolbox(X):
    from anfis_toolbox import ANFISRegressor
    from anfis_toolbox.membership import GaussianMF
    from sklearn.cluster import KMeans

    # Its default is a full grid of rules. Five, started from clusters, is what the others have.
    centers = KMeans(5, random_state=0).fit(X).cluster_centers_
    sets = {column: [GaussianMF(center, 0.4) for center in own] for column, own in enumerate(centers.T)}
    model = ANFISRegressor(inputs_config=sets, rules=[[rule] * X.shape[1] for rule in range(5)], random_state=0)
    return model, lambda: centers.size


def highfis(X):
    from highfis import HTSKRegressor

    return HTSKRegressor(n_mfs=5, use_lse=True, lse_ridge="auto", random_state=0), lambda: 5 * X.shape[1]


def ex_fuzzy(X):
    from ex_fuzzy.evolutionary_fit_regression import BaseFuzzyRulesRegressor

    model = BaseFuzzyRulesRegressor(nRules=12, nAnts=3, n_linguistic_variables=5)
    return model, lambda: sum(term >= 0 for rule in model.get_rulebase().rules for term in rule.antecedents)


OURS = "compact", "X-ANFIS", "ANFIS, linear"
MODELS = {
    "compact": lambda X: ours(CompactRegressor()),
    "X-ANFIS": lambda X: ours(XANFISRegressor()),
    "ANFIS, linear": lambda X: ours(ANFISRegressor(order=1)),
    "anfis-toolbox": anfis_toolbox,
    "highfis": highfis,
    "ex-fuzzy": ex_fuzzy,
}


def measure(name, table, pipe):
    os.setsid()
    warnings.simplefilter("ignore")
    X, y = real_tables.read(common.data_dir(), table)
    takes_frames = name in OURS
    X_train, X_test, y_train, y_test = train_test_split(
        X if takes_frames else pd.get_dummies(X, dtype=float), y, test_size=0.2, random_state=0
    )
    if not takes_frames:
        scaler = (StandardScaler if name == "highfis" else MinMaxScaler)().fit(X_train)
        X_train, X_test = scaler.transform(X_train), scaler.transform(X_test)
    y_train, y_test = (((part - y_train.mean()) / y_train.std()).to_numpy() for part in (y_train, y_test))
    model, size = MODELS[name](X_train)
    if name in (*OURS, "highfis"):
        model.fit(X_train[:100], y_train[:100])  # Loads compiled code, which is no part of a fit.
    pipe.send(None)
    start = time.perf_counter()
    model.fit(X_train, y_train)
    seconds = time.perf_counter() - start
    pipe.send((r2_score(y_test, np.ravel(model.predict(X_test))), int(size()), seconds))


def capped(name, table, cap):
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.Process(target=measure, args=(name, table, sender))
    process.start()
    sender.close()
    try:
        receiver.recv()
        return receiver.recv() if receiver.poll(cap) else (np.nan,) * 3
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.join()


def show(title, rows, digits):
    print(f"\n| {title} | {' | '.join(MODELS)} |\n|{'---|' * (len(MODELS) + 1)}")
    for name, values in rows:
        print(f"| {name} | {' | '.join('stopped' if np.isnan(v) else format(v, digits) for v in values)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLE_VI))
    parser.add_argument("--cap", type=float, default=30)
    arguments = parser.parse_args()
    results = np.array([[capped(name, table, arguments.cap) for name in MODELS] for table in arguments.tables])
    r2, conditions, seconds = results.transpose(2, 0, 1)
    show("Test R²", zip(arguments.tables, r2, strict=True), ".3f")
    show("Size", [("Median conditions", np.nanmedian(conditions, axis=0))], ",.0f")
    show("Seconds", zip(arguments.tables, seconds, strict=True), ".2f")
