"""The effects of a weighted sum: their prior, their ranges and their rounding. Learning and refitting share them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import rounded, significant
from clearfis.learn.conclusions import solver
from clearfis.learn.rows import weighted_quantiles
from clearfis.system import Constant, FuzzySystem
from clearfis.system.fitted.scorecard import Z_95
from clearfis.system.losses import OF_FACTORS, Loss, LossName, RowTerms

# The scale of the prior on an effect: in units of the target's deviation, of its logarithm, and of log-odds.
_EFFECT_SCALE = {"identity": 0.3, "log": 0.5, "logit": 1.0}
# Huber's usual threshold, in median absolute errors. It is 95% as efficient as least squares under Gaussian noise.
_HUBER_DELTA, _HUBER_TURNS = 1.345 * 1.4826, 4
# Rounding moves an effect by a small share of the typical error.
_ROUNDING = 0.03
# It leaves a factor on the odds two digits, or three below 2.
_ODDS_ROUNDING = 0.05
# Classes that are all but separable have effects beyond this, which read better as log-odds than as factors.
_LARGEST_ODDS = np.log(1e12)
# An effect of this many standard errors is shrunk half as much as an insignificant one.
_CLEARLY_SIGNIFICANT = 5.0
# An exact fit is taken to have this much noise, on the solver's scale. A fit ends when it can gain only this share.
_LEAST_DISPERSION, _SETTLED = 1e-12, 1e-2


def on_grid(values: Floats) -> Floats:
    """Without the last bits, which depend on the user's units and could tip a close choice."""
    return np.rint(values * 2.0**30) / 2.0**30


@dataclass(frozen=True)
class Target:
    """The target on the solver's scale: standardised, divided by its mean under a log link, or as class indicators.

    With several outputs, `center` and `spread` have the shape (outputs, 1).
    """

    loss: Loss
    center: Any = 0.0
    spread: Any = 1.0
    n_classes: int = 0

    @classmethod
    def of(cls, y: Floats, weight: Floats, name: LossName, n_classes: int = 0, power: float = 1.5) -> "Target":
        if name == "log_loss":
            return cls(Loss(name), n_classes=n_classes)
        if y.ndim == 2:
            each = [cls.of(column, weight, name, power=power) for column in y.T]
            return cls(each[0].loss, np.array([[t.center] for t in each]), np.array([[t.spread] for t in each]))
        if name in OF_FACTORS:
            return cls(Loss(name, power=power), spread=float(np.average(y, weights=weight)) or 1.0)
        usual = np.clip(y, *weighted_quantiles(y, weight, [0.05, 0.95])) if name == "huber" else y
        center = float(np.average(usual, weights=weight)) if np.ptp(usual) else float(usual[0])
        spread = float(np.sqrt(np.average((usual - center) ** 2, weights=weight)))
        if not spread and np.ptp(y):
            spread = float(y.std())
        target = cls(Loss(name, delta=float(name == "huber")), center, spread or 1.0)
        return target.with_errors((y - center) / target.spread, weight)

    def with_errors(self, errors: Floats, weight: Floats) -> "Target":
        """With Huber's threshold set for errors of this size, on the solver's scale."""
        if self.loss.name != "huber":
            return self
        return Target(with_threshold(self.loss, errors, weight), self.center, self.spread)

    def encoded(self, y: Floats) -> Floats:
        """Shape (outputs, rows). Of two classes only the second has an output."""
        if self.n_classes:
            return (y == np.arange(int(self.n_classes == 2), self.n_classes)[:, None]).astype(float)
        y = np.ascontiguousarray(np.atleast_2d(y.T))
        return y / self.spread if self.loss.link == "log" else on_grid((y - self.center) / self.spread)

    @property
    def stretch(self) -> Any:
        """What turns an effect on the solver's scale into one in the user's units."""
        return self.spread if self.loss.link == "identity" else 1.0

    @property
    def shift(self) -> Any:
        """What the baseline gains besides."""
        return np.log(self.spread) if self.loss.link == "log" else self.center


def with_threshold(loss: Loss, errors: Floats, weight: Floats) -> Loss:
    """Huber's loss for errors of this size. Any other loss stays."""
    if loss.name != "huber":
        return loss
    typical = np.mean([weighted_quantiles(np.abs(own), weight, [0.5]) for own in np.atleast_2d(errors)])
    return Loss("huber", max(significant(_HUBER_DELTA * typical, 3), 1e-3))


def ridge(loss: Loss, dispersion: Any, effects: Any = None) -> Any:
    """The penalty that stands in for Student's t prior, with 3 degrees of freedom, near effects of this size.

    It shrinks small effects and leaves large ones alone. Without `effects` it is that of a fairly large one.
    """
    scale = _EFFECT_SCALE[loss.link]
    return 4 * dispersion / (3 * scale**2 + (3 * scale if effects is None else effects) ** 2)


def dispersions(loss: Loss, terms: RowTerms, weight: Floats, count: Floats, n_rules: int) -> Floats:
    """For each output, the variance of the rows' scores over their information. For squared error it is the noise's.

    It holds whether weights are relative or exposures. A rule uses up about two rows: its effect, and its terms.
    """
    if loss.link == "logit":
        return np.full(len(terms.gradient), (weight**2 / count).sum() / weight.sum())
    ratios = terms.gradient**2 @ (weight**2 / count) / (terms.hessian @ weight + 1e-300)
    return np.maximum(ratios * count.sum() / max(count.sum() - 2 * n_rules, count.sum() / 4), _LEAST_DISPERSION)


def quadratic_of(loss: Loss, design: Floats, y: Floats, weight: Floats) -> Callable[[Floats], solver.Quadratic]:
    return lambda flat: solver.quadratic(loss, y, weight, design, flat.reshape(len(y), -1))


def fitted(
    loss: Loss,
    design: Floats,
    y: Floats,
    weight: Floats,
    count: Floats,
    signs: Sequence[int | None],
    start: Floats,
    is_held: Any = False,
) -> tuple[Floats, Loss]:
    """The effects (outputs, 1 + rules) under the prior, from a `start` that has hardly any; and Huber's threshold."""
    best = start
    # The prior, and Huber's threshold, depend on the size of the errors.
    for _ in range(_HUBER_TURNS if loss.name == "huber" else 1):
        eta = np.dot(best, design)
        loss = with_threshold(loss, y - eta, weight)
        noise = dispersions(loss, loss.row_terms(y, eta), weight, count, len(signs))
        best = shrunk(quadratic_of(loss, design, y, weight), loss, best, noise, signs, is_held)
    return best, loss


def shrunk(
    quadratic_at: Callable[[Floats], solver.Quadratic],
    loss: Loss,
    start: Floats,
    noise: Floats,
    signs: Sequence[int | None],
    is_held: Any = False,
) -> Floats:
    """The best effects under the prior for effects near `start`. `noise` has each output's dispersion."""
    own = prior(ridge(loss, noise[:, None], start[:, 1:]), signs, len(start)).holding(start.ravel(), is_held)
    first = own.within(start.ravel())
    here = quadratic_at(first)
    own = relaxed(own, here, first, np.repeat(noise, start.shape[1]))
    return solver.minimize(quadratic_at, first, own, tolerance=_SETTLED * noise.sum(), here=here)[0].reshape(
        start.shape
    )


def prior(ridges: Floats | float, signs: Sequence[int | None], n_outputs: int) -> solver.Prior:
    """Ridges on the rules' effects, and the signs that monotonic inputs demand of them. None allows no effect."""
    precision = np.zeros((n_outputs, 1 + len(signs)))
    precision[:, 1:] = ridges
    lower = [-np.inf, *(-np.inf if sign in (0, -1) else 0.0 for sign in signs)] * n_outputs
    upper = [np.inf, *(np.inf if sign in (0, 1) else 0.0 for sign in signs)] * n_outputs
    return solver.Prior(np.zeros(precision.size), precision.ravel(), np.array(lower), np.array(upper))


def relaxed(prior: solver.Prior, here: solver.Quadratic, effects: Floats, dispersion: Any) -> solver.Prior:
    """The prior with less hold on effects that are clearly significant, so that a group gets its own mean."""
    variances = dispersion * np.linalg.inv(solver.posterior_precision(here, prior)).diagonal(axis1=1, axis2=2).ravel()
    return prior._replace(
        precision=prior.precision * variances / (variances + (effects / _CLEARLY_SIGNIFICANT) ** 2 + 1e-300)
    )


def with_effects(
    system: FuzzySystem,
    target: Target,
    effects: Floats,
    design: Floats,
    y: Floats,
    weight: Floats,
    variance_weight: Floats,
    kept: Sequence[int] = (),
) -> FuzzySystem:
    """The system with these effects in the user's units, rounded, and with each rule's support and range.

    `effects` (outputs, 1 + rules) and `y` are on the solver's scale, and `design` is (1 + rules, rows). A row's squared
    gradient counts by `variance_weight`. The rules at the positions `kept` stay as they are.
    """
    loss, supports = target.loss, design @ weight / weight.sum()
    eta = effects @ design
    exact = effects * target.stretch
    exact[:, :1] += target.shift
    if target.n_classes > 2 and not kept:
        # Adding one number to every class changes nothing, so measure each against their mean.
        exact -= exact.mean(axis=0)
    short = _rounding(target, exact, y, eta, weight)
    result = short(exact)
    for position in kept:
        result[:, 1 + position] = exact[:, 1 + position]
    # The baseline takes up what rounding shifts.
    result[:, :1] = short(exact[:, :1] + (exact - result)[:, 1:] @ supports[1:, None])
    reach = Z_95 * target.stretch * _standard_errors(loss, design, y, eta, weight, variance_weight)
    lows, highs = short(result - reach), short(result + reach)
    shares = np.minimum([supports, (design > 0) @ weight / weight.sum()], 1.0)
    rules = []
    for position, rule in enumerate(system.rules):
        values = result[:, 1 + position]
        if position not in kept:
            conclusions = [Constant(value) if value or len(values) == 1 else None for value in values]
            ranges = list(zip(lows[:, 1 + position], highs[:, 1 + position], strict=True))
            rule = rule.replace(conclusions=conclusions, effect_ranges=ranges)
        support, applies_to = (significant(share, 4) for share in shares[:, 1 + position])
        rules.append(rule.replace(support=support, applies_to=applies_to))
    outputs = [output.replace(baseline=value) for output, value in zip(system.outputs, result[:, 0], strict=True)]
    stored = (
        None
        if loss.name in ("squared_error", "log_loss")
        else loss.replace(delta=loss.delta * float(np.mean(target.spread)))
    )
    return system.replace(outputs=outputs, rules=rules, loss=stored)


def _rounding(target: Target, effects: Floats, y: Floats, eta: Floats, weight: Floats) -> Callable[[Floats], Floats]:
    """How effects (outputs, k) in the user's units are shortened. Under a link the printed factor is rounded."""
    typical_error = float(np.average(np.abs(y - target.loss.mean(eta)).mean(axis=0), weights=weight))
    step = _ROUNDING * target.stretch * min(max(typical_error, 1e-6), 1.0) * y.any()
    if target.n_classes and np.abs(effects).max() > _LARGEST_ODDS:
        return lambda values: np.round(values, 2)
    each_rounded = np.vectorize(rounded, otypes=[float])
    if target.loss.link == "identity":
        return lambda values: each_rounded(values, step)
    share = _ODDS_ROUNDING if target.n_classes else min(step, 0.005)
    return lambda values: np.log(each_rounded(factors := np.exp(np.clip(values, -300, 300)), factors * share))


def _standard_errors(
    loss: Loss, design: Floats, y: Floats, eta: Floats, weight: Floats, variance_weight: Floats
) -> Floats:
    """The sandwich estimate, shape (outputs, 1 + rules)."""
    terms, result = loss.row_terms(y, eta), []
    for gradient, hessian in zip(terms.gradient, terms.hessian, strict=True):
        dispersion = 1.0 if loss.link == "logit" else np.dot(weight, gradient**2) / max(np.dot(weight, hessian), 1e-300)
        ridges = np.array([0.0, *[ridge(loss, dispersion)] * (len(design) - 1)])
        covariance = np.linalg.inv(np.dot(design * (weight * hessian), design.T) + np.diag(ridges + 1e-9))
        from_prior = dispersion * ridges * variance_weight.sum() / weight.sum()
        result.append(np.sqrt(solver.sandwich(covariance, design * gradient, variance_weight, from_prior)))
    return np.array(result)
