"""The share of the training rows that each rule touches; a row that half matches counts as half."""

import numpy as np

from clearfis.arrays import Floats
from clearfis.learn.rows import Rows, Shard
from clearfis.system import FuzzySystem
from clearfis.system.inference import firing


def _touched(shard: Shard, system: FuzzySystem) -> Floats:
    total = np.zeros(len(system.rules))
    for rows in system.rule_table.chunks(len(shard.y)):
        total += firing(system, shard.x[rows]) @ shard.weight[rows]
    return total


def with_support(system: FuzzySystem, rows: Rows, n_rows: int) -> FuzzySystem:
    shares = rows.sum(_touched, system) / n_rows
    rules = [rule.replace(support=float(f"{share:.4g}")) for rule, share in zip(system.rules, shares, strict=True)]
    return system.replace(rules=rules)
