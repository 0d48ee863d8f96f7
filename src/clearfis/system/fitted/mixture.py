"""Where the training rows lay, as a few Gaussians. Each is a mean over many rows, so no row can be read off it."""

from collections.abc import Sequence

import numpy as np

from clearfis.arrays import Flags, Floats
from clearfis.system.value import Value, require


class Mixture(Value, frozen=True):
    """A Gaussian mixture over some numeric `inputs`, each less its `center` and divided by its `spread`.

    For each component there is one of `shares`, one of `means` (inputs,) and one of `covariances` (inputs * inputs,).
    A row is unlike those in training if its log density is below `least`.
    """

    inputs: tuple[str, ...]
    center: tuple[float, ...]
    spread: tuple[float, ...]
    shares: tuple[float, ...]
    means: tuple[tuple[float, ...], ...]
    covariances: tuple[tuple[float, ...], ...]
    least: float

    def _check(self) -> None:
        size, count = len(self.inputs), len(self.shares)
        lengths = [len(self.center), len(self.spread), *map(len, self.means), *map(len, self.covariances)]
        fits = size and count and len(self.means) == count and lengths == [size] * (2 + count) + [size**2] * count
        require(fits and min(*self.spread, *self.shares) > 0, "a mixture's parts must fit its inputs")
        matrices = np.reshape(self.covariances, (count, size, size))
        require(np.linalg.eigvalsh(matrices).min() > 1e-9, "a mixture's covariances must be positive definite")

    @property
    def middles(self) -> Floats:
        """The components' means in the user's units, shape (components, inputs)."""
        return np.multiply(self.means, self.spread) + self.center

    def log_density(self, values: Floats) -> Floats:
        """For rows (rows, inputs) in the user's units, up to a constant."""
        size = len(self.inputs)
        scaled = np.clip((values - self.center) / self.spread, -1e6, 1e6)
        parts = log_components(
            scaled, self.shares, np.array(self.means), np.reshape(self.covariances, (-1, size, size))
        )
        return np.logaddexp.reduce(parts, axis=0)

    def log_density_at_best(self, values: Floats, is_known: Flags) -> Floats:
        """With the other inputs at whatever values suit each component best."""
        size = len(self.inputs)
        covariances = np.reshape(self.covariances, (-1, size, size))
        scaled = np.clip((values - self.center) / self.spread, -1e6, 1e6)
        gaps = (scaled - np.array(self.means)[:, None])[..., is_known]
        squares = (gaps @ np.linalg.inv(covariances[:, is_known][:, :, is_known]) * gaps).sum(axis=2)
        heights = np.log(self.shares) + whitening(covariances)[1]
        return np.logaddexp.reduce(heights[:, None] - squares / 2, axis=0)


def whitening(covariances: Floats) -> tuple[Floats, Floats]:
    """The matrices that turn each component into a standard Gaussian, and the logarithms of their determinants."""
    inverse = np.linalg.inv(np.linalg.cholesky(covariances))
    return inverse, np.log(inverse.diagonal(axis1=1, axis2=2)).sum(axis=1)


def log_components(scaled: Floats, shares: Floats | Sequence[float], means: Floats, covariances: Floats) -> Floats:
    """The logarithm of each component's share times its density, shape (components, rows)."""
    inverse, log_determinants = whitening(covariances)
    standard = inverse @ scaled.T - inverse @ means[:, :, None]
    return (np.log(shares) + log_determinants)[:, None] - np.einsum("kir,kir->kr", standard, standard) / 2
