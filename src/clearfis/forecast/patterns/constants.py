"""The constants of the pattern learner, each with its reason. Costs are in units of the deviance."""

# A harmonic's noise is averaged over so many, and so is its signal where it must lean on its neighbours.
HARMONICS_POOLED = 9
# Among many harmonics some stand out by chance, so a lone one loses this many times its noise. A strong one counts
# toward its neighbours up to the second figure.
SHRINK_ALONE, MOST_RATIO = 5.0, 20.0

# Periods that calendars make common are tried without dates too. Others are sought up to the second figure.
USUAL_PERIODS, LONGEST_SOUGHT = (4, 12, 52, 365), 2100
# A period this near to a usual one of over so many steps is taken for that.
NEAR, LEAST_SNAPPED = 0.03, 60
# A season beside a longer one has at least so many steps and, if it lies inside that, comes round so many times.
LEAST_NESTED = 5

# One step ahead says most about the rates, until the series holds the horizon about so many times.
ONE_STEP_SHARE, HORIZONS_TO_TRUST = 0.75, 28
# Each rate's prior, as the mean and deviation of its logit. "drift" is the share of the slope so far that goes on,
# which is a half in the Theta method. The last two are the remainder's partial autocorrelations.
PRIORS = {
    "level": (1.0, 2.0),
    "drift": (0.0, 1.5),
    "trend": (-2.0, 1.0),
    "damping": (2.5, 1.0),
    "first season": (-1.5, 1.5),
    "second season": (-1.5, 1.5),
    "remainder": (1.0, 2.0),
    "first": (1.0, 2.0),
    "second": (0.0, 2.0),
}
# Known inputs explain much of what a level would otherwise follow, so beside them this is its prior.
CALM_LEVEL = (-3.0, 0.75)
# The slope of the first few readings is shrunk, as by a ridge of this much for each.
SLOPE_RIDGE = 5.0
# A remainder that fades makes a wandering series look as if it came back, so it must earn more than a trend.
TREND_COST, REMAINDER_COSTS = 2.0, (0.0, 14.0, 20.0)
# The cost of a season of up to 12 steps, and what is added if neither the calendar nor custom suggests its length.
SEASON_COST, UNUSUAL_COST = 4.0, 8.0
# The likelihood tells logarithms from plain values best on a short series, and errors in the series' own units on a
# long one. At this length they count alike. Below it, a series without seasons or effects has one form.
LONG_SERIES = 200
# Another takes its place only by cutting the errors to this share.
OVERWHELMING = 0.1
# With fewer readings than these there is only a level; and no trend or remainder of its own.
LEAST_TO_TUNE, LEAST_FOR_MORE = 5, 12
# A season with fewer cycles could stand in for an input such as the weather, so the effects go first.
CYCLES_BEFORE_EFFECTS = 4
MOST_READINGS = 20_000
