from typing import Annotated

import typer

from clearfis.cli import options
from clearfis.errors import ClearfisError


def command(
    model: options.Model,
    points: Annotated[bool, typer.Option("--points", help="Print a two-class model as a scorecard.")] = False,
    score: Annotated[float | None, typer.Option(help="The points at --odds. By default they are 600.")] = None,
    odds: Annotated[float | None, typer.Option(help="The odds at --score. By default they are 50.")] = None,
    double: Annotated[float | None, typer.Option(help="The points that double the odds. By default, 20.")] = None,
) -> None:
    """Print a model, with every rule as a sentence and every term in numbers."""
    from clearfis.system import FuzzySystem
    from clearfis.workflow.loading import load_one, load_system

    scale = {name: value for name, value in (("score", score), ("odds", odds), ("double", double)) if value is not None}
    if points:
        print(load_system(model).points(**scale))
    elif scale:
        raise ClearfisError("--score, --odds and --double need --points.")
    else:
        loaded = load_one(model)
        print(loaded.text(every_rule=True) if isinstance(loaded, FuzzySystem) else loaded)
