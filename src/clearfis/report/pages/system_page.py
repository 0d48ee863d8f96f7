"""What the page about a system says."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from clearfis.report.pages import cards, system_charts, tables
from clearfis.report.pages.script_data import script_data
from clearfis.system import CategoricalInput, FuzzySystem
from clearfis.system.explain import importance
from clearfis.system.explain.parts import Part
from clearfis.tables import frames
from clearfis.tables.cells.levels import level_name
from clearfis.text import printout
from clearfis.text.results import readability, scores, verdict
from clearfis.text.rules import legend, listing, notes, rule_grid
from clearfis.text.rules.conclusions import baseline_text, in_factors

_MOST_CHARTED = 24


def system_page(system: FuzzySystem, X: Any, y: Any, errors: tuple[Any, Any] | None, show_rows: bool) -> dict[str, Any]:
    ranking = importance.ranking(system)
    inputs = [system.input(name) for name in ranking]
    if y is not None and len(system.each) > 1:
        y = frames.targets(system, y, len(y))
    tests = [
        _test(one, X, _column(y, n), errors and (_column(errors[0], n), _column(errors[1], n)), show_rows)
        for n, one in enumerate(system.each)
    ]
    tests = [test for test in tests if test["tables"] or test["sentence"]]
    trust = (
        verdict.sentences(system)
        or [test["sentence"] for test in tests]
        or ["This model has not been tested against data."]
    )
    merges = system.inference.kind == "mamdani" and not system.inference.averages
    return {
        "title": f"What {'decides' if not system.distributions else 'predicts'} {system.target}",
        "headline": listing.headline(system),
        "trust": [*trust, *verdict.reach_sentences(system)],
        "notes": notes.sentences(system),
        "decks": [(one.target, *cards.cards(one)) for one in system.each],
        "curve_reading": _curve_reading(system),
        "unused": [variable.name for variable in system.inputs if variable not in system.used_inputs],
        "gists": listing.gists(system),
        "about_gists": listing.ABOUT_GISTS,
        "rule_base": rule_base(system, X, list(ranking), printout.tabled_curves(system)),
        "shapes": [system_charts.terms_chart(system, output) for output in system.outputs if merges],
        "tests": tests,
        "readability": readability.readability(system, X),
        "model": script_data(system, inputs),
    }


def _curve_reading(system: FuzzySystem) -> str:
    if not listing.learned_curves(system):
        return ""
    step = "Multiply by one factor" if in_factors(system) else "Add one effect"
    start = f"Start from {baseline_text(system)}, which is for the typical case, in bold."
    return f"{start} {step} from each card, and then apply any further rules."


def _column(values: Any, output: int) -> Any:
    return np.asarray(values)[:, output] if np.ndim(values) == 2 else values


def rule_base(
    system: FuzzySystem, X: Any = None, order: list[str] | None = None, tabled: Mapping[str, Part] = {}
) -> dict[str, Any]:
    """The rules, their terms, and how to read and calculate with them.

    `order` names the inputs to show first. The curves that are `tabled` are shown elsewhere.
    """
    rank = {name: position for position, name in enumerate(order or ())}
    entries = [entry for entry in legend.legend(system) if entry[0].name not in tabled]
    entries, terms = sorted(entries, key=lambda entry: rank.get(entry[0].name, len(rank))), []
    for position, (variable, known, texts) in enumerate(entries):
        chart, values = None, None
        if X is not None and variable in system.inputs:
            matrix = frames.encode(X, system.inputs, {variable.name}, missing_ok=True, schema=system.schema)
            values = matrix[:, system.inputs.index(variable)]
        seen = system.distribution_of.get(variable.name)
        is_worth_a_chart = variable.terms and position < _MOST_CHARTED and (seen is None or len(seen.values) > 2)
        if is_worth_a_chart and not isinstance(variable, CategoricalInput):
            chart = system_charts.terms_chart(system, variable, values)
        terms.append({"name": variable.name, "summary": known, "texts": texts, "chart": chart})
    said = [text for entry in entries for text in entry[2].values()]
    return {
        "rows": listing.rule_rows(system, {position for curve in tabled.values() for position in curve.rules}),
        "reading": " ".join(listing.reading_sentences(system)),
        "grid": (found := rule_grid.rows(system)) and {"rows": found, "reading": rule_grid.reading(system)},
        "terms": terms,
        "recipe": printout.recipe(system, tabled),
        "shortened": tables.SHORTENED * any(tables.shortened(text) != text for text in said),
        "interval": " ".join(verdict.interval_sentences(system)),
    }


def _test(system: FuzzySystem, X: Any, y: Any, errors: tuple[Any, Any] | None, show_rows: bool) -> dict[str, Any]:
    """The stored scores, and then the errors on any rows that were given."""
    card, classes = system.scorecard, system.classes
    test: dict[str, Any] = {
        "name": system.target,
        "tables": [],
        "notes": "",
        "sentence": "",
        "chart": None,
        "confusion": [],
    }
    if card is not None and card.scores:
        test |= {
            "tables": [_turned(scores.card_rows(card, classes, bool(system.exposure)))],
            "notes": " ".join(scores.notes(card)),
        }
        test["tables"] += [scores.lift_rows(card)] if card.lift else []
    if card is not None and card.confusion and classes is not None:
        test["tables"].append(_narrowed(scores.confusion_rows(card, classes)))
        test["tables"] += [_turned(scores.reliability_rows(card, classes))] if card.reliability else []
    where = "held-out rows"
    if errors is None and X is not None and y is not None:
        errors, where = (y, system.predict(X)), "rows that were given for this report, which may include training rows"
    if errors is None:
        return test
    if system.exposure is not None:
        # A single row's rate is mostly luck, and the lift table says more than its error.
        return test
    if classes is None:
        chart = system_charts.errors_chart(*errors, system_charts.named(system, system.target), show_rows)
        return test | {"sentence": verdict.of_errors(*errors, where), "chart": chart}
    actual, predicted = (pd.Series(np.asarray(values)).map(level_name) for values in errors)
    counts = pd.crosstab(actual, predicted)
    rows = [[f"actual {name}", *map(str, row)] for name, row in counts.iterrows()]
    sentence = f"On {len(actual):,} {where}, the class is right {(actual == predicted).mean():.0%} of the time."
    return test | {"sentence": sentence, "confusion": [["predicted:", *map(str, counts)], *rows]}


def _turned(rows: list[list[str]]) -> list[list[str]]:
    """A wide table of few rows as a tall one, to fit a phone."""
    return [list(column) for column in zip(*rows, strict=True)]


def _narrowed(confusion: list[list[str]]) -> list[list[str]]:
    """With "predicted" said once, to fit a phone."""
    return [["predicted:", *(cell.removeprefix("predicted ") for cell in confusion[0][1:])], *confusion[1:]]
