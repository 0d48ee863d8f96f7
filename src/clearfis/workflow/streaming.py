"""A forecaster fed from lines of text."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple, TextIO

from clearfis.forecast import Forecaster

_LONGEST_LINE = 10_000


class StreamStep(NamedTuple):
    """The forecast of the next reading. `remark` says why a line was bridged, and is otherwise empty."""

    forecast: float
    remark: str = ""


def stream_forecasts(forecaster: Forecaster, file: TextIO) -> Iterator[StreamStep]:
    """Update the forecaster with each line of a text file as it comes, as `clearfis stream` does.

    A line holds a reading and then the values of any extra series. An empty or bad line is bridged.
    """
    for count, line in enumerate(_lines(file), start=1):
        yield _step(forecaster, line.strip(), count)


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        rest = line
        while len(rest) == _LONGEST_LINE and not rest.endswith("\n"):
            rest, line = file.readline(_LONGEST_LINE), "(too long)"
        yield line


def _step(forecaster: Forecaster, line: str, count: int) -> StreamStep:
    n_extra = len(forecaster.fitted_.extra)
    cells = re.split(r"\s*[,;\t]\s*|\s+", line)
    try:
        if len(cells) != 1 + n_extra:
            raise ValueError
        reading, *extra = (float(cell.strip('"').replace("\N{MINUS SIGN}", "-") or "nan") for cell in cells)
        return StreamStep(forecaster.update(reading, extra or None))
    except ValueError:
        wanted = f"{1 + n_extra} finite numbers" if n_extra else "one finite number, with a decimal point,"
        remark = f"Line {count}: expected {wanted} but got {line[:40]!r}; bridged." if line else ""
        return StreamStep(forecaster.update(None, [math.nan] * n_extra or None), remark)
