"""A table made from five known rules, two of them interactions, among 15 idle inputs."""

import numpy as np
import recurrence


def table(seed, n_rows=5000):
    """X, y with noise at a fifth of its variance, and each true rule's contribution, shape (5, rows)."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 22))

    def ramp(column):
        start = rng.uniform(0.1, 0.5)
        rising = np.clip((X[:, column] - start) / rng.uniform(0.15, 0.4), 0, 1)
        return rising if rng.random() < 0.5 else 1 - rising

    strengths = np.array([ramp(0), ramp(1), ramp(2), ramp(3) * ramp(4), ramp(5) * ramp(6)])
    truth = strengths * (rng.choice([-1, 1], 5) * rng.uniform(1, 2, 5))[:, None]
    signal = truth.sum(axis=0)
    return X, signal + rng.normal(0, signal.std() / 2, n_rows), truth


def found(system, X, truth):
    """How many of the true rules the system has, and how many other rules."""
    centred = truth - truth.mean(axis=1, keepdims=True)
    correlations = recurrence.contributions(system, X) @ (centred / np.linalg.norm(centred, axis=1, keepdims=True)).T
    n_found = int((correlations.max(axis=0, initial=0) >= 0.9).sum())
    return n_found, len(system.rules) - n_found
