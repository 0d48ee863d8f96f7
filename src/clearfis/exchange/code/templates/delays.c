static const double SAVED_DELAYS[DELAYS][DELAY_MEMORY] = {{ saved.delays.tolist() | braces }};
static const struct { int input, dead; double smoothing; } DELAY[DELAYS] = {{ "{" }}{% for position, delay in delays %}{{ "{" }}{{ position }}, {{ delay.dead }}, {{ delay.smoothing }}.0}, {% endfor %}};

/* What acts at the next step. The memory holds what acts now, the place of the latest value, and a ring of the last
 * ones. A missing value stands at the last, and the first has always stood. */
static double delayed(double *memory, int dead, double smoothing, double value, int moves_on)
{
    double *ring = memory + 2, acting;
    const int at = isnan(memory[1]) ? 0 : (int)memory[1], next = (at + 1) % (dead + 1);
    if (isnan(value)) value = ring[at];
    if (isnan(memory[0])) {
        for (int k = 0; moves_on && k <= dead; k++) ring[k] = value;
        acting = value;
    } else {
        acting = memory[0] + ((dead ? ring[(next + 1) % (dead + 1)] : value) - memory[0]) / smoothing;
    }
    if (moves_on) {
        memory[0] = acting;
        memory[1] = next;
        ring[next] = value;
    }
    return acting;
}

static double delayed_effect({{ name }}_state *state, const double *known, int moves_on)
{
    double acting[{{ fitted.known_rules.inputs | length }}];
    for (int k = 0; k < {{ fitted.known_rules.inputs | length }}; k++) acting[k] = known ? known[k] : NAN;
    for (int k = 0; k < DELAYS; k++) {
        double *value = &acting[DELAY[k].input];
        *value = delayed(state->delays[k], DELAY[k].dead, DELAY[k].smoothing, *value, moves_on);
    }
    return {{ name }}_known_predict(acting);
}
