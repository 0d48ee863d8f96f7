"""What a model is fitted by: a loss, and the link between the rules' sum and the prediction.

The rules add up to the linear predictor eta. All arrays have the shape (outputs, rows).
"""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from clearfis.arrays import Floats
from clearfis.errors import listing
from clearfis.system.value import Value, require

LossName: TypeAlias = Literal["squared_error", "huber", "poisson", "gamma", "tweedie", "log_loss"]

# These have a log link, so their effects are factors.
OF_FACTORS = ("poisson", "gamma", "tweedie")
# Beyond this the exponential overflows once it is squared.
_LARGEST_LOG = 300.0


class RowTerms(NamedTuple):
    """Each row's deviance (rows,), and half of its gradient and of its expected Hessian's diagonal by eta."""

    deviance: Floats
    gradient: Floats
    hessian: Floats


class Loss(Value, frozen=True):
    """Log loss is logistic for one output, and softmax for several.

    Huber's loss is squared up to an error of `delta`, and linear beyond. Under Tweedie loss the variance goes with the
    mean to a `power` between those of Poisson loss, 1, and of gamma loss, 2.
    """

    name: LossName = "squared_error"
    delta: float = 0.0
    power: float = 1.5

    def _check(self) -> None:
        require(self.name in get_args(LossName), f"a loss must be one of {listing(get_args(LossName))}")
        require(self.name != "huber" or self.delta > 0, "Huber's loss needs a delta above 0")
        require(1 < self.power < 2, "Tweedie's power must lie between 1 and 2")

    @property
    def link(self) -> Literal["identity", "log", "logit"]:
        if self.name == "log_loss":
            return "logit"
        return "log" if self.name in OF_FACTORS else "identity"

    @property
    def variance_power(self) -> float:
        """Under a log link, the variance goes with the mean to this power."""
        return {"poisson": 1.0, "gamma": 2.0}.get(self.name, self.power)

    def mean(self, eta: Floats) -> Floats:
        """The inverse of the link."""
        if self.link == "identity":
            return eta
        if self.link == "log":
            return np.exp(np.clip(eta, -_LARGEST_LOG, _LARGEST_LOG))
        return np.exp(eta - _log_total(eta))

    def baseline(self, y: Floats, weight: Floats) -> Floats:
        """The linear predictor, shape (outputs,), whose mean is the average of `y`."""
        average = y @ weight / weight.sum()
        if self.link == "identity":
            return average
        if self.link == "log":
            return np.log(np.maximum(average, 1e-100))
        # Half a row of each class keeps a class that these rows lack within reach.
        share = (y @ weight + 0.5) / (weight.sum() + 1)
        return np.log(share / (1 - share)) if len(y) == 1 else np.log(share) - np.log(share).mean()

    def row_terms(self, y: Floats, eta: Floats) -> RowTerms:
        if self.name == "log_loss":
            log_total = _log_total(eta)
            mean = np.exp(eta - log_total)
            return RowTerms(2 * (log_total - (y * eta).sum(axis=0)), mean - y, mean * (1 - mean))
        mean = self.mean(eta)
        error = mean - y
        if self.name == "squared_error":
            deviance, gradient, hessian = error**2, error, np.ones_like(error)
        elif self.name == "huber":
            # The Hessian is that of the parabola which touches the loss from above, as in reweighted least squares.
            gradient = np.clip(error, -self.delta, self.delta)
            deviance, hessian = gradient * (2 * error - gradient), self.delta / np.maximum(np.abs(error), self.delta)
        elif self.name == "poisson":
            deviance, gradient, hessian = 2 * (y * np.log(np.where(y > 0, y / mean, 1.0)) + error), error, mean
        elif self.name == "tweedie":
            low, high = 1 - self.power, 2 - self.power
            hessian = mean**high
            deviance = 2 * (np.maximum(y, 0) ** high / (low * high) - y * mean**low / low + hessian / high)
            gradient = error * mean**low
        else:
            deviance, gradient, hessian = 2 * (y / mean - 1 - np.log(y / mean)), error / mean, np.ones_like(error)
        return RowTerms(deviance.sum(axis=0), gradient, hessian)


def _log_total(eta: Floats) -> Floats:
    """The logarithm of the sum of exp(eta) over the classes. A lone output is measured against a class at 0."""
    if len(eta) == 1:
        return np.logaddexp(0.0, eta[0])
    top = eta.max(axis=0)
    return top + np.log(np.exp(eta - top).sum(axis=0))


def require_domain(name: str, y: Floats, target: str) -> None:
    if name in ("poisson", "tweedie"):
        message = f"{name.capitalize()} loss needs {target!r} to be 0 or more, and sometimes above 0."
        require(y.min() >= 0 and y.max() > 0, message)
    elif name == "gamma":
        require(y.min() > 0, f"Gamma loss needs {target!r} above 0 in every row. With zeros, use Tweedie loss.")
