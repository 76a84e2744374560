"""A made-up radiation-fog night: the air cools, a bank drifts in from the west, and the sun burns it off."""

import math
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from edge.met.air import humidity_pct
from edge.met.visibility import OPTICAL_DEPTH_AT_MOR

LATITUDE, LONGITUDE, ELEVATION_M = 50.0, 0.0, 60.0
START_S = datetime(2025, 9, 5, 18, tzinfo=UTC).timestamp()  # the sun sets at 18:37 and rises at 05:21
SUNRISE_S = START_S + 11.35 * 3600
END_S = START_S + 15 * 3600

BANK_BEARING_DEG = 270
_DRIFT_MS = 0.8
_ARRIVAL_H = 7.5  # when the bank at the sensor is half as dense as it will be
_FRINGE_M = 450
_SKY_HIDDEN_UNDER_M = 200

# Hours since the start, and the values then.
_HOURS = (0, 1, 2.5, 4.5, 6, 7, 9, 11.4, 12.4, 13, 13.4, 14, 15)
_TEMPERATURE_C = (17.0, 14.6, 12.2, 10.3, 9.3, 8.8, 8.4, 8.1, 8.6, 9.6, 11.0, 13.2, 15.4)
_SPREAD_C = (6.5, 4.2, 2.2, 0.8, 0.2, 0.0, 0.0, 0.0, 0.0, 0.3, 1.3, 3.2, 5.2)
_WIND_MS = (3.6, 2.6, 1.7, 1.1, 0.9, 0.8, 0.7, 0.8, 1.3, 1.9, 2.5, 3.2, 3.6)
_HAZE_MOR_M = (35e3, 30e3, 22e3, 14e3, 9e3, 7e3, 5e3, 5e3, 5e3, 6e3, 9e3, 18e3, 28e3)
_BANK_MOR_M = (110, 110, 110, 110, 110, 110, 75, 70, 220, 2500, 30e3, 500e3, 500e3)

_PATH_M = np.geomspace(10, 50_000, 400)
_STEPS_M = np.diff(_PATH_M, prepend=0)


def weather(time_s: float) -> dict[str, float]:
    """What the weather sensor measures."""
    hours = (time_s - START_S) / 3600
    temperature_c = float(np.interp(hours, _HOURS, _TEMPERATURE_C)) + 0.08 * _wander(time_s, 1)
    spread_c = float(np.interp(hours, _HOURS, _SPREAD_C))
    return {
        "temperature_c": temperature_c,
        "humidity_pct": float(humidity_pct(temperature_c, temperature_c - spread_c)),
        "wind_speed_ms": float(np.interp(hours, _HOURS, _WIND_MS)) * (1 + 0.2 * _wander(time_s, 2)),
        "wind_direction_deg": BANK_BEARING_DEG + 15 * _wander(time_s, 3),
        "station_pressure_hpa": 1017 + 0.06 * hours,
    }


def cloud(time_s: float) -> dict[str, float]:
    """What the ceilometer measures: a clear sky, until the fog is deep enough to hide it."""
    mor_m = sensor_mor_m(time_s)
    if mor_m > _SKY_HIDDEN_UNDER_M:
        return {"cloud_oktas": 0}
    return {"cloud_oktas": 8, "cloud_base_m": round(0.4 * mor_m, -1)}


def sensor_mor_m(time_s: float) -> float:
    return OPTICAL_DEPTH_AT_MOR / float(_extinction_per_m(time_s, np.zeros(1))[0])


def mor_towards_m(time_s: float, bearing_deg: float) -> float:
    """How far one sees from the sensor along this bearing, through whatever lies there."""
    upwind_m = _PATH_M * math.cos(math.radians(bearing_deg - BANK_BEARING_DEG))
    optical_depth = np.cumsum(_extinction_per_m(time_s, upwind_m) * _STEPS_M)
    return float(np.interp(OPTICAL_DEPTH_AT_MOR, optical_depth, _PATH_M))


def _extinction_per_m(time_s: float, upwind_m: NDArray[np.float64]) -> NDArray[np.float64]:
    hours = (time_s - START_S) / 3600
    haze_mor_m = math.exp(np.interp(hours, _HOURS, np.log(_HAZE_MOR_M)) + 0.04 * _wander(time_s, 4))
    bank_mor_m = math.exp(np.interp(hours, _HOURS, np.log(_BANK_MOR_M)) + 0.15 * _wander(time_s, 5))
    inside_m = upwind_m + _DRIFT_MS * (hours - _ARRIVAL_H) * 3600
    density: NDArray[np.float64] = (1 + np.tanh(inside_m / (2 * _FRINGE_M))) / 2
    return OPTICAL_DEPTH_AT_MOR * (1 / haze_mor_m + density / bank_mor_m)


def _wander(time_s: float, series: int) -> float:
    """Smooth and irregular, between -1 and 1, and the same on every run."""
    periods_s = (431, 1130, 2970)
    return sum(math.sin(math.tau * time_s / period + series * period) for period in periods_s) / len(
        periods_s
    )
