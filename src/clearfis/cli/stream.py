import sys
from pathlib import Path
from typing import Annotated

import typer

from clearfis.cli import console, options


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
    from clearfis.system.measures import ACTIVE
    from clearfis.workflow.loading import load_forecaster
    from clearfis.workflow.streaming import stream_forecasts

    forecaster = load_forecaster(model)
    if fresh:
        forecaster.reset()
    sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)  # type: ignore[union-attr]
    for forecast, remark in stream_forecasts(forecaster, sys.stdin):
        if remark:
            console.note(remark)
        fields = [repr(forecast)]
        if details:
            fired = [str(rule + 1) for rule, strength in enumerate(forecaster.firing_) if strength > ACTIVE]
            fields += [f"{forecaster.noise_:.4g}", " ".join(fired)]
        print(*fields, sep="\t", flush=True)
    if output is not None:
        forecaster.save(output)
