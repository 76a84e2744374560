"""Observations at the resolution that a model was trained on: one column of numbers for each series."""

import math
import re
from functools import lru_cache
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from edge.met import air
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import UNKNOWN_WEATHER, Floats, History

Floats32 = NDArray[np.float32]

CLEAR_M = 10_000  # where reports stop, so the most that every archive can tell apart
DENSEST_M = 40
_RVR_REPORTED_BELOW_M = 1500
RVR_TOP_M = 2000
_NO_CLOUD_M = 6000
_LOG_TEN, _LOG_CLEAR = math.log(10), math.log(CLEAR_M)


class ObservationResolution(Struct, frozen=True):
    """What an archive's observations are like. Finer ones are rounded to match before a model sees them."""

    basis: Basis = "mor_m"
    cadence_min: Annotated[int, Meta(ge=1, le=1440)] = 10
    cap_m: Annotated[float, Meta(gt=0)] = 50_000
    visibility_steps_m: tuple[Annotated[float, Meta(gt=0)], ...] = ()  # none: continuous
    temperature_step_c: Annotated[float, Meta(gt=0)] = 0.1
    pressure_step_hpa: Annotated[float, Meta(gt=0)] = 0.1


REPORTS = ObservationResolution("visibility_m", cap_m=CLEAR_M)  # how others' reports and forecasts are read

_WEATHER_PATTERNS = {
    "weather_fog": r"(?<!BC|MI|PR|VC)FG",
    "weather_fog_nearby": r"(BC|MI|PR|VC)FG",
    "weather_mist": "BR",
    "weather_drizzle": "DZ",
    "weather_rain": "RA",
    "weather_snow": "SN|SG|PL",
    "weather_showers": "SH|TS",
    "weather_haze": "HZ|FU|DU|SA",
}

# Each series, and the instrument without which it is unknown.
SERIES = {
    "log_visibility": "visibility",
    "log_far_visibility": "visibility",
    "log_mor": "visibility",
    "log_reported_visibility": "visibility",
    "log_rvr": "rvr",
    "log_camera_minimum": "camera",
    "log_minimum_visibility": "minimum",  # the lowest by direction, known only while an observer reports it
    "temperature_c": "humidity",
    "dewpoint_c": "humidity",
    "spread_c": "humidity",
    "log_spread": "humidity",
    "humidity_pct": "humidity",
    "wind_speed_ms": "wind",
    "log_wind_speed": "wind",
    "wind_east_ms": "vane",
    "wind_north_ms": "vane",
    "pressure_hpa": "altimeter",
    "barometer_hpa": "barometer",  # QNH or, failing that, station pressure: good for tendencies only
    "log_ceiling": "cloud",
    "log_cloud_base": "cloud",
    "cloud_oktas": "cloud",
    "log_lowness": "cloud",
    "log_precipitation": "precipitation",
    "solar_w_m2": "solar",
    **dict.fromkeys(_WEATHER_PATTERNS, "weather"),
}


def runway_range_m(rvr_m: Floats, visibility_m: Floats) -> Floats:
    """RVR, which reports leave out while the visibility is good: it is then above its range."""
    above_range = np.isnan(rvr_m) & (visibility_m >= _RVR_REPORTED_BELOW_M)
    return np.where(above_range, np.maximum(visibility_m, RVR_TOP_M), rvr_m)


def known_ceiling_m(ceiling_m: Floats, cloud_oktas: Floats) -> Floats:
    """The ceiling, with CLEAR_M for none. Little cloud makes no ceiling, whatever its height."""
    return np.where(np.isnan(ceiling_m) & (cloud_oktas <= 4), CLEAR_M, np.minimum(ceiling_m, CLEAR_M))


def log_lowness(log_visibility: Floats32, log_ceiling: Floats32) -> Floats32:
    """The worse of the two. Operating limits put a ceiling beside ten times as much visibility."""
    return np.asarray(np.fmin(log_visibility, np.minimum(log_ceiling + _LOG_TEN, _LOG_CLEAR)))


def latest_visibility_m(visibility_m: Floats, mor_m: Floats, mor_1min_m: Floats) -> Floats:
    """A 10-minute mean trails a fog's arrival, so it is lowered by as much as the last minute's MOR is."""
    return visibility_m * np.fmin(mor_1min_m / np.maximum(mor_m, 1), 1)


def series_table(history: History, rows: NDArray[np.intp], resolution: ObservationResolution) -> Floats32:
    """[row, series] in the order of SERIES, with one more row that is all unknown."""
    unknown = np.full(len(rows), np.nan)

    def column(name: str) -> Floats:
        values = history.columns.get(name)
        return unknown if values is None else values[rows]

    visibility = column(resolution.basis)
    latest = latest_visibility_m(visibility, column("mor_m"), column("mor_1min_m"))
    log_far = _log_visibility(latest, resolution)
    temperature, dewpoint, humidity = _moisture(
        column("temperature_c"), column("dewpoint_c"), column("humidity_pct"), resolution.temperature_step_c
    )
    spread = temperature - dewpoint
    speed, direction = column("wind_speed_ms"), np.radians(column("wind_direction_deg"))
    # Reports give a light, variable wind no direction.
    still = np.isnan(direction) & (speed < 2) & ("wind_direction_deg" in history.columns)
    oktas = column("cloud_oktas")
    log_ceiling = _log_height(column("ceiling_m"), oktas <= 4)

    table = np.full((len(SERIES), len(rows) + 1), np.nan, np.float32)
    table[: -len(_WEATHER_PATTERNS), :-1] = (
        np.minimum(log_far, np.log(CLEAR_M)),
        log_far,
        _log_within(column("mor_m"), DENSEST_M, resolution.cap_m),
        _log_within(column("visibility_m"), DENSEST_M, resolution.cap_m),
        _log_within(runway_range_m(column("rvr_m"), visibility), DENSEST_M, RVR_TOP_M),
        _log_within(column("camera_minimum_m"), DENSEST_M, 5000),
        _log_within(column("minimum_visibility_m"), DENSEST_M, 5000),
        temperature,
        dewpoint,
        spread,
        np.log(spread + 0.5),
        humidity,
        speed,
        np.log1p(speed),
        np.where(still, 0, -speed * np.sin(direction)),
        np.where(still, 0, -speed * np.cos(direction)),
        _rounded(column("pressure_hpa"), resolution.pressure_step_hpa),
        _rounded(column("station_pressure_hpa"), resolution.pressure_step_hpa),
        log_ceiling,
        _log_height(column("cloud_base_m"), (oktas == 0) | (column("ceiling_m") == np.inf)),
        oktas,
        np.minimum(np.minimum(log_far, log_ceiling + _LOG_TEN), _LOG_CLEAR),
        np.log1p(10 * column("precipitation_mm_h")),
        column("solar_w_m2"),
    )
    if history.weather is not None and len(rows):
        table[-len(_WEATHER_PATTERNS) :, :-1] = np.array([*map(_weather_flags, history.weather[rows])]).T
    return np.ascontiguousarray(table.T)


def _log_within(values: Floats, lowest: float, highest: float) -> Floats:
    return np.log(np.minimum(np.maximum(values, lowest), highest))


def _rounded(values: Floats, step: float) -> Floats:
    return np.rint(values / step) * step


def _log_visibility(metres: Floats, resolution: ObservationResolution) -> Floats:
    logs = _log_within(metres, DENSEST_M, resolution.cap_m)
    if not resolution.visibility_steps_m:
        return logs
    steps = _log_within(np.array(resolution.visibility_steps_m), DENSEST_M, resolution.cap_m)
    nearest = steps[np.searchsorted((steps[1:] + steps[:-1]) / 2, logs)]
    # Fog denser than any in the archive must not look thinner than it is.
    return np.where(logs >= steps[0], nearest, logs)


def _log_height(metres: Floats, none_if_unknown: NDArray[np.bool_]) -> Floats:
    return _log_within(np.where(np.isnan(metres) & none_if_unknown, np.inf, metres), 15, _NO_CLOUD_M)


def _moisture(
    temperature_c: Floats, dewpoint_c: Floats, humidity_pct: Floats, step_c: float
) -> tuple[Floats, Floats, Floats]:
    """Temperature, dew point and humidity that agree with each other at the given resolution."""
    derived = air.dewpoint_c(temperature_c, np.maximum(humidity_pct, 1))
    temperature_c = _rounded(temperature_c, step_c)
    dewpoint_c = np.minimum(
        _rounded(np.where(np.isnan(dewpoint_c), derived, dewpoint_c), step_c), temperature_c
    )
    humidity = air.humidity_pct(temperature_c, dewpoint_c)
    return temperature_c, dewpoint_c, np.where(np.isnan(humidity), np.minimum(humidity_pct, 100), humidity)


@lru_cache(maxsize=1024)
def _weather_flags(text: str | None) -> tuple[float, ...]:
    if text is None or text == UNKNOWN_WEATHER:
        return (np.nan,) * len(_WEATHER_PATTERNS)
    return tuple(float(bool(re.search(pattern, text))) for pattern in _WEATHER_PATTERNS.values())
