import sys
from pathlib import Path
from typing import Annotated

import typer


def command(
    model: Annotated[Path, typer.Argument(help="A model file.")],
    data: Annotated[Path, typer.Argument(help="A table with the model's inputs.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write this CSV file.")] = None,
) -> None:
    """Add a prediction to every row of a table."""
    from clearfis.files import atomic_write
    from clearfis.learn.labels import unique
    from clearfis.loading import load_system
    from clearfis.tables.reader import read_table

    system, table = load_system(model), read_table(data)
    table[unique([*table.columns, "prediction"])[-1]] = system.predict(table)
    if output is None:
        table.to_csv(sys.stdout, index=False)
    else:
        with atomic_write(output) as file:
            table.to_csv(file, index=False)
