"""A forecaster fed from lines of text."""

import math
import warnings
from collections.abc import Iterator
from typing import NamedTuple, TextIO

from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.forecast import Forecaster
from clearfis.tables.lines import LineReader

_LONGEST_LINE = 10_000


class StreamStep(NamedTuple):
    """The forecast of the next reading. `remark` says why a line was bridged, and is otherwise empty."""

    forecast: float
    remark: str = ""


def stream_forecasts(forecaster: Forecaster, file: TextIO) -> Iterator[StreamStep]:
    """Update the forecaster with each line of a text file as it comes, as `clearfis stream` does.

    A line holds a reading and then the values of any extra series, written as in the forecaster's own file. An empty or
    bad line is bridged, and a header or a comment is skipped.
    """
    fitted = forecaster.fitted_
    reader = LineReader([fitted.name, *fitted.extra], fitted.schema)
    for count, line in enumerate(_lines(file), start=1):
        if line.startswith("# ") or (not line[:1].isdecimal() and reader.take_header(line.strip())):
            warnings.warn(f"line {count} is a header or a comment, and no reading.", ClearfisWarning, stacklevel=2)
        else:
            yield _step(forecaster, reader, line.strip(" \r\n") if fitted.extra else line.strip(), count)


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        rest = line
        while len(rest) == _LONGEST_LINE and not rest.endswith("\n"):
            rest, line = file.readline(_LONGEST_LINE), "(too long)"
        yield line


def _step(forecaster: Forecaster, reader: LineReader, line: str, count: int) -> StreamStep:
    remark = ""
    if line:
        try:
            reading, *extra = reader.values(line)
            return StreamStep(forecaster.update(reading, extra or None))
        except ClearfisError as error:
            remark = f"Line {count}: {str(error).rstrip('.')} but got {line[:40]!r}; bridged."
    return StreamStep(forecaster.update(None, [math.nan] * len(forecaster.fitted_.extra) or None), remark)
