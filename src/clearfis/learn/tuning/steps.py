"""Levenberg-Marquardt steps within limits.

Gradients are central differences, which serve any shape and operator alike. A step is the least-squares one under the
linearised limits. The X-pass then moves the terms back within the true limits, in the way that costs the least error.
"""

from collections.abc import Callable, Sequence

import numpy as np

from clearfis.arrays import Floats
from clearfis.learn.conclusions.inequalities import shortest_step
from clearfis.learn.tuning.limits import Limit

NUDGE = 1e-4
# Rounding the finished terms must not undo a limit, and a limit that they start on must not count as broken.
_MARGIN, _TOLERANCE = 1e-3, 1e-6
_PASSES = 6


def differences(function: Callable[[Floats], Floats], vector: Floats, columns: Sequence[int]) -> Floats:
    """Shape (values, columns)."""
    nudges = NUDGE * np.eye(len(vector))[list(columns)]
    return np.array([function(vector + nudge) - function(vector - nudge) for nudge in nudges]).T / (2 * NUDGE)


def slacks(limits: Sequence[Limit], vector: Floats) -> Floats:
    return np.concatenate([np.zeros(0), *(limit.slack(vector) for limit in limits)])


def normals(limits: Sequence[Limit], vector: Floats) -> Floats:
    """The slacks' gradients, shape (slacks, parameters)."""
    blocks = [np.zeros((0, len(vector)))]
    for limit in limits:
        columns = [column for term in limit.terms for column in range(len(vector))[term.steps]]
        own = differences(limit.slack, vector, columns)
        blocks.append(np.zeros((len(own), len(vector))))
        blocks[-1][:, columns] = own
    return np.vstack(blocks)


def step_within(hessian: Floats, gradient: Floats, normal: Floats, slack: Floats) -> Floats:
    """The d that minimises d'Hd / 2 + g'd where slack + normal d >= 0."""
    free: Floats = -np.linalg.solve(hessian, gradient).astype(float)
    lacking = np.minimum(_MARGIN, np.abs(slack)) - slack - normal @ free
    if not (lacking > 0).any():
        return free
    further = shortest_step(hessian, normal, lacking)
    # Where the limits contradict each other, no step is taken.
    return np.zeros(len(free)) if further is None else free + further


def x_pass(
    vector: Floats, limits: Sequence[Limit], hessian: Floats, normal: Floats, basis: Floats
) -> tuple[Floats, float]:
    """The vector within the limits, and by how much they are still broken if that failed.

    It moves along the columns of the `basis`, in whose terms the `hessian` and the `normal` are given.
    """
    for remaining in range(_PASSES, -1, -1):
        slack = slacks(limits, vector)
        broken = -float(np.minimum(slack + _TOLERANCE, 0.0).sum())
        if not broken or not remaining:
            break
        vector = vector + basis @ step_within(hessian, np.zeros(len(hessian)), normal, slack)
    return vector, broken
