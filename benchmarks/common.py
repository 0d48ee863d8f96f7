"""What the benchmarks share: the data folder, the tests' references, and a stopwatch."""

import os
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))


def data_dir():
    if "CLEARFIS_DATA" not in os.environ:
        sys.exit("Set CLEARFIS_DATA to the folder of real data sets.")
    return Path(os.environ["CLEARFIS_DATA"])


def seconds(function, repeats=5):
    """The best of several timings, after one call to warm up."""
    function()
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        timings.append(time.perf_counter() - start)
    return min(timings)
