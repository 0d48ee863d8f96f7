"""A card for each input: the model's own curve where it has one, and otherwise what the input does on average."""

from math import exp
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import percent, roughly, rounded, signed, significant
from clearfis.report.pages.charts import N_COLOURS, Axis, Chart
from clearfis.seek.grid import grid_of
from clearfis.system import CategoricalInput, FuzzySystem, NumericInput
from clearfis.system.explain import importance, parts
from clearfis.system.explain.parts import Cell, Part
from clearfis.system.inference import probabilities
from clearfis.text.layout import in_words
from clearfis.text.results import summary
from clearfis.text.rules import curves, listing
from clearfis.text.rules.conclusions import class_names, effect_names, in_factors, units

# No learned model has more curves than this.
MOST_CARDS = 24
_POINTS, _BINS = 61, 24
# The rows are drawn up to this share of a chart's height.
_ROWS_HEIGHT = 0.3


class Bar(NamedTuple):
    """Places from 0 to 100: of a value, of the ends of its range, and of no effect."""

    value: float
    low: float
    high: float
    origin: float | None = None


class Row(NamedTuple):
    """A term or a level. Under each of its `figures` may stand a smaller one."""

    name: str
    figures: list[tuple[str, str]]
    bar: Bar | None = None
    is_typical: bool = False


class Card(NamedTuple):
    """`share` is the input's part of the importance of all. `header` is over the `rows` and their figures."""

    name: str
    share: float
    remark: str
    sentence: str
    chart: Chart | None
    header: list[str]
    rows: list[Row]


def cards(system: FuzzySystem) -> tuple[list[Card], list[str]]:
    """For a system with one output, or a classifier: the cards in order, and the inputs that there is no room for."""
    ranking = importance.ranking(system)
    curve_of = {curve.input.name: curve for curve in listing.learned_curves(system) if curve.input}
    spoken_of = {c.input for rule in system.rules if any(rule.conclusions) for c in rule.conditions}
    names = [name for name in ranking if name in spoken_of or system.has_slopes]
    result, total = [], sum(ranking.values()) or 1.0
    for name in names[:MOST_CARDS]:
        title, sentence = curves.title(system, system.input(name)), summary.influence_sentence(system, name)
        card = Card(title, ranking[name] / total, "", sentence, None, [], [])
        has_curve = name in curve_of and any(cell.effects.any() for cell in parts.cells(system, curve_of[name]))
        result.append(_of_curve(system, curve_of[name], card) if has_curve else _of_response(system, name, card))
    return result, names[MOST_CARDS:]


def _of_curve(system: FuzzySystem, curve: Part, card: Card) -> Card:
    variable, cells, as_factors = curve.input, parts.cells(system, curve), in_factors(system)
    assert variable is not None
    names, typical = _effect_names(system), parts.typical(cells)
    effects = np.array([cell.effects for cell in cells])
    ranges = np.array([[curves.effect_range(system, cell, n) for n in range(len(names))] for cell in cells])
    ranges = (
        np.where(np.isnan(ranges), effects[..., None], ranges) if len(names) == 1 else effects[..., None][..., [0, 0]]
    )
    title = f"{'factor on' if as_factors else 'effect on'} {names[0] if len(names) == 1 else 'the odds'}"
    axis = (Axis.of_factors if as_factors else Axis.over)(np.append(ranges, 0.0), title, margin=0.06)
    is_category = isinstance(variable, CategoricalInput)
    has_steps = is_category and len(names) == 1 and len(cells) > 2
    rows = []
    for n, (cell, own, ends) in enumerate(zip(cells, effects, ranges, strict=True)):
        figures = [
            (curves.effect_text(v, as_factors), _range_text(e, as_factors)) for v, e in zip(own, ends, strict=True)
        ]
        figures += [(_step_text(own[0] - effects[n - 1, 0], as_factors) if n else "", "")] * has_steps
        bar = Bar(*axis.place([own[0], *ends[0], 0.0]).tolist()) if is_category and len(names) == 1 else None
        share = "" if np.isnan(cell.share) else percent(cell.share).replace("under ", "<")
        rows.append(Row(_cell_name(system, curve, cell), [*figures, (share, "")], bar, cell is typical))
    header = ["", *(names if len(names) > 1 else ["factor" if as_factors else "effect"]), *["step"] * has_steps, "rows"]
    others = [
        str(count)
        for count, rule in enumerate(system.rules, start=1)
        if count - 1 not in curve.rules
        and any(c.input == variable.name for c in rule.conditions)
        and any(rule.conclusions)
    ]
    also = f" It also acts in {'rules' if others[1:] else 'rule'} {in_words(others)}." if others else ""
    chart = _curve_chart(system, variable, cells, ranges, axis) if isinstance(variable, NumericInput) else None
    remark = curves.remark(system, curve)
    return card._replace(remark=remark, sentence=card.sentence + also, chart=chart, header=header, rows=rows)


def _effect_names(system: FuzzySystem) -> list[str]:
    return class_names(system.classes) if system.classes and system.outputs[1:] else effect_names(system)


def _cell_name(system: FuzzySystem, curve: Part, cell: Cell) -> str:
    variable = curve.input
    assert variable is not None
    head = curves.head(variable, cell)
    if cell.term is None or isinstance(variable, CategoricalInput):
        return head
    label = variable.terms[cell.term].label
    return label if head in label.split() else f"{head} ({label})"


def _range_text(ends: Floats, as_factors: bool) -> str:
    if ends[0] == ends[1]:
        return ""
    return " to ".join(roughly(exp(end), 3) if as_factors else f"{significant(end, 3):,.12g}" for end in ends)


def _step_text(rise: float, as_factors: bool) -> str:
    return f"{float(roughly(100 * np.expm1(rise))):+,.12g}%" if as_factors else signed(significant(rise, 12))


def _curve_chart(system: FuzzySystem, variable: NumericInput, cells: list[Cell], ranges: Floats, axis: Axis) -> Chart:
    """It reaches a little past the outer peaks, where it is level, and no further than the rows do."""
    known = [n for n, cell in enumerate(cells) if cell.term is not None]
    peaks = np.array([cells[n].place for n in known])
    ends = np.clip([peaks[0] - np.ptp(peaks) / 8, peaks[-1] + np.ptp(peaks) / 8], *variable.range)
    x = np.array([min(ends[0], peaks[0]), *peaks, max(ends[1], peaks[-1])])
    chart, held = _over_the_rows(system, variable, x, axis), [known[0], *known, known[-1]]
    effects, names = np.array([cell.effects for cell in cells]), _effect_names(system)
    if len(names) == 1 and np.ptp(ranges, axis=2).any():
        chart.area(x, ranges[held, 0, 0], ranges[held, 0, 1], 0)
    for colour, column in enumerate(_moving_most(effects)):
        chart.line(x, effects[held, column], colour, names[column] * (len(names) > 1))
        chart.dots(peaks, effects[known, column], colour)
    return chart


def _moving_most(values: Floats) -> list[int]:
    """As many of the columns as there are colours."""
    return np.sort(np.argsort(-np.ptp(np.nan_to_num(values), axis=0), kind="stable")[:N_COLOURS]).tolist()


def _over_the_rows(system: FuzzySystem, variable: NumericInput, x: Floats, axis: Axis) -> Chart:
    """An empty chart, with the training rows along its foot."""
    across = Axis.over(x, units(system).get(variable.name, ""))
    if len(np.unique(x)) == 2:
        across = Axis.over(x, margin=0.3)._replace(ticks=[(value, f"{value:g}") for value in np.unique(x)])
    chart, seen = Chart(f"{axis.name} against {variable.name}", across, axis), system.distribution_of.get(variable.name)
    if seen is not None and len(seen.values) > 2:
        edges, shares = np.linspace(x.min(), x.max(), _BINS + 1), np.array(seen.shares)
        counts = np.diff(np.interp(edges, seen.values, np.cumsum(shares) - shares / 2))
        heights = np.repeat(counts / (counts.max() or 1.0), 2) * _ROWS_HEIGHT * (axis.high - axis.low)
        chart.area(np.repeat(edges, 2)[1:-1], axis.low + 0 * heights, axis.low + heights, None)
    return chart


def _of_response(system: FuzzySystem, name: str, card: Card) -> Card:
    variable, x = system.input(name), _sweep(system, name)
    totals, classes = importance.response(system, name, x), system.classes
    values = probabilities(classes, totals) if classes else np.exp(totals) if system.multiplies else totals
    if not np.isfinite(values).any():
        return card
    names = [f"chance of {label}" for label in classes.labels] if classes else [system.target]
    if classes and len(names) == 2:
        names, values = names[1:], values[:, 1:]
    title = names[0] if len(names) == 1 else "chance"
    axis = Axis.over(np.append(values, [0.0] * bool(classes)), title, margin=0.06, in_percent=bool(classes))
    card = card._replace(remark="the prediction, averaged over the other inputs")
    if isinstance(variable, CategoricalInput):
        step = min(axis.high - axis.low, np.nanmin(np.abs(values)) or np.inf) / 50
        rows = [
            Row(
                variable.level_at(code),
                [(_value_text(value, step, bool(classes)), "") for value in own],
                Bar(*axis.place(own[[0, 0, 0]]).tolist()) if len(names) == 1 and np.isfinite(own[0]) else None,
            )
            for code, own in zip(x, values, strict=True)
        ]
        return card._replace(header=["", *names], rows=rows)
    chart = _over_the_rows(system, variable, x, axis)
    for colour, column in enumerate(_moving_most(values)):
        (chart.dots if len(x) == 2 else chart.line)(x, values[:, column], colour, names[column] * (len(names) > 1))
    return card._replace(chart=chart)


def _value_text(value: float, step: float, is_chance: bool) -> str:
    return "no answer" if np.isnan(value) else percent(value) if is_chance else f"{rounded(value, step):,.10g}"


def _sweep(system: FuzzySystem, name: str) -> Floats:
    variable = system.input(name)
    if isinstance(variable, CategoricalInput):
        return np.arange(float(len(variable.levels)))
    grid, quantiles = grid_of(system, variable), importance.points_of(system, name)[0]
    places = np.append(np.linspace(grid.low, grid.high, _POINTS), quantiles[~np.isnan(quantiles)])
    return np.unique([grid.nearest(place) for place in places])
