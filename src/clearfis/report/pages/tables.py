"""Text as the page shows it: tables that stay whole at any width, and numbers that are short enough to read."""

import re
from collections.abc import Sequence

from clearfis.digits import roughly

# A table of so many characters across fits a phone, and a page.
_PHONE, _PAGE = 44, 96
_LONG_NUMBER = re.compile(r"(?<![\w.])\d+\.\d{8,}(?![\w.])")
SHORTENED = "Numbers with many digits are cut to seven here. The command clearfis rules prints them whole."


def fit_class(rows: Sequence[Sequence[str]]) -> str:
    """Where a table is too wide, each of its rows is set as a list. Headings may wrap, and figures never."""
    header, *body = rows
    widths = [max(map(len, column)) + 1 for column in zip(*body, strict=True)]
    words = [min(max(map(len, heading.split() or [""])), 10) + 1 for heading in header]
    across = min(max(widths[0], words[0]), 12) + sum(map(max, widths[1:], words[1:]))
    return "listed" if across > _PAGE else "listed-on-phones" if across > _PHONE else ""


def shortened(text: str) -> str:
    """Other programs save their terms with 15 digits."""
    return _LONG_NUMBER.sub(
        lambda found: found[0] if len(found[0].lstrip("0.")) < 11 else roughly(float(found[0]), 7), text
    )
