"""Tables to try the product on, with nothing to download."""

import pandas as pd
from sklearn.datasets import load_diabetes

_DIABETES_NAMES = {
    "bp": "blood_pressure",
    "s1": "cholesterol",
    "s2": "ldl",
    "s3": "hdl",
    "s4": "cholesterol_to_hdl",
    "s5": "log_triglycerides",
    "s6": "blood_sugar",
    "target": "progression",
}


def diabetes() -> pd.DataFrame:
    """Disease progression after one year in 442 patients (Efron et al., 2004), in the measured units."""
    table = load_diabetes(as_frame=True, scaled=False).frame.rename(columns=_DIABETES_NAMES)
    return table.astype({"sex": int}).astype({"sex": "category"})
