"""A forecaster as one C99 file: a state struct and a step function."""

import numpy as np

from clearfis.errors import ClearfisError
from clearfis.exchange.c_text import TEMPLATES
from clearfis.exchange.names import identifiers
from clearfis.forecast.engine import compiled_rules
from clearfis.forecast.fitted import Filter, Fitted
from clearfis.forecast.inputs import CHANGE, lags_read
from clearfis.forecast.streams import FilterStream
from clearfis.kernels import filtering
from clearfis.text.wording import rule_text


def render(fitted: Fitted, name: str) -> str:
    system = fitted.system
    common = {
        "name": identifiers([name], "model")[0].lower(),
        "fitted": fitted,
        "texts": [rule_text(system, rule) for rule in system.rules],
    }
    if isinstance(fitted.fuzzifier, Filter):
        if fitted.fuzzifier.rule_wander is None:
            raise ClearfisError("the filter is written out with learned rules only, not with an expert's system")
        model = FilterStream(fitted, fitted.fuzzifier).dynamics
        return TEMPLATES.get_template("filter.c").render(**common, model=model, constants=vars(filtering))
    if (rules := compiled_rules(system)) is None:
        raise ClearfisError("ADONiS is written out only with plain rules on Gaussian sets and the height defuzzifier")
    return TEMPLATES.get_template("adonis.c").render(
        **common,
        rules=rules,
        reads=np.array(lags_read(system, fitted.extra)),
        firing=system.inference.firing,
        default=system.outputs[0].default,
        concludes_change=system.outputs[0].name == CHANGE,
    )
