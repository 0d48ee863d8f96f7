"""The rows under the header. A line is skipped only if it cannot be data, and every skip is noted."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain

from clearfis.errors import ClearfisError, listing
from clearfis.tables.cells import dates
from clearfis.tables.cells.spellings import is_missing, is_quantity
from clearfis.tables.cells.summary_labels import is_summary_label
from clearfis.tables.formats.sources import Row
from clearfis.tables.structure.layout import Layout, filled, is_blank, is_comment

_MOST_FOOTNOTES = 30
_MARKED_AS_NOTE = re.compile(r"[*†‡©]+ ?\w|(notes?|sources?|quelle|remarks?)\b ?[:.]|[^:]{1,30}: \S", re.I)


class Body:
    """Cuts rows to the layout's columns. `head` are the file's first rows, which `locate` has seen."""

    def __init__(self, layout: Layout, head: list[Row], missing: Collection[str]) -> None:
        self._layout, self._missing = layout, {word.strip().lower() for word in missing}
        self._head = [row for row in head if row[0] >= layout.start]
        self._needed = layout.columns[-1] + 1
        self._is_solid = self._needed == len(layout.columns)
        data = [cells for _, cells in self._head if not is_blank(cells)]
        self._widths = {len(data[0]), layout.least_width, self._needed}
        self._is_double_spaced = len(data) > 2 and all(is_blank(cells) for _, cells in self._head[1::2])
        self._first = layout.columns[0]
        first_cells = [cells[self._first].strip() for cells in data if filled(cells) > 1 and len(cells) > self._first]
        self._starts_with_figure = self._first in layout.numeric or dates.looks_like_time(first_cells)
        self._most_words = max((len(cell.split()) for cell in first_cells), default=1)
        self._skipped: dict[str, list[int]] = defaultdict(list)

    def rows(self, rest: Iterator[Row]) -> Iterator[Row]:
        # Blank lines and lines of prose wait here until it is known whether any data follows them.
        waiting: list[Row] = []
        n_prose, first_name = 0, self._layout.written[0] if self._layout.has_header else None
        for line, cells in chain(self._head, rest):
            if (not cells or cells[0][-1:] in " \t-=_*~|+:`" or cells[0][0] in " \t`") and is_blank(cells):
                waiting.append((line, []))
                continue
            if cells[0][:1] == "#" and is_comment(cells, self._widths):
                self._skipped["comments"].append(line)
                continue
            may_be_prose = len(cells) < self._layout.least_width or not cells[-1] or self._needed == 1
            if may_be_prose and n_prose < _MOST_FOOTNOTES and self._is_prose(cells, bool(waiting)):
                waiting.append((line, cells))
                n_prose += 1
                continue
            if waiting or cells[0] == first_name or not cells[0]:
                self._refuse_second_table(line, cells, waiting)
                yield from self._between_rows(waiting)
                waiting, n_prose = [], 0
            yield line, cells if self._is_solid and len(cells) == self._needed else self._cut(line, cells)
        self._skipped["a footnote"] = [line for line, cells in waiting if cells]
        self._layout.notes += [f"skipped line(s) {listing(at)} as {why}" for why, at in self._skipped.items() if at]

    def _between_rows(self, waiting: list[Row]) -> Iterator[Row]:
        for line, cells in waiting:
            if cells:
                yield line, self._cut(line, cells)
            elif self._is_double_spaced:
                continue
            elif len(self._layout.columns) == 1:
                yield line, [""]
            else:
                self._skipped["empty"].append(line)

    def _is_prose(self, cells: list[str], is_set_off: bool) -> bool:
        """Whether a line is a sentence, and not a row with most of its cells empty."""
        is_short = len(cells) < self._layout.least_width
        if not is_short and (filled(cells) > 1 or not cells[self._first].strip()):
            return False
        text = " ".join(cells).strip()
        if _MARKED_AS_NOTE.match(text) and (self._needed > 1 or self._starts_with_figure):
            return True
        if any(map(is_quantity, cells)) or is_missing(text, self._missing) or dates.looks_like_time([text]):
            return False
        if is_set_off and not self._is_double_spaced and (is_short or (self._starts_with_figure and self._needed > 1)):
            return True
        if self._starts_with_figure:
            return is_short or len(text.split()) > 1
        return self._needed > 1 and filled(cells) == 1 and len(text.split()) > self._most_words + 1

    def _refuse_second_table(self, line: int, cells: list[str], above: list[Row]) -> None:
        kept = [cells[i] for i in self._layout.columns if i < len(cells)]
        is_header = self._layout.has_header and len(kept) > 1 and kept == self._layout.written
        has_title = any(title for _, title in above)
        if above and self._needed > 1 and (has_title or not self._is_double_spaced):
            under_numbers = [cells[i] for i in self._layout.numeric if i < len(cells)]
            has_words = any(not is_missing(cell, () if has_title else self._missing) for cell in under_numbers)
            is_label = is_summary_label(next(cell for cell in cells if cell.strip()))
            is_header |= has_words and filled(cells) > 1 and not is_label and not any(map(is_quantity, under_numbers))
        if is_header:
            end = above[0][0] if above else line
            raise ClearfisError(
                f"A second table starts at row {line} of the file. Pass --skip {end}- to read the first one, or "
                f"--skip 1-{line - 1} to read the second."
            )

    def _cut(self, line: int, cells: list[str]) -> list[str]:
        columns = self._layout.columns
        kept = [cells[i] if i < len(cells) else "" for i in columns]
        if len(cells) < self._layout.least_width or filled(kept) < filled(cells):
            count = len(cells) if len(cells) < self._layout.least_width else max(filled(cells), len(columns) + 1)
            raise ClearfisError(
                f"Line {line} has {count} cells, and the table has {len(columns)} columns. Mend the line, leave it "
                f"out with --skip {line}, or name the separator with --delimiter."
            )
        return kept
