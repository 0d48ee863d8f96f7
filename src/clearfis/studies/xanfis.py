"""The experiments of Khaled, Kaymak and Genga (2026)."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearfis.estimators.anfis import ANFISRegressor, MOANFISRegressor
from clearfis.estimators.compact import CompactRegressor
from clearfis.estimators.xanfis import XANFISRegressor
from clearfis.studies import datasets, xanfis_figures, xanfis_summary
from clearfis.studies.published import TABLE_V
from clearfis.studies.runner import Job, Study
from clearfis.studies.sweep import pareto_sweep, trial

Table = tuple[pd.DataFrame, pd.Series]

_WEIGHTS_IN_A_JOB = 20


class Size(NamedTuple):
    """`weights` is the number in each of the three sweeps."""

    most_rows: int | None
    splits: int
    weights: tuple[int, int, int]
    epochs: int


FULL, QUICK = Size(None, 10, (500, 60, 24), 500), Size(600, 2, (12, 6, 3), 200)


def methods(size: Size) -> dict[str, Any]:
    common: dict[str, Any] = {"n_jobs": 1, "max_epochs": size.epochs}
    return {
        "ANFIS, paper": ANFISRegressor(solver="paper", keep_in_range=True, **common),
        "X-ANFIS, paper's bounds": XANFISRegressor(
            solver="paper", keep_in_range=True, target_distinguishability=0.5, **common
        ),
        "X-ANFIS, paper": XANFISRegressor(solver="paper", **common),
        "ANFIS, default": ANFISRegressor(**common),
        "X-ANFIS, own sets": XANFISRegressor(terms="own", **common),
        "X-ANFIS, default": XANFISRegressor(**common),
        "compact": CompactRegressor(n_jobs=1),
    }


def sweeps(size: Size) -> dict[str, tuple[MOANFISRegressor, list[float]]]:
    """The paper's sweep, and two that give MO-ANFIS what X-ANFIS has, with weights low enough to reach ANFIS."""
    base = MOANFISRegressor(target_distinguishability=0.5, max_epochs=size.epochs).get_params()
    changes: dict[str, tuple[dict[str, Any], float]] = {
        "paper's bounds": ({"solver": "paper", "keep_in_range": True}, 0.01),
        "paper": ({"solver": "paper"}, 1e-4),
        "default": ({}, 1e-6),
    }
    return {
        name: (MOANFISRegressor(**base | change), np.geomspace(lowest, 10, count).tolist())
        for (name, (change, lowest)), count in zip(changes.items(), size.weights, strict=True)
    }


def _scored(estimator: Any, table: Table, split: int) -> list[dict[str, Any]]:
    return [trial(estimator, *table, split)[1]]


def _with_widths(estimator: Any, table: Table) -> list[dict[str, Any]]:
    model, scores = trial(estimator, *table, 0)
    return [scores | {"widths": model.history_["widths"][::5].round(4).tolist()}]


def _with_sets(estimator: Any, table: Table) -> list[dict[str, Any]]:
    model, scores = trial(estimator, *table, 0)
    sets = [
        [((t.shape.center - v.range[0]) / np.ptp(v.range), t.shape.width / np.ptp(v.range)) for t in v.terms]
        for v in model.system_.inputs
    ]
    return [scores | {"sets": sets, "family": estimator.membership}]


def _swept(estimator: Any, weights: list[float], table: Table) -> list[dict[str, Any]]:
    return pareto_sweep(*table, weights, estimator=estimator, n_jobs=1).drop(columns="on_front").to_dict("records")


def _sweep_jobs(labels: dict[str, Any], estimator: Any, weights: list[float], table: Table) -> list[Job]:
    starts = range(0, len(weights), _WEIGHTS_IN_A_JOB)
    return [Job(labels, _swept, (estimator, weights[start : start + _WEIGHTS_IN_A_JOB], table)) for start in starts]


def starting_widths(study: Study, table: Table, size: Size) -> pd.DataFrame:
    jobs = [
        Job(
            {"membership": family, "width": width, "solver": solver},
            _with_widths,
            (
                ANFISRegressor(
                    30,
                    membership=family,
                    solver=solver,
                    initial_width=width,
                    keep_in_range=solver == "paper",
                    max_epochs=size.epochs,
                    n_jobs=1,
                ),
                table,
            ),
        )
        for family, widths in TABLE_V.items()
        for width in widths
        for solver in ("paper", "adam")
    ]
    return study.run("Table V: starting widths", jobs)


def comparison(study: Study, tables: Mapping[str, Table], size: Size) -> tuple[pd.DataFrame, pd.DataFrame]:
    fits = [
        Job({"table": name, "method": method, "split": split}, _scored, (estimator, table, split))
        for name, table in tables.items()
        for method, estimator in methods(size).items()
        for split in range(1 if size == QUICK and method == "compact" else size.splits)
    ]
    swept = [
        job
        for name, table in tables.items()
        for sweep, (estimator, weights) in sweeps(size).items()
        for job in _sweep_jobs({"table": name, "sweep": sweep}, estimator, weights, table)
    ]
    return study.run("Table VI: single fits", fits), study.run("Table VI: MO-ANFIS sweeps", swept)


def partitions(study: Study, table: Table, size: Size) -> pd.DataFrame:
    """The sets at 10 rules. MO-ANFIS is the point of a sweep whose D is nearest to the target, as in the paper."""
    common: dict[str, Any] = {"n_rules": 10, "max_epochs": size.epochs, "n_jobs": 1}
    scalarised = MOANFISRegressor(solver="paper", target_distinguishability=0.5, **common)
    swept = study.run("Figure 3: sweep", _sweep_jobs({}, scalarised, sweeps(size)["paper's bounds"][1], table))
    weight = float(swept["weight"][(swept["distinguishability"] - 0.5).abs().idxmin()])
    estimators = {
        "ANFIS, paper": ANFISRegressor(solver="paper", keep_in_range=True, **common),
        "MO-ANFIS, paper": scalarised.set_params(distinguishability_weight=weight),
        "X-ANFIS, paper": XANFISRegressor(solver="paper", target_distinguishability=0.5, **common),
        "X-ANFIS, own sets": XANFISRegressor(terms="own", **common),
    }
    return study.run(
        "Figure 3: sets", [Job({"method": name}, _with_sets, (one, table)) for name, one in estimators.items()]
    )


def many_rules(study: Study, table: Table, size: Size) -> pd.DataFrame:
    choices: dict[str, dict[str, Any]] = {
        "paper's bounds": {"solver": "paper", "target_distinguishability": 0.5, "keep_in_range": True},
        "paper": {"solver": "paper", "target_distinguishability": 0.5},
        "own sets": {"terms": "own"},
        "default": {},
    }
    jobs = [
        Job(
            {"rules": rules, "settings": name},
            _scored,
            (XANFISRegressor(rules, max_epochs=size.epochs, n_jobs=1, **choice), table, 0),
        )
        for rules in (5, 10, 50)
        for name, choice in choices.items()
    ]
    return study.run("50 rules", jobs)


def reproduce(folder: Path, data: Path | None, quick: bool) -> str:
    """Run everything, write tables and figures to `folder`, and return the summary."""
    size = QUICK if quick else FULL
    whole = {name: datasets.load_table(name, data) for name in datasets.ORIGINS}
    tables = {name: _thinned(table, size.most_rows) for name, table in whole.items()}
    study, plant = Study(folder), tables["power_plant"]
    widths = starting_widths(study, plant, size)
    fits, swept = comparison(study, tables, size)
    sets, large = partitions(study, plant, size), many_rules(study, plant, size)
    results = {
        "table_5": widths.drop(columns="widths"),
        "fits": fits,
        "sweeps": swept,
        "ten_rules": sets.drop(columns="sets"),
        "many_rules": large,
    }
    results |= {"table_6": xanfis_summary.intervals(fits), "hull": xanfis_summary.hull_margins(fits, swept)}
    for name, table in results.items():
        study.table(name, table)
    study.figure("figure_1", xanfis_figures.width_trajectories(widths, list(plant[0])))
    study.figure("figure_2", xanfis_figures.fronts(fits, swept, "distinguishability"))
    study.figure("figure_2_crossing", xanfis_figures.fronts(fits, swept, "worst_crossing"))
    study.figure("figure_3", xanfis_figures.partitions(sets, list(plant[0])))
    return study.summary(xanfis_summary.sections(results, quick, len(whole["superconductivity"][1])))


def _thinned(table: Table, most_rows: int | None) -> Table:
    rows = np.random.default_rng(0).permutation(len(table[1]))[:most_rows] if most_rows else slice(None)
    return table[0].iloc[rows], table[1].iloc[rows]
