"""Observations hour by hour, each quantity as one byte, so that decades can be searched in milliseconds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.met import sun
from edge.nowcast.features.resolution import SERIES, ObservationResolution, series_table
from edge.nowcast.history import Floats, History, Times

Codes = NDArray[np.uint8]
Metres = NDArray[np.uint16]

HOUR_S = 3600
CEILING_CAP_M = 6000
UNKNOWN_M = 65_535
# Codes are subtracted modulo 256. Scales take 0 to 127, so this is at least half a scale from every value.
UNKNOWN = 192
_STEPS = 127
_YEAR_S = 365.2425 * 86_400

# The ends of each scale. Libraries store the codes, so a scale never changes.
SCALES: dict[str, tuple[float, float]] = {
    "log_visibility": (3.6, 10.9),
    "log_ceiling": (2.7, 8.7),
    "log_cloud_base": (2.7, 8.7),
    "cloud_oktas": (0, 8),
    "log_spread": (-0.7, 3.3),
    "temperature_c": (-35, 45),
    "log_wind_speed": (0, 3),
    "wind_east": (-3.5, 3.5),
    "wind_north": (-3.5, 3.5),
    "wind_run_east": (-3.5, 3.5),
    "wind_run_north": (-3.5, 3.5),
    "pressure_hpa": (970, 1045),
    "pressure_change_hpa": (-6, 6),
    "dewpoint_anomaly_c": (-15, 10),
    "precipitation": (0, 1),
    "daylight": (-1, 1),
    "time_of_day": (0, _STEPS / 256),  # these two are in turns, and go all the way round
    "time_of_year": (0, _STEPS / 256),
}
ROWS = {name: row for row, name in enumerate(SCALES)}
CLOCK_ROWS = [ROWS[name] for name in ("daylight", "time_of_day", "time_of_year")]
_WIND_RUN_H = 6
_PRESSURE_CHANGE_H = 3
DAY_H = 24


@dataclass(frozen=True)
class Hourly:
    """Consecutive hours."""

    first_s: int
    codes: Codes  # [series, hour]
    metres: Metres  # [visibility and ceiling, hour]

    def __len__(self) -> int:
        return len(self.codes[0])

    @property
    def time_s(self) -> Times:
        return self.first_s + HOUR_S * np.arange(len(self))


def step_of(series: str) -> float:
    """What one code is worth."""
    lowest, highest = SCALES[series]
    return (highest - lowest) / _STEPS


def encode(series: str, values: Floats) -> Codes:
    steps = np.rint((values - SCALES[series][0]) / step_of(series))
    if series.startswith("time_of"):
        steps %= 256
        steps[steps == UNKNOWN] -= 1
    else:
        steps = np.clip(steps, 0, _STEPS)
    return np.where(np.isnan(steps), UNKNOWN, steps).astype(np.uint8)


def wind_series(speed_ms: Floats, east_ms: Floats, north_ms: Floats) -> dict[str, Floats]:
    """Compressed, because a knot matters more in a calm than in a gale."""
    east, north = _compressed(east_ms, north_ms)
    return {"log_wind_speed": np.log1p(speed_ms), "wind_east": east, "wind_north": north}


def hourly_series(
    history: History,
    first_s: int,
    hours: int,
    resolution: ObservationResolution,
    position: tuple[float, float],
    reach_s: int = HOUR_S // 2,
) -> Hourly:
    """Each hour takes the nearest observation of the visibility that is within reach."""
    time_s = first_s + HOUR_S * np.arange(hours)
    observed = np.flatnonzero(np.isfinite(history.column(resolution.basis)))
    observed_s = history.time_s[observed]
    nearest = np.searchsorted((observed_s[1:] + observed_s[:-1]) / 2, time_s)
    late_s = observed_s[nearest] - time_s
    reached = (-reach_s <= late_s) & (late_s < reach_s)
    rows = observed[nearest[reached]]

    table = series_table(history, rows, resolution)[np.where(reached, reached.cumsum() - 1, -1)]
    values = _observed(dict(zip(SERIES, table.T, strict=True)))
    values["daylight"] = np.tanh(sun.elevation_deg(time_s.astype(float), *position) / 15)
    values["time_of_day"] = (time_s / 86_400 + position[1] / 360) % 1
    values["time_of_year"] = time_s / _YEAR_S % 1
    codes = np.array([encode(name, values[name]) for name in SCALES])

    metres = np.full((2, hours), UNKNOWN_M, np.uint16)
    metres[0, reached] = np.rint(np.minimum(history.column(resolution.basis)[rows], resolution.cap_m))
    ceiling_m = np.rint(np.exp(values["log_ceiling"]))
    metres[1] = np.where(np.isnan(ceiling_m), UNKNOWN_M, np.minimum(ceiling_m, CEILING_CAP_M))
    return Hourly(first_s, codes, metres)


def _observed(series: dict[str, Floats]) -> dict[str, Floats]:
    east_ms, north_ms = series["wind_east_ms"], series["wind_north_ms"]
    run_east, run_north = _compressed(_mean(east_ms, _WIND_RUN_H), _mean(north_ms, _WIND_RUN_H))
    falling = [series[f"weather_{kind}"] for kind in ("drizzle", "rain", "snow")]
    return series | {
        **wind_series(series["wind_speed_ms"], east_ms, north_ms),
        "log_visibility": series["log_far_visibility"],
        "wind_run_east": run_east,
        "wind_run_north": run_north,
        "pressure_change_hpa": np.where(
            np.isnan(change := _change(series["pressure_hpa"])), _change(series["barometer_hpa"]), change
        ),
        "dewpoint_anomaly_c": series["dewpoint_c"] - _mean(series["temperature_c"], DAY_H),
        "precipitation": np.fmax.reduce([*falling, np.sign(series["log_precipitation"])]),
    }


def _compressed(east_ms: Floats, north_ms: Floats) -> tuple[Floats, Floats]:
    speed_ms = np.maximum(np.hypot(east_ms, north_ms), 1e-3)
    shrink = np.log1p(speed_ms) / speed_ms
    return east_ms * shrink, north_ms * shrink


def _change(pressure_hpa: Floats) -> Floats:
    before = np.concatenate((np.full(_PRESSURE_CHANGE_H, np.nan), pressure_hpa))
    return pressure_hpa - before[: len(pressure_hpa)]


def _mean(values: Floats, hours: int) -> Floats:
    """Over the latest hours, if more than half of them are known."""
    known = ~np.isnan(values)
    total, count = (
        np.convolve(x, np.ones(hours))[: len(values)] for x in (np.where(known, values, 0), known)
    )
    return np.where(count > hours / 2, total / np.maximum(count, 1), np.nan)
