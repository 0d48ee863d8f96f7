"""The time to read a wide, short file, for each column and beside pandas: python benchmarks/reading.py"""

import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from clearfis import read_dataset
from clearfis.tables.reader import read_table

N_ROWS, N_COLUMNS = 30, 3000

numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(N_ROWS, N_COLUMNS)).round(4)).add_prefix("c")
words = pd.DataFrame(np.where(numbers > 0, "up", "down"), columns=numbers.columns)
TABLES = {"points": (numbers, {}), "commas": (numbers, {"sep": ";", "decimal": ","}), "words": (words, {})}

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "wide.csv"
    for name, (table, style) in TABLES.items():
        table.to_csv(path, index=False, **style)
        jobs = (lambda s=style: pd.read_csv(path, **s)), (lambda: read_table(path)), (lambda: read_dataset(path, "c0"))
        plain, cells, dataset = (1000 * min(timeit.repeat(job, number=1, repeat=3)) / N_COLUMNS for job in jobs)
        print(f"{name}: read_table {cells:.2f} ms, read_dataset {dataset:.2f} ms ({dataset / plain:.0f} times pandas)")
