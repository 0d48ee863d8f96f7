"""What the benchmarks share: the data folder, the tests' references, and a stopwatch."""

import os
import statistics
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))


def data_dir():
    if "CLEARFIS_DATA" not in os.environ:
        sys.exit("Set CLEARFIS_DATA to the folder of real data sets.")
    return Path(os.environ["CLEARFIS_DATA"])


def timings(jobs, rounds=7):
    """The median seconds of each job. They take turns, so that a busy spell slows them all alike."""
    seconds = {name: [] for name in jobs}
    for _ in range(1 + rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(values[1:]) for name, values in seconds.items()}
