"""The X-ANFIS paper's three figures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from clearfis.report.plots.figures import new_figure
from clearfis.report.plots.style import BLUE, GREY, INK, ORANGE, TERM_COLOURS, plain, prepared
from clearfis.studies.sweep import on_front, upper_hull
from clearfis.system import Cauchy, Gaussian

_SWEEP_COLOURS = {"paper's bounds": GREY, "paper": BLUE, "default": ORANGE}
_MARKS = {
    "ANFIS, paper": ("s", GREY),
    "X-ANFIS, paper": ("*", BLUE),
    "ANFIS, default": ("s", ORANGE),
    "X-ANFIS, own sets": ("*", ORANGE),
    "X-ANFIS, default": ("*", TERM_COLOURS[2]),
    "compact": ("D", TERM_COLOURS[1]),
}


def width_trajectories(runs: pd.DataFrame, names: list[str]) -> Figure:
    shown = runs[(runs["solver"] == "paper") & runs["width"].isin([0.5, 0.125, 0.03125])]
    figure = new_figure(13, 5)
    for row, column in zip(figure.subplots(2, len(shown)), (3, 1), strict=True):
        for ax, run in zip(row, shown.itertuples(), strict=True):
            widths = np.array(run.widths)[:, :, column]
            prepared(ax).plot(5 * np.arange(len(widths)), widths, color=GREY, linewidth=0.5)
            ax.plot(5 * np.arange(len(widths)), widths.mean(axis=1), color=ORANGE, linewidth=2)
            ax.set_title(f"{run.membership} from {run.width:g}", fontsize=10)
        row[0].set_ylabel(f"width on {plain(names[column])}")
    figure.supxlabel("epoch; each rule in grey, their mean in orange", fontsize=10)
    return figure


def fronts(fits: pd.DataFrame, swept: pd.DataFrame, measure: str) -> Figure:
    figure = new_figure(12, 10)
    for ax, (name, points) in zip(figure.subplots(3, 3).flat, swept.groupby("table", sort=False), strict=True):
        for sweep, own in points.groupby("sweep", sort=False):
            x, r2, colour = own[measure].to_numpy(), own["r2"].to_numpy(), _SWEEP_COLOURS[sweep]
            prepared(ax).plot(x, r2, ".", color=colour, alpha=0.4, markersize=4, label=f"MO-ANFIS, {sweep}")
            if measure == "distinguishability":
                ax.plot(x[on_front(x, r2)], r2[on_front(x, r2)], "o", color=colour, markersize=3.5)
                ax.plot(*upper_hull(x, r2).T, color=colour, linewidth=1)
        single = fits[(fits["table"] == name) & (fits["split"] == 0)].set_index("method")
        for method, (mark, colour) in _MARKS.items():
            at = single.loc[method, measure], single.loc[method, "r2"]
            ax.plot(*at, mark, color=colour, markeredgecolor=INK, markersize=14 if mark == "*" else 7, label=method)
        ax.set(title=name, ylim=(max(ax.get_ylim()[0], -0.1), None))
    is_d = measure == "distinguishability"
    figure.supxlabel(
        "mean D; lines are the hulls of the Pareto fronts" if is_d else "worst crossing height; lower is clearer"
    )
    figure.supylabel("test R²")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    return figure


def partitions(runs: pd.DataFrame, names: list[str]) -> Figure:
    figure = new_figure(14, 5.5)
    for (top, bottom), run in zip(figure.subplots(2, len(runs), sharex="col").T, runs.itertuples(), strict=True):
        sets = np.array(run.sets)
        x = np.linspace(min(sets[..., 0].min(), 0) - 0.2, max(sets[..., 0].max(), 1) + 0.2, 600)
        density = np.exp(-0.5 * ((x - sets[..., :1]) / (np.ptp(x) / 60)) ** 2).sum(axis=1)
        top.imshow(
            density, aspect="auto", extent=(x[0], x[-1], len(sets) - 0.5, -0.5), cmap="Blues", interpolation="nearest"
        )
        top.set(title=f"{run.method}: D {run.distinguishability:.2f}, R² {run.r2:.2f}", yticks=[])
        for center, width in sets[1]:
            shape = (Gaussian if run.family == "gaussian" else Cauchy)(center, width)
            prepared(bottom).plot(x, shape.membership(x), color=BLUE, linewidth=1)
        bottom.plot(sets[1, :, 0], np.ones(len(sets[1])), "o", color=ORANGE, markersize=4)
        bottom.axvspan(0, 1, color=GREY, alpha=0.15, linewidth=0)
    figure.axes[0].set_yticks(range(len(names)), [plain(name) for name in names])
    figure.axes[len(runs)].set_ylabel(f"sets on {plain(names[1])}")
    figure.supxlabel("Top: density of centres. The data lies from 0 to 1 (shaded).", fontsize=10)
    return figure
