"""How often rules come back on other samples of the rows, measured from the fitted systems alone."""

from itertools import permutations

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import train_test_split


def contributions(system, X):
    """Shape (rules, rows), scaled so that the product of two is their correlation."""
    effects = [rule.conclusions[0].value for rule in system.rules]
    parts = (system.firing(X) * effects).T
    centred = parts - parts.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)


def measure(estimator, X, y, n_fits=4, first_seed=0):
    """Fit on a random 90% of the rows several times. A rule recurs if one in another fit correlates with it at 0.9.

    Returns the mean share over the ordered pairs of fits; and for every rule, what it claimed and its own share.
    """
    samples = (train_test_split(X, y, test_size=0.1, random_state=first_seed + n)[::2] for n in range(n_fits))
    systems = [clone(estimator).fit(*sample).system_ for sample in samples]
    parts = [contributions(system, X) for system in systems]
    found = [[] for _ in systems]
    for own, other in permutations(range(n_fits), 2):
        found[own].append((parts[own] @ parts[other].T).max(axis=1, initial=0) >= 0.9)
    shares = [np.mean(rows, axis=0) for rows in found]
    claims = [rule.recurrence for system in systems for rule in system.rules]
    return (
        np.mean([share.mean() for share in shares if len(share)] or [np.nan]),
        np.array(claims),
        np.concatenate(shares),
    )
