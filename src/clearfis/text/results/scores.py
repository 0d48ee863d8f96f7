"""A scorecard as tables and sentences."""

from collections.abc import Mapping
from math import floor, log10
from typing import Any

import numpy as np

from clearfis.digits import percent
from clearfis.system import FuzzySystem
from clearfis.system.fitted.scorecard import COVERAGE, Z_95, Scorecard
from clearfis.system.variables import Classes
from clearfis.text.layout import grid, section

NAMES = {"r2": "R2", "rmse": "RMSE", "mae": "MAE", "deviance": "deviance", "gini": "Gini"}
NAMES |= {"accuracy": "accuracy", "auc": "AUC", "log_loss": "log loss"}
# These are in the target's units, and the others are near 1.
_SIZES = ("rmse", "mae", "deviance")


def score_text(key: str, value: float) -> str:
    if key in _SIZES:
        return f"{value:,.0f}" if 1000 <= value < 1e12 else f"{value:.4g}"
    return f"{value:.3f}"


def with_margin(card: Scorecard, key: str) -> str:
    """A score and the reach of its 95% range, to the digits that this leaves any meaning."""
    value, margin = card.ours[key], Z_95 * dict(card.errors).get(key, 0.0)
    if not 1e-6 < margin < 1e12:
        return score_text(key, value)
    decimals = max(1 - floor(log10(margin)), 0) if key in _SIZES else 3
    return f"{value:,.{decimals}f} ± {max(margin, 10.0**-decimals):,.{decimals}f}"


def score_rows(scores: Mapping[Any, Mapping[Any, float]]) -> list[list[str]]:
    """A header, and then a row for each model."""
    shown = [key for key in next(iter(scores.values())) if key in NAMES]
    rows = [[name, *(score_text(key, own[key]) if key in own else "" for key in shown)] for name, own in scores.items()]
    return [["", *(NAMES[key] for key in shown)], *rows]


def card_rows(card: Scorecard, classes: Classes | None, are_rates: bool = False) -> list[list[str]]:
    """Our scores with their margins, and those to compare them with. R2 says little of rates, which are luck."""
    if are_rates and card.lift:
        card = card.replace(scores=[score for score in card.scores if score[0] in ("deviance", "gini")] or card.scores)
    others = {
        "on the last rows": dict(card.in_order),
        "linear model (GLM)" if card.lift else "linear model": card.linear,
    }
    if classes is not None and card.confusion:
        shares = class_shares(card)
        guess = {"accuracy": shares.max(), "auc": 0.5, "log_loss": -shares @ np.log(np.maximum(shares, 1e-300))}
        others[f"always {classes.labels[shares.argmax()]} (base rate)"] = guess
    header, _, *rows = score_rows({"": card.ours} | {name: own for name, own in others.items() if own})
    return [header, ["fuzzy rules", *(with_margin(card, key) for key in card.ours if key in NAMES)], *rows]


def class_shares(card: Scorecard) -> Any:
    return np.sum(card.confusion, axis=1) / np.sum(card.confusion)


def precision_and_recall(card: Scorecard) -> tuple[Any, Any]:
    """For each class; NaN for one that is never predicted, or never true."""
    counts = np.array(card.confusion)
    with np.errstate(invalid="ignore"):
        return counts.diagonal() / counts.sum(axis=0), counts.diagonal() / counts.sum(axis=1)


def _share(value: float) -> str:
    return "-" if np.isnan(value) else percent(value)


def confusion_rows(card: Scorecard, classes: Classes) -> list[list[str]]:
    rows = [["", *(f"predicted {label}" for label in classes.labels), "recall", "precision"]]
    for label, counts, precision, recall in zip(
        classes.labels, card.confusion, *precision_and_recall(card), strict=True
    ):
        rows.append([f"actual {label}", *(f"{count:,.0f}" for count in counts), _share(recall), _share(precision)])
    return rows


def reliability_rows(card: Scorecard, classes: Classes) -> list[list[str]]:
    """The calibration of the probabilities, with a column for each range of them."""
    rows, said, true = zip(*card.reliability, strict=True)
    subject = classes.labels[-1] if classes.has_positive else "the likeliest class"
    return [
        [f"calibration: the chance given for {subject}", *(f"{share:.0%}" for share in said)],
        ["how often it was so", *(f"{share:.0%}" for share in true)],
        ["rows", *(f"{count:,.0f}" for count in rows)],
    ]


def lift_rows(card: Scorecard) -> list[list[str]]:
    """Each model sorts the rows by its own predictions."""
    part, size = "tenth" if len(card.lift) == 10 else "fifth", len(card.lift)
    header = [f"lift, by {part}", "predicted", "actual", *["GLM predicted", "GLM actual"] * bool(card.linear_lift)]
    names = ["lowest", *map(str, range(2, size)), "highest"]
    pairs = zip(card.lift, card.linear_lift or [()] * size, strict=True)
    return [header, *([name, *(f"{v:,.12g}" for v in (*a, *b))] for name, (a, b) in zip(names, pairs, strict=True))]


def split_sentence(card: Scorecard) -> str:
    rows, by = f"{card.test_rows:,}", f" by {card.by}" if card.by else ""
    if card.split == "file":
        return f"The model was scored on the {rows} rows of {card.by or 'the test table'}."
    if card.split == "time":
        return f"Scored on the latest {rows} rows{by}, after learning from earlier ones."
    if card.split == "group":
        return f"Scored on {rows} rows, with whole groups{by} held out."
    if card.split == "given":
        return f"Scored on {rows} rows that the given splitter held out."
    return f"Scored on {rows} rows held out at random" + (
        f", in {card.folds}-fold cross-validation." if card.folds > 1 else "."
    )


def notes(card: Scorecard) -> list[str]:
    """Which split it was, and what else a reader of the scores must know."""
    sentences = [split_sentence(card)]
    if card.errors:
        sentences[0] += " ± is the score's 95% range."
    if "coverage" in card.ours:
        sentences.append(f"The {COVERAGE:.0%} intervals held {card.ours['coverage']:.0%} of the true values.")
    if card.lift:
        sentences.append(
            "A lower deviance is better. Gini is 0 if the predictions put the rows in no better order than chance, and "
            "higher is better. The lift table cuts that order into equal parts, by exposure if there is any."
        )
    if card.in_order:
        sentences.append(
            "The order of the rows matters. The first score is for new rows that are mixed in among these. The one on "
            "the last fifth of the rows, after learning from those before, is for a later period or a new batch."
        )
    return sentences


def report(card: Scorecard, system: FuzzySystem) -> str:
    classes = system.classes
    tables = [grid(card_rows(card, classes, bool(system.exposure))), section("", notes(card)).lstrip("\n")]
    tables += ["", grid(lift_rows(card))] if card.lift else []
    if classes is not None and card.confusion:
        tables += ["", grid(confusion_rows(card, classes)), "", grid(reliability_rows(card, classes))]
    return "\n".join(tables)


def as_dict(card: Scorecard, classes: Classes | None) -> dict[str, Any]:
    """For JSON. A score that these rows cannot give is None."""
    keys: tuple[str, ...] = ("accuracy", "auc", "log_loss") if classes else ("r2", "rmse", "mae", "mse")
    keys += ("deviance", "gini") if card.lift else ()
    named = {
        "test": card.ours,
        "linear_test": card.linear,
        "standard_errors": dict(card.errors),
        "in_order_test": dict(card.in_order),
    }
    result: dict[str, Any] = {name: {key: own.get(key) for key in keys} if own else None for name, own in named.items()}
    result |= {"test_rows": card.test_rows, "coverage": card.ours.get("coverage")}
    for name, lift in (("lift", card.lift), ("linear_lift", card.linear_lift)):
        result |= {name: [{"predicted": said, "actual": true} for said, true in lift]} if lift else {}
    if classes is None or not card.confusion:
        return result
    precision, recall = ([None if np.isnan(v) else v for v in own.tolist()] for own in precision_and_recall(card))
    result["classes"] = {
        "labels": classes.labels,
        "positive": classes.labels[-1] if classes.has_positive else None,
        "threshold": classes.threshold,
        "base_rate": class_shares(card).tolist(),
        "precision": precision,
        "recall": recall,
        "confusion": card.confusion,
        "calibration": [dict(zip(("rows", "predicted", "observed"), row, strict=True)) for row in card.reliability],
    }
    return result


def as_means(by_output: Mapping[Any, dict[str, Any]]) -> dict[str, Any]:
    """Several outputs' own figures, after the mean of the one score that has no unit."""
    means = {
        key: float(np.mean([own[key].get("r2", np.nan) for own in by_output.values()]))
        for key in ("test", "linear_test")
    }
    return {key: {"r2": mean} for key, mean in means.items()} | {"outputs": dict(by_output)}
