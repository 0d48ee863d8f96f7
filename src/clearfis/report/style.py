"""What all plots share."""

from typing import Any

from matplotlib.axes import Axes

BLUE, ORANGE, GREY, PALE, INK = "#1f6fb2", "#c8551b", "#7a838c", "#dde2e7", "#1c2530"
TERM_COLOURS = ("#1f6fb2", "#1b9e91", "#7a9a2e", "#d19a14", "#c8551b", "#b0396b", "#6a51a3")


def plain(text: object, most: int = 60) -> str:
    """A user's text, shortened, and never read as mathematics."""
    text = " ".join(str(text).split())
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def prepared(ax: Axes | None, **figure: Any) -> Axes:
    """The given axes, or new ones, without the frame's top and right."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained", **figure)[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax
