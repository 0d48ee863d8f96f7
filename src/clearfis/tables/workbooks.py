"""The sheets of a workbook as rows of text, as someone who looks at them would read them."""

import io
import re
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any

from clearfis.digits import number
from clearfis.errors import ClearfisError, listing, suggestion

MAX_WORKBOOK_BYTES = 2**30

# Formats 9 and 10 are the built-in percentages.
_PERCENT_STYLE = re.compile(rb"""numFmtId=["'](?:9|10)["']|%""")
_LITERAL_TEXT = re.compile(r'"[^"]*"|[\\_*].')


def read_sheets(file: IO[bytes], wanted: str | None, decimal: str) -> dict[str, Iterator[list[str]]]:
    """The `wanted` sheet, or else all visible ones that are not empty. Numbers are written with the mark `decimal`."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    parts = zipfile.ZipFile(file).infolist() if file.read(2) == b"PK" else []
    if sum(part.file_size for part in parts) > MAX_WORKBOOK_BYTES:
        raise ClearfisError(f"The workbook unpacks to more than {MAX_WORKBOOK_BYTES >> 20} MiB. Save it as CSV.")
    file.seek(0)
    content = file.read()
    is_excel = not parts or any(part.filename == "xl/workbook.xml" for part in parts)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        names = visible if wanted is None else [_named(wanted, book.sheet_names, visible)]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=is_excel) for name in names}
    except CalamineError as error:
        raise ClearfisError(f"The workbook cannot be read: {error}") from None
    filled = {name: sheet for name, sheet in sheets.items() if sheet.height > 1}
    if not filled:
        raise ClearfisError(f"There is no data on the sheet(s) {listing(sheets)}.")
    return {name: _rows(sheet, content if is_excel else None, decimal) for name, sheet in filled.items()}


def _named(wanted: str, names: list[str], visible: list[str]) -> str:
    if found := [name for name in names if name.strip().casefold() == wanted.strip().casefold()]:
        return found[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(visible):
        return visible[int(wanted) - 1]
    raise ClearfisError(f"There is no sheet {wanted!r}. {suggestion(wanted, visible)}")


def _rows(sheet: Any, excel: bytes | None, decimal: str) -> Iterator[list[str]]:
    values = sheet.to_python(skip_empty_area=False)
    rows = [[number(v).replace(".", decimal) if isinstance(v, float) else str(v) for v in row] for row in values]
    if excel is not None:
        for row, column in _percent_cells(excel, sheet.name):
            if row < len(rows) and column < len(rows[row]) and type(values[row][column]) in (int, float):
                points = Decimal(repr(values[row][column])).scaleb(2)
                rows[row][column] = f"{points:f}%".replace(".", decimal)
        _fill_merged(rows, sheet.merged_cell_ranges or ())
    yield from rows


def _fill_merged(rows: list[list[str]], ranges: Any) -> None:
    """Give every cell of a merged block its value. A title or a note that spans the columns stays one cell."""
    blocks = [(top, bottom, left, right) for (top, left), (bottom, right) in ranges if top < len(rows)]
    for top, bottom, left, right in blocks:
        is_title = left < right and sum(map(bool, rows[top])) == 1
        if left < len(rows[top]) and not is_title:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])


def _percent_cells(excel: bytes, name: str) -> Iterator[tuple[int, int]]:
    """The rows and columns, from 0, of the cells that show as percentages. Calamine does not give formats."""
    for row, column, layout in _xlsx_formats(excel, name) if excel[:2] == b"PK" else _xls_formats(excel, name):
        if "%" in layout and "%" in _LITERAL_TEXT.sub("", layout):
            yield row, column


def _xlsx_formats(excel: bytes, name: str) -> Iterator[tuple[int, int, str]]:
    archive = zipfile.ZipFile(io.BytesIO(excel))
    # openpyxl is ten times slower, so only a workbook with a percent style is read again.
    if "xl/styles.xml" in archive.namelist() and _PERCENT_STYLE.search(archive.read("xl/styles.xml")):
        import openpyxl

        sheet = openpyxl.load_workbook(io.BytesIO(excel), read_only=True, data_only=True)[name]
        sheet.reset_dimensions()
        for cells in sheet.iter_rows():
            yield from ((c.row - 1, c.column - 1, c.number_format) for c in cells if c.value is not None)


def _xls_formats(excel: bytes, name: str) -> Iterator[tuple[int, int, str]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=excel, formatting_info=True, on_demand=True, logfile=io.StringIO())
    layouts = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    sheet = book.sheet_by_name(name)
    for row in range(sheet.nrows):
        yield from ((row, column, layouts[sheet.cell_xf_index(row, column)]) for column in range(sheet.ncols))
