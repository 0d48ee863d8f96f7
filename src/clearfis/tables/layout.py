"""Where the table is in a file: its header, and which rows and columns are only decoration."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from clearfis.errors import ClearfisError, listing
from clearfis.system.core import MAX_INPUTS
from clearfis.tables.cells import is_missing, is_numeric, tidy
from clearfis.tables.sources import HEAD_ROWS, Row

_DATA_ROWS_IN_A_RUN = 3


@dataclass
class Layout:
    """`written` are the header's cells as they stand, and `columns` their positions in a row."""

    names: list[str]
    written: list[str]
    columns: list[int]
    has_header: bool
    notes: list[str] = field(default_factory=list)


def _is_blank(cells: list[str]) -> bool:
    text = "".join(cells).strip()
    return not text or (text[0] in "-=_*~|+:`" and len(text) < 5000 and all(_is_ruled(cell) for cell in cells))


def _is_ruled(cell: str) -> bool:
    return (not cell.strip(" \t-=_*~|+:") and (not cell.strip() or len(cell.strip()) >= 3)) or cell.startswith("```")


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def locate(rows: Iterator[Row], header: bool | None) -> tuple[Layout, Iterator[Row]]:
    """The layout, and the data rows cut to its columns."""
    read = list(islice(rows, HEAD_ROWS))
    head = [row for row in read if not _is_blank(row[1])]
    if not head:
        raise ClearfisError("The file is empty.")
    width = Counter(len(cells) for _, cells in head[len(head) // 2 :]).most_common(1)[0][0]
    if width > MAX_INPUTS:
        raise ClearfisError(f"The table has {width:,} columns; the limit is {MAX_INPUTS:,}.")
    top, first = _header_and_data(head, width, header)
    body = [cells for _, cells in head[first:]]
    if not body:
        raise ClearfisError("The file has no rows of data.")
    written = head[top][1] if top is not None else []
    if top is not None and len(written) == width - 1 and any(cells[-1].strip() for cells in body):
        if len({cells[0] for cells in body}) < len(body):
            raise ClearfisError(
                f"The header on line {head[top][0]} has {len(written)} cells, and the rows have {width}."
            )
        written = ["", *written]  # R leaves its column of row names without a header.
    written = [*written, *[""] * (width - len(written))]
    columns = [i for i, name in enumerate(written) if name.strip() or any("".join(c[i : i + 1]).strip() for c in body)]
    names = [
        " ".join(tidy(written[i]).lstrip("# " * (i == 0)).split()) or f"column{n}"
        for n, i in enumerate(columns, start=1)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ClearfisError(f"More than one column is named {listing(repeated)}. Give each its own name.")
    layout = Layout(
        names,
        [written[i] if written[i].strip() else n for i, n in zip(columns, names, strict=True)],
        columns,
        top is not None,
    )
    if skipped := [line for index, (line, _) in enumerate(head[:first]) if index != top]:
        layout.notes.append(f"skipped line(s) {listing(skipped)} as a title or units")
    if top is None:
        layout.notes.append("there is no header, so the columns are numbered")
    # In a single column an empty line is a missing value, unless the file is double-spaced.
    keeps_blanks = len(columns) == 1 and len(head) > 0.6 * len(read)
    data = chain((row for row in read if row[0] >= head[first][0]), rows)
    return layout, _cut(data, layout, keeps_blanks)


def _header_and_data(head: list[Row], width: int, header: bool | None) -> tuple[int | None, int]:
    """The indices of the header, if there is one, and of the first data row."""
    rows = [cells for _, cells in head]
    lower = [cells for cells in rows[len(rows) // 2 :] if len(cells) == width][:20]
    numeric = [i for i in range(width) if 2 * sum(is_numeric(cells[i]) for cells in lower) > len(lower)]
    usual = sorted(map(_filled, lower))[len(lower) // 2]

    def is_full(cells: list[str]) -> bool:
        return 2 * _filled(cells) > usual and len(cells) >= min(usual, width - 1) and not _is_comment(cells, width)

    def count(test: object, cells: list[str]) -> int:
        cells = [*[""] * (len(cells) == width - 1 and usual == width), *cells, *[""] * width]
        return sum(bool(test(cells[i])) for i in numeric)  # type: ignore[operator]

    def words(cells: list[str]) -> int:
        return count(lambda cell: not is_numeric(cell) and not is_missing(cell), cells)

    full = [index for index, cells in enumerate(rows) if is_full(cells)] or [0]
    if header is False:
        return None, full[0]
    wordy, run = [], 0
    for index in full:
        is_wordy = words(rows[index]) > 0 and (index == full[0] or count(is_numeric, rows[index]) == 0)
        wordy += [index] * is_wordy
        run = 0 if is_wordy else run + 1
        if run == _DATA_ROWS_IN_A_RUN:
            break
    if not wordy:
        counting = [cell.strip() for cell in rows[full[0]] if cell.strip()] == [str(n) for n in range(max(usual, 3))]
        if header or counting or not numeric:
            return full[0], full[0] + 1
        # A first row with many empty cells is data; a line of words or of another width is a title.
        return None, next(
            i for i, cells in enumerate(rows) if i == full[0] or (len(cells) == width and count(is_numeric, cells) > 0)
        )
    top = max(wordy, key=lambda index: (len({cell.strip() for cell in rows[index]} - {""}), words(rows[index])))
    last = top
    # One word under the header is as likely a slip in the first row as a row of units.
    while last + 1 in wordy and (words(rows[last + 1]) > 1 or _are_units(rows[last + 1])):
        last += 1
    return top, last + 1


def _are_units(cells: list[str]) -> bool:
    return all(is_missing(cell) or cell.strip()[0] in "[(" for cell in cells)


def _is_comment(cells: list[str], width: int) -> bool:
    return cells[0].startswith("#") and len(cells) != width and not is_missing(cells[0])


def _cut(rows: Iterator[Row], layout: Layout, keeps_blanks: bool) -> Iterator[Row]:
    columns, needed = layout.columns, layout.columns[-1] + 1
    is_solid, blanks = needed == len(columns), []
    footer: list[Row] = []
    for line, cells in rows:
        if (not cells or cells[0][:1] in " \t-=_*~|+:`") and _is_blank(cells):
            blanks += [(line, [""])] * keeps_blanks
            continue
        if len(cells) != needed and _is_comment(cells, needed):
            continue
        if len(cells) < needed and _filled(cells) == 1 and not is_numeric("".join(cells)) and len(footer) < 10:
            footer.append((line, cells))
            continue
        line, cells = footer[0] if footer else (line, cells)
        kept = cells if is_solid and len(cells) == needed else [cells[i] for i in columns if i < len(cells)]
        if kept is not cells and (len(cells) < needed or _filled(kept) < _filled(cells)):
            raise ClearfisError(
                f"Line {line} has {max(_filled(cells), len(kept))} cells, and the table has {len(columns)} columns. "
                "Mend the line, or name the separator with --delimiter."
            )
        yield from blanks
        blanks = []
        yield line, kept
    if footer:
        layout.notes.append(f"skipped line(s) {listing(line for line, _ in footer)} as a footnote")
