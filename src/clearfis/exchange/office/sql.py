"""A weighted sum as one SELECT."""

import re
import textwrap
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from clearfis.digits import number
from clearfis.exchange.office.dialects import LARGEST_EXPONENT, Sql
from clearfis.exchange.office.lookups import Formula, Lookup, Spellings, Sum, result_names, strength
from clearfis.system import CategoricalInput, Classes, FuzzySystem, Linear, NumericInput
from clearfis.system.explain.attribution import effects_of
from clearfis.system.inference import level
from clearfis.system.value import require
from clearfis.tables.cells.spellings import sentinels
from clearfis.text.results import verdict
from clearfis.text.rules import listing, notes

MAX_BYTES = 1_000_000
_SQL = Sql()
# SQLite refuses an expression that is 1,000 deep, as so long a sum is, unless it is bracketed in parts.
_TERMS_IN_A_BRACKET = 100
_NO_NUMBER = ("", "NA", "NaN", "nan", "-", ".")


def render(system: FuzzySystem, table: str) -> str:
    own, names = Sum.of(system), result_names(system)
    _require_distinct([*names, *(variable.name for variable in system.used_inputs)])
    sums = [_total(system, own, index) for index in range(len(system.outputs))]
    # In schema.table, the dot is not part of a name.
    source = ".".join(map(_name, table.split(".") if re.fullmatch(r"\w+(\.\w+){1,2}", table) else [table]))
    if system.classes is None:
        columns = [f"{'EXP' * system.multiplies}{total} AS {_name(n)}" for total, n in zip(sums, names, strict=True)]
        query = _select("t", columns, f"{source} AS t")
    else:
        odds = ["prediction_log_odds"] if len(sums) == 1 else [f"prediction_log_odds_{n + 1}" for n in range(len(sums))]
        inner = _select("t", [f"{total} AS {n}" for total, n in zip(sums, odds, strict=True)], f"{source} AS t")
        reach = sum(np.abs(effects_of(system, rule)) for rule in system.rules) + np.abs(
            [o.baseline for o in system.outputs]
        )
        is_tame = not system.has_slopes and reach.max() < 3 * LARGEST_EXPONENT
        results = _of_classes(system.classes, [f"scored.{name}" for name in odds], is_tame)
        columns = [f"{result} AS {_name(name)}" for result, name in zip(results, names, strict=True)]
        query = _select("scored", columns, f"(\n{_indented(inner)}\n) AS scored")
    text = f"{_heading(system)}\n{query};\n"
    require("\0" not in text, "a name or a level holds a null character")
    require(len(text.encode()) <= MAX_BYTES, f"the query would pass the limit of {MAX_BYTES:,} bytes")
    return text


def _require_distinct(names: list[str]) -> None:
    lowered = [name.lower() for name in names]
    twin = next((name for name in names if lowered.count(name.lower()) > 1), None)
    require(twin is None, f"two columns would be named {twin!r}, since databases may ignore case")


def _heading(system: FuzzySystem) -> str:
    rate = [f"The prediction is a rate for one unit of {system.exposure}."] if system.exposure else []
    sentences = [f"{listing.headline(system)}.", *rate, *verdict.sentences(system), *notes.sentences(system)]
    return "\n".join(_comment(line) for sentence in sentences for line in textwrap.wrap(sentence, 110))


def _comment(text: str) -> str:
    """On one line, and with nothing that a tool which splits a script might take for a statement's end or a quote."""
    return "-- " + "".join(letter if letter.isprintable() and letter not in ";'\"" else " " for letter in text)


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _strings(words: Iterable[str]) -> str:
    return ", ".join("'" + word.replace("'", "''") + "'" for word in words)


def _indented(text: str) -> str:
    """A line break inside a name or a level is part of it, and stays as it is."""
    return "  " + re.sub(r"""(--[^\n]*|'[^']*'|"[^"]*")|\n""", lambda found: found[1] or "\n  ", text)


def _select(alias: str, columns: list[str], source: str) -> str:
    return "SELECT\n" + _indented(",\n".join([f"{alias}.*", *columns])) + f"\nFROM {source}"


def _total(system: FuzzySystem, own: Sum, index: int) -> str:
    terms = [("The baseline", _SQL.literal(system.outputs[index].baseline))]
    terms += [(f"The curve of {one.input.name}", _case(system, one, index)) for one in own.curves.values()]
    for position in own.rules:
        rule = system.rules[position]
        if (conclusion := rule.conclusions[index]) is None:
            continue
        effect = _SQL.literal(level(system.outputs[index], conclusion))
        if isinstance(conclusion, Linear):
            sloped = [(v, s) for v, s in zip(system.inputs, conclusion.slopes, strict=True) if s]
            line = (f" + {_SQL.literal(s)} * {_effective(system, v)}" for v, s in sloped if isinstance(v, NumericInput))
            effect = f"({effect}{''.join(line)})"
        matches = {str(n): _match(system, own.matches[condition]) for n, condition in enumerate(rule.conditions)}
        said = f"{position + 1}. {listing.rule_text(system, rule)}"
        terms.append((said, f"{effect} * {_SQL.text(strength(system, position), matches)}"))
    return _bracketed([f"{_comment(said)}\n{text}" for said, text in terms])


def _bracketed(terms: list[str]) -> str:
    if len(terms) > _TERMS_IN_A_BRACKET:
        starts = range(0, len(terms), _TERMS_IN_A_BRACKET)
        return _bracketed([_bracketed(terms[start : start + _TERMS_IN_A_BRACKET]) for start in starts])
    return "(\n" + _indented(" +\n".join(terms)) + "\n)"


def _number(variable: NumericInput) -> str:
    return f"CAST(t.{_name(variable.name)} AS DOUBLE PRECISION)"


def _is_missing(system: FuzzySystem, variable: NumericInput) -> str:
    """A table that was loaded from text may hold words for NULL, which SQLite would take for 0."""
    words = system.schema.missing if system.schema else ()
    codes = [number(code) + ending for code in sentinels(words) for ending in ("", ".0")]
    listed = _strings(dict.fromkeys([*_NO_NUMBER, *words, *codes]))
    return f"COALESCE(CAST(t.{_name(variable.name)} AS TEXT), '') IN ({listed})"


def _is_no_number(variable: NumericInput) -> str:
    """SQLite would take "unknown" for 0, and "1,200" for 1."""
    return f"LTRIM(CAST(t.{_name(variable.name)} AS TEXT), ' +-.0123456789eE') <> ''"


def _effective(system: FuzzySystem, variable: NumericInput) -> str:
    fill = "NULL" if variable.fill is None else _SQL.literal(variable.fill)
    value = _SQL.choice(
        _is_missing(system, variable), fill, _SQL.choice(_is_no_number(variable), "NULL", _number(variable))
    )
    if variable.clip:
        low, high = map(_SQL.literal, variable.range)
        value = _SQL.choice(f"{value} < {low}", low, _SQL.choice(f"{value} > {high}", high, value))
    return value


def _match(system: FuzzySystem, match: Lookup | Formula) -> str:
    if isinstance(match, Lookup):
        return _case(system, match, 0)
    value = _effective(system, match.input)
    return _SQL.choice(f"{value} IS NULL", "NULL", _SQL.text(match.match, {"x": value}))


def _case(system: FuzzySystem, lookup: Lookup, column: int) -> str:
    variable, values = lookup.input, lookup.values[:, column].tolist()
    missing = "NULL" if lookup.missing is None else _SQL.literal(lookup.missing[column])
    if isinstance(variable, CategoricalInput):
        spellings = Spellings.of(system, variable)
        key = f"TRIM(COALESCE(CAST(t.{_name(variable.name)} AS TEXT), ''))"
        key = f"LOWER({key})" if spellings.folds else key
        by_value: dict[str, list[str]] = {missing: list(spellings.blanks)}
        for word, position in spellings.positions.items():
            by_value.setdefault(_SQL.literal(values[position]), []).append(word)
        by_value.pop(_SQL.literal(values[-1]), None)
        cases = [(f"t.{_name(variable.name)} IS NULL", missing)] * (not spellings.blanks or not by_value)
        cases += [(f"{key} IN ({_strings(words)})", value) for value, words in by_value.items() if words]
    else:
        x, points = _number(variable), list(zip(lookup.places.tolist(), values, strict=True))
        cases = [
            (_is_missing(system, variable), missing),
            (_is_no_number(variable), "NULL"),
            (f"{x} <= {_SQL.literal(points[0][0])}", _SQL.literal(values[0])),
        ]
        for (start, first), (end, last) in pairwise(points):
            slope = f" + {_SQL.literal((last - first) / (end - start))} * ({x} - {_SQL.literal(start)})"
            cases.append((f"{x} < {_SQL.literal(end)}", _SQL.literal(first) + slope * (first != last)))
    lines = [*(f"WHEN {test} THEN {value}" for test, value in cases), f"ELSE {_SQL.literal(values[-1])}"]
    return "CASE\n" + _indented("\n".join(lines)) + "\nEND"


def _of_classes(classes: Classes, odds: list[str], is_tame: bool) -> list[str]:
    """The class, and then each one's probability. Tame log-odds need no guard against an overflow."""
    cases = [(f"{' + '.join(odds)} IS NULL", "NULL")]
    gaps = [[f"{other} - {own}" for other in odds if other != own] for own in odds]
    if classes.link == "logistic":
        gaps, odds = [[odds[0]], [f"-{odds[0]}"]], ["0.0", *odds]
    chances = [f"1.0 / (1.0{''.join(f' + EXP({g if is_tame else _SQL.bounded(g)})' for g in own)})" for own in gaps]
    labels = [_strings([own]) if isinstance(own, str) else str(own).upper() for own in classes.labels]
    if classes.threshold is not None:
        cases.append((f"{chances[-1]} >= {_SQL.literal(classes.threshold)}", labels[-1]))
        odds, labels = odds[:-1], labels[:-1]
    for n, (own, label) in enumerate(zip(odds[:-1], labels, strict=False)):
        cases.append((" AND ".join(f"{own} >= {other}" for other in odds[n + 1 :]), label))
    lines = [*(f"WHEN {test} THEN {value}" for test, value in cases), f"ELSE {labels[-1]}"]
    return ["CASE\n" + _indented("\n".join(lines)) + "\nEND", *chances]
