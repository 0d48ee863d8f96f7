from pathlib import Path
from typing import Annotated

import typer

from clearfis.cli import console, options


def command(
    model: options.Model,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write: .fis, .fll, .onnx, .c or .json.")],
) -> None:
    """Write a model for MATLAB, FuzzyLite, ONNX or C."""
    options.check_outputs([output], [model])
    from clearfis.exchange import export
    from clearfis.workflow.loading import load

    export(load(model), output)
    console.note(f"Wrote {output}.")
    if output.suffix.lower() in (".fis", ".fll"):
        scope = " and for values inside each input's Range" * (output.suffix.lower() == ".fis")
        console.note(f"Note: in other programs it holds for rows with no missing value{scope}.")
