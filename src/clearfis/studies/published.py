"""The figures that Khaled, Kaymak and Genga (2026) report."""

from typing import NamedTuple


class Published(NamedTuple):
    anfis_r2: float
    anfis_d: float
    mo_r2: tuple[float, float]
    mo_d: tuple[float, float]
    xanfis_r2: float
    xanfis_d: float = 0.50


TABLE_VI = {
    "airfoil": Published(0.56, 0.15, (0.00, 0.18), (0.12, 0.47), 0.43),
    "concrete": Published(0.75, 0.12, (0.00, 0.38), (0.09, 0.44), 0.73),
    "energy": Published(0.91, 0.16, (0.10, 0.75), (0.11, 0.46), 0.91),
    "yacht": Published(0.87, 0.15, (-0.30, 0.15), (0.03, 0.50), 0.86),
    "bike_day": Published(0.95, 0.12, (-0.30, 0.70), (0.05, 0.39), 0.98),
    "bike_hour": Published(0.96, 0.10, (-0.16, 0.53), (0.04, 0.35), 0.94),
    "power_plant": Published(0.94, 0.11, (0.44, 0.84), (0.09, 0.49), 0.92),
    "superconductivity": Published(0.62, 0.08, (0.45, 0.52), (0.06, 0.17), 0.61),
    "steel": Published(0.35, 0.16, (0.20, 0.34), (0.16, 0.51), 0.34),
}

# Test R2 by starting width.
TABLE_V = {
    "gaussian": {1: 0.9377, 0.5: 0.9413, 0.25: 0.9428, 0.125: 0.9260, 0.0625: -3.9394, 0.03125: -3.8937},
    "cauchy": {1: 0.9393, 0.5: 0.9377, 0.25: 0.9382, 0.125: 0.9369, 0.0625: 0.9385, 0.03125: 0.9393},
}
