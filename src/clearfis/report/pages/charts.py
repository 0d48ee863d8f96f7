"""The page's charts, as geometry in percent. The browser sets their text, so any script and any width will do."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator

from clearfis.arrays import Floats
from clearfis.digits import significant

N_COLOURS = 7


class Axis(NamedTuple):
    """`ticks` are values with their labels."""

    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    name: str = ""

    @classmethod
    def over(cls, values: Any, name: str = "", *, margin: float = 0.0, in_percent: bool = False) -> "Axis":
        finite = np.asarray(values, dtype=float)[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
        pad = margin * (high - low) if high - low > 1e-9 * abs(high) else abs(high) / 10 or 1.0
        low, high = low - pad, high + pad
        ticks = [
            t for t in MaxNLocator(5, steps=(1, 2, 5, 10), min_n_ticks=3).tick_values(low, high) if low <= t <= high
        ]
        labels = [f"{100 * tick:.6g}%" if in_percent else f"{significant(tick, 10) + 0.0:,.10g}" for tick in ticks]
        # Long labels would run into each other on a narrow chart.
        every = 2 if len(ticks) > 3 and sum(map(len, labels)) > 24 else 1
        return cls(low, high, list(zip(ticks, labels, strict=True))[::every], name)

    @classmethod
    def of_factors(cls, logs: Any, name: str = "", *, margin: float = 0.0) -> "Axis":
        """Over logarithms, with round factors as its ticks."""
        axis = cls.over(logs, name, margin=margin)
        low, high = np.exp(np.clip([axis.low, axis.high], -600, 600))
        locator = LogLocator(subs=(1, 2, 5) if high < 60 * low else (1,), numticks=6)
        factors = (locator if high > 4 * low else MaxNLocator(4, steps=(1, 2, 5, 10))).tick_values(low, high)
        return axis._replace(
            ticks=[(np.log(f), f"\N{MULTIPLICATION SIGN}{f:.6g}") for f in factors if low <= f <= high]
        )

    def place(self, values: Any) -> Floats:
        return np.round(100 * (np.asarray(values, dtype=float) - self.low) / (self.high - self.low), 2)


class Mark(NamedTuple):
    """An SVG path, drawn as a "line", "dots" or an "area". A `colour` of None is grey."""

    kind: str
    path: str
    colour: int | None
    name: str = ""
    opacity: float = 1.0


@dataclass
class Chart:
    """`description` is for a reader who cannot see it."""

    description: str
    x: Axis
    y: Axis
    marks: list[Mark] = field(default_factory=list)

    def _points(self, x: Any, y: Any) -> list[str | None]:
        pairs = zip(self.x.place(x).tolist(), (100 - self.y.place(y)).tolist(), strict=True)
        return [f"{a:.4g} {b:.4g}" if np.isfinite(a + b) else None for a, b in pairs]

    def line(self, x: Any, y: Any, colour: int | None = 0, name: str = "") -> "Chart":
        """It breaks where a value is missing."""
        points = self._points(x, y)
        steps = (
            "ML"[before is not None] + point for before, point in zip([None, *points], points, strict=False) if point
        )
        return self._with(Mark("line", "".join(steps), colour, name))

    def dots(self, x: Any, y: Any, colour: int | None = 0, name: str = "") -> "Chart":
        return self._with(Mark("dots", "".join(f"M{point}h0" for point in self._points(x, y) if point), colour, name))

    def area(
        self, x: Any, low: Any, high: Any, colour: int | None = 0, name: str = "", opacity: float = 0.2
    ) -> "Chart":
        outline = self._points(np.append(x, x[::-1]), np.append(low, high[::-1]))
        return self._with(Mark("area", f"M{'L'.join(filter(None, outline))}Z", colour, name, opacity))

    def _with(self, mark: Mark) -> "Chart":
        self.marks.append(mark if mark.colour is None else mark._replace(colour=mark.colour % N_COLOURS))
        return self
