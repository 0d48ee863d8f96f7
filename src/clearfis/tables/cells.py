"""What the text in a cell means. A column's numbers are read one way throughout, or not at all."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from clearfis.errors import ClearfisError, listing
from clearfis.tables.frames import level_name

MISSING = {
    "",
    "?",
    "na",
    "n/a",
    "#n/a",
    "#na",
    "nan",
    "null",
    "<na>",
    "#div/0!",
    "#value!",
    "#num!",
    "#ref!",
    "#name?",
    "#null!",
}
# Among words these may be meant as they stand.
MISSING_NUMBER = {"-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "none", "n.a.", "missing"}

_PLAIN = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x1f\x7f-\x9f]")
_CURRENCY = "[$€£¥₹]"
# A sign, a currency, the digits and a unit. After a space a unit may be any word.
_PARTS = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])?(?P<before>{_CURRENCY})? ?(?P<late_sign>-)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '\u2019][0-9]{3})*(?:[eE][-+]?[0-9]+)?)(?P<minus>-)?"
    rf"(?P<after> ?(?:%|°[CF]?|{_CURRENCY})| [^\W\d][\w/°^]{{0,9}})?(?(open)\))"
)


def _style(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{group} '\u2019][0-9]{{3}})+"
    return re.compile(rf"(?:{grouped}|[0-9]*)(?:[{decimal}][0-9]*)?(?:[eE][-+]?[0-9]+)?")


_STYLES = {".": _style(".", ","), ",": _style(",", ".")}


def tidy(cell: str) -> str:
    return " ".join(_CONTROLS.sub(" ", unicodedata.normalize("NFC", cell)).split())


def _folded(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().removesuffix(".")


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING | MISSING_NUMBER


def _readings(cell: str) -> tuple[dict[str, float], str]:
    """A cell's value under each decimal mark that can explain it, and its unit."""
    parts = len(cell) < 100 and _PARTS.fullmatch(
        unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").strip()
    )
    if not parts:
        return {}, ""
    sign = -1.0 if parts["open"] or "-" in (parts["sign"], parts["late_sign"], parts["minus"]) else 1.0
    values = {
        mark: sign * float(re.sub(f"[^-+0-9eE{mark}]", "", parts["digits"]).replace(mark, "."))
        for mark, style in _STYLES.items()
        if style.fullmatch(parts["digits"])
    }
    return values, (parts["before"] or "") + (parts["after"] or "").strip()


def is_numeric(cell: str) -> bool:
    return bool(_readings(cell)[0])


@dataclass
class Interpreter:
    """Turns columns of text, indexed by row and line, into values. It remembers the decimal marks shown."""

    delimiter: str | None
    decimal: str | None
    missing: Collection[str]
    marks_seen: set[str] = field(default_factory=set)
    units: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)

    def text(self, cells: pd.Series, of_numbers: bool = False) -> pd.Series:
        """Stripped cells, with NaN for the missing ones."""
        cells = cells.str.strip()
        tokens = (
            MISSING | {token.strip().casefold() for token in self.missing} | (MISSING_NUMBER if of_numbers else set())
        )
        return cells.mask(cells.str.lower().isin(tokens))

    def survey(self, cells: pd.Series) -> None:
        """Note any number in this column that only one decimal mark can explain."""
        sample = pd.concat([cells[:100], cells[:: len(cells) // 200 + 1]])
        readings = [_readings(cell)[0] for cell in sample if not is_missing(cell)]
        if 2 * sum(map(bool, readings)) > len(readings):
            self.marks_seen |= {mark for values in readings if len(values) == 1 for mark in values}

    def guess(self, cells: pd.Series, name: str) -> pd.Series:
        """Numbers, booleans or text. Numbers with a few words among them are an error."""
        known = self.text(cells, of_numbers=True).dropna()
        if not known.str.fullmatch(_PLAIN).all():
            counts = known[:: len(known) // 20_000 + 1].value_counts()
            readings = [_readings(cell) for cell in counts.index]
            is_number = np.array([bool(values) for values, _ in readings])
            share = counts[is_number].sum() / counts.sum()
            # "2 doors" and "4 wheels" are levels, not measurements.
            are_phrases = len(counts) < 10 and len({unit for _, unit in readings} - {""}) > 1
            if are_phrases or not (share >= 0.7 or (share >= 0.3 and is_number.sum() >= 10)):
                return self.levels(cells)
        values = self.numbers(
            cells, name, "Mend the cell, or name it with --missing, or pass --category for the column."
        )
        is_whole = values.notna().all() and (values.abs() < 2**53).all() and (values % 1 == 0).all()
        return values.astype("int64") if is_whole else values

    def levels(self, cells: pd.Series, known: Collection[str] = ()) -> pd.Series:
        """Text. With `known` levels, a cell that differs from one only in case or as 1.0 from 1 is that level."""
        cells = self.text(cells)
        folded = {_folded(level): level for level in known}

        def level(cell: str) -> str:
            if (cell := tidy(cell)) in known:
                return cell
            values, unit = _readings(cell)
            if len(set(values.values())) == 1 and not unit and not re.match(r"0\d", cell) and len(cell) < 16:
                cell = level_name(next(iter(values.values())))
            return folded.get(_folded(cell), cell.capitalize() if cell.casefold() in ("true", "false") else cell)

        cells = cells.map({cell: level(cell) for cell in cells.dropna().unique()})
        return cells if known else self._one_spelling(cells)

    def _one_spelling(self, cells: pd.Series) -> pd.Series:
        """Count "NORTH" and "north." as the commoner "North". Short codes such as Aa and AA may truly differ."""
        usual: dict[str, str] = {}
        counts, changes = cells.value_counts(), {}
        for cell, count in counts.items():
            first = usual.setdefault(_folded(cell), cell)
            if first != cell and (len(_folded(cell)) > 2 or 10 * count <= counts[first]):
                changes[cell] = first
        if changes:
            self.notes[f"{cells.name} spelling"] = (
                f"read {listing(changes, 3)} in {cells.name!r} as {listing(changes.values(), 3)}"
            )
        return cells.replace(changes)

    def numbers(
        self, cells: pd.Series, name: str, advice: str = "Mend the cell, or name it with --missing."
    ) -> pd.Series:
        cells = self.text(cells, of_numbers=True)
        known = cells.dropna()
        is_plain = self.decimal != "," and known.str.fullmatch(_PLAIN).all()
        if is_plain and (self._default_mark(".") == "." or not known.str.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d{3}").any()):
            values = cells.astype("float64[pyarrow]").astype(float)
        else:
            values = cells.map(self._by_cell(known, name, advice)).astype(float)
        if np.isinf(values).any():
            raise _stray(known[np.isinf(values).reindex(known.index)], name, advice)
        sentinels = [value for token in self.missing for value in _readings(token)[0].values()]
        return values.mask(values.isin(sentinels))

    def _default_mark(self, written: str) -> str | None:
        """The decimal mark of a column that shows none of its own, where `written` is in its numbers."""
        if self.decimal or (self.delimiter is None and written == "."):
            return self.decimal or "."
        if len(self.marks_seen) == 1:
            return next(iter(self.marks_seen))
        is_usual = self.delimiter == "," or (written == "." and self.delimiter != ";")
        return "." if is_usual and not self.marks_seen else None

    def _by_cell(self, known: pd.Series, name: str, advice: str) -> dict[str, float]:
        readings = {cell: _readings(cell) for cell in known.unique()}
        units = [unit for values, unit in readings.values() if values]
        unit = self.units.setdefault(name, max(set(units), key=units.count, default=""))
        fits = {
            mark: {c: v[mark] for c, (v, u) in readings.items() if mark in v and u in (unit, "")} for mark in _STYLES
        }
        marks = [mark for mark in _STYLES if len(fits[mark]) == max(map(len, fits.values()))]
        if self.decimal or len(marks) == 1 or fits["."] == fits[","]:
            mark = self.decimal or marks[0]
        else:
            example = next(cell for cell in readings if fits["."].get(cell) != fits[","].get(cell))
            if (mark := self._default_mark("." if "." in example else ",") or "") == "":
                raise ClearfisError(
                    f"Column {name!r} is ambiguous: {example!r} in {_place(known[known == example])} could have a "
                    "decimal mark or a thousands separator. Pass --decimal point or --decimal comma."
                )
        if len(fits[mark]) < len(readings):
            raise _stray(known[~known.isin(fits[mark])], name, advice)
        return fits[mark]


def _place(cells: pd.Series) -> str:
    row, line = cells.index[0]
    return f"row {row} (line {line} of the file)"


def _stray(cells: pd.Series, name: str, advice: str) -> ClearfisError:
    others = f", and {len(cells) - 1:,} more cell(s) are no better" if len(cells) > 1 else ""
    return ClearfisError(
        f"Column {name!r} holds numbers, but {_place(cells)} has {cells.iloc[0][:60]!r}{others}. {advice}"
    )
