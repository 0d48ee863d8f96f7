"""The constants of the search for shared terms, each with its reason. Costs are in the logarithm of the error."""

from typing import NamedTuple


class Stage(NamedTuple):
    """The best `chains` for each start go on, with so many `moves` for each epoch, and cool between the `heats`."""

    chains: int
    moves: int
    rows: int
    heats: tuple[float, float]
    seeks_padding: bool = True


# Chains end far apart, so many short ones on few rows beat one long one. The last stage follows the three passes.
STAGES = Stage(6, 5, 384, (0.1, 0.02), seeks_padding=False), Stage(1, 24, 1024, (0.03, 0.005))
LAST_STAGE = Stage(1, 12, 2300, (0.01, 0.002))
MENDING = LAST_STAGE._replace(moves=3)
# The passes start near an optimum, so they need only this share of the epochs, and of the learning rate.
EPOCH_SHARE, RATE_SHARE = 0.1, 0.3
# The passes see only the error, so the search judges the terms of so many of their epochs by its whole cost.
EPOCHS_JUDGED = 8

# A condition is one of about a thousand, so it must gain this much over the number of rows, and never under 0.6%.
CONDITION_EVIDENCE, LEAST_CONDITION_PRICE = 8.0, 0.006
# Any input can fit the few rows at the border of two classes. So it costs this many times more, unless on its own it
# goes with a class by the second figure of standard errors.
DOUBT, BEYOND_CHANCE = 10.0, 3.3
# Errors below this share of the variance are not worth a further condition. Classes that lie apart reward ever
# narrower terms, so theirs is higher.
ERROR_FLOOR, CLASS_ERROR_FLOOR = 0.003, 0.05
# The cost of a fault, such as padding: a condition whose match a constant could replace.
FINE = 0.05
# A grave fault, such as twins or a rule that hardly leads, counts as so many, and is ruled out in the end.
GRAVE, FORBIDDEN = 10.0, 1e6
# A rule must lead on this share of the rows, and on this many.
LEAST_LEAD, LEAST_ROWS_LED = 0.01, 3
# A condition's lift is how far its match, where its rule leads, has come from its mean elsewhere toward 1. Below the
# first figure that is a grave fault, and from the second it pays no fine.
LEAST_LIFT, FULL_LIFT = 0.1, 0.5
# A conclusion is for a full match, so this share of its distance from the mean may be missing where the rule leads.
OVERSTATEMENT = 0.5
# Twins' conclusions lie within this many of the target's standard deviations.
TWINS_DIFFER_BY = 0.2

# A number's narrowest term, as a share of the span of its middle 80%. A narrower one acts mostly through its tails.
NARROWEST = 0.1
# The narrowest term of a two-valued input or a group, as a share of the widest.
NARROWEST_PINNED = 0.1
WIDTHS_ON_OFFER = 4
# Terms on so few whole numbers are centred on them.
FEW_VALUES = 13
# A category offers its commonest levels alone, and the runs between a few cuts in the order of the first few targets.
LEVELS_ALONE, LEVEL_CUTS, LEVEL_ORDERS = 12, 7, 5
