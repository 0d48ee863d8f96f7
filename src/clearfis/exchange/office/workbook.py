"""A weighted sum as a workbook, in which pasted rows are scored by formulas that read the model's tables."""

import io
import textwrap
from math import exp
from typing import Any

import numpy as np
from openpyxl import Workbook
from openpyxl.styles import Alignment, PatternFill
from openpyxl.utils import get_column_letter

from clearfis.digits import significant
from clearfis.exchange.office.dialects import Spreadsheet
from clearfis.exchange.office.lookups import Formula, Lookup, Spellings, Sum, result_names, strength
from clearfis.exchange.office.sheets import Cells, Live, Sheet
from clearfis.seek.grid import typical_row
from clearfis.system import CategoricalInput, FuzzySystem, Linear, NumericInput
from clearfis.system.explain import parts
from clearfis.system.inference import level
from clearfis.system.rules import Condition
from clearfis.system.value import require
from clearfis.system.variables import Input
from clearfis.tables.cells.spellings import sentinels
from clearfis.text.results import verdict
from clearfis.text.rules import curves, listing, notes
from clearfis.text.rules.conclusions import effect_names, in_factors
from clearfis.text.rules.conditions import condition_text

# So many rows are ready for pasting, or fewer where they would hold more than the second figure of formulas.
ROWS, _MOST_FORMULAS, _LEAST_ROWS = 1000, 100_000, 20
_MOST_COLUMNS, _LONGEST_FORMULA = 2000, 8000
_FORMULAS, _INPUT = Spreadsheet(), PatternFill("solid", fgColor="FFF8DC")
# A formula names its own row by this mark, which no other formula text holds.
_ROW = "#"


def render(system: FuzzySystem) -> bytes:
    book = Workbook()
    book.remove(book.active)
    scoring = _Scoring(system, book)
    _about(system, Sheet(book, "About", [120]), scoring.write())
    for name in ("Curves", "Rules", "Levels"):
        if book[name].max_row == 1 and book[name]["A1"].value is None:
            book.remove(book[name])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _about(system: FuzzySystem, sheet: Sheet, n_rows: int) -> None:
    sheet.write([listing.headline(system)], is_heading=True)
    step = "factors, which are multiplied" if in_factors(system) else "effects, which are added up"
    use = (
        "Paste rows as values into the yellow columns of Score, in the order of its headings. "
        f"Formulas are ready for {n_rows:,} rows, and can be filled down for more. An empty cell is a missing value, "
        "and a row that is wholly empty is not scored. The columns on the right show the working."
    )
    tables = f"The other sheets hold the model as {step}. A number that is changed there changes the predictions."
    rate = [f"The prediction is a rate for one unit of {system.exposure}."] if system.exposure else []
    for sentence in [*rate, *verdict.sentences(system), *notes.sentences(system), use, tables]:
        sheet.row += 1
        for line in textwrap.wrap(sentence, 115):
            sheet.write([line])


class _Scoring:
    """The sheet Score has the inputs, the results, and then a column for each step of the working."""

    def __init__(self, system: FuzzySystem, book: Any) -> None:
        self._system, self._sum, self._as_factors = system, Sum.of(system), in_factors(system)
        self._inputs, self._names = list(system.used_inputs), effect_names(system)
        self._score = Sheet(book, "Score", [])
        self._curves, self._rules = (
            Sheet(book, name, [26, 20, *[16] * len(self._names)]) for name in ("Curves", "Rules")
        )
        self._levels = Sheet(book, "Levels", [26, 8])
        self._working: list[tuple[str, str]] = []
        self._first_working = 1 + len(self._inputs) + len(result_names(system))
        pasted = f"$A{_ROW}:${get_column_letter(max(len(self._inputs), 1))}{_ROW}"
        self._is_empty = f"SUMPRODUCT(LEN({pasted}))=0" if self._inputs else "FALSE"
        self._orders = {v.name: self._order(v) for v in self._inputs if isinstance(v, CategoricalInput)}
        self._values = {v.name: self._read(v, f"${get_column_letter(n)}{_ROW}") for n, v in enumerate(self._inputs, 1)}

    def _step(self, heading: str, formula: str) -> str:
        """A further column of the working, and its cell."""
        self._working.append((heading, formula))
        return f"${get_column_letter(self._first_working + len(self._working) - 1)}{_ROW}"

    def _order(self, variable: CategoricalInput) -> list[int]:
        """The levels as their curve has them, and an unseen one last. All tables of an input share this order."""
        curve = next((part for part in self._sum.curves if part.input is variable), None)
        cells = [] if curve is None else parts.cells(self._system, curve)
        levels = [level for cell in cells for level in variable.terms[cell.term or 0].shape.levels]
        return [*map(variable.levels.index, levels or variable.levels), len(variable.levels)]

    def _read(self, variable: Input, cell: str) -> str:
        """A number, or "" if it is missing; or the row of a level in its tables."""
        sheet, text = self._levels, f'TRIM({cell}&"")'
        if isinstance(variable, NumericInput):
            words = self._system.schema.missing if self._system.schema else ()
            if not words:
                return self._step(f"{variable.name}, as read", f'IF({text}="", "", {cell}+0)')
            sheet.write([variable.name, "missing"], is_header=True)
            rows = [sheet.write([word]) for word in ("", *words, *sentinels(words))]
            is_missing = f'SUMPRODUCT(EXACT({sheet.at(1, rows[0], rows[-1])}&"", {text})*1)>0'
            return self._step(f"{variable.name}, as read", f'IF({is_missing}, "", {cell}+0)')
        spellings, order = Spellings.of(self._system, variable), self._orders[variable.name]
        positions: dict[Any, int] = dict.fromkeys(spellings.blanks, int(variable.effective(np.array(np.nan))))
        positions |= spellings.positions
        # A truth value or a fraction becomes text in the reader's own language, so it is listed as a value too.
        typed = [(_typed(word), position) for word, position in positions.items() if _typed(word) is not None]
        sheet.write([variable.name, "row"], is_header=True)
        rows = [sheet.write([word, 1 + order.index(position)]) for word, position in [*positions.items(), *typed]]
        spelt, places = (sheet.at(column, rows[0], rows[-1]) for column in (1, 2))
        fold = "LOWER" if spellings.folds else ""
        # No row is past the last, which is that of an unseen level.
        found = f'SUMPRODUCT(MAX(EXACT({fold}(TRIM({spelt}&"")), {fold}({text}))*({len(order)}-{places})))'
        return self._step(f"{variable.name}, row of its level", f"{len(order)}-{found}")

    def _table(self, sheet: Sheet, lookup: Lookup, headings: list[str], as_factors: bool) -> Cells:
        variable = lookup.input
        if isinstance(variable, CategoricalInput):
            group_of = {level: term.label for term in reversed(variable.terms) for level in term.shape.levels}
            labels, order = [*(group_of.get(level, "") for level in variable.levels), ""], self._orders[variable.name]
        else:
            label_at = {term.shape.center: term.label for term in reversed(variable.terms)}
            labels, order = [label_at.get(place, "") for place in lookup.places], list(range(len(lookup.places)))
        return sheet.table(lookup, order, labels, headings, as_factors)

    def _looked_up(self, lookup: Lookup, cells: Cells, name: str, as_factors: bool) -> list[str]:
        """A formula for each column of the table."""
        value = self._values[lookup.input.name]
        if isinstance(lookup.input, CategoricalInput):
            return [f"INDEX({column}, {value})" for column in cells.values]
        places, last = cells.places, cells.size
        x = f"MEDIAN(INDEX({places}, 1), {value}, INDEX({places}, {last}))"
        row = self._step(f"{name}, row", f'IF({value}="", "", MATCH({x}, {places}, 1))')
        start, following = f"INDEX({places}, {row})", f"MIN({row}+1, {last})"
        onward = f"({x}-{start})/(INDEX({places}, {following})-{start})"
        share = self._step(f"{name}, way to the next", f'IF({value}="", "", IF({row}={last}, 0, {onward}))')
        between = "{0}*({1}/{0})^{2}" if as_factors else "{0}+({1}-{0})*{2}"
        return [
            f'IF({value}="", {missing}, {between.format(f"INDEX({own}, {row})", f"INDEX({own}, {following})", share)})'
            for own, missing in zip(cells.values, cells.missing, strict=True)
        ]

    def _effective(self, variable: NumericInput) -> str:
        value, fill = self._values[variable.name], "NA()" if variable.fill is None else _FORMULAS.literal(variable.fill)
        value, (low, high) = f'IF({value}="", {fill}, {value})', map(_FORMULAS.literal, variable.range)
        return f"MEDIAN({low}, {value}, {high})" if variable.clip else value

    def _shown(self, effect: float) -> float:
        return significant(exp(effect), 14) if self._as_factors else effect

    def _curve_parts(self) -> list[list[str]]:
        """The cells of the baseline, and of each curve's part, for each output."""
        system, sheet = self._system, self._curves
        headings = [f"{'factor on' if self._as_factors else 'effect on'} {name}" for name in self._names]
        sheet.write(["", "", *self._names], is_header=True)
        row = sheet.write(["baseline", "", *(self._shown(output.baseline) for output in system.outputs)])
        result = [[sheet.at(3 + n, row) for n in range(len(self._names))]]
        for part, lookup in self._sum.curves.items():
            sheet.row += 1
            name = lookup.input.name
            header = 1 + sheet.write([curves.title(system, lookup.input), curves.remark(system, part)], is_heading=True)
            cells = self._table(sheet, lookup, headings, self._as_factors)
            is_category = isinstance(lookup.input, CategoricalInput)
            sheet.chart(header, cells.size - is_category, len(headings), is_category, self._as_factors)
            formulas = self._looked_up(lookup, cells, name, self._as_factors)
            result.append([self._step(f"{name}, {one}", own) for one, own in zip(headings, formulas, strict=True)])
        return result

    def _match(self, condition: Condition, match: Lookup | Formula) -> str:
        words = condition_text(match.input, condition)
        if isinstance(match, Formula):
            return self._step(words, _FORMULAS.text(match.match, {"x": self._effective(match.input)}))
        self._rules.row += 1
        self._rules.write([words], is_heading=True)
        return self._step(
            words, self._looked_up(match, self._table(self._rules, match, ["match"], False), words, False)[0]
        )

    def _rule_parts(self) -> list[list[str]]:
        system, sheet, effects = self._system, self._rules, []
        if self._sum.rules:
            sheet.write(["rule", "", *self._names], is_header=True)
        for position in self._sum.rules:
            rule = system.rules[position]
            sheet.write([f"{position + 1}. {listing.rule_text(system, rule)}"])
            levels = [
                self._shown(level(o, c) if c else 0.0) for o, c in zip(system.outputs, rule.conclusions, strict=True)
            ]
            row = sheet.write(["at full strength", "", *levels])
            effects.append([sheet.at(3 + n, row) + self._slopes(c) for n, c in enumerate(rule.conclusions)])
        matches = {condition: self._match(condition, match) for condition, match in self._sum.matches.items()}
        result = []
        for position, own in zip(self._sum.rules, effects, strict=True):
            names = {str(n): matches[condition] for n, condition in enumerate(system.rules[position].conditions)}
            fired, sign = _FORMULAS.text(strength(system, position), names), "^" if self._as_factors else "*"
            pairs = zip(self._names, own, strict=True)
            result.append(
                [self._step(f"rule {position + 1}, {name}", f"({effect}){sign}{fired}") for name, effect in pairs]
            )
        return result

    def _slopes(self, conclusion: Any) -> str:
        pairs = zip(self._system.inputs, conclusion.slopes, strict=True) if isinstance(conclusion, Linear) else ()
        return "".join(
            f"+{_FORMULAS.literal(s)}*{self._effective(v)}" for v, s in pairs if s and isinstance(v, NumericInput)
        )

    def _results(self) -> list[str]:
        sign, classes = "*" if self._as_factors else "+", self._system.classes
        totals = [sign.join(own) for own in zip(*self._curve_parts(), *self._rule_parts(), strict=True)]
        if classes is None:
            return totals
        odds = [self._step(name, total) for name, total in zip(self._names, totals, strict=True)]
        odds = [f"LN({cell})" if self._as_factors else cell for cell in odds]
        odds = ["0", *odds] if classes.link == "logistic" else odds
        top = f"MAX({', '.join(odds)})"
        scaled = [
            self._step(f"weight of {label}", f"EXP({own}-{top})")
            for label, own in zip(classes.labels, odds, strict=True)
        ]
        sheet, first = self._levels, len(self._inputs) + 2
        sheet.write([classes.name], is_header=True)
        rows = [sheet.write([label]) for label in classes.labels]
        chances = [f"${get_column_letter(first + n)}{_ROW}" for n in range(len(odds))]
        rivals = f"{chances[0]}:{chances[-1 if classes.threshold is None else -2]}"
        chosen = f"MATCH(MAX({rivals}), {rivals}, 0)"
        if classes.threshold is not None:
            sheet.write(["threshold"], is_header=True)
            chosen = f"IF({chances[-1]}>={sheet.at(1, sheet.write([classes.threshold]))}, {len(odds)}, {chosen})"
        return [
            f"INDEX({sheet.at(1, rows[0], rows[-1])}, {chosen})",
            *(f"{own}/SUM({scaled[0]}:{scaled[-1]})" for own in scaled),
        ]

    def write(self) -> int:
        """Fill in all the sheets. The result is the number of rows that are ready."""
        system, sheet, n_inputs = self._system, self._score, len(self._inputs)
        columns = [*zip(result_names(system), self._results(), strict=True), *self._working]
        require(len(columns) <= _MOST_COLUMNS, f"its working would pass the limit of {_MOST_COLUMNS:,} columns")
        formulas = [f'IF({self._is_empty}, "", {formula})' for _, formula in columns]
        longest = max(len(formula.replace(_ROW, "1000000")) for formula in formulas)
        require(longest <= _LONGEST_FORMULA, f"a formula would pass the limit of {_LONGEST_FORMULA:,} characters")
        sheet.write(
            [*(variable.name for variable in self._inputs), *(heading for heading, _ in columns)], is_header=True
        )
        typical = dict(zip(system.inputs, typical_row(system).tolist(), strict=True))
        example = [v.level_at(typical[v]) if isinstance(v, CategoricalInput) else typical[v] for v in self._inputs]
        n_rows = int(np.clip(_MOST_FORMULAS // len(columns), _LEAST_ROWS, ROWS))
        for row in range(2, 2 + n_rows):
            pasted = example if row == 2 else [None] * n_inputs
            sheet.write([*pasted, *(Live(formula.replace(_ROW, str(row))) for formula in formulas)])
            for column in range(1, 1 + n_inputs):
                sheet.own.cell(row, column).fill = _INPUT
        for column, cell in enumerate(sheet.own[1], start=1):
            cell.alignment = Alignment(wrap_text=True, horizontal="right", vertical="bottom")
            is_result = n_inputs < column < self._first_working
            sheet.own.column_dimensions[cell.column_letter].width = 28 if is_result else 15
        sheet.own.freeze_panes, sheet.own.row_dimensions[1].height = "A2", 48
        sheet.own.print_area = f"A1:{get_column_letter(self._first_working - 1)}50"
        return n_rows


def _typed(word: str) -> bool | float | None:
    if word.lower() in ("true", "false"):
        return word.lower() == "true"
    is_fraction = word.replace(".", "", 1).removeprefix("-").isdecimal() and word == repr(float(word))
    return float(word) if is_fraction and not word.endswith(".0") else None
