"""What was understood of a table, in words."""

import pandas as pd

from clearfis.digits import counted
from clearfis.errors import listing
from clearfis.tables.checks.leaks import leak_warnings
from clearfis.tables.dataset import Dataset
from clearfis.text.layout import paragraphs


def what_was_read(dataset: Dataset) -> str:
    X, targets = dataset.X, dataset.targets
    rows = f"{dataset.n_rows:,}"
    if dataset.rows_without_target:
        rows += f", after dropping {dataset.rows_without_target:,} with no {' or '.join(str(y.name) for y in targets)}"
    lines = [("Rows", rows), *(("Target", f"{y.name}, {_kind_of_target(y, dataset.for_classes)}") for y in targets)]
    numbers = [name for name in X if name not in dataset.categories]
    levels = [f"{name} ({counted(X[name].nunique(), 'level')})" for name in dataset.categories]
    gaps = [f"{name} ({count:,})" for name, count in X.isna().sum().items() if count]
    for title, names in (("Numbers", numbers), ("Categories", levels), ("Missing", gaps)):
        if names:
            lines.append((title, ", ".join(names)))
    lines += [("Left out", f"{name}: {reason}") for name, reason in dataset.left_out.items()]
    lines += [("Note", note[0].upper() + note[1:]) for note in dataset.notes]
    for name, count in list(dataset.likely_groups.items())[:2]:
        size = f"{count:,} of about {dataset.n_rows / count:,.0f} rows each"
        lines.append(
            ("Note", f"{name!r} looks like a subject or batch ({size}). To score on new ones, name it with --group.")
        )
    if not dataset.for_classes:
        lines += [("Warning", warning) for y in targets for warning in leak_warnings(X[numbers], y)]
    return f"What was read\n{paragraphs(lines)}"


def _kind_of_target(y: pd.Series, for_classes: bool) -> str:
    if for_classes:
        return f"classes {listing(map(str, sorted(y.unique())))}"
    kind = f"a number from {y.min():g} to {y.max():g}"
    if y.nunique() == 2:
        kind += ". It has two values: for probabilities, pass --task classification"
    return kind
