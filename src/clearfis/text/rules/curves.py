"""A curve as a small table: in print, and as a data frame."""

import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from clearfis.digits import factor, number, signed, significant
from clearfis.errors import ClearfisError
from clearfis.system import CategoricalInput, FuzzySystem, NumericInput
from clearfis.system.explain import parts
from clearfis.system.explain.parts import Cell, Part
from clearfis.system.variables import Input
from clearfis.text.layout import WIDTH, in_words
from clearfis.text.rules.conclusions import effect_names, in_factors, trust, units

_MOST_NAME, _MOST_CELL = 26, 22
_GAP = "   "


def remark(system: FuzzySystem, curve: Part) -> str:
    """How far to trust the curve, and which inputs it stands for."""
    shares = [share for position in curve.rules if (share := system.rules[position].recurrence) is not None]
    twins = curve.input.stands_for if isinstance(curve.input, NumericInput) else ()
    locked = any(system.rules[position].locked for position in curve.rules)
    edited = any(system.rules[position].edited for position in curve.rules)
    said = [trust(min(shares)) if shares else "", f"stands for {in_words(twins)}" if twins else ""]
    said += ["edited" * edited, "locked" * locked]
    return "; ".join(filter(None, said))


def title(system: FuzzySystem, variable: Input) -> str:
    unit = units(system).get(variable.name)
    return f"{variable.name} ({unit})" if unit else variable.name


def tables(system: FuzzySystem, curves: Sequence[Part]) -> str:
    names = effect_names(system) if len(system.outputs) > 1 else [""]
    titles = [title(system, curve.input) for curve in curves if curve.input]
    margin = max(len(own) for own in [*(f"  {name}" for name in names), *titles, ""] if len(own) <= _MOST_NAME)
    return "\n\n".join("\n".join(_table(system, curve, names, margin)) for curve in curves)


def _table(system: FuzzySystem, curve: Part, names: list[str], margin: int) -> list[str]:
    variable, cells = curve.input, parts.cells(system, curve)
    assert variable is not None
    typical, as_factors = parts.typical(cells), in_factors(system)
    heads = [f"[{head(variable, cell)}]" if cell is typical else head(variable, cell) for cell in cells]
    effects = [[effect_text(value, as_factors) for value in cell.effects] for cell in cells]
    name, note = title(system, variable), f"({text})" if (text := remark(system, curve)) else ""
    if max(map(len, heads)) > _MOST_CELL and len(names) == 1:
        return [f"{name.ljust(margin)}{_GAP}{note}".rstrip(), *_as_list(heads, [own[0] for own in effects], margin)]
    labels = ["" if cell.term is None else variable.terms[cell.term].label for cell in cells]
    are_peaks = (not label or number(cell.place) in label.split() for label, cell in zip(labels, cells, strict=True))
    has_words = isinstance(variable, NumericInput) and not all(are_peaks)
    columns = [[*[label][:has_words], top, *own] for label, top, own in zip(labels, heads, effects, strict=True)]
    left = [name if len(name) <= margin else "", *[""] * has_words, *(f"  {own}" for own in names)]
    lines = [name] * (len(name) > margin) + _as_grid(columns, left, margin)
    if len(lines[0]) + len(_GAP + note) <= WIDTH:
        return [f"{lines[0]}{_GAP}{note}".rstrip(), *lines[1:]]
    return lines + textwrap.wrap(note, WIDTH, initial_indent=" " * (margin + 3), subsequent_indent=" " * (margin + 3))


def _as_grid(columns: list[list[str]], left: list[str], margin: int) -> list[str]:
    """As many columns side by side as fit, and the rest below them."""
    margin = max(margin, *map(len, left))
    widths, starts = [max(map(len, column)) + len(_GAP) for column in columns], [0]
    for index in range(1, len(columns)):
        if margin + sum(widths[starts[-1] : index + 1]) > WIDTH:
            starts.append(index)
    lines = []
    for start, end in pairwise([*starts, len(columns)]):
        for row, name in enumerate(left):
            cells = (
                column[row].rjust(width) for column, width in zip(columns[start:end], widths[start:end], strict=True)
            )
            lines.append((name if row or not start else "").ljust(margin) + "".join(cells).rstrip())
    return lines


def _as_list(heads: list[str], effects: list[str], margin: int) -> list[str]:
    """A line for each group, where the groups are too long to stand side by side."""
    width = max(margin, max(map(len, effects)) + 2)
    indent = " " * (width + len(_GAP))
    return [
        textwrap.fill(
            text,
            WIDTH,
            initial_indent=effect.rjust(width) + _GAP,
            subsequent_indent=indent,
            break_on_hyphens=False,
            break_long_words=False,
        )
        for text, effect in zip(heads, effects, strict=True)
    ]


def head(variable: Input, cell: Cell) -> str:
    if cell.term is None:
        return "missing"
    return (
        ", ".join(variable.terms[cell.term].shape.levels)
        if isinstance(variable, CategoricalInput)
        else number(cell.place)
    )


def effect_text(value: float, as_factor: bool) -> str:
    # Several rules may add up in one cell, and their sum must not show the last bits.
    return f"x{factor(value)}" if as_factor else signed(significant(value, 14)) if value else "0"


def frame(system: FuzzySystem, name: str) -> Any:
    """See `FuzzySystem.effects`."""
    import pandas as pd

    variable = system.input(name)
    curve = next((part for part in parts.parts(system) if part.input is variable), None)
    if curve is None:
        cause = (
            "no rule uses it" if variable not in system.used_inputs else "its rules do not add up on one set of terms"
        )
        raise ClearfisError(f"{name!r} has no curve, since {cause}.")
    cells = parts.cells(system, curve)
    columns: dict[str, Any] = {"peak": [cell.place for cell in cells]}
    if isinstance(variable, CategoricalInput):
        columns = {"levels": [variable.terms[cell.term or 0].shape.levels for cell in cells]}
    outputs = system.classes.labels if system.classes else [output.name for output in system.outputs]
    for index in range(len(system.outputs)):
        values = np.array([[cell.effects[index], *effect_range(system, cell, index)] for cell in cells])
        values = np.vectorize(significant)(np.exp(values) if in_factors(system) else values, 13)
        suffix = f"_{outputs[index]}" if len(system.outputs) > 1 else ""
        columns |= {own + suffix: column for own, column in zip(("effect", "low", "high"), values.T, strict=True)}
    labels = ["missing" if cell.term is None else variable.terms[cell.term].label for cell in cells]
    return pd.DataFrame(columns | {"share": [cell.share for cell in cells]}, pd.Index(labels, name=name))


def effect_range(system: FuzzySystem, cell: Cell, output: int) -> tuple[float, float]:
    """The typical term has no effect by definition. The range of a sum of several rules is not known."""
    ranges = [system.rules[position].effect_ranges for position in cell.rules]
    if not ranges:
        return 0.0, 0.0
    return ranges[0][output] if len(ranges) == 1 and ranges[0] else (np.nan, np.nan)
