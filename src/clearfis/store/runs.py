"""The forecasts of many series to and from the latest version's records. No reading is kept."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from clearfis.files import PathLike
from clearfis.forecast.evaluation.backtesting import OURS, Backtest
from clearfis.forecast.many import Outlooks
from clearfis.forecast.outlook import Outlook
from clearfis.store import forecasters, model_file, v3
from clearfis.system.value import require


def save(run: Outlooks, path: PathLike) -> None:
    members = tuple(_member(key, own, key in run.borrowers) for key, own in run.results.items())
    failures = tuple((_cells(key), reason) for key, reason in run.failures.items())
    model_file.write(path, "run", v3.Run(run.by_columns, members, failures))


def _cells(values: Any) -> tuple[v3.Cell, ...]:
    plain = (v.item() if isinstance(v, np.generic) else v for v in (values if isinstance(values, tuple) else (values,)))
    return tuple(None if pd.isna(v) else v if isinstance(v, str | int | float) else str(v) for v in plain)


def _member(key: Hashable, own: Outlook, borrows: bool) -> v3.Member:
    test = None
    if own.backtest is not None:
        figures = {name: value for name, value in vars(own.backtest).items() if name != "steps"}
        test = v3.Backtest(n_steps=len(own.backtest.steps), **figures)
    known = {} if own.known is None else {str(name): _cells(tuple(column)) for name, column in own.known.items()}
    return v3.Member(
        _cells(key), forecasters.record_of(own.forecaster), len(own.times), own.coverage, known, test, borrows
    )


def restore(record: v3.Run) -> Outlooks:
    def key_of(cells: tuple[v3.Cell, ...]) -> Hashable:
        require(len(cells) == len(record.by), "a series needs a name for each column that tells them apart")
        return cells if len(cells) > 1 else cells[0]

    require(bool(record.by and record.members), "a run needs series, and a column that tells them apart")
    results = {key_of(member.name): _outlook(member) for member in record.members}
    failures = {key_of(name): reason for name, reason in record.failures}
    borrowers = frozenset(key_of(member.name) for member in record.members if member.borrows)
    return Outlooks(record.by if len(record.by) > 1 else record.by[0], results, failures, borrowers)


def _outlook(member: v3.Member) -> Outlook:
    test, known = None, pd.DataFrame(member.known) if member.known else None
    if (own := member.backtest) is not None:
        has_errors = all(own.errors.get(name, {}).keys() >= {"rmse", "mae"} for name in (OURS, own.rival))
        require(has_errors, "a backtest needs the errors of the forecaster and of its rival")
        steps = pd.DataFrame(index=range(own.n_steps))
        test = Backtest(own.train_steps, steps, own.errors, own.horizon, own.origins, own.coverage, own.rival, own.size)
    return Outlook.of(forecasters.restore(member.forecaster), member.horizon, member.coverage, known, backtest=test)
