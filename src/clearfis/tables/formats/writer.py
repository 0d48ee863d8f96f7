"""Writing a table in the format that its name says, so that no cell can run as a spreadsheet formula."""

import bz2
import csv
import gzip
import io
import lzma
import math
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import IO, Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clearfis.endings import TEXT_TABLES, TYPED_TABLES, table_format
from clearfis.errors import ClearfisError
from clearfis.files import PathLike, atomic_write
from clearfis.tables.cells.spellings import is_numeric
from clearfis.tables.names import numbered

# It takes a stretch of rows as columns, each a Series or an Arrow array, and the header.
Write: TypeAlias = Callable[[Sequence[Any], Sequence[str]], None]

_FORMULA = r"\s*[-=+@\uff1d\uff0b\uff0d\uff20]|[\t\r]"
_HARMLESS = r"^(?:[0-9A-Za-z]|-[0-9]+(?:\.[0-9]+)?$)"
_SHEET_ROWS, _CELL_CHARACTERS, _SHEET_DIGITS = 2**20 - 1, 32_767, 15
# What XML cannot hold is written as _x001B_, so text that looks like that is escaped too.
_ESCAPED_IN_SHEET = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def ending_of(output: PathLike | IO[bytes]) -> str:
    """The format in which `open_writer` writes."""
    return table_format(output)[0] if isinstance(output, str | os.PathLike) else ".csv"


def has_types(output: PathLike | IO[bytes]) -> bool:
    return ending_of(output) in TYPED_TABLES


@contextmanager
def open_writer(output: PathLike | IO[bytes]) -> Iterator[Write]:
    """A function that adds rows to the table. An open file gets CSV."""
    if not isinstance(output, str | os.PathLike):
        yield _text_writer(output, ",")
        return
    ending, compression = table_format(output)
    with atomic_write(output) as file, ExitStack() as stack:
        if ending in TEXT_TABLES:
            member = Path(Path(output).stem).with_suffix(ending).name if compression else ""
            yield _text_writer(_compressed(file, compression, member, stack), TEXT_TABLES[ending])
        elif ending == ".xlsx":
            yield stack.enter_context(_workbook_writer(file))
        else:
            yield _parquet_writer(file, stack)


def check_length(output: PathLike | IO[bytes], n_rows: int) -> None:
    if ending_of(output) == ".xlsx" and n_rows > _SHEET_ROWS:
        raise ClearfisError(f"A workbook holds {_SHEET_ROWS:,} rows, and there are {n_rows:,}. Write .csv or .parquet.")


def write_table(path: PathLike, columns: Sequence[pd.Series], header: Sequence[str]) -> None:
    check_length(path, len(columns[0]))
    with open_writer(path) as write:
        write(columns, header)


def _compressed(file: IO[bytes], compression: str, member: str, stack: ExitStack) -> Any:
    if compression == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED))
        return stack.enter_context(archive.open(member, "w", force_zip64=True))
    if compression == ".gz":
        # Without a name gzip would record that of the draft.
        return stack.enter_context(gzip.GzipFile(member, "wb", 6, file, mtime=0))
    if compression:
        return stack.enter_context(bz2.BZ2File(file, "wb") if compression == ".bz2" else lzma.LZMAFile(file, "wb"))
    return file


def _series(column: Any) -> pd.Series:
    if isinstance(column, pd.Series):
        return column
    return column.to_pandas(date_as_object=False, integer_object_nulls=True)


def _text_writer(file: IO[bytes], delimiter: str) -> Write:
    is_first = True

    def write(columns: Sequence[Any], header: Sequence[str]) -> None:
        nonlocal is_first
        file.write(csv_bytes(columns, header if is_first else None, delimiter))
        is_first = False

    return write


def _parquet_writer(file: IO[bytes], stack: ExitStack) -> Write:
    import pyarrow.parquet

    writer = None

    def write(columns: Sequence[Any], header: Sequence[str]) -> None:
        nonlocal writer
        arrays = [pa.array(column, from_pandas=True) if isinstance(column, pd.Series) else column for column in columns]
        table = pa.table(arrays, names=numbered(header))
        writer = writer or stack.enter_context(pyarrow.parquet.ParquetWriter(file, table.schema))
        writer.write_table(table.cast(writer.schema))

    return write


@contextmanager
def _workbook_writer(file: IO[bytes]) -> Iterator[Write]:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet, is_first = book.create_sheet("Sheet1"), True

    def cell(value: Any) -> Any:
        if value is None or _suits_sheet(value):
            return value
        return as_text(WriteOnlyCell(sheet), str(value)) if str(value) else None

    def write(columns: Sequence[Any], header: Sequence[str]) -> None:
        nonlocal is_first
        if is_first:
            sheet.append([cell(name) for name in header])
        is_first = False
        values = (series.astype(object).where(series.notna(), None) for series in map(_series, columns))
        for row in zip(*values, strict=True):
            sheet.append([cell(value) for value in row])

    try:
        yield write
    finally:
        sheet.close()
    book.save(file)


def as_text(cell: Any, value: str) -> Any:
    """Put text into one of openpyxl's cells, which would take "=1+1" for a formula and "#N/A" for an error."""
    text = _ESCAPED_IN_SHEET.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    if len(text) > _CELL_CHARACTERS:
        raise ClearfisError(f"A workbook's cell holds {_CELL_CHARACTERS:,} characters. Write .csv or .parquet.")
    if text:
        cell.value = text
        cell.data_type = "s"
    if re.match(_FORMULA, text):
        cell.quotePrefix = True
    return cell


def _suits_sheet(value: Any) -> bool:
    """Whether a sheet holds the value as it is. It has no time zones, and no dates before 1900."""
    if isinstance(value, date | time):
        return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= _SHEET_DIGITS
    return isinstance(value, float) and math.isfinite(value)


def inert(column: Any) -> list[str]:
    """A Series or an Arrow array as text. An apostrophe goes before what is not a number yet starts like a formula."""
    if isinstance(column, pa.Array) and pa.types.is_large_string(column.type):
        text = column.fill_null("")
    else:
        cells = _series(column)
        words = ["" if is_blank else str(cell) for cell, is_blank in zip(cells.tolist(), cells.isna(), strict=True)]
        if cells.dtype.kind != "O":
            return words
        text = pa.array(words, pa.large_string())
    suspects = text.filter(pc.invert(pc.match_substring_regex(text, _HARMLESS))).unique().to_pylist()
    risky = {c for c in suspects if re.match(_FORMULA, c) and not is_numeric(c) and c.strip() not in ("-", "--")}
    words = text.to_numpy(zero_copy_only=False).tolist()
    return [f"'{word}" if word in risky else word for word in words] if risky else words


def csv_bytes(columns: Iterable[Any], header: Sequence[str] | None = None, delimiter: str = ",") -> bytes:
    text = io.StringIO()
    writer = csv.writer(_LineFeeds(text), delimiter=delimiter)
    if header is not None:
        writer.writerow(inert(pd.Series(header, dtype=object)))
    writer.writerows(zip(*map(inert, columns), strict=True))
    return text.getvalue().encode()


class _LineFeeds:
    """Ends rows with LF. Asking `csv` for that would stop it from quoting a carriage return inside a cell."""

    def __init__(self, text: io.StringIO) -> None:
        self._text = text

    def write(self, row: str) -> None:
        self._text.write(row[:-2] + "\n")
