from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from clearfis.cli import console


class Paper(StrEnum):
    XANFIS = "xanfis"
    ADONIS = "adonis"


def command(
    paper: Annotated[Paper, typer.Argument(help="Which paper.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the results. Run again to resume.")],
    quick: Annotated[bool, typer.Option("--quick", help="A small version that takes a minute or two.")] = False,
    data: Annotated[
        Path | None, typer.Option(envvar="CLEARFIS_DATA", help="A folder with uci/*.csv; else they are downloaded.")
    ] = None,
) -> None:
    """Rerun a paper's experiments, and write tables, figures and a summary."""
    from clearfis.studies import adonis, xanfis

    with console.working("Reproducing", log=True):
        summary = xanfis.reproduce(output, data, quick) if paper == Paper.XANFIS else adonis.reproduce(output, quick)
    print(summary, end="")
    console.note(f"Wrote summary.md, tables and figures to {output}.")
