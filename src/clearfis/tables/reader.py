"""Reading a table."""

import pandas as pd

from clearfis.errors import ClearfisError, suggestion
from clearfis.files import PathLike


def read_table(path: PathLike) -> pd.DataFrame:
    try:
        return pd.read_csv(path, float_precision="round_trip")
    except (pd.errors.ParserError, pd.errors.EmptyDataError, UnicodeError) as error:
        raise ClearfisError(f"{path} cannot be read as CSV: {error}") from None


def find_column(names: list[str], wanted: str) -> str:
    """The column with this name or, where there is none, at this position from 1."""
    if wanted in names:
        return wanted
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise ClearfisError(f"There is no column {wanted!r}. {suggestion(wanted, names)}")
