from pathlib import Path
from typing import Annotated

import typer


def command(model: Annotated[Path, typer.Argument(help="A model: .json, .fis or .fll.")]) -> None:
    """Print a model's rules and terms."""
    from clearfis.loading import load

    print(load(model))
