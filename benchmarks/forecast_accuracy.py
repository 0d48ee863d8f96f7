"""Both forecasters and the Kalman forecast on the public series, as they are and with noise added."""

import common
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from clearfis import ADONiSForecaster, CompactForecaster
from clearfis.forecast import add_noise, baselines

SERIES = "darwin_slp", "sunspots_monthly", "gas_furnace", "melbourne_min_temp", "santafe_laser"
LEVELS = {"none": None, "10 dB": 10, "3 dB": 3}


def errors(path, decibels, seed):
    truth = pd.read_csv(path).iloc[:, -1].to_numpy(float)
    readings, split = add_noise(truth, decibels, seed), int(0.7 * len(truth))
    compact, adonis = (kind().fit(readings[:split]) for kind in (CompactForecaster, ADONiSForecaster))
    test = readings[split:]
    forecasts = compact.one_step(test), baselines(compact, test)["filter_forecast"].to_numpy(), adonis.one_step(test)
    return [np.sqrt(np.mean((forecast - truth[split:])[9:] ** 2)) for forecast in forecasts]


print("| RMSE, mean of 2 seeds | Added noise | Compact | Kalman | ADONiS |\n|---|---|---|---|---|")
with Parallel(-1) as parallel:
    for name in SERIES:
        for label, decibels in LEVELS.items():
            path = common.data_dir() / "series" / f"{name}.csv"
            means = np.mean(parallel(delayed(errors)(path, decibels, seed) for seed in range(2)), axis=0)
            print(f"| {name} | {label} | {' | '.join(f'{mean:.3g}' for mean in means)} |", flush=True)
