"""What a user can say about a file when it does not speak for itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the reader. `missing` are further ways in which the file writes a missing value."""

    sheet: str | None = None
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    header: bool | None = None
