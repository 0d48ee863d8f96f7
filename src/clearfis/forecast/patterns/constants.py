"""The constants of the pattern learner, each with its reason. Costs are in units of the deviance."""

# A harmonic's noise is averaged over so many, and so is its signal where it must lean on its neighbours.
HARMONICS_POOLED = 9
# Among many harmonics some stand out by chance, so a lone one loses this many times its noise. A strong one counts
# toward its neighbours up to the second figure.
SHRINK_ALONE, MOST_RATIO = 5.0, 20.0

# Periods that calendars make common. Without dates the first two are always tried, and from SLOW up they all are.
USUAL_PERIODS, ALWAYS_TRIED, SLOW = (4, 7, 12, 24, 52, 365), (4, 12), 50
LONGEST_SOUGHT = 2100
# A period must be this unlikely by chance: a usual one, and any other among all that are tried. A usual one also has a
# head start, so that it wins against its multiples.
USUAL_CHANCE, OTHER_CHANCE, USUAL_GAIN = 0.01, 0.001, 6.0
# A week that the dates suggest needs less evidence than one that is guessed.
CALENDAR_CHANCE = 0.05
# Two seasons take so many readings. A shorter one inside the longer has at least so many steps, comes round so many
# times, and explains this share of what the longer does.
LEAST_FOR_TWO, LEAST_INNER_PERIOD, LEAST_INNER_CYCLES, INNER_SHARE = 150, 5, 4, 0.3

# One step ahead says most about the rates, and the later steps keep them sound for the horizon.
ONE_STEP_SHARE = 0.75
# Each rate's prior, as the mean and deviation of its logit. "drift" is the share of the slope so far that goes on,
# which is a half in the Theta method. The last two are the remainder's partial autocorrelations.
PRIORS = {
    "level": (0.0, 2.0),
    "drift": (0.0, 1.5),
    "trend": (-2.5, 1.5),
    "damping": (2.0, 1.0),
    "first season": (-1.5, 1.5),
    "second season": (-1.5, 1.5),
    "remainder": (1.0, 2.0),
    "first": (1.0, 2.0),
    "second": (0.0, 2.0),
}
# The slope of the first few readings is shrunk, as by a ridge of this much for each.
SLOPE_RIDGE = 5.0
# A remainder that fades makes a wandering series look as if it came back, so it must earn more than a trend.
TREND_COST, REMAINDER_COSTS = 2.0, (0.0, 14.0, 20.0)
# The cost of a season of up to 12 steps, and what is added if neither the calendar nor custom suggests its length.
SEASON_COST, UNUSUAL_COST = 2.0, 8.0
# A period this near to a slow usual one is taken for that.
NEAR = 0.03
# The likelihood tells logarithms from plain values best on a short series, and errors in the series' own units on a
# long one. At this length they count alike.
LENGTH_FOR_OWN_UNITS = 200
# With fewer readings than these there is only a level; and no trend or remainder of its own.
LEAST_TO_TUNE, LEAST_FOR_MORE = 5, 12

# A rule on known inputs must have an effect of so many standard errors, and gain this much.
LEAST_T, RULE_COST = 2.5, 8.0
MOST_READINGS = 20_000
