"""Time and peak memory at 100,000 and a million rows of 20 inputs, on one thread and two; and the command's start."""

import json
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import common
import numpy as np
from threadpoolctl import threadpool_limits

import clearfis


def one_fit(name, n_rows, n_jobs):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, 20))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    y += rng.normal(size=n_rows)
    model = getattr(clearfis, name)(n_jobs=n_jobs)
    model.fit(X[:200, :5], y[:200])
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        model.fit(X, y)
        seconds.append(time.perf_counter() - start)
    print(json.dumps([min(seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3]))


def in_own_process(*arguments):
    return json.loads(subprocess.check_output([sys.executable, __file__, *map(str, arguments)]))


if len(sys.argv) > 1:
    one_fit(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
    sys.exit()

for name in ("CompactRegressor", "XANFISRegressor"):
    (small, _), (large, peak), (serial, _) = (
        in_own_process(name, *case) for case in ((10**5, 2), (10**6, 2), (10**6, 1))
    )
    print(
        f"{name}: a million rows in {large:.1f} s, {large / small:.1f} times the time of 100,000; "
        f"peak {peak:.0f} MB for 168 MB of data; two threads are {serial / large:.2f} times as fast as one"
    )


def products(n_threads):
    """The same dense arithmetic on one thread or two: what this machine's cores can give at best."""
    matrix = np.ones((40, 2000))
    with threadpool_limits(1), ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(lambda _: [np.dot(matrix, matrix.T) for _ in range(2000)], range(2)))


seconds = common.timings(
    {
        "one": lambda: products(1),
        "two": lambda: products(2),
        "help": lambda: subprocess.check_output([Path(sys.executable).with_name("clearfis"), "--help"]),
        "imports": lambda: subprocess.check_output([sys.executable, "-c", "import numpy, typer"]),
    }
)
print(f"Plain matrix products are {seconds['one'] / seconds['two']:.2f} times as fast on two threads")
print(f"clearfis --help takes {seconds['help'] / seconds['imports']:.2f} times as long as importing NumPy and Typer")
