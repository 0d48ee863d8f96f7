"""A dead time followed by a first-order lag."""

import math

from clearfis.arrays import Floats
from clearfis.kernels.jit import kernel


@kernel
def delay(memory: Floats, dead: int, smoothing: float, values: Floats) -> None:
    """Replace the values by what acts at each step. A missing one stands at the last, and the first has always stood.

    `memory` is all NaN at first. It holds what acts now, the place of the latest value, and a ring of the last ones.
    """
    ring = memory[2 : dead + 3]
    at = 0 if math.isnan(memory[1]) else int(memory[1]) % len(ring)
    for t in range(len(values)):
        value = ring[at] if math.isnan(values[t]) else values[t]
        if math.isnan(memory[0]):
            memory[0] = ring[:] = value
        at = (at + 1) % len(ring)
        ring[at] = value
        memory[0] += (ring[(at + 1) % len(ring)] - memory[0]) / smoothing
        values[t] = memory[0]
    memory[1] = at
