"""Plots of how learning went, and of the errors that remain."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from clearfis.errors import ClearfisError
from clearfis.report.plots.style import BLUE, GREY, INK, ORANGE, plain, prepared, with_fonts


@with_fonts()
def plot_predictions(
    actual: Any, predicted: Any, *, name: str = "", binned: bool = False, ax: Axes | None = None
) -> Axes:
    """Draw predicted values against actual ones.

    Parameters
    ----------
    actual, predicted : arrays of shape (rows,)
        The values.
    name : str
        The target's name, for the axes.
    binned : bool
        Whether counts on a coarse grid stand in for the single rows.
    ax : Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes
        What was drawn on.

    Examples
    --------
    >>> from clearfis.report import plot_predictions
    >>> plot_predictions([1, 2, 3], [1.1, 1.9, 3.2], name="wear").get_xlabel()
    'actual wear'
    """
    pairs = np.array([actual, predicted], dtype=float)
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    ax, ends = prepared(ax, figsize=(4.6, 4.4)), (pairs.min(initial=np.inf), pairs.max(initial=-np.inf))
    if binned:
        shades = LinearSegmentedColormap.from_list("counts", ["#c9dcee", "#0d3c66"])
        mesh = ax.hist2d(pairs[0], pairs[1], bins=24, range=(ends, ends), cmin=1, vmin=0, cmap=shades)[3]
        ax.figure.colorbar(mesh, ax=ax, label="rows", ticks=MaxNLocator(4, integer=True))
    else:
        ax.plot(*pairs, ".", color=BLUE, alpha=float(np.clip(300 / pairs.shape[1], 0.1, 0.7)), rasterized=True)
    ax.plot(ends, ends, color=ORANGE, linewidth=1)
    ax.set(xlabel=f"actual {plain(name, 32)}", ylabel=f"predicted {plain(name, 28)}")
    return ax


def _curves(ax: Axes | None, x: Any, train: Any, validation: Any, chosen: Any, style: str) -> Axes:
    ax = prepared(ax, figsize=(6, 3.4))
    ax.plot(x, train, style, color=GREY, label="training rows")
    if not np.array_equal(train, validation):
        ax.plot(x, validation, style, color=BLUE, label="held-out rows")
    ax.axvline(x[chosen.argmax()], color=INK, linewidth=0.8, linestyle=":", label="chosen")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False)
    return ax


def plot_path(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a compact model's error against its number of rules.

    Parameters
    ----------
    model : CompactRegressor or CompactClassifier
        A fitted estimator.
    ax : Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes
        What was drawn on.

    Examples
    --------
    >>> from clearfis import CompactRegressor
    >>> from clearfis.report import plot_path
    >>> plot_path(CompactRegressor(2).fit([[n] for n in range(30)], [n**2 for n in range(30)])).get_xlabel()
    'rules'
    """
    history = getattr(model, "history_", {})
    if "rules" not in history:
        raise ClearfisError("Only a fitted CompactRegressor or CompactClassifier has a path of sizes.")
    ax = _curves(ax, history["rules"], history["train_loss"], history["validation_loss"], history["chosen"], "o-")
    measure = "log loss" if model.system_.classes else "deviance" if model.system_.multiplies else "RMSE"
    ax.set(xlabel="rules", ylabel=measure, ylim=(0, None))
    return ax


def plot_history(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a model's error as it learned, by epoch or, for a compact one, by rule.

    Parameters
    ----------
    model : estimator
        A fitted estimator.
    ax : Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes
        What was drawn on.

    Examples
    --------
    >>> from clearfis import ANFISRegressor
    >>> from clearfis.report import plot_history
    >>> plot_history(ANFISRegressor(2).fit([[n] for n in range(30)], [n**2 for n in range(30)])).get_xlabel()
    'epoch'
    """
    history = getattr(model, "history_", {})
    if "train_rmse" not in history:
        return plot_path(model, ax=ax)
    if not (epochs := np.arange(len(history["chosen"]))).size:
        raise ClearfisError("This model has no terms to train, and so no history.")
    ax = _curves(ax, epochs, history["train_rmse"], history["validation_rmse"], history["chosen"], "-")
    ax.set(xlabel="epoch", ylabel="RMSE", ylim=(0, None))
    return ax
