"""The share of the training rows that each rule touches."""

import numpy as np

from clearfis.arrays import Floats
from clearfis.learn.rows import Rows, Shard
from clearfis.system import FuzzySystem
from clearfis.system.inference import firing
from clearfis.system.measures import ACTIVE


def _touched(shard: Shard, system: FuzzySystem) -> Floats:
    total = np.zeros(len(system.rules))
    for rows in system.rule_table.chunks(len(shard.y)):
        strengths = firing(system, shard.x[rows])
        # A weighted average shares each row out among the rules.
        total += (strengths if system.inference.kind == "average" else strengths > ACTIVE) @ shard.weight[
            rows
        ]
    return total


def with_support(system: FuzzySystem, rows: Rows, n_rows: int) -> FuzzySystem:
    shares = rows.sum(_touched, system) / n_rows
    rules = [rule.replace(support=round(share, 4)) for rule, share in zip(system.rules, shares, strict=True)]
    return system.replace(rules=rules)
