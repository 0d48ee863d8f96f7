"""The X-ANFIS results in tables, each with the paper's number beside ours."""

import numpy as np
import pandas as pd

from clearfis.studies.datasets import FULL_SUPERCONDUCTIVITY
from clearfis.studies.published import TABLE_V, TABLE_VI
from clearfis.studies.runner import half_interval, markdown
from clearfis.studies.sweep import upper_hull

# MO-ANFIS approaches its target from below, so it is given this much slack in D.
_SLACK = 0.01


def intervals(fits: pd.DataFrame) -> pd.DataFrame:
    """The mean over splits, and half its 95% confidence interval."""
    groups = fits.groupby(["table", "method"], sort=False)[["r2", "distinguishability", "worst_crossing"]]
    return groups.mean().join(groups.agg(half_interval), rsuffix="_95").reset_index()


def hull_margins(fits: pd.DataFrame, swept: pd.DataFrame) -> pd.DataFrame:
    """X-ANFIS against the hull of each sweep, on the sweep's own split. The hull is NaN where it stops short."""
    rows = []
    for (table, sweep), points in swept.groupby(["table", "sweep"], sort=False):
        method = "X-ANFIS, own sets" if sweep == "default" else "X-ANFIS, paper"
        ours = fits[(fits["table"] == table) & (fits["method"] == method) & (fits["split"] == 0)].iloc[0]
        hull = upper_hull(points["distinguishability"].to_numpy(), points["r2"].to_numpy())
        at = ours["distinguishability"] - _SLACK
        level = float(np.interp(at, hull[:, 0], hull[:, 1], right=np.nan))
        rows.append(
            {
                "table": table,
                "sweep": sweep,
                "xanfis_r2": ours["r2"],
                "hull_r2": level,
                "highest_d": hull[-1, 0],
                "beyond": not ours["r2"] <= level,
                "least_crossing": points.loc[points["distinguishability"] >= at, "worst_crossing"].min(),
                "xanfis_crossing": ours["worst_crossing"],
            }
        )
    return pd.DataFrame(rows)


def _table_5(widths: pd.DataFrame) -> str:
    ours = widths.set_index(["membership", "width", "solver"])["r2"]
    rows = [
        (family, f"{width:g}", float(r2), ours[family, width, "paper"], ours[family, width, "adam"])
        for family, by_width in TABLE_V.items()
        for width, r2 in by_width.items()
    ]
    return markdown(pd.DataFrame(rows, columns=["Sets", "Starting width", "Paper", 'solver="paper"', "Default"]))


def _table_6(means: pd.DataFrame, column: str) -> str:
    text = means[column].map("{:.2f}".format) + means[f"{column}_95"].map(" ± {:.2f}".format).replace(" ± nan", "")
    ours = (
        means.assign(text=text)
        .pivot(index="table", columns="method", values="text")
        .loc[list(TABLE_VI), means["method"].unique()]
    )
    fields = ("anfis_r2", "xanfis_r2") if column == "r2" else ("anfis_d", "xanfis_d")
    for position, field, name in zip((0, 2), fields, ("ANFIS, published", "X-ANFIS, published"), strict=True):
        ours.insert(position, name, [getattr(row, field) for row in TABLE_VI.values()])
    return markdown(ours.reset_index(), 2)


def _ranges(swept: pd.DataFrame) -> str:
    rows = []
    for name, published in TABLE_VI.items():
        own = swept[(swept["table"] == name) & (swept["sweep"] == "paper's bounds")]
        spans = (
            published.mo_r2,
            own["r2"].agg(["min", "max"]),
            published.mo_d,
            own["distinguishability"].agg(["min", "max"]),
        )
        rows.append([name, *("{:.2f} to {:.2f}".format(*span) for span in spans)])
    return markdown(pd.DataFrame(rows, columns=["Table", "R², published", "R², ours", "D, published", "D, ours"]))


def _hull(margins: pd.DataFrame) -> str:
    groups = margins.assign(short=margins["hull_r2"].isna(), gap=margins["xanfis_r2"] - margins["hull_r2"]).groupby(
        "sweep", sort=False
    )
    table = groups.agg(
        **{
            "Tables where X-ANFIS is beyond the hull": ("beyond", "sum"),
            "of which the hull stops short of its D": ("short", "sum"),
            "Median R² above the hull": ("gap", "median"),
            "Median worst crossing, MO-ANFIS at best": ("least_crossing", "median"),
            "and X-ANFIS": ("xanfis_crossing", "median"),
        }
    )
    return markdown(table.reset_index())


def sections(results: dict[str, pd.DataFrame], quick: bool, superconductors: int) -> list[str]:
    notes = [
        '"Paper" is `solver="paper"` with free centres for X-ANFIS and MO-ANFIS;',
        '"paper\'s bounds" keeps them in [0, 1].',
        '"Own sets" is our solver on the paper\'s form, and the default X-ANFIS shares its terms.',
        "Bike keeps `casual` and `registered`. Intervals are 95% over splits of 70, 10 and 20%.",
    ]
    if superconductors < FULL_SUPERCONDUCTIVITY:
        notes.append(f"Superconductivity is a subset: {superconductors:,} of {FULL_SUPERCONDUCTIVITY:,} rows.")
    if quick:
        notes.append("**This is a quick run on few rows, epochs and weights. Its numbers are not comparable.**")
    measures = ["r2", "distinguishability", "worst_crossing", "coverage", "centers_outside"]
    return [
        "# X-ANFIS reproduced",
        " ".join(notes),
        f"## Table V: test R² by starting width\n\n{_table_5(results['table_5'])}",
        f"## Table VI: test R²\n\n{_table_6(results['table_6'], 'r2')}",
        f"## Table VI: mean D\n\n{_table_6(results['table_6'], 'distinguishability')}",
        f"## Table VI: the range of MO-ANFIS\n\n{_ranges(results['sweeps'])}",
        f"## Figure 2: X-ANFIS against the hull of MO-ANFIS\n\n{_hull(results['hull'])}",
        f"## Figure 3: power plant at 10 rules\n\n{markdown(results['ten_rules'][['method', *measures]])}",
        f"## Power plant up to 50 rules\n\n{markdown(results['many_rules'][['rules', 'settings', *measures]])}",
    ]
