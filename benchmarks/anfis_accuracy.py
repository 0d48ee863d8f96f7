"""Default X-ANFIS on the paper's tables: mean test R2 over three splits, with D and the worst crossing."""

import common
import numpy as np
import real_tables

from clearfis import XANFISRegressor
from clearfis.studies.published import TABLE_VI

print("| Table | R2 | Paper's X-ANFIS | Paper's ANFIS | Mean D | Worst crossing | Centres outside |")
print("|---|---|---|---|---|---|---|")
for name, paper in TABLE_VI.items():
    table = real_tables.read(common.data_dir(), name, leak=True)
    models, r2 = real_tables.fit_three_splits(XANFISRegressor(), *table)
    found = [model.system_.interpretability() for model in models]
    print(
        f"| {name} | {r2:.3f} | {paper.xanfis_r2:.2f} | {paper.anfis_r2:.2f} "
        f"| {np.mean([m.distinguishability for m in found]):.2f} "
        f"| {max(m.worst_crossing for m in found):.2f} "
        f"| {np.mean([m.centers_outside for m in found]):.0%} |"
    )
