from typing import Annotated

import typer

from clearfis.cli import options
from clearfis.errors import ClearfisError
from clearfis.tables.options import ReadOptions


@options.reads_table
def command(
    model: options.Model,
    data: options.Data,
    *,
    row: Annotated[int, typer.Option(min=1, help="Which row of data, counting from 1.")] = 1,
    reading: ReadOptions,
) -> None:
    """Show the terms that one row matches, the rules that fire, and what each adds."""
    from clearfis.loading import load_system
    from clearfis.tables.reader import open_table

    system, passed = load_system(model), 0
    with open_table(data, reading) as table:
        for cells in table.chunks():
            if row <= passed + len(cells):
                print(system.explain(table.inputs_of(system, cells.iloc[[row - passed - 1]])).text())
                return
            passed += len(cells)
    raise ClearfisError(f"There is no row {row:,}: the table has {passed:,}.")
