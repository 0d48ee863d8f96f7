"""The terms that a rule may name, in the unit cube."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Flags, Floats, Integers
from clearfis.kernels.anfis.spacing import least_gap
from clearfis.learn.anfis.constants import LEAST_WIDTH
from clearfis.learn.anfis.settings import Settings
from clearfis.learn.anfis.shared import constants
from clearfis.learn.anfis.space import Space, level_means
from clearfis.learn.rows import Shard, weighted_quantiles
from clearfis.system import CategoricalInput


class SharedTerm(NamedTuple):
    """A set on one axis of a space. A group of levels is a set at 1, where its `members` lie and other levels are at 0.

    Training may change its width within `widths`, and its centre unless that `is_pinned`.
    """

    axis: int
    center: float
    width: float
    widths: tuple[float, float]
    slope: float = 2.0
    is_pinned: bool = False
    members: tuple[int, ...] = ()


def on_offer(space: Space, sample: Shard, settings: Settings) -> list[SharedTerm]:
    """For each axis, sets of a few widths at a few places."""
    terms = []
    evenly = np.linspace(0, 1, 2 * min(int(1 / (settings.target or 1.0)), 10) + 1)
    for axis, variable in enumerate(space.inputs):
        values = axis_values(space, sample, axis)
        ends = max(constants.NARROWEST_PINNED * settings.widest, LEAST_WIDTH), settings.widest
        if isinstance(variable, CategoricalInput):
            groups = _groups(variable, values.astype(np.intp), space.scaled_targets(sample), sample.weight)
            terms += [
                SharedTerm(axis, 1.0, w, ends, is_pinned=True, members=own) for own in groups for w in _between(ends)
            ]
        elif np.isin(values, (0.0, 1.0)).all():
            terms += [
                SharedTerm(axis, center, w, ends, is_pinned=True) for center in (0.0, 1.0) for w in _between(ends)
            ]
        else:
            usual = weighted_quantiles(values, sample.weight, [0.1, 0.25, 0.5, 0.75, 0.9])
            # Widths follow the bulk of the values, which a few far ones may squeeze into a corner of the range.
            spread = usual[-1] - usual[0] or np.std(values) or 1.0
            ends = float(np.clip(constants.NARROWEST * spread, LEAST_WIDTH, ends[1])), ends[1]
            centers = np.unique([*evenly, *(np.round(8 * usual / spread) * spread / 8).clip(0, 1)])
            counts = np.unique(variable.effective(sample.x[:, space.columns[axis]]))
            is_count = np.ptp(variable.range) < constants.FEW_VALUES and not (counts % 1).any()
            places = (np.unique(values) if is_count else centers).tolist()
            terms += [
                SharedTerm(axis, center, w, ends, is_pinned=is_count) for center in places for w in _between(ends)
            ]
    return terms


def _between(ends: tuple[float, float]) -> list[float]:
    return np.geomspace(*ends, constants.WIDTHS_ON_OFFER).tolist()


def _groups(variable: CategoricalInput, codes: Integers, targets: Floats, weight: Floats) -> list[tuple[int, ...]]:
    """The commonest levels alone, and runs of levels in their own order or in that of a target's mean."""
    size = len(variable.levels)
    totals = np.bincount(codes, weight, size + 1)[:size]
    groups = [np.array([level]) for level in np.argsort(-totals, kind="stable")[: constants.LEVELS_ALONE]]
    for target in targets.T[: 1 if variable.ordered else constants.LEVEL_ORDERS]:
        means = level_means(codes, target, weight, size + 1)[:size]
        order = np.arange(size) if variable.ordered else np.argsort(means, kind="stable")
        shares = np.linspace(0, totals.sum(), constants.LEVEL_CUTS + 1)[1:-1]
        cuts = range(size) if size <= constants.LEVEL_CUTS else np.searchsorted(np.cumsum(totals[order]), shares)
        groups += [order[start:end] for start, end in combinations(sorted({0, *cuts, size}), 2) if end - start < size]
    return list(dict.fromkeys(tuple(sorted(group.tolist())) for group in groups))


def axis_values(space: Space, sample: Shard, axis: int) -> Floats:
    """A number on the unit scale, or a category's codes."""
    variable = space.inputs[axis]
    if isinstance(variable, CategoricalInput):
        return variable.effective(sample.x[:, space.columns[axis]])
    return space.scaled(sample.x, axis)


def matches(terms: list[SharedTerm], values: Floats, membership: str) -> Floats:
    """Shape (terms, rows), for terms of one axis."""
    places = np.array([np.isin(values, term.members) if term.members else values for term in terms], np.float32)
    centers, widths, slopes = np.array([(t.center, t.width, t.slope) for t in terms], np.float32).T[:, :, None]
    squares = ((places - centers) / widths) ** 2
    if membership == "gaussian":
        return np.exp(-squares / 2)
    with np.errstate(over="ignore"):
        return 1 / (1 + (squares**slopes if membership == "bell" else squares))


def clashes(terms: list[SharedTerm], settings: Settings) -> Flags:
    """Which of one axis's terms lie too near each other, or share a level."""
    if terms[0].members:
        levels = np.zeros((len(terms), 1 + max(term.members[-1] for term in terms)), np.float32)
        for row, term in zip(levels, terms, strict=True):
            row[list(term.members)] = 1
        return levels @ levels.T > 0
    centers, widths = np.array([(term.center, term.width) for term in terms]).T
    gaps = least_gap(widths[:, None], widths[None], settings.target or 0.0, settings.widest)
    return np.abs(centers[:, None] - centers) < gaps - 1e-9
