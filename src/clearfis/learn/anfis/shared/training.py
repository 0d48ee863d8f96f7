"""The search for the rules' conditions, in turns with the paper's three passes on their terms."""

import numpy as np

from clearfis import progress
from clearfis.learn.anfis.constants import WIDE_TABLE
from clearfis.learn.anfis.settings import Settings
from clearfis.learn.anfis.shared import assembly, constants, terms
from clearfis.learn.anfis.shared.passes import Passes
from clearfis.learn.anfis.shared.search import RuleBase, Search, terms_of
from clearfis.learn.anfis.space import Space
from clearfis.learn.anfis.trainer import Run
from clearfis.learn.rows import LocalRows, Shard, Training
from clearfis.learn.screening import strongest_inputs
from clearfis.system import FuzzySystem


def trained(
    data: Training, space: Space, settings: Settings, validation: Shard | None, n_starts: int
) -> tuple[FuzzySystem, list[Run], Space]:
    """The system, the last run of the passes if there was any rule to train, and the inputs that were on offer."""
    sample = _thinned(data.sample, constants.LAST_STAGE.rows, space)
    space = _screened(data, space, sample)
    if not (offered := terms.on_offer(space, sample, settings)):
        return assembly.to_system([], data, space, settings), [], space
    rng, passes = np.random.default_rng(data.seed), Passes(data, space, settings, validation)

    found: list[RuleBase] = [[]] * (constants.STAGES[0].chains * n_starts)
    for count, stage in enumerate(constants.STAGES):
        progress.report("Choosing conditions", count, len(constants.STAGES))
        search = Search(offered, space, _thinned(sample, stage.rows, space), settings)
        starts = sorted(found, key=search.cost)[: stage.chains * n_starts]
        found = data.workers.apply(search.annealed, list(zip(starts, rng.spawn(len(starts)), strict=True)), stage)

    best = min(found, key=Search(offered, space, sample, settings).cost)
    moved = list(passes.on(LocalRows([sample]), best, "Training")[0].values())
    search = Search(offered + terms_of(*moved), space, sample, settings)
    best = search.annealed((min(moved, key=search.cost), rng), constants.LAST_STAGE)

    by_epoch, run = passes.on(data.rows, best, "Refining")
    if run is None:
        return assembly.to_system([], data, space, settings), [], space
    search = Search(terms_of(*by_epoch.values()), space, data.sample, settings)
    epoch = min(by_epoch, key=lambda epoch: search.cost(by_epoch[epoch], constants.FORBIDDEN))
    best = by_epoch[epoch]
    if search.has_grave_fault(best):
        # More rows have shown a fault, and dropping alone may not mend it.
        search = Search(offered + terms_of(best), space, data.sample, settings)
        best = search.annealed((best, rng), constants.MENDING)
    return assembly.to_system(search.pruned(best), data, space, settings), [Run(run.epochs, epoch)], space


def _thinned(sample: Shard, n_rows: int, space: Space) -> Shard:
    """About so many rows. A rare class keeps more than its share of them, and the weights make up for that."""
    if not space.n_classes or len(sample.y) <= n_rows:
        return sample.take(slice(n_rows))
    codes = sample.y.astype(np.intp)
    rank = np.take_along_axis(np.cumsum(sample.targets == np.arange(space.n_classes), axis=0), codes[:, None], 1)
    kept = sample.take(np.sort(np.argsort(rank[:, 0], kind="stable")[:n_rows]))
    shares = np.bincount(kept.y.astype(np.intp), kept.weight) / np.maximum(np.bincount(codes, sample.weight), 1e-300)
    return kept._replace(weight=kept.weight * shares.max() / shares[kept.y.astype(np.intp)])


def _screened(data: Training, space: Space, sample: Shard) -> Space:
    """A wide table's few inputs that tell most."""
    if len(space.inputs) <= WIDE_TABLE:
        return space
    matrix, targets = space.matrix(sample.x), space.scaled_targets(sample).T
    most = -(-WIDE_TABLE // len(targets))
    axes = {axis for values in targets for axis in strongest_inputs(matrix, values, sample.weight, most)}
    return Space.of(data, [space.columns[axis] for axis in axes], space.n_classes)
