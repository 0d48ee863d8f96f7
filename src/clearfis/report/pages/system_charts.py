"""The charts on a system's page: its terms and its errors."""

from typing import Any

import numpy as np

from clearfis.arrays import Floats
from clearfis.report.pages.charts import N_COLOURS, Axis, Chart
from clearfis.system import FuzzySystem, NumericInput
from clearfis.system.variables import Output
from clearfis.text.rules.conclusions import units

_TERM_POINTS, _BINS, _MOST_DOTS = 161, 24, 3000


def named(system: FuzzySystem, name: str) -> str:
    return f"{name} ({unit})" if (unit := units(system).get(name)) else name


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
