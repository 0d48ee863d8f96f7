"""Squared error and log loss, as sums over rows for Gauss-Newton steps.

Parameters are ordered as the effects (outputs, 1 + rules), flattened, and then the moving peaks.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax

from clearfis.arrays import Floats
from clearfis.learn.compact.axes import Points
from clearfis.learn.compact.structure import Layout

# Long enough for threads to run without waiting on each other.
_ROWS_AT_ONCE = 16_384


@dataclass
class Quadratic:
    """Near the present parameters the loss is `loss` - 2 `pull` . step + step . `curvature` . step.

    `moments` is the weighted Gram matrix of the ones and the rules' strengths.
    """

    loss: float
    pull: Floats
    curvature: Floats
    moments: Floats

    def __add__(self, other: "Quadratic") -> "Quadratic":
        return Quadratic(*(getattr(self, name) + getattr(other, name) for name in self.__dataclass_fields__))


def row_terms(y: Floats, eta: Floats, is_classifier: bool) -> tuple[Floats, Floats, Floats]:
    """For each row: its loss (squared error or deviance), its residuals, and the expected targets."""
    if not is_classifier:
        return (y[0] - eta[0]) ** 2, y - eta, eta
    if len(y) == 1:
        expected = expit(eta)
        return 2 * np.logaddexp(0.0, (1 - 2 * y[0]) * eta[0]), y - expected, expected
    logs = log_softmax(eta, axis=0)
    expected = np.exp(logs)
    return -2 * (y * logs).sum(axis=0), y - expected, expected


def _chunks(points: Points) -> Iterator[range]:
    n_rows, size = len(points.weight), _ROWS_AT_ONCE // len(points.y)
    return (range(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def quadratic(
    points: Points, layout: Layout, peaks: Floats, n_moving: int, effects: Floats, is_classifier: bool
) -> Quadratic:
    total = None
    for rows in _chunks(points):
        columns = layout.design(points.x, rows, peaks, n_moving, effects)
        y, weight = points.y[:, rows.start : rows.stop], points.weight[rows.start : rows.stop]
        part = (_log_loss if is_classifier else _squared_error)(columns, y, weight, effects)
        total = part if total is None else total + part
    assert total is not None
    return total


def _squared_error(columns: Floats, y: Floats, weight: Floats, effects: Floats) -> Quadratic:
    size = len(effects)
    columns[-1] = y[0] - np.dot(effects[:, 0], columns[:size])
    columns *= np.sqrt(weight)
    # np.dot releases the GIL, which @ keeps when its result is small.
    gram = np.dot(columns, columns.T)
    return Quadratic(float(gram[-1, -1]), gram[-1, :-1], gram[:-1, :-1], gram[:size, :size].copy())


def _log_loss(columns: Floats, y: Floats, weight: Floats, effects: Floats) -> Quadratic:
    size, n_outputs = effects.shape
    strengths = columns[:size]
    losses, residuals, expected = row_terms(y, effects.T @ strengths, True)
    moments = np.dot(strengths * weight, strengths.T)
    if n_outputs == 1:
        jacobian = columns[:-1]
        curvature = np.dot(jacobian * (weight * expected[0] * (1 - expected[0])), jacobian.T)
        return Quadratic(float(losses @ weight), jacobian @ (weight * residuals[0]), curvature, moments)
    by_peaks = columns[size:-1].reshape(n_outputs, -1, len(weight))
    n_effects = size * n_outputs
    # Softmax's curvature is diag(p) - pp': a term for each class, less one for their mean.
    mean = np.vstack(
        [(expected[:, None] * strengths).reshape(n_effects, -1), (expected[:, None] * by_peaks).sum(axis=0)]
    )
    curvature, pull = -(mean * weight) @ mean.T, np.zeros(len(mean))
    for output in range(n_outputs):
        own = np.r_[output * size : (output + 1) * size, n_effects : len(mean)]
        jacobian = np.vstack([strengths, by_peaks[output]])
        curvature[np.ix_(own, own)] += (jacobian * (weight * expected[output])) @ jacobian.T
        pull[own] += jacobian @ (weight * residuals[output])
    return Quadratic(float(losses @ weight), pull, curvature, moments)
