{% set signature = name ~ "_step(" ~ name ~ "_state *state, double reading, const double *extra" ~ (", const double *known, const double *known_next" if known_code else "") ~ ")" %}
/* Forecasts {{ fitted.name | comment }} one step ahead. Written by clearfis as C99; link with -lm.
 *
 * Call {{ name }}_resume to carry on from the saved state, or {{ name }}_reset to start cold. Then call
 * {{ name }}_step with each reading, or NAN for a missing one. It returns the forecast of the next reading, or after
 * a cold start NAN until {{ fitted.lags }} have come. state->noise is the estimated noise{{ ", as a share of the reading" if fitted.patterns and fitted.patterns.least is not none }}.
{% for series in fitted.extra %}
 *   extra[{{ loop.index0 }}]  {{ series | comment }}
{% else %}
 * There are no extra series, so extra may be null.
{% endfor %}
{% if known_code %}
 * known and known_next are the known inputs at this reading and at the next, in the order that is listed below.
 * If known_next is null, or NAN for an input that is read, the reading is taken in and the forecast is NAN.
{% endif %}
{% for _, delay in delays %}
 *   {{ delay | string | comment }}{{ ", and needs no known_next" if delay.dead }}
{% endfor %}
{% if times %}
 * After {{ name }}_resume the steps run from {{ times[0] }} to {{ times[1] }}, and beyond that the forecast is NAN.
 * A cold start does not know the date, and leaves out the calendar's effects unless state->date is set to the number of
 * steps since the first of those.
{% endif %}
 */
#include <math.h>

enum { LAGS = {{ fitted.lags }}, EXTRAS = {{ fitted.extra | length }} };
{% block declarations %}{% endblock %}
{% if delays %}
enum { DELAYS = {{ delays | length }}, DELAY_MEMORY = {{ saved.delays.shape[1] }} };
{% endif %}
{% if fitted.patterns %}
enum { FIRST_SEASON = {{ rates.periods[0] }}, SECOND_SEASON = {{ rates.periods[1] }}, PLACES = {{ [saved.patterns.candidates | length, 1] | max }} };

/* A cold start follows the readings from every place in the seasons, until the one that fits is known. */
typedef struct {
    double level, trend, remainder, remainder_before, variance, shift, seasons[FIRST_SEASON + SECOND_SEASON];
    long place, seen, unseen, run, seeking, probation;
    struct { double level, remainder, misfit; } candidates[PLACES];
} {{ name }}_patterns;
{% endif %}

typedef struct {
{% if fitted.patterns %}
    {{ name }}_patterns patterns;
{% endif %}
{% if fitted.fuzzifier %}
    {{ name }}_fuzzifier fuzzifier;
{% endif %}
{% if delays %}
    double delays[DELAYS][DELAY_MEMORY];
{% endif %}
{% if times %}
    long date;
{% endif %}
    double noise;
    int steps;
} {{ name }}_state;

void {{ name }}_reset({{ name }}_state *state);
void {{ name }}_resume({{ name }}_state *state);
double {{ signature }};
{% if known_code %}

{{ known_code }}
{% endif %}
{% if delays %}

{% include "delays.c" %}
{% endif %}
{% if times %}

static double by_date(long date)
{
    static const double EFFECTS[] = {{ by_date | braces }};
    return date < 0 ? 0.0 : date < {{ by_date | length }} ? EFFECTS[date] : NAN;
}
{% endif %}
{% if fitted.patterns %}

{% include "patterns.c" %}
{% endif %}
{% if fitted.fuzzifier %}

static const double EXTRA_START[] = {{ (fitted.extra_start or [0.0]) | braces }};

static double upper_tail(double z)
{
    return 0.5 * erfc(z / sqrt(2.0));
}

static double bell(double z)
{
    return exp(-0.5 * z * z);
}
{% endif %}
{% block body %}{% endblock %}

void {{ name }}_reset({{ name }}_state *state)
{
{% if fitted.patterns %}
    reset_patterns(&state->patterns);
{% endif %}
{% if fitted.fuzzifier %}
    reset_fuzzifier(&state->fuzzifier);
{% endif %}
{% if delays %}
    for (int k = 0; k < DELAYS * DELAY_MEMORY; k++) state->delays[k / DELAY_MEMORY][k % DELAY_MEMORY] = NAN;
{% endif %}
{% if times %}
    state->date = -1;
{% endif %}
    state->noise = NAN;
    state->steps = 0;
}

void {{ name }}_resume({{ name }}_state *state)
{
{% if fitted.patterns %}
    state->patterns = SAVED_PATTERNS;
{% endif %}
{% if fitted.fuzzifier %}
    /* Through a pointer, or GCC writes the copy out number by number, which takes it seconds. */
    const {{ name }}_fuzzifier *saved = &SAVED_FUZZIFIER;
    state->fuzzifier = *saved;
{% endif %}
{% if delays %}
    for (int k = 0; k < DELAYS; k++)
        for (int n = 0; n < DELAY_MEMORY; n++) state->delays[k][n] = SAVED_DELAYS[k][n];
{% endif %}
{% if times %}
    state->date = 0;
{% endif %}
    state->noise = {{ saved.progress[0].noise | literal }};
    state->steps = {{ saved.progress[0].steps | int }};
}

double {{ signature }}
{
    double forecast, effect = 0.0;
{% if delays %}
    effect += delayed_effect(state, known, 1);
{% elif known_code %}
    if (!isnan(reading)) effect += {{ name }}_known_predict(known);
{% endif %}
{% if times %}
    effect += by_date(state->date);
    state->date += state->date >= 0;
    if (isnan(by_date(state->date))) return NAN;
{% endif %}
{% if fitted.patterns and fitted.patterns.has_closed %}
    if (reading == 0.0 && effect < 0.0) reading = NAN;
{% endif %}
{% if fitted.patterns and fitted.patterns.least is not none %}
    if (!isnan(reading)) reading = log(fmax(reading, {{ fitted.patterns.least | literal }}));
{% endif %}
    reading -= effect;
    if (state->steps < LAGS && (state->steps > 0 || {{ "reading > ZERO" if fitted.patterns and fitted.patterns.has_closed else "!isnan(reading)" }})) state->steps++;
{% if fitted.patterns and fitted.fuzzifier %}
    const double expected = next_forecast(&state->patterns);
    const double left = smooth(&state->patterns, reading) - expected;
    const double next_left = denoise(&state->fuzzifier, left, extra, &state->noise);
    forecast = next_forecast(&state->patterns) + (isnan(next_left) ? 0.0 : next_left);
{% elif fitted.patterns %}
    (void)extra;
    smooth(&state->patterns, reading);
    state->noise = sqrt(state->patterns.variance);
    forecast = next_forecast(&state->patterns);
{% else %}
    forecast = denoise(&state->fuzzifier, reading, extra, &state->noise);
{% endif %}
    if (state->steps < LAGS) return NAN;
{% if known_read or (known_code and not delays) %}
    if (!known_next{% for position in known_read %} || isnan(known_next[{{ position }}]){% endfor %}) return NAN;
{% endif %}
{% if known_code %}
    forecast += {{ "delayed_effect(state, known_next, 0)" if delays else name ~ "_known_predict(known_next)" }};
{% endif %}
{% if times %}
    forecast += by_date(state->date);
{% endif %}
{% if fitted.patterns and fitted.patterns.least is not none %}
    return exp(fmin(forecast, {{ smoothing.LARGEST_LOG | literal }}));
{% elif fitted.floor is not none %}
    return fmax(forecast, {{ fitted.floor | literal }});
{% else %}
    return forecast;
{% endif %}
}
