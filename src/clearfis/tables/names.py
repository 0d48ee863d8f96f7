"""Finding the column that a user means."""

import re
from collections.abc import Collection, Iterable, Sequence

from clearfis.errors import ClearfisError, listing, suggestion
from clearfis.tables.cells import tidy


def folded_name(name: str) -> str:
    return tidy(name.replace("_", " ")).casefold()


def by_name(names: Collection[str], wanted: str) -> str | None:
    """The column with this name, whatever its case, spaces and underscores."""
    if wanted in names:
        return wanted
    alike = [name for name in names if folded_name(name) == folded_name(wanted)]
    if len(alike) > 1:
        raise ClearfisError(f"{wanted!r} could mean any of the columns {listing(alike)}.")
    return alike[0] if alike else None


def find_column(names: Sequence[str], wanted: str | int) -> str:
    """The column with this name, or else at this position from 1."""
    wanted = str(wanted)
    if name := by_name(names, wanted):
        return name
    if re.fullmatch(r"\s*[0-9]{1,9}\s*", wanted):
        if 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1]
        raise ClearfisError(f"There is no column {wanted}: positions run from 1 to {len(names)}.")
    raise ClearfisError(f"There is no column {wanted!r}. {suggestion(wanted, names)}")


def without_positions(wanted: Iterable[str | int]) -> list[str]:
    return [str(name) for name in wanted if not str(name).strip().isdecimal()]
