"""The charts on a system's page: what each input does, its terms, and the errors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import percent, rounded
from clearfis.report.pages.charts import N_COLOURS, Axis, Chart
from clearfis.seek.grid import grid_of
from clearfis.system import CategoricalInput, FuzzySystem, NumericInput
from clearfis.system.explain import importance
from clearfis.system.inference import probabilities
from clearfis.system.variables import Output
from clearfis.text.results import summary
from clearfis.text.rules.conclusions import units

_CURVE_POINTS, _TERM_POINTS, _BINS = 61, 161, 24
_MOST_LEVELS, _MOST_DOTS = 8, 3000


class Level(NamedTuple):
    """A category's level, with its prediction as a place from 0 to 100 and as text."""

    name: str
    place: float
    text: str


class Card(NamedTuple):
    """`share` is the input's part of the importance of all. A category has `levels`, and a number has `charts`."""

    name: str
    share: float
    sentence: str
    charts: list[Chart]
    levels: list[Level]


def named(system: FuzzySystem, name: str) -> str:
    return f"{name} ({unit})" if (unit := units(system).get(name)) else name


def cards(system: FuzzySystem, ranking: dict[str, float], most: int) -> list[Card]:
    """All share their scale, so that a weak input looks weak."""
    values = {name: _sweep(system, name) for name in list(ranking)[:most]}
    curves = {name: _predictions(system, importance.response(system, name, x)) for name, x in values.items()}
    if not curves:
        return []
    every = np.vstack(list(curves.values()))
    if system.classes is None:
        panels = [
            (Axis.over(every[:, n], named(system, o.name), margin=0.06), [n]) for n, o in enumerate(system.outputs)
        ]
    else:
        moving = np.sort(np.argsort(-np.ptp(every, axis=0))[:N_COLOURS]).tolist()
        shown = moving if len(system.classes.labels) > 2 else [1]
        name = "chance" if len(shown) > 1 else f"chance of {system.classes.labels[1]}"
        panels = [(Axis.over(np.append(every[:, shown], 0.0), name, margin=0.03, in_percent=True), shown)]
    total = sum(ranking.values()) or 1.0
    return [_card(system, name, ranking[name] / total, values[name], curves[name], panels) for name in values]


def _sweep(system: FuzzySystem, name: str) -> Floats:
    variable = system.input(name)
    if isinstance(variable, CategoricalInput):
        codes, shares = importance.points_of(system, name)
        is_level = codes < len(variable.levels)
        return np.sort(codes[is_level][np.argsort(-shares[is_level], kind="stable")[:_MOST_LEVELS]])
    grid = grid_of(system, variable)
    quantiles = importance.points_of(system, name)[0]
    places = np.append(np.linspace(grid.low, grid.high, _CURVE_POINTS), quantiles[~np.isnan(quantiles)])
    return np.unique([grid.nearest(place) for place in places])


def _predictions(system: FuzzySystem, totals: Floats) -> Floats:
    if system.classes is not None:
        return probabilities(system.classes, totals)
    return np.exp(totals) if system.multiplies else totals


def _card(
    system: FuzzySystem, name: str, share: float, x: Floats, curves: Floats, panels: Sequence[tuple[Axis, list[int]]]
) -> Card:
    variable, sentence = system.input(name), summary.influence_sentence(system, name)
    if isinstance(variable, CategoricalInput):
        options = [(axis, column) for axis, columns in panels for column in columns]
        axis, column = max(options, key=lambda option: np.ptp(option[0].place(curves[:, option[1]])))
        levels = [
            Level(variable.levels[int(code)], float(axis.place(value)), _level_text(system, axis, value))
            for code, value in zip(x, curves[:, column], strict=True)
            if np.isfinite(value)
        ]
        return Card(name, share, sentence, [], levels)
    charts, across = [], Axis.over(x, units(system).get(name, ""))
    if len(x) == 2:
        across = Axis.over(x, margin=0.3)._replace(ticks=[(value, f"{value:g}") for value in x])
    for axis, columns in panels:
        chart = Chart(f"{axis.name} against {name}", across, axis)
        for colour, column in enumerate(columns):
            label = str(system.classes.labels[column]) if system.classes and len(columns) > 1 else ""
            (chart.dots if len(x) == 2 else chart.line)(x, curves[:, column], colour, label)
        charts.append(chart)
    return Card(name, share, sentence, charts, [])


def _level_text(system: FuzzySystem, axis: Axis, value: float) -> str:
    return percent(value) if system.classes else f"{rounded(value, (axis.high - axis.low) / 50):,.10g}"


def terms_chart(system: FuzzySystem, variable: NumericInput | Output, values: Floats | None = None) -> Chart:
    """The terms, over the histogram of any `values`."""
    corners = [place for term in variable.terms for place in term.shape.landmarks]
    beside = np.add.outer(corners, np.array([-1e-9, 0, 1e-9]) * np.ptp(variable.range)).ravel()
    x = np.unique(np.clip(np.append(np.linspace(*variable.range, _TERM_POINTS), beside), *variable.range))
    matches = Axis(0.0, 1.04, [(0, "0"), (0.5, "0.5"), (1, "1")], "match")
    chart = Chart(f"The terms of {variable.name}", Axis.over(x, named(system, variable.name)), matches)
    if values is not None and np.ptp(variable.range):
        counts, edges = np.histogram(values[~np.isnan(values)], 30, variable.range)
        heights = np.repeat(0.9 * counts / max(counts.max(), 1), 2)
        chart.area(np.repeat(edges, 2)[1:-1], 0 * heights, heights, None, "rows")
    for colour, term in enumerate(variable.terms):
        chart.line(x, term.shape.membership(x), colour, term.label if len(variable.terms) <= N_COLOURS else "")
    return chart


def errors_chart(actual: Any, predicted: Any, name: str, show_rows: bool) -> Chart:
    """Unless single rows are asked for, counts on a coarse grid stand in for them."""
    pairs = np.array([actual, predicted], dtype=float)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    across = Axis.over(pairs.ravel(), f"actual {name}")
    ends = np.array([across.low, across.high])
    chart = Chart(f"Predicted against actual {name}", across, across._replace(name=f"predicted {name}"))
    if show_rows:
        every = pairs.shape[1] // _MOST_DOTS + 1
        chart.dots(pairs[0, ::every], pairs[1, ::every], name="rows")
    else:
        counts, edges, _ = np.histogram2d(pairs[0], pairs[1], _BINS, [ends, ends])
        for i, j in np.argwhere(counts):
            shade = round(0.12 + 0.88 * np.sqrt(counts[i, j] / counts.max()), 2)
            label = "rows: the darker, the more" if not chart.marks else ""
            chart.area(edges[i : i + 2], edges[[j, j]], edges[[j + 1, j + 1]], 0, label, shade)
    return chart.line(ends, ends, 1, "no error")
