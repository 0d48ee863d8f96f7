"""A system as a plain function of floats."""

from collections.abc import Callable
from math import isfinite
from typing import Any

from clearfis.control.assembly import Assembled
from clearfis.errors import ClearfisError, listing
from clearfis.system import CategoricalInput, FuzzySystem


class RefusedInput(ClearfisError):
    """A value that `predict` refuses too."""


def controller(system: FuzzySystem) -> Callable[..., Any]:
    if categories := [v.name for v in system.used_inputs if isinstance(v, CategoricalInput)]:
        raise ClearfisError(f"A controller takes numbers, and {listing(categories)} is a category. Use predict.")
    if system.classes is not None:
        return lambda *values: system.predict([values]).item()
    assembled, n_inputs = Assembled(system), len(system.inputs)
    run, outputs, (first, *others) = assembled.run, assembled.outputs, assembled.outputs

    def step(*values: float) -> Any:
        if len(values) != n_inputs:
            raise ClearfisError(f"The controller takes {listing(v.name for v in system.inputs)}, in that order.")
        if not isfinite(sum(values)):
            try:
                system.encode([values])
            except ClearfisError as error:
                raise RefusedInput(str(error)) from None
        return tuple(run(values)[outputs].tolist()) if others else run(values).item(first)

    return step
