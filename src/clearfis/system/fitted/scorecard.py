"""How well a system predicted rows that played no part in learning, and how far those figures can be trusted."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.digits import significant
from clearfis.system.losses import Loss
from clearfis.system.value import Value, require
from clearfis.system.variables import Classes

SplitKind: TypeAlias = Literal["random", "time", "group", "file", "given"]

# The coverage that scorecards and printouts speak of.
COVERAGE = 0.9
# A 95% range reaches so many standard errors to either side.
Z_95 = 1.96
# The jackknife leaves out each of this many parts of the rows in turn.
PARTS = 20
_EVENTS_FOR_TENTHS = 500
_BIN_EDGES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)


class Scorecard(Value, frozen=True):
    """`scores` on `test_rows` held-out rows of a table of `rows`, as (measure, ours, a linear model's or None).

    `errors` are the standard errors of ours. `split` says how the rows were chosen, `by` which column, in how many
    `folds`; `units` counts the independent rows or groups. `in_order` has the scores on an undated table's last rows,
    where they are much worse. `confusion` counts a classifier's rows by actual and then predicted class, and
    `reliability` has for ranges of its probability the rows, their mean probability and the share that came true.
    For counts and costs, `lift` has the mean predicted and actual value in equal parts of the weight, from the lowest
    predictions up, and `linear_lift` has the same for a GLM.
    """

    rows: int
    test_rows: int
    scores: tuple[tuple[str, float, float | None], ...]
    errors: tuple[tuple[str, float], ...] = ()
    split: SplitKind = "random"
    by: str = ""
    folds: int = 1
    units: int = 0
    in_order: tuple[tuple[str, float], ...] = ()
    confusion: tuple[tuple[float, ...], ...] = ()
    reliability: tuple[tuple[float, float, float], ...] = ()
    lift: tuple[tuple[float, float], ...] = ()
    linear_lift: tuple[tuple[float, float], ...] = ()

    def _check(self) -> None:
        require(min(self.rows, self.test_rows, self.folds) > 0, "a scorecard needs rows, test rows and a fold")
        require(len(self.linear_lift) in (0, len(self.lift)), "two lift tables must be equally long")
        is_square = all(len(row) == len(self.confusion) and min(row) >= 0 for row in self.confusion)
        require(
            is_square and (not self.confusion or np.sum(self.confusion) > 0), "a confusion matrix must be square counts"
        )

    @property
    def ours(self) -> dict[str, float]:
        return {name: ours for name, ours, _ in self.scores}

    @property
    def linear(self) -> dict[str, float]:
        return {name: linear for name, _, linear in self.scores if linear is not None}


class Outcomes(NamedTuple):
    """Predictions beside the truth. For classes, `actual` holds positions and `predicted` is (rows, classes).

    Rows that may err together, such as one subject's, share one of the `parts`. `covered` is 1 where the interval
    held the truth, and NaN where there was none.
    """

    actual: Floats
    predicted: Floats
    weight: Floats
    parts: Integers
    covered: Floats | None = None


def scorecard(outcomes: Outcomes, classes: Classes | None, n_rows: int, loss: Loss | None = None) -> Scorecard:
    """The scores, with standard errors by the jackknife over the parts."""
    parts = np.unique(outcomes.parts)
    weights = outcomes.weight * np.vstack([np.ones(len(outcomes.weight)), outcomes.parts != parts[:, None]])
    with np.errstate(all="ignore"):
        found = _class_scores(outcomes, weights, classes) if classes else _number_scores(outcomes, weights)
        is_count_or_cost = loss is not None and loss.link == "log"
        found |= _pricing_scores(outcomes, weights, loss) if loss and is_count_or_cost else {}
        errors = {name: np.sqrt(len(parts) - 1) * np.std(values[1:]) for name, values in found.items()}
    card = Scorecard(
        rows=n_rows,
        test_rows=len(outcomes.weight),
        scores=tuple(
            (name, significant(values[0], 9), None) for name, values in found.items() if np.isfinite(values[0])
        ),
        errors=tuple((name, significant(error, 3)) for name, error in errors.items() if np.isfinite(error)),
        units=n_rows,
    )
    if classes is None:
        return card.replace(lift=_lift(outcomes)) if is_count_or_cost else card
    return card.replace(confusion=_confusion(outcomes, classes), reliability=_reliability(outcomes, classes))


def _number_scores(outcomes: Outcomes, weights: Floats) -> dict[str, Floats]:
    """Each score under each row of `weights`."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    errors, centred = outcomes.actual - outcomes.predicted, outcomes.actual - shares[0] @ outcomes.actual
    mse, variance = shares @ errors**2, shares @ centred**2 - (shares @ centred) ** 2
    scores = {"r2": 1 - mse / variance, "rmse": np.sqrt(mse), "mae": shares @ np.abs(errors), "mse": mse}
    if outcomes.covered is not None:
        scores["coverage"] = weights @ np.nan_to_num(outcomes.covered) / (weights @ ~np.isnan(outcomes.covered))
    return scores


def _by_prediction(outcomes: Outcomes, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Running totals of the weight, the predictions and the truth, from 0 and over each distinct prediction upward."""
    order = np.argsort(outcomes.predicted)
    ends = np.flatnonzero(np.append(np.diff(outcomes.predicted[order]), 1.0))
    weight, predicted, actual = (
        np.pad(np.cumsum((weights * values)[:, order], axis=1)[:, ends], [(0, 0), (1, 0)])
        for values in (1.0, outcomes.predicted, outcomes.actual)
    )
    return weight, predicted, actual


def _pricing_scores(outcomes: Outcomes, weights: Floats, loss: Loss) -> dict[str, Floats]:
    """The mean deviance, and the Gini index: twice the area between the Lorenz curve and the diagonal."""
    # A fold whose effects add up may predict less than nothing.
    means = np.maximum(outcomes.predicted, 1e-6 * np.abs(outcomes.predicted).mean())
    deviances = loss.row_terms(outcomes.actual[None], np.log(means)[None]).deviance
    weight, _, actual = _by_prediction(outcomes, weights)
    area = np.trapezoid(actual, weight) / (actual[:, -1] * weight[:, -1])
    return {"deviance": weights @ deviances / weights.sum(axis=1), "gini": 1 - 2 * area}


def _lift(outcomes: Outcomes) -> tuple[tuple[float, float], ...]:
    """In tenths or, with few events, in fifths. Rows with one prediction are shared out evenly."""
    (weight,), *totals = _by_prediction(outcomes, outcomes.weight[None])
    cuts = np.linspace(0, weight[-1], 11 if np.count_nonzero(outcomes.actual) >= _EVENTS_FOR_TENTHS else 6)
    means = np.transpose([np.diff(np.interp(cuts, weight, own[0])) / np.diff(cuts) for own in totals])
    return (
        tuple((significant(said, 3), significant(true, 3)) for said, true in means) if np.isfinite(means).all() else ()
    )


def _class_scores(outcomes: Outcomes, weights: Floats, classes: Classes) -> dict[str, Floats]:
    """AUC is each class against the rest, averaged over the classes that the rows can tell about."""
    shares, chances = weights / weights.sum(axis=1, keepdims=True), outcomes.predicted
    is_class = outcomes.actual[:, None] == np.arange(len(classes.labels))
    areas = np.array([_area(own, chance, weights) for own, chance in zip(is_class.T, chances.T, strict=True)])
    return {
        "accuracy": shares @ (classes.decide(chances) == outcomes.actual),
        "auc": np.nansum(areas, axis=0) / np.isfinite(areas).sum(axis=0),
        "log_loss": shares @ -np.log(np.maximum((chances * is_class).sum(axis=1), 1e-15)),
    }


def _area(is_class: Floats, chance: Floats, weights: Floats) -> Floats:
    """The chance that a row of the class is ranked above one of another, with ties counting half."""
    members, others = np.flatnonzero(is_class), np.flatnonzero(is_class == 0)
    others = others[np.argsort(chance[others])]
    running = np.cumsum(np.pad(weights[:, others], [(0, 0), (1, 0)]), axis=1)
    below, tied = (np.searchsorted(chance[others], chance[members], side) for side in ("left", "right"))
    wins = weights[:, members] * (running[:, below] + running[:, tied]) / 2
    return wins.sum(axis=1) / (weights[:, members].sum(axis=1) * running[:, -1])


def _confusion(outcomes: Outcomes, classes: Classes) -> tuple[tuple[float, ...], ...]:
    size = len(classes.labels)
    cells = outcomes.actual.astype(np.intp) * size + classes.decide(outcomes.predicted)
    return tuple(map(tuple, np.bincount(cells, outcomes.weight, size**2).reshape(size, size).round(3).tolist()))


def _reliability(outcomes: Outcomes, classes: Classes) -> tuple[tuple[float, float, float], ...]:
    """For the class of interest or, where there is none, for each row's likeliest."""
    rows = np.arange(len(outcomes.weight))
    named = np.full(len(rows), len(classes.labels) - 1) if classes.has_positive else outcomes.predicted.argmax(axis=1)
    chance, bins = outcomes.predicted[rows, named], np.digitize(outcomes.predicted[rows, named], _BIN_EDGES)
    sums = [np.bincount(bins, outcomes.weight * values) for values in (1.0, chance, outcomes.actual == named)]
    return tuple(
        (round(n, 3), round(said / n, 4), round(true / n, 4)) for n, said, true in np.transpose(sums).tolist() if n
    )
