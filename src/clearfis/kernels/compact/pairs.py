"""The most promising product of two runs of terms, for each pair of partitions."""

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.jit import inlined, kernel


@inlined
def _box(sums: Floats, a: int, b: int, c: int, d: int, layer: int) -> float:
    return sums[b, d, layer] - sums[a, d, layer] - sums[b, c, layer] + sums[a, c, layer]


@kernel
def best_runs(places: Floats, sizes: Integers, pairs: Integers, amounts: Floats) -> tuple[Floats, Integers]:
    """For each pair about what it would gain, and the first term and the end of either run.

    `places` (partitions, rows) counts in terms, so 1.5 matches terms 1 and 2 by half. `amounts` (rows, 1 + outputs) has
    each row's weight and then its weighted errors. The gain is that of the contrast between the four corners, which is
    exact for crisp terms. A run stands for its opposite too, so none starts at term 0.
    """
    layers, most = amounts.shape[1], max(sizes)
    blur = np.zeros((len(places), most + 1))
    for own in range(len(places)):
        for row in range(places.shape[1]):
            term = int(places[own, row])
            share = places[own, row] - term
            blur[own, term + 1] += amounts[row, 0] * share * (1 - share)
    gains, runs = np.zeros(len(pairs)), np.zeros((len(pairs), 4), dtype=np.int64)
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        m, n = sizes[one], sizes[other]
        sums = np.zeros((m + 2, n + 2, layers))
        for row in range(places.shape[1]):
            i, j = int(places[one, row]), int(places[other, row])
            u, v = places[one, row] - i, places[other, row] - j
            for layer in range(layers):
                amount = amounts[row, layer]
                sums[i + 1, j + 1, layer] += amount * (1 - u) * (1 - v)
                sums[i + 1, j + 2, layer] += amount * (1 - u) * v
                sums[i + 2, j + 1, layer] += amount * u * (1 - v)
                sums[i + 2, j + 2, layer] += amount * u * v
        for i in range(1, m + 1):
            for j in range(1, n + 1):
                for layer in range(layers):
                    sums[i, j, layer] += sums[i - 1, j, layer] + sums[i, j - 1, layer] - sums[i - 1, j - 1, layer]
        total = sums[m, n, 0]
        for first in range(m * m):
            a, b = first // m, first % m + 1
            if not 0 < a < b:
                continue
            in_one = _box(sums, a, b, 0, n, 0)
            sharp_one = 1 - (blur[one, a] + blur[one, b]) / (in_one * (1 - in_one / total))
            for c in range(1, n):
                for d in range(c + 1, n + 1):
                    in_other, both = _box(sums, 0, m, c, d, 0), _box(sums, a, b, c, d, 0)
                    only_one, only_other = in_one - both, in_other - both
                    neither = total - in_one - only_other
                    if min(both, only_one, only_other, neither) < 1e-9 * total:
                        continue
                    sharp_other = 1 - (blur[other, c] + blur[other, d]) / (in_other * (1 - in_other / total))
                    squares = 0.0
                    for layer in range(1, layers):
                        ab = _box(sums, a, b, c, d, layer)
                        a_only, b_only = _box(sums, a, b, 0, n, layer) - ab, _box(sums, 0, m, c, d, layer) - ab
                        rest = sums[m, n, layer] - ab - a_only - b_only
                        squares += (ab / both - a_only / only_one - b_only / only_other + rest / neither) ** 2
                    variance = 1 / both + 1 / only_one + 1 / only_other + 1 / neither
                    gain = squares / (variance * max(sharp_one * sharp_other, 0.01))
                    if gain > gains[pair] * (1 + 1e-9):
                        gains[pair] = gain
                        runs[pair, 0], runs[pair, 1], runs[pair, 2], runs[pair, 3] = a, b, c, d
    return gains, runs
