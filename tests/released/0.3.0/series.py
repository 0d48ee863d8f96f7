"""Forecast a stream that turns noisy. The rules stay as they are; only the fuzzifier adapts."""

import numpy as np

from clearfis import CompactForecaster
from clearfis.forecast import add_noise, mackey_glass

truth = mackey_glass(900)
forecaster = CompactForecaster().fit(truth[:700])
print(forecaster)

readings = np.append(truth[700:800], add_noise(truth, 5)[800:])
for step, reading in enumerate(readings[:-1], start=700):
    forecast = forecaster.update(reading)
    if step % 25 == 0:
        print(f"step {step}: noise {forecaster.noise_:.3f}, forecast {forecast:.3f}, truth {truth[step + 1]:.3f}")

print(forecaster.forecast(3, coverage=0.9))
