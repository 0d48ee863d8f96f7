"""A quick guess at the few inputs of a wide table that matter."""

import numpy as np

from clearfis.arrays import Floats


def strongest_inputs(x: Floats, y: Floats, weight: Floats, most: int) -> list[int]:
    """Take in turn the column whose parabola explains most of what is left, while that beats chance."""
    root = np.sqrt(weight)
    curves = np.stack([np.ones_like(x.T), x.T, x.T**2], axis=2) * root[:, None]
    bases = np.linalg.qr(curves)[0]
    chosen: list[int] = []
    design = root[:, None]
    while len(chosen) < most:
        residual = root * y - design @ np.linalg.lstsq(design, root * y)[0]
        gains = ((residual @ bases) ** 2).sum(axis=1)
        gains[chosen] = 0.0
        chance = (2 * np.log(x.shape[1]) + 4) * (residual @ residual) / np.count_nonzero(weight)
        if chosen and gains.max() <= chance:
            break
        chosen.append(int(gains.argmax()))
        design = np.column_stack([design, curves[chosen[-1], :, 1:]])
    return chosen
