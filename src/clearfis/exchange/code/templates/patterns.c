static const double LEVEL_RATE = {{ rates.level | literal }}, TREND_RATE = {{ rates.trend | literal }}, REMAINDER_RATE = {{ rates.remainder | literal }};
static const double SEASON_RATES[2] = {{ rates.seasons | braces }}, FADING[2] = {{ fitted.patterns.fading | braces }};
static const double DAMPING = {{ rates.damping | literal }}, DRIFT = {{ rates.drift | literal }}, DRIFT_MEMORY = {{ rates.drift_memory | literal }};
static const double LIMIT = {{ rates.limit | literal }}, WILD = {{ smoothing.WILD | literal }};
static const double CLOSED = {{ smoothing.CLOSED | literal }}, ZERO = {{ rates.zero | literal }};
static const long SEEKING_STEPS = {{ rates.seeking_steps }};
static const double TRAINED_SEASONS[FIRST_SEASON + SECOND_SEASON] = {{ fitted.patterns.cold().seasons | braces }};

{% set now = saved.patterns.now[0] %}
static const {{ name }}_patterns SAVED_PATTERNS = {
    {{ now.level | literal }}, {{ now.trend | literal }}, {{ now.remainder | literal }}, {{ now.remainder_before | literal }}, {{ now.variance | literal }}, {{ now.shift | literal }},
    {{ saved.patterns.seasons | braces }},
    {{ now.place % (rates.periods[0] * rates.periods[1]) }}, {{ [now.seen, 1000] | min }}, {{ now.unseen }}, {{ now.run }}, {{ now.seeking }}, {{ now.probation }},
    {{ (saved.patterns.candidates.tolist() if now.seeking else [[0.0, 0.0, 0.0]]) | braces }}
};

static double seasonal(const {{ name }}_patterns *p, long place)
{
    return p->seasons[place % FIRST_SEASON] + p->seasons[FIRST_SEASON + place % SECOND_SEASON];
}

static double expected_remainder(const {{ name }}_patterns *p)
{
    return FADING[0] * p->remainder + FADING[1] * p->remainder_before;
}

static double parts_ahead(const {{ name }}_patterns *p)
{
    return p->level + p->trend + seasonal(p, p->place) + expected_remainder(p);
}

static double next_forecast(const {{ name }}_patterns *p)
{
    return p->seen ? parts_ahead(p) : NAN;
}

/* Moves on a step. The error is NAN for a missing reading. The first few readings are averaged. */
static void absorb({{ name }}_patterns *p, double error)
{
    const double expected = expected_remainder(p);
    double drift = DRIFT;
    if (isnan(error)) {
        error = 0.0;
        drift *= exp(-(double)++p->unseen / DRIFT_MEMORY);
    } else {
        p->seen += p->seen < 1000;
        p->unseen = 0;
    }
    const double level_rate = fmax(LEVEL_RATE, 1.0 / (double)p->seen);
    p->level += p->trend + level_rate * error;
    p->remainder_before = p->remainder;
    p->remainder = expected + REMAINDER_RATE * (1.0 - level_rate) * error;
    if (p->seen == 1) error = 0.0;
    p->trend = drift + DAMPING * (p->trend - drift) + TREND_RATE * error;
    p->seasons[p->place % FIRST_SEASON] += SEASON_RATES[0] * error;
    p->seasons[FIRST_SEASON + p->place % SECOND_SEASON] += SEASON_RATES[1] * error;
    p->place = (p->place + 1) % ((long)FIRST_SEASON * SECOND_SEASON);
}

/* Soon after a shift, a reading that is back near the old level shows that it was only a burst. */
static int undoes_shift({{ name }}_patterns *p, double error)
{
    if (p->probation == 0) {
        p->shift = 0.0;
        return 0;
    }
    p->probation--;
    if (fabs(expected_remainder(p) + error + p->shift) >= fabs(p->shift) / 2.0) return 0;
    p->level -= p->shift;
    p->remainder = p->remainder_before = p->shift = 0.0;
    p->run = p->probation = 0;
    return 1;
}

/* The error to learn from: NAN for a lone wild reading, and none for a shift, which the level takes whole. */
static double guarded({{ name }}_patterns *p, double error)
{
    const double deviation = sqrt(p->variance), square = error * error;
    const int side = error > 0.0 ? 1 : -1, is_wild = fabs(error) > fmax(WILD * deviation, LIMIT);
    if (undoes_shift(p, error)) return 0.0;
    if (fabs(error) <= fmax({{ smoothing.SHIFTED | literal }} * deviation, LIMIT / 2.0)) {
        p->run = 0;
    } else if (is_wild && p->run == 0) {
        p->run = side;
        return NAN;
    } else {
        p->run = p->run * side > 0 ? p->run + side : side;
    }
    p->variance += (fmin(square, WILD * WILD * p->variance + 1e-6 * square) - p->variance) / {{ smoothing.VARIANCE_MEMORY | literal }};
    if (p->run * side < {{ smoothing.SHIFT_RUN }} - is_wild) return error;
    p->level += error;
    p->shift += error;
    p->probation = {{ smoothing.PROBATION }};
    p->run = 0;
    return 0.0;
}

/* Follows the reading from every place in the seasons, and stands at the one that has fitted best so far. */
static void seek({{ name }}_patterns *p, double reading)
{
    const long steps = SEEKING_STEPS - p->seeking;
    const double level_rate = fmax(fmax(LEVEL_RATE, {{ smoothing.SEEKING_RATE | literal }}), 1.0 / (double)(p->seen + 1));
    long best = 0;
    for (long place = 0; place < PLACES; place++) {
        const double expected = FADING[0] / (1.0 - FADING[1]) * p->candidates[place].remainder;
        const double miss = reading - (p->candidates[place].level + DRIFT + seasonal(p, place + steps) + expected);
        const int is_closed = miss > -CLOSED / 2.0;
        const double error = isnan(miss) || is_closed ? 0.0 : miss, most = LIMIT * LIMIT + WILD * WILD * p->variance;
        p->candidates[place].level += DRIFT + level_rate * error;
        p->candidates[place].remainder = expected + REMAINDER_RATE * (1.0 - level_rate) * error;
        p->candidates[place].misfit += is_closed ? most : p->seen ? fmin(error * error, most) : 0.0;
        if (p->candidates[place].misfit < p->candidates[best].misfit) best = place;
    }
    p->level = p->candidates[best].level;
    p->place = best + steps + 1;
    p->remainder_before = p->remainder;
    p->remainder = p->candidates[best].remainder;
    p->seen += !isnan(reading);
    p->seeking--;
}

/* A place that has always been 0 says nothing of the level. A reading above 0 opens it, and sets the season there. */
static double unless_closed({{ name }}_patterns *p, double reading)
{
    double *places[2] = {&p->seasons[p->place % FIRST_SEASON], &p->seasons[FIRST_SEASON + p->place % SECOND_SEASON]};
    if (p->seeking > 0) return reading <= ZERO ? NAN : reading;
    for (int k = 0; k < 2; k++) {
        if (*places[k] > CLOSED) continue;
        if (reading > ZERO && p->seen) {
            *places[k] = 0.0;
            *places[k] = reading - parts_ahead(p);
        }
        return NAN;
    }
    return reading;
}

/* Takes in a reading, and returns it, or NAN if it was wild. */
static double smooth({{ name }}_patterns *p, double reading)
{
    if (ZERO > CLOSED) reading = unless_closed(p, reading);
    double error = reading - parts_ahead(p);
    if (p->seen == 0 && isnan(reading)) return NAN;
    if (p->seeking > 0) {
        seek(p, reading);
        return reading;
    }
    if (p->seen > 1 && !isnan(error)) error = guarded(p, error);
    absorb(p, error);
    return isnan(error) ? NAN : reading;
}

static void reset_patterns({{ name }}_patterns *p)
{
    p->level = p->remainder = p->remainder_before = p->shift = 0.0;
    p->trend = DRIFT;
    p->variance = {{ fitted.patterns.variance | literal }};
    p->place = p->seen = p->unseen = p->run = p->probation = 0;
    p->seeking = SEEKING_STEPS;
    for (int k = 0; k < FIRST_SEASON + SECOND_SEASON; k++) p->seasons[k] = TRAINED_SEASONS[k];
    for (int k = 0; k < PLACES; k++) p->candidates[k].level = p->candidates[k].remainder = p->candidates[k].misfit = 0.0;
}
