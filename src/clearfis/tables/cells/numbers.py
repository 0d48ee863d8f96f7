"""Columns of numbers. A column is read one way throughout, or not at all."""

import re
from collections import Counter
from collections.abc import Iterable
from copy import copy
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError, listing
from clearfis.tables.cells import spellings as cell
from clearfis.tables.cells.spellings import Numeral
from clearfis.tables.cells.summary_labels import is_summary_label
from clearfis.tables.cells.text_column import Cells, Distinct
from clearfis.tables.options import ReadOptions
from clearfis.tables.schema import Column

_EITHER_MARK = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
# A leading zero or plus, or more digits than a float holds, marks a code such as a postcode or a telephone number.
_CODE = r"^(?:-?0[0-9]|\+|-?[0-9]{16})"
_OTHER_MARK = {".": ",", ",": "."}
_NULL = pa.scalar(None, pa.large_string())
# With this many different numbers, or this share of the cells, the words among them are slips and not levels.
_MANY_NUMBERS, _MOST_CELLS, _SOME_CELLS = 10, 0.7, 0.3


class NumberReader:
    """Reads the numbers of one file. `readings` says how each column was read, and binds its later stretches.

    `delimiter` is None for a workbook or Parquet. `marks` are the decimal marks that the file shows anywhere.
    """

    def __init__(self, options: ReadOptions, delimiter: str | None, notes: list[str]) -> None:
        self._decimal, self._delimiter, self._notes = options.decimal, delimiter, notes
        self._missing = cell.MISSING_NUMBER | {word.strip().lower() for word in options.missing}
        self._missing_array = pa.array(sorted(self._missing), pa.large_string())
        self._sentinels = cell.sentinels(options.missing, options.decimal)
        self.marks: set[str] = set()
        self._separators: set[str] = set()
        self.readings: dict[str, Column] = {}

    def survey(self, columns: Iterable[Cells]) -> None:
        """Look in each column of numbers for one that only one decimal mark can explain."""
        for cells in filter(lambda cells: cells.is_text, columns):
            sample = [word for word in cells.sample(200) if word.lower() not in self._missing]
            marked = [word for word in sample if "." in word or "," in word]
            telling = next((n.values for n in map(cell.numeral, marked) if n and len(n.values) == 1), {})
            separators = set("".join(marked[:1])) & {".", ","}
            is_news = telling.keys() - self.marks or separators - self._separators
            if is_news and 2 * sum(map(cell.is_numeric, sample)) > len(sample):
                self.marks |= telling.keys()
                self._separators |= separators
        if self._delimiter is None:
            # A workbook's typed numbers come with points, whatever its text has.
            self.marks.discard(".")

    def read(self, cells: Cells, learned: Column | None = None) -> Floats:
        """`learned` is how the model's own table had this column."""
        values = self._read(cells, learned, must=True)
        assert values is not None
        return values

    def read_if_numbers(self, cells: Cells) -> Floats | None:
        """None for a column of words. Numbers with a few words among them are an error."""
        return self._read(cells, None, must=False)

    def typed(self, cells: Cells) -> Any:
        """An Arrow array to write: numbers where that loses nothing, and otherwise the cells as they are."""
        quiet = copy(self)
        quiet._notes, quiet._sentinels, quiet.readings = [], [], dict(self.readings)
        try:
            is_code = not cells.is_text or pc.any(pc.match_substring_regex(cells.text(), _CODE)).as_py()
            values = None if is_code else quiet.read_if_numbers(cells)
        except ClearfisError:
            return cells.array
        if values is None or quiet.readings[cells.name].unit or np.isnan(values).all():
            return cells.array
        known = ~np.isnan(values)
        # Such as the versions 1.1 and 1.10.
        if len(np.unique(values[known])) < pc.count_distinct(cells.text().filter(pa.array(known))).as_py():
            return cells.array
        is_whole = quiet.readings[cells.name].whole and np.abs(values[known]).max() < 2**53
        return pa.array(values, from_pandas=True).cast(pa.int64() if is_whole else pa.float64())

    def _read(self, cells: Cells, learned: Column | None, must: bool) -> Floats | None:
        if not must and cells.is_text and self._are_all_words(cells):
            return None
        if cells.is_text or not _is_numeric_type(cells.array.type):
            text = cells.text()
            text = pc.if_else(pc.is_in(pc.utf8_lower(text), self._missing_array), _NULL, text)
            values = self._plain(cells.name, text, learned)
            if values is None:
                distinct = Distinct.of(text.fill_null(""))
                if not must and not _are_numbers(distinct):
                    return None
                values = self._by_word(cells, distinct, learned, may_be_levels=not must)
        else:
            values = cells.array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            self.readings[cells.name] = Column(cells.name, "number")
        if np.isinf(values).any():
            position = int(np.isinf(values).argmax())
            raise _stray(cells, position, cells.text()[position].as_py(), 1, may_be_levels=False)
        if not (values % 1 > 0).any():
            self.readings[cells.name] = self.readings[cells.name].replace(whole=True)
        return np.where(np.isin(values, self._sentinels), np.nan, values) if self._sentinels else values

    def _are_all_words(self, cells: Cells) -> bool:
        first = cells.sample(1)[0]
        return first.isalpha() and not cell.is_missing(first, self._missing) and not _has_digits(cells)

    def _plain(self, name: str, text: Any, learned: Column | None) -> Floats | None:
        """The quick way, for bare numbers whose decimal mark is clear. Otherwise None."""
        has_points, has_commas = (bool(pc.any(pc.match_substring(text, mark)).as_py()) for mark in ".,")
        if has_points and has_commas:
            return None
        try:
            with_points = pc.replace_substring(text, ",", ".") if has_commas else text
            # A cast that fails goes through the whole column, and slowly.
            with_points[:20].cast(pa.float64())
            values = with_points.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return None
        earlier = self.readings.get(name) or Column(name, "number", decimal=self._decimal)  # type: ignore[arg-type]
        mark = "." if has_points else "," if has_commas else earlier.decimal
        if earlier.unit or earlier.decimal not in (None, mark):
            return None
        if earlier.decimal is None and mark is not None:
            marked = (word for word in text[:200].to_pylist() if word and mark in word)
            if all(map(_EITHER_MARK.fullmatch, marked)) and self._usual_mark(mark, learned) != mark:
                return None
        self.readings[name] = earlier.replace(decimal=mark)
        return values

    def _by_word(self, cells: Cells, distinct: Distinct, learned: Column | None, may_be_levels: bool) -> Floats:
        numerals = {word: number for word in distinct.words if (number := cell.numeral(word))}
        earlier = self.readings.get(cells.name)
        unit = _one_unit(cells, distinct, numerals, earlier)
        mark = self._decimal or (earlier and earlier.decimal) or self._mark(cells, distinct, numerals, learned)
        found = {
            word: number.values[mark or "."] for word, number in numerals.items() if (mark or ".") in number.values
        }
        if (strays := np.flatnonzero(~distinct.among({"", *found}))).size:
            word = distinct.words[distinct.codes[strays[0]]]
            raise _stray(cells, int(strays[0]), word, len(strays), may_be_levels)
        grouped = mark is not None and any(_OTHER_MARK[mark] in word for word in found)
        self.readings[cells.name] = Column(cells.name, "number", unit, mark, grouped)  # type: ignore[arg-type]
        if unit:
            self._notes.append(f"read {cells.name!r} without its {unit!r}")
        return np.array([found.get(word, np.nan) for word in distinct.words])[distinct.codes]

    def _mark(
        self, cells: Cells, distinct: Distinct, numerals: dict[str, Numeral], learned: Column | None
    ) -> str | None:
        """The decimal mark that the column shows, or else the one to assume. None if it makes no difference."""
        shown = Counter(mark for number in numerals.values() if len(number.values) == 1 for mark in number.values)
        if shown:
            return shown.most_common(1)[0][0]
        example = next((word for word, number in numerals.items() if len(set(number.values.values())) > 1), None)
        if example is None:
            return None
        written = "." if "." in example else ","
        mark = self._usual_mark(written, learned)
        if mark is None:
            raise ClearfisError(
                f"Column {cells.name!r} is ambiguous: {example!r} in {cells.place(_first(distinct, example))} could "
                "have a decimal mark or a thousands separator. Pass --decimal point or --decimal comma."
            )
        if mark != written and not self.marks:
            self._notes.append(f"read {written!r} in {example!r} as a thousands separator; --decimal says otherwise")
        return mark

    def _usual_mark(self, written: str, learned: Column | None) -> str | None:
        """The decimal mark for numbers like 1,250 or 1.250, whose one separator is `written`. None if unclear."""
        if self._delimiter is None and written == ".":
            return None if self.marks else "."
        if len(self.marks) == 1:
            return next(iter(self.marks))
        # Programs that separate by commas use the decimal point, and those that separate by semicolons mostly do not.
        is_point = self._delimiter == "," or (written == "." and self._delimiter != ";" and not self._has_both)
        by_custom = "." if is_point and not self.marks else None
        if learned is None:
            return by_custom
        if learned.grouped and learned.decimal != written:
            is_in_doubt = by_custom == written or (self._delimiter, written) == (";", ",") or self._has_both
            return None if is_in_doubt else learned.decimal
        if learned.whole:
            return by_custom if self._delimiter == "," else None
        if learned.decimal == written and not self._has_both:
            return written
        # This file has a separator that the model's did not, so it was saved in another way.
        return by_custom if written == "." or learned.decimal in (None, written) else None

    @property
    def _has_both(self) -> bool:
        """Whether the file's numbers have points and commas, so that one of the two must separate thousands."""
        return len(self._separators) == 2


def _is_numeric_type(kind: Any) -> bool:
    checks = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean, pa.types.is_null
    return any(check(kind) for check in checks)


def _has_digits(cells: Cells) -> bool:
    return any(re.search(r"[\d¼-¾⅐-⅞]", word or "") for word in cells.array.unique().to_pylist())


def _first(distinct: Distinct, word: str) -> int:
    return int(distinct.among({word}).argmax())


def _are_numbers(distinct: Distinct) -> bool:
    counts = {word: count for word, count in zip(distinct.words, distinct.counts, strict=True) if word}
    numerals = {word: number for word in counts if (number := cell.numeral(word))}
    if _are_codes(numerals, counts):
        return False
    # Bounds alone, such as "<18" and "≥65", name bands.
    meant = [word for word in counts if word in numerals or cell.is_raised(word) or (numerals and cell.is_bound(word))]
    share = sum(counts[word] for word in meant) / sum(counts.values())
    return share >= _MOST_CELLS or (share >= _SOME_CELLS and len(meant) >= _MANY_NUMBERS)


def _are_codes(numerals: dict[str, Numeral], counts: dict[str, int]) -> bool:
    """Whole numbers with letters that are no unit: "2 doors" and "4 wheels", "1st" and "2nd", or the seat "12A"."""
    endings = {number.unit for number in numerals.values() if number.unit.isalpha()}
    if not endings or any("." in word or "," in word for word in numerals):
        return False
    is_attached = not any(" " in word for word in numerals)
    if len(counts) < _MANY_NUMBERS and 2 * len(counts) <= sum(counts.values()):
        return is_attached or len(endings) > 1
    return is_attached and len(endings) > 3


def _one_unit(cells: Cells, distinct: Distinct, numerals: dict[str, Numeral], earlier: Column | None) -> str:
    """The unit that all the numbers share. Zero needs none."""
    examples = {n.unit: word for word, n in reversed(numerals.items()) if n.unit or any(n.values.values())}
    if len(examples) > 1 or (earlier and earlier.unit and examples.keys() - {earlier.unit}):
        shown = [f"{word!r} in {cells.place(_first(distinct, word))}" for word in list(examples.values())[:2]]
        above = f"numbers in {earlier.unit!r} and " if earlier and len(shown) == 1 else ""
        raise ClearfisError(
            f"Column {cells.name!r} mixes units: it has {above}{' and '.join(shown)}. Write all its numbers in one "
            "unit or, if they are names of levels, pass --category for the column."
        )
    return next(iter(examples), earlier.unit if earlier else "")


def _stray(cells: Cells, position: int, word: str, count: int, may_be_levels: bool) -> ClearfisError:
    if cell.is_bound(word):
        advice = "That is a bound. Write the number that it should count as, or leave it unknown with --missing."
    elif cell.is_raised(word):
        advice = "Write powers and fractions as plain numbers, such as 1e3 or 1.5, without marks for footnotes."
    elif cell.is_numeric(word):
        advice = "It is written unlike the others. Mend the cell, or check --decimal."
    elif position == 0 or is_summary_label(word):
        advice = (
            f"If that line holds no data, pass --skip {cells.lines[position]}. Otherwise mend the cell or, if it means "
            f"that the value is unknown, pass --missing {listing([word[:60]])}."
        )
    else:
        advice = f"Mend the cell or, if it means that the value is unknown, pass --missing {listing([word[:60]])}."
    others = f", and {count - 1:,} more cell(s) are no better" if count > 1 else ""
    levels = " If the column names levels, pass --category for it." if may_be_levels else ""
    return ClearfisError(
        f"Column {cells.name!r} holds numbers, but {cells.place(position)} has {word[:60]!r}{others}. {advice}{levels}"
    )
