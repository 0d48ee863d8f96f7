"""Writing CSV in which no cell can run as a spreadsheet formula."""

import csv
import io
from collections.abc import Iterable, Sequence

import pandas as pd

from clearfis.tables.cells import is_numeric

_FORMULA = r"\s*[-=+@\uff1d\uff0b\uff0d\uff20]|[\t\r]"


def inert(cells: pd.Series) -> list[str]:
    """A column as text. An apostrophe goes before what is not a number yet starts like a formula."""
    text = cells.astype(object).where(cells.notna(), "").astype(str).astype(object).reset_index(drop=True)
    if cells.dtype.kind == "O":
        suspects = text[text.str.match(_FORMULA)].unique()
        risky = [cell for cell in suspects if not is_numeric(cell) and cell.strip() not in ("-", "--")]
        text = text.mask(text.isin(risky), "'" + text) if risky else text
    return text.tolist()


def csv_bytes(columns: Iterable[pd.Series], header: Sequence[str] | None = None) -> bytes:
    text = io.StringIO()
    writer = csv.writer(_LineFeeds(text))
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
