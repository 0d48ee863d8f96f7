/* Forecasts {{ fitted.name | comment }} one step ahead. Written by clearfis as C99; link with -lm.
 *
 * Call {{ name }}_reset once, and then {{ name }}_step with each reading, or NAN for a missing one. It returns the
 * forecast of the next reading, or NAN until {{ fitted.lags }} have come. state->noise is the estimated noise.
{% for series in fitted.extra %}
 *   extra[{{ loop.index0 }}]  {{ series | comment }}
{% else %}
 * There are no extra series, so extra may be null.
{% endfor %}
 */
#include <math.h>

enum { LAGS = {{ fitted.lags }}, EXTRAS = {{ fitted.extra | length }} };
{% block declarations %}{% endblock %}

void {{ name }}_reset({{ name }}_state *state);
double {{ name }}_step({{ name }}_state *state, double reading, const double *extra);

static const double EXTRA_START[] = {{ (fitted.extra_start or [0.0]) | braces }};

static double upper_tail(double z)
{
    return 0.5 * erfc(z / sqrt(2.0));
}

static double bell(double z)
{
    return exp(-0.5 * z * z);
}
{% block body %}{% endblock %}
