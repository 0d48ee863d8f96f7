from __future__ import annotations

import math
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clearfis.cli import console, options
from clearfis.errors import ClearfisError

if TYPE_CHECKING:
    from clearfis.forecast import Forecaster

_LONGEST_LINE = 10_000


def command(
    model: Annotated[Path, typer.Argument(help="A forecaster saved by `clearfis forecast -o`.")],
    fresh: Annotated[bool, typer.Option("--fresh", help="Start cold, not where the saved series ended.")] = False,
    details: Annotated[bool, typer.Option("--details", help="Add the noise and the rules that fired.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the forecaster at the end.")] = None,
) -> None:
    """Read one reading a line from standard input, and write the forecast of the next.

    Values of extra series follow the reading on its line. An empty or bad line is bridged.
    """
    options.check_outputs([output], [model])
    from clearfis.loading import load
    from clearfis.system import FuzzySystem
    from clearfis.system.measures import ACTIVE

    forecaster = load(model)
    if isinstance(forecaster, FuzzySystem):
        raise ClearfisError(f"{model} predicts rows of a table. Make a forecaster with: clearfis forecast -o")
    if fresh:
        forecaster.reset()
    sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)  # type: ignore[union-attr]
    for count, line in enumerate(iter(lambda: sys.stdin.readline(_LONGEST_LINE), ""), start=1):
        rest = line
        while len(rest) == _LONGEST_LINE and not rest.endswith("\n"):
            rest, line = sys.stdin.readline(_LONGEST_LINE), "(too long)"
        fields = [repr(_advance(forecaster, line.strip(), count))]
        if details:
            fired = [str(rule + 1) for rule, strength in enumerate(forecaster.firing_) if strength > ACTIVE]
            fields += [f"{forecaster.noise_:.4g}", " ".join(fired)]
        print(*fields, sep="\t", flush=True)
    if output is not None:
        forecaster.save(output)


def _advance(forecaster: Forecaster, line: str, count: int) -> float:
    n_extra = len(forecaster.fitted_.extra)
    cells = re.split(r"\s*[,;\t]\s*|\s+", line)
    try:
        if len(cells) != 1 + n_extra:
            raise ValueError
        reading, *extra = (float(cell.strip('"').replace("\N{MINUS SIGN}", "-") or "nan") for cell in cells)
        return forecaster.update(reading, extra or None)
    except ValueError:
        if line:
            wanted = f"{1 + n_extra} finite numbers" if n_extra else "one finite number, with a decimal point,"
            console.note(f"Line {count}: expected {wanted} but got {line[:40]!r}; bridged.")
        return forecaster.update(None, [math.nan] * n_extra or None)
