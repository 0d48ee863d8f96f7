"""The X-ANFIS paper's nine tables, from a folder or from the UCI Machine Learning Repository."""

import io
import os
import urllib.request
import zipfile
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from clearfis.errors import ClearfisError
from clearfis.files import atomic_write
from clearfis.tables.reader import read_table

UCI = "https://archive.ics.uci.edu/static/public"
FULL_SUPERCONDUCTIVITY = 21_263

_MOST_BYTES = 2**27
_NOT_INPUTS = ["instant", "dteday", "date"]


class Origin(NamedTuple):
    archive: str
    member: str
    target: int = -1


ORIGINS = {
    "airfoil": Origin("291/airfoil+self+noise.zip", "airfoil_self_noise.dat"),
    "concrete": Origin("165/concrete+compressive+strength.zip", "Concrete_Data.xls"),
    "energy": Origin("242/energy+efficiency.zip", "ENB2012_data.xlsx", target=-2),
    "yacht": Origin("243/yacht+hydrodynamics.zip", "yacht_hydrodynamics.data"),
    "bike_day": Origin("275/bike+sharing+dataset.zip", "day.csv"),
    "bike_hour": Origin("275/bike+sharing+dataset.zip", "hour.csv"),
    "power_plant": Origin("294/combined+cycle+power+plant.zip", "Folds5x2_pp.xlsx"),
    "superconductivity": Origin("464/superconductivty+data.zip", "train.csv"),
    "steel": Origin("851/steel+industry+energy+consumption.zip", "Steel_industry_data.csv", target=1),
}


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clearfis"


def load_table(name: str, folder: Path | None) -> tuple[pd.DataFrame, pd.Series]:
    """Inputs and target as the paper appears to have used them: bike keeps `casual` and `registered`."""
    if folder is None:
        path = _downloaded(ORIGINS[name])
    else:
        found = [path for end in ("csv", "csv.gz") if (path := folder / "uci" / f"{name}.{end}").is_file()]
        if not found:
            raise ClearfisError(f"{folder / 'uci' / name}.csv is missing. Without a data folder it is downloaded.")
        path = found[0]
    table = read_table(path)
    target = ORIGINS[name].target
    # Energy's last column is a second target.
    inputs = table.iloc[:, :target] if target < 0 else table.drop(columns=table.columns[target])
    inputs = inputs.drop(columns=_NOT_INPUTS, errors="ignore")
    kinds = {column: float if inputs[column].dtype.kind in "iuf" else "category" for column in inputs}
    return inputs.astype(kinds), table.iloc[:, target].astype(float)


def _downloaded(origin: Origin) -> Path:
    path = cache_folder() / origin.member
    if path.is_file():
        return path
    url = f"{os.environ.get('CLEARFIS_UCI_URL', UCI)}/{origin.archive}"
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            archive = zipfile.ZipFile(io.BytesIO(response.read(_MOST_BYTES)))
        members = [
            m for m in archive.infolist() if m.filename.split("/")[-1] == origin.member and m.file_size < _MOST_BYTES
        ]
        if not members:
            raise zipfile.BadZipFile(f"it does not hold {origin.member}")
        content = archive.read(members[0])
    except (OSError, HTTPException, zipfile.BadZipFile) as error:
        raise ClearfisError(
            f"{url} could not be downloaded ({error}). If you are offline, pass --data with a folder that holds "
            f"uci/airfoil.csv and the other tables, or put {origin.member} in {path.parent}."
        ) from None
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        file.write(content)
    return path
