"""Simulated weather with radiation fog, for tests that need something to learn from."""

import numpy as np

from edge.met import air
from edge.nowcast.history import History

START_S = 1_600_041_600  # 2020-09-14 00:00 UTC
LATITUDE, LONGITUDE = 47.0, 0.0


def _wander(rng, time_s, period_h):
    knots = np.arange(time_s[0], time_s[-1] + 2 * period_h * 3600, period_h * 3600)
    return np.interp(time_s, knots, rng.normal(size=len(knots)))


def simulated_history(days, step_min=10, seed=0):
    """Calm, damp nights cool to saturation, and the visibility follows the spread."""
    time_s = START_S + 60 * np.arange(0, round(days * 1440), step_min, dtype=np.int64)
    rng = np.random.default_rng(seed)
    wind = np.exp(0.7 + 0.6 * _wander(rng, time_s, 9))
    warmth = -np.cos(2 * np.pi * (time_s / 86_400 - 0.17))
    dryness = 1.9 + 3 * warmth + 1.3 * _wander(rng, time_s, 20) + 0.6 * wind + 0.3 * _wander(rng, time_s, 1)
    temperature = 9 + 3 * warmth + 2 * _wander(rng, time_s, 40)
    dewpoint = temperature - np.maximum(dryness, 0)
    mor = np.exp(np.interp(dryness, [-1, 0, 0.5, 3, 7], np.log([120, 250, 2500, 15_000, 40_000])))
    return History(
        time_s,
        {
            "mor_m": np.rint(mor * np.exp(0.15 * _wander(rng, time_s, 0.5))),
            "temperature_c": temperature.round(1),
            "dewpoint_c": dewpoint.round(1),
            "humidity_pct": air.humidity_pct(temperature, dewpoint).round(1),
            "wind_speed_ms": wind.round(1),
            "wind_direction_deg": (200 + 70 * _wander(rng, time_s, 12)).round() % 360,
            "pressure_hpa": (1018 + 6 * _wander(rng, time_s, 30)).round(1),
        },
    )


def as_hourly_reports(history):
    """Whole degrees and hectopascals, and visibility in METAR steps up to 10 km."""
    hourly = history.rows(history.time_s % 3600 == 0)
    mor = np.minimum(hourly.columns["mor_m"], 10_000)
    step = np.select([mor < 800, mor < 5000], [50, 500], 1000)
    columns = {name: hourly.columns[name].round() for name in ("temperature_c", "dewpoint_c", "pressure_hpa")}
    columns |= {name: hourly.columns[name] for name in ("wind_speed_ms", "wind_direction_deg")}
    return History(hourly.time_s, {"visibility_m": mor // step * step, **columns})


def steady_history(minutes, end_s=START_S + 3 * 3600, **values):
    """Minute rows that all read the same."""
    time_s = end_s - 60 * np.arange(minutes, dtype=np.int64)[::-1]
    return History(time_s, {name: np.full(minutes, float(value)) for name, value in values.items()})


def with_drifting_fog(days, seed=0):
    """Fog banks that give no sign but passing the landmarks 15 to 40 minutes before the runway."""
    time_s = START_S + 300 * np.arange(days * 288, dtype=np.int64)
    rng = np.random.default_rng(seed)
    mor = 9000 * np.exp(0.2 * _wander(rng, time_s, 2))
    camera = np.full(len(time_s), 5000.0)
    for arrival in rng.integers(10, len(time_s), days):
        warning, stay = rng.integers(3, 9), rng.integers(6, 30)
        camera[arrival - warning : arrival] = np.geomspace(2500, 300, warning)
        camera[arrival : arrival + stay] = 200
        if rng.random() < 0.75:  # the others drift past the runway
            mor[arrival : arrival + stay] = 200 * np.exp(0.1 * rng.normal())
    return History(time_s, {"mor_m": mor.round(), "camera_minimum_m": camera})


def with_stratus(history, seed=0):
    """Low cloud that comes and goes by itself, often over good visibility."""
    lowness = _wander(np.random.default_rng(seed + 100), history.time_s, 8)
    ceiling = np.where(lowness > -0.2, 30.48 * np.floor(np.exp(2.6 - 2.2 * lowness)), np.inf)
    cloud = {"ceiling_m": ceiling, "cloud_oktas": np.where(np.isinf(ceiling), 2.0, 8.0)}
    return History(history.time_s, history.columns | cloud)
