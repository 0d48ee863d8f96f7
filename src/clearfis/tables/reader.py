"""The one way in for tables. Cells stay text until a column is asked for, so an unused one can do no harm."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from clearfis.errors import ClearfisError, ClearfisWarning, listing
from clearfis.files import PathLike
from clearfis.system.core import MAX_INPUTS
from clearfis.tables.cells.interpreter import Interpreter
from clearfis.tables.cells.text_column import Cells
from clearfis.tables.formats.sources import HEAD_ROWS, Source, open_sources
from clearfis.tables.names import by_name, find_column, numbered, refuse_namesakes
from clearfis.tables.options import ReadOptions
from clearfis.tables.schema import Schema
from clearfis.tables.structure import totals
from clearfis.tables.structure.body import Body
from clearfis.tables.structure.layout import Layout, locate

Chunk: TypeAlias = dict[str, Cells]

_CELLS_AT_ONCE = 400_000


class Table:
    """An open file. `chunks` or `whole` gives its cells once, and `interpreter` turns them into values.

    `expected` are names that the header should have, and `schema` is how the model's own table was read.
    """

    def __init__(self, source: Source, options: ReadOptions, expected: Collection[str], schema: Schema | None) -> None:
        self._source, self._options = source, options
        if source.parquet is not None:
            names = source.parquet.names
            if not 0 < len(names) <= MAX_INPUTS:
                raise ClearfisError(f"The table has {len(names):,} columns; it may have from 1 to {MAX_INPUTS:,}.")
            if options.skip:
                raise ClearfisError("--skip applies to text files and workbooks only.")
            self.layout, self.n_head_rows = Layout(numbered(names), names, list(range(len(names)))), 0
        else:
            rows = (row for row in source.rows if not options.skips(row[0])) if options.skip else source.rows
            head = list(islice(rows, HEAD_ROWS))
            self.layout, self.n_head_rows = locate(head, options.header, options.missing, expected), len(head)
            if source.delimiter in (" ", "  ") and self.layout.least_width < len(self.layout.names):
                raise ClearfisError(
                    f"The header has {len(self.layout.names)} words, and the rows have {self.layout.least_width} "
                    "cells. Put quotes around each name that has a space, or name the separator with --delimiter."
                )
            self._rows = Body(self.layout, head, options.missing).rows(rows)
        self.names = self.layout.names
        self.interpreter = Interpreter(options, source.delimiter, self.layout.units, schema, self.layout.notes)
        self.other_sheets = ""
        self.is_typed = source.parquet is not None
        # Totals would be learned as data, whereas a model may be asked about any row.
        self.refuses_totals = True

    @property
    def notes(self) -> list[str]:
        """What the reader decided, for the user to check."""
        return list(dict.fromkeys(filter(None, [self._source.note, self.other_sheets, *self.layout.notes])))

    def warn(self) -> None:
        for note in self.notes:
            warnings.warn(f"{note}.", ClearfisWarning, stacklevel=3)

    def schema(self, names: Collection[str], **more: Any) -> Schema:
        """How these columns were read."""
        columns = filter(None, map(self.interpreter.reading_of, names))
        return Schema(tuple(columns), tuple(self._options.missing), **more)

    def find(self, wanted: str | int) -> str:
        try:
            return find_column(self.names, wanted)
        except ClearfisError as error:
            raise ClearfisError(f"{error}{self.hints()}") from None

    def hints(self) -> str:
        """Why a column may not have been found."""
        hints = [self._source.note, self.other_sheets, *(note for note in self.layout.notes if "header" in note)]
        return "".join(f" Note: {hint}." for hint in hints if hint)

    def chunks(self) -> Iterator[tuple[Chunk, bool]]:
        """Stretches of rows, each with whether it is the last."""
        batches = self._batches()
        batch, count = next(batches, None), 0
        while batch is not None:
            following = next(batches, None)
            arrays, lines = batch
            yield self._chunk(arrays, lines, count), following is None
            batch, count = following, count + len(lines)
        if not count:
            raise ClearfisError("The file has no rows of data.")

    def whole(self) -> Chunk:
        batches = list(self._batches())
        if not batches:
            raise ClearfisError("The file has no rows of data.")
        columns = zip(*(arrays for arrays, _ in batches), strict=True)
        arrays = [parts[0] if len(parts) == 1 else pa.chunked_array(parts).combine_chunks() for parts in columns]
        chunk = self._chunk(arrays, np.concatenate([lines for _, lines in batches]), 0)
        self._look_for_totals(chunk)
        return chunk

    def _look_for_totals(self, chunk: Chunk) -> None:
        in_numbers = set(self.layout.numeric)
        numeric = [index for index, column in enumerate(self.layout.columns) if column in in_numbers]
        if not numeric or not (lines := totals.summary_lines(list(chunk.values()), numeric)):
            return
        found, skip = f"line(s) {listing(lines)} seem to hold totals or averages", ",".join(map(str, lines))
        if self.refuses_totals:
            raise ClearfisError(
                f"The table is ambiguous: {found} of other rows. Leave them out with --skip {skip} or, if they are "
                "data, give them another label."
            )
        self.layout.notes.append(f"{found}, and count as rows; --skip {skip} leaves them out")

    def _batches(self) -> Iterator[tuple[list[Any], Any]]:
        """Each has an Arrow array for each column, and the rows' lines."""
        size = max(_CELLS_AT_ONCE // len(self.names), 100)
        if self._source.parquet is not None:
            start = 1
            for arrays in self._source.parquet.batches(size):
                text = [a.cast(pa.large_string()) if pa.types.is_string(a.type) else a for a in arrays]
                yield text, np.arange(start, start + len(arrays[0]))
                start += len(arrays[0])
            return
        while True:
            # Keeping each row's own list would keep the garbage collector busy.
            lines, cells, width = [], [], len(self.names)
            for line, row in islice(self._rows, size):
                lines.append(line)
                cells += row
            if not lines:
                return
            flat = pa.array(cells, pa.large_string())
            yield [flat.take(np.arange(column, len(flat), width)) for column in range(width)], np.array(lines)

    def _chunk(self, arrays: Sequence[Any], lines: Any, n_before: int) -> Chunk:
        columns = [Cells(name, array, lines, n_before + 1) for name, array in zip(self.names, arrays, strict=True)]
        if not n_before:
            self.interpreter.number_reader.survey(columns)
        return {cells.name: cells for cells in columns}


@contextmanager
def open_table(
    path: PathLike, options: ReadOptions | None = None, expected: Collection[str] = (), schema: Schema | None = None
) -> Iterator[Table]:
    """The table in a file; in a workbook, on the first sheet with the `expected` columns or with numbers."""
    options = options or ReadOptions()
    if schema is not None:
        options = replace(options, missing=(*schema.missing, *options.missing))
    with open_sources(path, options) as sources:
        tables, faults = {}, []
        for source in sources:
            try:
                tables[source.sheet] = table = Table(source, options, expected, schema)
            except ClearfisError as error:
                faults.append(error if len(sources) == 1 else ClearfisError(f"Sheet {source.sheet!r}: {error}"))
                continue
            if all(_merits(table, expected)):
                break
        if faults and not any(all(_merits(table, expected)) for table in tables.values()):
            raise faults[0]
        sheet = max(tables, key=lambda name: _merits(tables[name], expected))
        if len(sources) > 1:
            choices = listing(source.sheet for source in sources)
            tables[sheet].other_sheets = f"read the sheet {sheet!r}; --sheet picks another of {choices}"
        yield tables[sheet]


def _merits(table: Table, expected: Collection[str]) -> tuple[bool, bool, bool]:
    """A cover sheet lacks the expected columns, has no numbers, or is only a few lines long."""
    has_columns = all(by_name(table.names, name) for name in expected)
    return has_columns, bool(table.layout.numeric), bool(expected) or table.n_head_rows > 5


def read_table(path: PathLike, options: ReadOptions | None = None) -> pd.DataFrame:
    r"""A whole file as numbers and text, read as the command reads it.

    Parameters
    ----------
    path : str or Path
        The file. Whatever was skipped or merged is said in a warning.
    options : ReadOptions, optional
        How the file is written. Its fields are the `reading` options of `read_dataset`.

    Returns
    -------
    DataFrame of shape (rows, columns)
        The table.

    Examples
    --------
    >>> from pathlib import Path
    >>> from clearfis.tables.reader import read_table
    >>> _ = Path("parts.tsv").write_text("part\tmass\nbolt\t2.5\nnut\t?\n")
    >>> read_table("parts.tsv").to_dict("list")
    {'part': ['bolt', 'nut'], 'mass': [2.5, nan]}
    """
    with open_table(path, options) as table:
        refuse_namesakes(table.names)
        frame = pd.DataFrame({name: table.interpreter.values(cells) for name, cells in table.whole().items()})
    table.warn()
    return frame
