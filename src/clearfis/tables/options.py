"""What a user can say about a file when it does not speak for itself."""

from collections.abc import Collection
from dataclasses import dataclass

from clearfis.errors import ClearfisError


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the reader.

    `missing` are further ways in which the file writes a missing value, and `decimal` is "." or ",".
    """

    sheet: str | None = None
    missing: Collection[str] = ()
    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    header: bool | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ClearfisError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        # From Python these may come as one word, or as numbers.
        words = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        object.__setattr__(self, "missing", tuple(map(str, words)))
        object.__setattr__(self, "sheet", None if self.sheet is None else str(self.sheet))
