"""The sheets of a workbook that hold a model's numbers, and where each of those is."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from openpyxl.chart import BarChart, Reference, ScatterChart, Series
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.drawing.line import LineProperties
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from clearfis.digits import significant
from clearfis.exchange.office.lookups import Lookup
from clearfis.system import CategoricalInput
from clearfis.tables.formats.writer import as_text

BOLD, HEADER = Font(name="Calibri", bold=True), PatternFill("solid", fgColor="DDE6EF")
_RIGHT = Alignment(horizontal="right")
_CHART_ROWS, _COLOURS = 14, ("1F6FB2", "D2591B", "1B9E91", "6A51A3", "C79000", "B0396B", "5F8218")


class Live(str):
    """A formula. Any other string is a user's text, and is never run."""


class Cells(NamedTuple):
    """Where a lookup is: the column of its places, each column of its values, and the cells for a missing number."""

    size: int
    places: str
    values: list[str]
    missing: list[str]


class Sheet:
    """A sheet that is filled from the top down."""

    def __init__(self, book: Any, title: str, widths: Sequence[float]) -> None:
        self.own, self.row = book.create_sheet(title), 0
        for column, width in enumerate(widths, start=1):
            self.own.column_dimensions[get_column_letter(column)].width = width
        self.own.page_setup.fitToHeight, self.own.sheet_properties.pageSetUpPr.fitToPage = 0, True

    def write(self, values: Sequence[Any], is_heading: bool = False, is_header: bool = False) -> int:
        """The number of the row that now holds these."""
        self.row += 1
        for column, value in enumerate(values, start=1):
            cell = self.own.cell(self.row, column, f"={value}" if isinstance(value, Live) else None)
            if isinstance(value, str) and not isinstance(value, Live):
                as_text(cell, value)
            elif not isinstance(value, Live):
                cell.value = value
            if is_heading or is_header:
                cell.font = BOLD
            if is_header:
                cell.fill = HEADER
            if column > 1 and not is_heading and not isinstance(value, Live):
                cell.alignment = _RIGHT
        return self.row

    def at(self, column: int, first: int, last: int | None = None) -> str:
        start, letter = f"{self.own.title}!", get_column_letter(column)
        return f"{start}${letter}${first}" + ("" if last is None else f":${letter}${last}")

    def table(
        self, lookup: Lookup, order: Sequence[int], labels: Sequence[str], headings: Sequence[str], as_factors: bool
    ) -> Cells:
        """A row for each place, in this `order`: its label, the place, and its values. A missing number comes last."""
        variable, is_category = lookup.input, isinstance(lookup.input, CategoricalInput)
        first = 1 + self.write(["group" if is_category else "term", variable.name, *headings], is_header=True)

        def shown(values: Any) -> list[float]:
            # The last digits of a factor come only from its logarithm.
            return [significant(value, 14) for value in (np.exp(values) if as_factors else values)]

        for n in order:
            place = variable.level_at(n) if isinstance(variable, CategoricalInput) else float(lookup.places[n])
            self.write([labels[n], place, *shown(lookup.values[n])])
        last, columns, missing = self.row, range(3, 3 + len(headings)), ["NA()"] * len(headings)
        if not is_category and lookup.missing is not None:
            row = self.write(["missing", None, *shown(lookup.missing)])
            missing = [self.at(column, row) for column in columns]
        return Cells(len(order), self.at(2, first, last), [self.at(column, first, last) for column in columns], missing)

    def chart(self, header: int, size: int, n_columns: int, is_category: bool, as_factors: bool) -> None:
        """Of the table under this header, to its right. It has no title, which could not be kept as text."""
        places = Reference(self.own, 2, header + 1, 2, header + size)
        chart = BarChart() if is_category else ScatterChart(scatterStyle="lineMarker")
        for n in range(n_columns):
            values, colour = Reference(self.own, 3 + n, header, 3 + n, header + size), _COLOURS[n % len(_COLOURS)]
            series = Series(values, None if is_category else places, title_from_data=True)
            series.graphicalProperties.line.solidFill = colour
            if is_category:
                series.graphicalProperties.solidFill, series.invertIfNegative = colour, False
            else:
                series.smooth, series.marker.symbol = False, "circle"
                series.marker.graphicalProperties.solidFill = colour
            chart.series.append(series)
        if is_category:
            chart.set_categories(places)
        elif as_factors:
            # Between two peaks, factors run straight on this scale.
            chart.y_axis.scaling.logBase = 2
        chart.y_axis.majorGridlines.spPr = GraphicalProperties(ln=LineProperties(solidFill="DDE2E7"))
        chart.x_axis.delete = chart.y_axis.delete = chart.varyColors = False
        chart.x_axis.majorGridlines, chart.x_axis.tickLblPos, chart.y_axis.tickLblPos = None, "low", "low"
        chart.legend, chart.height, chart.width = chart.legend if n_columns > 1 else None, 6.5, 13
        self.own.add_chart(chart, f"{get_column_letter(4 + n_columns)}{header}")
        self.row = max(self.row, header + _CHART_ROWS)
