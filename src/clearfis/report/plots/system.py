"""Plots of a FuzzySystem."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d import Axes3D

from clearfis.arrays import Floats
from clearfis.digits import factor, number, percent, roughly, signed, significant
from clearfis.errors import ClearfisError
from clearfis.report.plots.style import BLUE, GREY, INK, ORANGE, PALE, TERM_COLOURS, plain, prepared, with_fonts
from clearfis.seek import grid
from clearfis.system import CategoricalInput, FuzzySystem, Linear, NumericInput
from clearfis.system.firing import membership
from clearfis.system.inference import evaluate, level, probabilities
from clearfis.system.variables import Input
from clearfis.tables import frames
from clearfis.text.rules.conclusions import in_factors
from clearfis.text.rules.listing import rule_phrases

_MOST_BARS, _MOST_LEVELS, _MOST_LINES = 20, 24, 3


def typical_row(system: FuzzySystem, X: Any = None) -> Floats:
    """Encoded: the medians and commonest levels of `X`, or without it those of the training rows."""
    row = grid.typical_row(system)
    for column, values in enumerate(() if X is None else system.encode(X).T):
        if len(values := values[~np.isnan(values)]):
            is_category = isinstance(system.inputs[column], CategoricalInput)
            middle = np.bincount(values.astype(int)).argmax() if is_category else np.median(values)
            row[column] = grid.grid_of(system, system.inputs[column]).nearest(float(middle))
    return row


def _sweep(variable: Input, points: int) -> Floats:
    if isinstance(variable, CategoricalInput):
        return np.arange(len(variable.levels), dtype=float)[:_MOST_LEVELS]
    return np.linspace(*variable.range, points)


def _label_axis(axis: Any, variable: Input) -> None:
    axis.set_label_text(plain(variable.name, 45))
    if isinstance(variable, CategoricalInput):
        names = [plain(name, 16) for name in variable.levels[:_MOST_LEVELS]]
        slanted = axis.axis_name == "x" and sum(map(len, names)) > 36
        axis.set_ticks(range(len(names)), names, **({"rotation": 40, "ha": "right"} if slanted else {}))
    else:
        axis.set_major_locator(MaxNLocator(5, steps=(1, 2, 5, 10), integer=np.ptp(variable.range) >= 2))


def _shown(system: FuzzySystem, matrix: Floats) -> tuple[Floats, list[str], str]:
    """The curves to draw (rows, curves), their names, and the axis label."""
    values = evaluate(system, matrix)
    if system.classes is None:
        names = [plain(output.name, 32) for output in system.outputs]
        return values, names, names[0] if len(names) == 1 else "prediction"
    names = [plain(label, 20) for label in system.classes.labels]
    if len(names) == 2:
        return probabilities(system.classes, values)[:, 1:], names[1:], f"probability of {names[1]}"
    return probabilities(system.classes, values), names, "probability"


def _legend(ax: Axes, handles: list[Any], labels: list[str]) -> None:
    columns = max(1, min(len(labels), 5, 52 // (max(map(len, labels), default=0) + 5)))
    style: dict[str, Any] = {"frameon": False, "fontsize": "small", "handlelength": 1.1, "columnspacing": 1.0}
    if 0 < len(labels) <= 12:
        # A leading space, because Matplotlib hides a label that starts with an underscore.
        ax.legend(
            handles,
            [f" {x}" for x in labels],
            ncols=columns,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            handletextpad=0.1,
            **style,
        )


@with_fonts()
def plot_terms(system: FuzzySystem, name: str, X: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw an input's terms.

    Parameters
    ----------
    system : FuzzySystem
        The model.
    name : str
        The input, or a Mamdani output.
    X : data frame, dict or array of shape (rows, inputs), optional
        Rows, whose histogram is drawn behind the terms.
    ax : Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes
        What was drawn on.

    Examples
    --------
    >>> from clearfis import FuzzySystem
    >>> from clearfis.report import plot_terms
    >>> system = FuzzySystem.from_rules("IF age is above about 65 THEN risk +3", {}, "risk")
    >>> plot_terms(system, "age", {"age": [30, 50, 70]}).get_ylabel()
    'match'
    """
    output = next((o for o in system.outputs if o.name == name and o.terms), None)
    variable = NumericInput(name, output.range, output.terms) if output else system.input(name)
    ax, x = prepared(ax, figsize=(6, 3)), _sweep(variable, 400)
    is_category = isinstance(variable, CategoricalInput)
    if X is not None and output is None:
        values = frames.encode(X, system.inputs, {name}, missing_ok=True)[:, system.inputs.index(variable)]
        bins = np.append(x, len(x)) - 0.5 if is_category else np.linspace(x[0], x[-1], 31)
        counts = np.histogram(values[~np.isnan(values)], bins)[0]
        ax.stairs(0.9 * counts / max(counts.max(), 1), bins, fill=True, color=PALE)
    handles, count = [], len(variable.terms)
    for position in range(count):
        colour = TERM_COLOURS[round(position * 4 / max(count - 1, 1)) if count <= 5 else position % len(TERM_COLOURS)]
        at = x + is_category * 0.5 * ((position + 0.5) / count - 0.5)
        handles += ax.plot(at, membership(variable, position, x), "o" if is_category else "-", color=colour)
    _legend(ax, handles, [plain(term.label, 28) for term in variable.terms])
    _label_axis(ax.xaxis, variable)
    ax.set(ylabel="match", ylim=(-0.04, 1.05), yticks=(0, 0.5, 1))
    return ax


@with_fonts()
def plot_response(system: FuzzySystem, name: str, X: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw the prediction as one input varies and the others stay typical.

    Parameters
    ----------
    system : FuzzySystem
        The model.
    name : str
        The input.
    X : data frame, dict or array of shape (rows, inputs), optional
        Rows whose medians and commonest levels are typical. By default those of training are.
    ax : Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes
        What was drawn on.

    Examples
    --------
    >>> from clearfis import FuzzySystem
    >>> from clearfis.report import plot_response
    >>> system = FuzzySystem.from_rules("IF age is above about 65 THEN risk +3", {}, "risk")
    >>> plot_response(system, "age").get_ylabel()
    'risk'
    """
    variable = system.input(name)
    ax, x = prepared(ax, figsize=(6, 3)), _sweep(variable, 200)
    matrix = np.tile(typical_row(system, X), (len(x), 1))
    matrix[:, system.inputs.index(variable)] = x
    values, names, label = _shown(system, matrix)
    ax.set_prop_cycle(color=[BLUE, ORANGE, *TERM_COLOURS[1:4], *TERM_COLOURS[5:]])
    handles = ax.plot(x, values, "o" if isinstance(variable, CategoricalInput) else "-")
    if len(names) > 1:
        _legend(ax, handles, names)
    _label_axis(ax.xaxis, variable)
    ax.set_ylabel(label)
    if system.classes is not None:
        ax.set_ylim(-0.04, 1.04)
    return ax


@with_fonts()
def plot_surface(
    system: FuzzySystem,
    first: str,
    second: str,
    X: Any = None,
    *,
    output: int = 0,
    in_3d: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw the prediction over two inputs while the others stay typical.

    Parameters
    ----------
    system : FuzzySystem
        The model.
    first, second : str
        The inputs along the two axes.
    X : data frame, dict or array of shape (rows, inputs), optional
        Rows whose medians and commonest levels are typical. By default those of training are.
    output : int
        Which of several outputs to draw, counted from 0.
    in_3d : bool
        Whether the prediction is a height, and not only a colour. It is on axes that have three dimensions.
    ax : Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes
        What was drawn on.

    Examples
    --------
    >>> from clearfis import FuzzySystem
    >>> from clearfis.report import plot_surface
    >>> system = FuzzySystem.from_rules("IF age is about 65 AND dose is about 2 THEN risk +3", {}, "risk")
    >>> plot_surface(system, "age", "dose").get_ylabel()
    'dose'
    """
    variables = system.input(first), system.input(second)
    ax = prepared(ax, figsize=(6, 4.5), subplot_kw={"projection": "3d" if in_3d else None})
    if in_3d and not isinstance(ax, Axes3D):
        raise ClearfisError('in_3d needs axes that were made with projection="3d".')
    grids = np.meshgrid(*(_sweep(variable, 70) for variable in variables))
    matrix = np.tile(typical_row(system, X), (grids[0].size, 1))
    for variable, values, axis in zip(variables, grids, (ax.xaxis, ax.yaxis), strict=True):
        matrix[:, system.inputs.index(variable)] = values.ravel()
        _label_axis(axis, variable)
    values, names, label = _shown(system, matrix)
    heights = values[:, output].reshape(grids[0].shape)
    label = label if len(names) == 1 else f"{label}: {names[output]}"
    if isinstance(ax, Axes3D):
        ax.plot_surface(*grids, heights, cmap="viridis", rcount=70, ccount=70, rasterized=True)
        ax.set_zlabel(label)
        # Without this, the label of the height falls outside the figure.
        ax.set_box_aspect(None, zoom=0.88)
    else:
        ax.figure.colorbar(ax.pcolormesh(*grids, heights, shading="nearest", rasterized=True), ax=ax, label=label)
    return ax


def _premise(system: FuzzySystem, index: int) -> str:
    """A condition to a line, with its numbers."""
    first, *others = rule_phrases(system, system.rules[index])[:-1]
    lines = [f"{index + 1}. {first[3:]}", *others]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1} more conditions"]
    return "\n".join(plain(line, 90) for line in lines)


def _bars(ax: Axes, labels: list[str], lengths: Floats, starts: Any, texts: list[str], colours: list[str]) -> None:
    bars = ax.barh(range(len(labels)), lengths, 0.6, left=starts, color=colours)
    ax.bar_label(bars, texts, padding=3, fontsize="small")
    ax.set_yticks(range(len(labels)), labels, fontsize="small")
    ax.use_sticky_edges = False
    ax.margins(x=0.35, y=0.02)
    ax.yaxis.set_inverted(True)


@with_fonts()
def plot_rules(system: FuzzySystem, *, output: int = 0, ax: Axes | None = None) -> Axes:
    """Draw the first 20 rules with their effects. A linear conclusion is drawn at a typical row.

    Parameters
    ----------
    system : FuzzySystem
        The model.
    output : int
        Which of several outputs to draw, counted from 0.
    ax : Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes
        What was drawn on.

    Examples
    --------
    >>> from clearfis import FuzzySystem
    >>> from clearfis.report import plot_rules
    >>> system = FuzzySystem.from_rules("IF age is above about 65 THEN risk +3", {}, "risk")
    >>> plot_rules(system).get_xlabel()
    'effect on risk, from a baseline of 0'
    """
    target, typical = system.outputs[output], typical_row(system)
    stated = list(system.conclusions_for(output).items())[:_MOST_BARS]
    values = np.array([level(target, c) + (typical @ c.slopes if isinstance(c, Linear) else 0.0) for _, c in stated])
    adds = system.inference.kind == "sum"
    origin = 0.0 if adds else float(np.mean(target.range))
    supports = [system.rules[r].applies_to or system.rules[r].support for r, _ in stated]
    as_factors = in_factors(system)
    texts = [
        (f"x{factor(v)}" if as_factors else (signed if adds else number)(significant(v, 6)))
        + ("" if s is None else f" ({percent(s)})")
        for v, s in zip(values, supports, strict=True)
    ]
    ax = prepared(ax, figsize=(11, 1.2 + 0.5 * len(stated)))
    _bars(
        ax,
        [_premise(system, r) for r, _ in stated],
        values - origin,
        origin,
        texts,
        [BLUE if v > origin else ORANGE for v in values],
    )
    ax.axvline(origin, color=INK, linewidth=0.8)
    name = plain(f"log({target.name})" if system.multiplies else target.name)
    label = f"effect on {name}, from a baseline of {roughly(target.baseline, 6)}" if adds else name
    ax.set_xlabel(f"{label}; share of rows in brackets" if any(supports) else label)
    return ax


@with_fonts()
def plot_waterfall(system: FuzzySystem, X: Any, row: int = 0, *, output: int = 0, ax: Axes | None = None) -> Axes:
    """Draw how the rules add up to the prediction for one row.

    Parameters
    ----------
    system : FuzzySystem
        The model.
    X : data frame, dict or array of shape (rows, inputs)
        The rows. Named columns are matched by name, and others by position.
    row : int
        The row, counted from 0.
    output : int
        Which of several outputs to draw, counted from 0.
    ax : Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes
        What was drawn on.

    Examples
    --------
    >>> from clearfis import FuzzySystem
    >>> from clearfis.report import plot_waterfall
    >>> system = FuzzySystem.from_rules("IF age is above about 65 THEN risk +3", {}, "risk")
    >>> plot_waterfall(system, {"age": [70]}).get_xlabel()
    'risk'
    """
    found = system.explain(frames.as_frame(X).iloc[[row]])
    parts = found.contribution.reshape(len(system.rules), len(system.outputs))[:, output]
    if np.isnan(parts).any():
        raise ClearfisError("This system merges shapes, so its rules have no contributions that add up.")
    order = [r for r in np.argsort(-np.abs(parts), kind="stable") if parts[r]]
    labels, steps = [_premise(system, r) for r in order[:12]], list(parts[order[:12]])
    if order[12:]:
        labels, steps = [*labels, f"{len(order) - 12} weaker rules"], [*steps, parts[order[12:]].sum()]
    levels = np.cumsum([np.ravel(found.baseline)[output], *steps])
    ax = prepared(ax, figsize=(11, 1.8 + 0.5 * len(steps)))
    texts = [roughly(levels[0], 5), *(signed(significant(step, 4)) for step in steps), roughly(levels[-1], 5)]
    if system.multiplies:
        texts = [roughly(np.exp(levels[0]), 4), *(f"x{np.exp(s):.3g}" for s in steps), roughly(np.exp(levels[-1]), 4)]
    colours = [GREY, *(BLUE if step > 0 else ORANGE for step in steps), GREY]
    _bars(ax, ["baseline", *labels, "prediction"], np.array([0, *steps, 0]), [levels[0], *levels], texts, colours)
    ax.vlines(levels, np.arange(len(levels)) - 0.3, np.arange(len(levels)) + 1.3, color=GREY, linewidth=0.8)
    name = system.outputs[output].name
    ax.set_xlabel(plain(f"log({name})" if system.multiplies else name))
    return ax
