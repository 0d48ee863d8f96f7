"""How good a model is, and how wide its intervals are, in plain words."""

from collections.abc import Callable
from typing import Any

import numpy as np

from clearfis.digits import number, percent, roughly
from clearfis.system import CategoricalInput, Classes, FuzzySystem
from clearfis.system.fitted.calibration import Factor
from clearfis.system.fitted.dispersion import Dispersion
from clearfis.system.fitted.scorecard import COVERAGE, Scorecard
from clearfis.text.results import scores
from clearfis.text.rules.conclusions import units, with_unit

NO_INTERVAL = "There is no interval, since too few rows like this were tested."
LITTLE_EXPLAINED = 0.05
_MAY_ACT_LATER = (
    "If the rows follow each other in time, the inputs may act some rows later. To find such delays, try clearfis "
    "forecast with --known and --max-delay."
)
_NEW_ROWS = {"time": "later rows", "group": "rows of new groups", "file": "the test rows"}


def for_each(system: FuzzySystem, say: Callable[[FuzzySystem], list[str]]) -> list[str]:
    said = ((one.target, " ".join(say(one))) for one in system.each)
    return [f"For {name}: {text[0].lower()}{text[1:]}" for name, text in said if text]


def sentences(system: FuzzySystem) -> list[str]:
    if len(system.each) > 1:
        return for_each(system, sentences)
    card = system.scorecard
    if card is None:
        return []
    start = f"On {_NEW_ROWS.get(card.split, 'unseen rows')}, rules learned this way"
    if system.classes is not None and "accuracy" in card.ours:
        return [_of_classes(start, card, system.classes)]
    if card.lift and "gini" in card.ours and (system.exposure or abs(card.ours.get("r2", 0)) < LITTLE_EXPLAINED):
        return [_of_lift(start, card, system)]
    if "mae" not in card.ours:
        return []
    text = f"{start} miss by {with_unit(roughly(card.ours['mae']), system.target, units(system))} on average"
    if "r2" in card.ours:
        text += f" and {_explained(card.ours['r2'])}"
    if "r2" in (last := dict(card.in_order)):
        text += f". On the table's last rows, after learning from those before, they {_explained(last['r2'])}"
    in_time = last.get("r2", card.ours.get("r2", 1.0) if card.split == "time" else 1.0)
    return [f"{text}.", *[_MAY_ACT_LATER] * (in_time < LITTLE_EXPLAINED)]


def _of_lift(start: str, card: Scorecard, system: FuzzySystem) -> str:
    """Where single rows are mostly luck, what counts is how well the model sorts them."""
    low, high = (f"{float(roughly(card.lift[end][1])):,.12g}" for end in (0, -1))
    part, per = "tenth" if len(card.lift) == 10 else "fifth", _per(system)
    rival = f", against a GLM's {card.linear['gini']:.2f}" if "gini" in card.linear else ""
    return (
        f"{start} sort the cases with a Gini index of {card.ours['gini']:.2f}{rival}. "
        f"In the {part} that they rate highest, {system.target} was really {high}{per}, and in the lowest it was {low}."
    )


def _explained(r2: float) -> str:
    return f"explain {percent(r2)} of the variation" if r2 > 0 else "do no better than those rows' own mean"


def _of_classes(start: str, card: Scorecard, classes: Classes) -> str:
    right = f"name the right class {percent(card.ours['accuracy'])} of the time"
    if not card.confusion:
        return f"{start} {right}."
    shares, (precision, recall) = scores.class_shares(card), scores.precision_and_recall(card)
    base = f"always answering {classes.labels[shares.argmax()]} would be right {percent(shares.max())} of the time"
    if not classes.has_positive:
        worst = int(np.nanargmin(recall))
        weakest = f"They do worst on {classes.labels[worst]}, and find {percent(recall[worst])} of it."
        return f"{start} {right}; {base}. {weakest}"
    sought = len(shares) - 1 if classes.last_is_named else int(np.argmin(np.where(shares > 0, shares, 2)))
    label = f"{classes.name} = {classes.labels[sought]}"
    if np.isnan(recall[sought]):
        return f"{start} {right}. The test rows have no case of {label}."
    if np.isnan(precision[sought]):
        found = f"never predict {label}, and so find none of those {percent(shares[sought])} of the rows"
    else:
        found = f"find {percent(recall[sought])} of the cases of {label}, "
        found += f"and are right {percent(precision[sought])} of the times that they say so"
    advice = " A lower threshold would find more." if recall[sought] < 0.5 and classes.threshold is None else ""
    return f"{start} {found}.{advice} They {right}, where {base}."


def _per(system: FuzzySystem) -> str:
    return f" for each unit of {system.exposure}" * bool(system.exposure)


def amount(system: FuzzySystem, name: str, value: float, digits: int) -> str:
    """A prediction, with its unit and with what it is a rate of."""
    return with_unit(roughly(value, digits), name, units(system)) + _per(system)


def range_sentence(system: FuzzySystem, bounds: Any, exposure: float = 1.0) -> str:
    """For one row's intervals."""
    names = [""] if len(system.outputs) == 1 else [f" for {output.name}" for output in system.outputs]
    spans = (
        f"from {roughly(low, 4)} to {roughly(high, 4)}{name}"
        for name, (low, high) in zip(names, np.reshape(bounds, (-1, 2)), strict=True)
    )
    over = "" if system.exposure is None else f" with {system.exposure} = {number(exposure)}"
    return f"For rows like this{over}, 9 in 10 true values lie {', and '.join(spans)}{_per(system)}."


def reach_sentences(system: FuzzySystem) -> list[str]:
    """What the intervals are worth, without the rule for their width."""
    card = system.scorecard
    if not system.has_intervals:
        return []
    held = (
        "" if card is None or "coverage" not in card.ours else f"; in the test it held {percent(card.ours['coverage'])}"
    )
    return [f"Each prediction comes with a range that should hold 9 in 10 true values{held}."]


def interval_sentences(system: FuzzySystem) -> list[str]:
    """The rule for the interval, with every number that it uses."""
    if len(system.each) > 1:
        return for_each(system, interval_sentences)
    calibration = system.calibration
    if calibration is None or not system.has_intervals:
        return []
    blank = "an input" + (f" other than {', '.join(calibration.blanks)}" if calibration.blanks else "")
    without = (
        f"A row has no interval if it is flagged as unlike any in training, has an unseen level, or lacks {blank}."
    )
    if calibration.dispersion is not None:
        return [_dispersion_sentence(calibration.dispersion, str(system.exposure)), without]
    below, above = map(number, calibration.reaches(COVERAGE))
    scales = " scales" if calibration.factors else ""
    text = f"Nine in ten true values lie from {below}{scales} below the prediction to {above}{scales} above it."
    if calibration.floor is not None:
        text += f" A prediction or a bound below {number(calibration.floor)} counts as that,"
        text += " but the interval always takes the prediction in."
    result = [text, *(_factor_sentence(system, factor) for factor in calibration.factors)]
    if calibration.factors:
        result.append("These run straight between the values given, and stay level beyond them.")
    return [*result, without]


def _dispersion_sentence(dispersion: Dispersion, exposure: str) -> str:
    parts = {"m": dispersion.by_total, "m x m": dispersion.by_square, f"m x m / {exposure}": dispersion.by_rate}
    variance = " + ".join(f"{number(factor)} {part}" for part, factor in parts.items() if factor) or "0"
    family = "negative binomial" if dispersion.unit else "gamma"
    steps = "" if dispersion.unit in (0, 1) else f", in steps of {number(dispersion.unit)} and half a step wider"
    return (
        f"A row's expected total m is its rate times its {exposure}. The interval holds the middle nine tenths of the "
        f"{family} distribution with the mean m and the variance {variance}{steps}, and always takes m in."
    )


def _factor_sentence(system: FuzzySystem, factor: Factor) -> str:
    variable = None if factor.input is None else system.input(factor.input)
    if variable is not None and factor.values == (1,):
        return f"If {variable.name} is missing, it is multiplied by {number(factor.missing)}."
    places = [f"at {number(knot)}" for knot in factor.knots]
    if isinstance(variable, CategoricalInput):
        places = [f"for {level}" for level in variable.levels]
    listed = ", ".join(f"{number(value)} {place}" for value, place in zip(factor.values, places, strict=False))
    if variable is None:
        return f"By the prediction, the scale is {listed}."
    has_blanks = system.calibration is not None and variable.name in system.calibration.blanks
    blank = f", and {number(factor.missing)} if that is missing" if has_blanks else ""
    return f"By {variable.name}, it is multiplied by {listed}{blank}."


def of_errors(actual: Any, predicted: Any, where: str) -> str:
    errors = np.asarray(predicted, dtype=float) - np.asarray(actual, dtype=float)
    errors = errors[~np.isnan(errors)]
    if not len(errors):
        return f"The model gives no prediction on the {where}."
    typical, large = (scores.score_text("mae", size) for size in np.quantile(np.abs(errors), [0.5, 0.9]))
    return f"On {len(errors):,} {where}, half of the errors are under {typical}, and nine in ten are under {large}."
