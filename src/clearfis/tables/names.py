"""Finding the column that a user means."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from clearfis.errors import ClearfisError, listing, suggestion
from clearfis.tables.cells.spellings import tidy

_NUMBERED = re.compile(r" \([0-9]+ of [0-9]+\)$")


def numbered(names: Sequence[str]) -> list[str]:
    """Distinct names, with "Unit (1 of 2)" and "Unit (2 of 2)" for a repeated one."""
    counts, seen, result = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        result.append(name if counts[name] == 1 else f"{name} ({seen[name]} of {counts[name]})")
    return result


def namesakes(names: Iterable[str], wanted: str) -> list[str]:
    """The columns that `numbered` told apart, if the file gives this name to several."""
    repeated = filter(_NUMBERED.search, names)
    return [name for name in repeated if folded_name(_NUMBERED.sub("", name)) == folded_name(wanted)]


def refuse_namesakes(used: Iterable[str]) -> None:
    counts = Counter(_NUMBERED.sub("", name) for name in used if _NUMBERED.search(name))
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise ClearfisError(
            f"More than one column is named {listing(repeated)}. Give each its own name, or leave one out by its "
            "position with --drop."
        )


def folded_name(name: str) -> str:
    return tidy(name.replace("_", " ")).casefold()


def by_name(names: Collection[str], wanted: str) -> str | None:
    """The column with this name, whatever its case, spaces and underscores."""
    if wanted in names:
        return wanted
    if shared := namesakes(names, wanted):
        positions = [position for position, name in enumerate(names, start=1) if name in shared]
        raise ClearfisError(
            f"More than one column is named {wanted!r}: those at positions {listing(positions)}. Give each its own "
            "name or, in an option, give the position."
        )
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


def find_columns(names: Sequence[str], wanted: Iterable[str]) -> set[str]:
    """As `find_column`, but a name that several columns have means them all."""
    return {name for one in wanted for name in namesakes(names, one) or [find_column(names, one)]}


def without_positions(wanted: Iterable[str | int]) -> list[str]:
    return [str(name) for name in wanted if not str(name).strip().isdecimal()]


def words_in(name: str) -> list[str]:
    """In lower case. A name such as "patientID_2" has "patient", "id" and "2"."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name).lower())
