"""The one way in for tables. Cells stay text until a column is asked for, so an unused one can do no harm."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import pandas as pd

from clearfis.errors import ClearfisError, listing, suggestion
from clearfis.files import PathLike
from clearfis.system import CategoricalInput, FuzzySystem
from clearfis.system.core import MAX_INPUTS
from clearfis.tables import dates
from clearfis.tables.cells import Interpreter, tidy
from clearfis.tables.layout import Layout, locate
from clearfis.tables.options import ReadOptions
from clearfis.tables.sources import Source, open_source

_CELLS_AT_ONCE = 400_000
_TEXT = pd.StringDtype("pyarrow", na_value=float("nan"))
_TOTAL = re.compile(r"(grand )?(totals?|sum|average|mean)\s*:?", re.I)


class Table:
    """An open file. `chunks` gives its cells once, as data frames indexed by row and line."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source = source
        self._interpreter = Interpreter(source.delimiter, options.decimal, options.missing)
        if source.parquet is None:
            self.layout, self._rows = locate(source.rows, options.header)
        else:
            names = [name for name in source.parquet.schema_arrow.names if not name.startswith("__index_level")]
            if len(names) > MAX_INPUTS or len(set(names)) < len(names):
                raise ClearfisError(f"A table needs distinct column names, and at most {MAX_INPUTS:,} of them.")
            self.layout = Layout(names, names, list(range(len(names))), True)
        self.names = self.layout.names

    @property
    def notes(self) -> list[str]:
        """What the reader decided, for the user to check."""
        units = [f"read {name!r} without its {unit!r}" for name, unit in self._interpreter.units.items() if unit]
        return [*self._source.notes, *self.layout.notes, *units, *self._interpreter.notes.values()]

    def find(self, wanted: str | int) -> str:
        return find_column(self.names, wanted)

    def chunks(self) -> Iterator[pd.DataFrame]:
        size, count = max(_CELLS_AT_ONCE // len(self.names), 100), 0
        for chunk, lines in self._batches(size):
            rows = range(count + 1, count + len(chunk) + 1)
            chunk.index = pd.MultiIndex.from_arrays([rows, lines or rows])
            for name in self.names if self._source.parquet is None and not count else ():
                self._interpreter.survey(chunk[name])
            count += len(chunk)
            yield chunk
        if not count:
            raise ClearfisError("The file has no rows of data.")

    def _batches(self, size: int) -> Iterator[tuple[pd.DataFrame, Sequence[int]]]:
        if self._source.parquet is not None:
            for batch in self._source.parquet.iter_batches(size, columns=self.names):
                yield batch.to_pandas(ignore_metadata=True, date_as_object=False), ()
            return
        while rows := list(islice(self._rows, size)):
            lines, cells = zip(*rows, strict=True)
            columns = (pd.array(column, dtype=_TEXT) for column in zip(*cells, strict=True))
            yield pd.DataFrame(dict(zip(self.names, columns, strict=True))), lines

    def whole(self) -> pd.DataFrame:
        """All the cells, less any closing row of totals."""
        cells = pd.concat(self.chunks())
        label = next((cell.strip() for cell in cells.iloc[-1] if isinstance(cell, str) and cell.strip()), "")
        if _TOTAL.fullmatch(label) and not (cells[:-1][-1000:] == label).any(axis=None):
            self.layout.notes.append(f"skipped the closing row {label!r}")
            return cells[:-1]
        return cells

    def values(self, cells: pd.Series, as_category: bool = False) -> pd.Series:
        """A column as what it appears to be. Dates and times stay text."""
        name = str(cells.name)
        if cells.dtype.kind in "iuf":
            sentinels = pd.to_numeric(pd.Series(list(self._interpreter.missing), dtype=object), errors="coerce")
            cells = cells.mask(cells.isin(sentinels)) if len(sentinels) else cells
        elif cells.dtype.kind == "O" and not isinstance(cells.dtype, pd.CategoricalDtype):
            cells = cells.astype(_TEXT)
            if not as_category and self.is_date(cells):
                return self._interpreter.text(cells)
            cells = self._interpreter.levels(cells) if as_category else self._interpreter.guess(cells, name)
        return cells.astype("category") if as_category else cells

    def is_date(self, cells: pd.Series) -> bool:
        known = self._interpreter.text(cells[:1000].astype(_TEXT)) if cells.dtype.kind == "O" else cells
        return dates.looks_like_dates(known) or dates.looks_like_times(known)

    def numbers(self, cells: pd.Series) -> pd.Series:
        if cells.dtype.kind != "O":
            return self.values(cells)
        return self._interpreter.numbers(cells.astype(_TEXT), str(cells.name))

    def inputs_of(self, system: FuzzySystem, cells: pd.DataFrame) -> pd.DataFrame:
        """The columns that a system needs, each read as the kind that it expects."""
        columns = {}
        for variable, name in zip(system.used_inputs, self._matching(system), strict=True):
            if isinstance(variable, CategoricalInput):
                columns[variable.name] = self._interpreter.levels(cells[name].astype(_TEXT), variable.levels)
            else:
                columns[variable.name] = self.numbers(cells[name])
        return pd.DataFrame(columns or {system.inputs[0].name: 0.0}, index=cells.index)

    def _matching(self, system: FuzzySystem) -> list[str]:
        found = {variable.name: _by_name(self.names, variable.name) for variable in system.used_inputs}
        if absent := [name for name, column in found.items() if column is None]:
            if not self.layout.has_header and len(self.names) == len(system.inputs):
                return [self.names[system.inputs.index(variable)] for variable in system.used_inputs]
            spare = [name for name in self.names if name not in found.values()]
            raise ClearfisError(
                f"The table has no column {listing(absent)}, which the model needs. {suggestion(absent[0], spare)}"
            )
        return [name for name in found.values() if name is not None]


@contextmanager
def open_table(path: PathLike, options: ReadOptions | None = None) -> Iterator[Table]:
    with open_source(path, options or ReadOptions()) as source:
        yield Table(source, options or ReadOptions())


def read_table(path: PathLike, options: ReadOptions | None = None) -> pd.DataFrame:
    """A whole file as a data frame of numbers and text, read as the command reads it."""
    with open_table(path, options) as table:
        cells = table.whole()
        return pd.DataFrame({name: table.values(cells[name]) for name in table.names}).reset_index(drop=True)


def _folded(name: str) -> str:
    return tidy(name.replace("_", " ")).casefold()


def _by_name(names: Collection[str], wanted: str) -> str | None:
    if wanted in names:
        return wanted
    alike = [name for name in names if _folded(name) == _folded(wanted)]
    if len(alike) > 1:
        raise ClearfisError(f"{wanted!r} could mean any of the columns {listing(alike)}.")
    return alike[0] if alike else None


def find_column(names: Sequence[str], wanted: str | int) -> str:
    """The column with this name, whatever its case and spaces, or else at this position from 1."""
    wanted = str(wanted)
    if name := _by_name(names, wanted):
        return name
    if re.fullmatch(r"\s*[0-9]{1,9}\s*", wanted):
        if 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1]
        raise ClearfisError(f"There is no column {wanted}: positions run from 1 to {len(names)}.")
    raise ClearfisError(f"There is no column {wanted!r}. {suggestion(wanted, names)}")
