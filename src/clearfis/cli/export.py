from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from clearfis.cli import console, options


class Precision(StrEnum):
    SINGLE = "single"
    DOUBLE = "double"


def command(
    model: options.Model,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .sql, .xlsx, .c, .onnx, .fis, .fll, .fcl or .json.")
    ],
    precision: Annotated[Precision, typer.Option(help="The numbers in a .c file.")] = Precision.DOUBLE,
    table: Annotated[str | None, typer.Option(help="The table that a .sql query reads. By default it is data.")] = None,
    points: Annotated[bool, typer.Option("--points", help="Write a two-class model as a scorecard.")] = False,
) -> None:
    """Write a model for a database, a spreadsheet, C, ONNX, MATLAB, FuzzyLite or FCL."""
    options.check_outputs([output], [model])
    from clearfis.exchange import export
    from clearfis.workflow.loading import load_one, load_system

    export(load_system(model).points() if points else load_one(model), output, precision=precision.value, table=table)
    console.note(f"Wrote {output}.")
    if output.suffix.lower() in (".fis", ".fll", ".fcl"):
        scope = " and for values inside each input's Range" if output.suffix.lower() == ".fis" else ""
        console.note(f"Note: in other programs it holds for rows with no missing value{scope}.")
