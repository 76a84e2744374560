"""Features of any rows of a history, for training, hindcast and the box alike. No row sees a later one."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from edge.met import sun
from edge.met.units import KNOT_MS
from edge.nowcast.features import catalogue
from edge.nowcast.features.neighbours import station_features
from edge.nowcast.features.resolution import (
    SERIES,
    Floats32,
    ObservationResolution,
    known_ceiling_m,
    latest_visibility_m,
    runway_range_m,
    series_table,
)
from edge.nowcast.features.runs import guidance_features, taf_features
from edge.nowcast.history import Floats, History, Times
from edge.nowcast.inputs import InputGroup, ModelInputs

_CHUNK_ROWS = 1024  # keeps the samples within the processor's cache
_REPORTED_GUST_MS = 2.5  # reports leave out lesser gusts, so a sensor's must be left out too
_YEAR_S = 365.2425 * 86_400

_TAF_FROM = len(catalogue.SITE_FEATURES)
_CLOCK_FROM = _TAF_FROM - len(catalogue.CLOCK)
_STATIONS_FROM = _TAF_FROM + len(catalogue.TAF_FEATURES)

_SERIES = {name: index for index, name in enumerate(SERIES)}
_FIXED_LAGS_MIN = [*catalogue.MINUTE_LAGS, *(60 * hours for hours in catalogue.HOUR_LAGS)]
_HOURLY = slice(len(catalogue.MINUTE_LAGS), len(_FIXED_LAGS_MIN))
_TEN_MINUTELY = np.array([_FIXED_LAGS_MIN.index(lag) for lag in range(0, 60, 10)])
_LAST_HOUR = slice(_FIXED_LAGS_MIN.index(60) + 1)


def _lag_and_series_indexes(pairs: list[tuple[str, int]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    lags = [_FIXED_LAGS_MIN.index(lag_min) for _, lag_min in pairs]
    return np.array(lags), np.array([_SERIES[series] for series, _ in pairs])


_CHANGE_LAGS, _CHANGE_SERIES = _lag_and_series_indexes(catalogue.CHANGES)
_LAG_LAGS, _LAG_SERIES = _lag_and_series_indexes(catalogue.LAGS)
_STEP_SERIES = np.repeat([_SERIES[series] for series in catalogue.STEPPED], len(catalogue.STEPS))
_STEP_LAGS = np.tile(len(_FIXED_LAGS_MIN) + np.arange(len(catalogue.STEPS)), len(catalogue.STEPPED))
_REPORTING_STEPS_M = np.array(catalogue.REPORTING_STEPS_M)[:, None]
_CEILING_STEPS_M = np.array(catalogue.CEILING_STEPS_M)[:, None]
_SUN_LEADS_S = 60.0 * np.array(catalogue.SUN_LEADS_MIN)[:, None]


class _Windows:
    """Statistics of several series, each over its own number of the latest samples."""

    def __init__(self, lags: NDArray[np.intp], windows: list[tuple[str, str, int]]) -> None:
        self._series = np.array([_SERIES[series] for series, _, _ in windows])
        counts = np.array([count for _, _, count in windows])
        # Beyond its window, a series reads the last lag, which is always unknown.
        self._lags = np.where(np.arange(len(lags))[:, None] < counts, lags[:, None], -1)
        self._needed = (0.7 * counts)[:, None]
        self._statistic = np.array([catalogue.STATISTICS.index(statistic) for _, statistic, _ in windows])
        self._each = np.arange(len(windows))

    def __call__(self, samples: Floats32) -> Floats32:
        values = samples[self._lags, self._series]
        known = values == values
        count = known.sum(0, dtype=np.float32)
        # In double precision, so that the order of the sum, which varies with the batch, does not show.
        mean = np.where(known, values, 0).sum(0, dtype=np.float64) / np.maximum(count, 1)
        statistics = np.array((np.fmin.reduce(values), mean, np.fmax.reduce(values)), np.float32)
        return np.where(count >= self._needed, statistics[self._statistic, self._each], np.nan)


_DAY = [
    ("temperature_c", "max", 12),
    ("temperature_c", "mean", 24),
    ("dewpoint_c", "min", 12),
]
_hourly_windows = _Windows(
    np.arange(len(_FIXED_LAGS_MIN))[_HOURLY],
    [
        (series, statistic, catalogue.HOUR_LAGS.index(h) + 1)
        for series, statistic, h in catalogue.WINDOWS + _DAY
    ],
)
_recent_windows = _Windows(_TEN_MINUTELY, [(*recent, len(_TEN_MINUTELY)) for recent in catalogue.RECENT])


def feature_count(groups: Collection[InputGroup], neighbours: int) -> int:
    """The length of a row of features that holds these inputs."""
    if "guidance" in groups:
        return len(catalogue.FEATURES)
    if "neighbours" in groups:
        return _STATIONS_FROM + neighbours * len(catalogue.NEIGHBOUR_FEATURES)
    return _STATIONS_FROM if "taf" in groups else _TAF_FROM


def compute_features(
    inputs: ModelInputs,
    rows: NDArray[np.intp],
    resolution: ObservationResolution,
    latitude: float,
    longitude: float,
    clock_trusted: bool = True,
    count: int = 0,
) -> Floats32:
    """[row, feature] in the order of `catalogue.FEATURES`: at least `count`, and all that the inputs fill.

    Unknown is NaN. Without a trusted clock, the age of another's report or forecast is unknown too.
    """
    history = inputs.site
    count = max(count, feature_count(inputs.groups, len(inputs.neighbours)))
    features = np.full((len(rows), count), np.nan, np.float32)
    for first in range(0, len(rows), _CHUNK_ROWS):
        chunk, into = rows[first : first + _CHUNK_ROWS], features[first : first + _CHUNK_ROWS]
        into[:, :_CLOCK_FROM] = _observed(history, chunk, resolution).T
        if clock_trusted:
            into[:, _CLOCK_FROM:_TAF_FROM] = _clock(history.time_s[chunk], latitude, longitude).T
            if count > _TAF_FROM:
                _add_others(into, inputs, history.time_s[chunk])
    return features


def _add_others(features: Floats32, inputs: ModelInputs, time_s: Times) -> None:
    site = dict(zip(SERIES, features.T, strict=False))
    if inputs.taf:
        features[:, _TAF_FROM:_STATIONS_FROM] = taf_features(inputs.taf, time_s, site)
    if inputs.neighbours:
        stations = [station_features(neighbour, time_s, site) for neighbour in inputs.neighbours]
        features[:, _STATIONS_FROM : feature_count(["neighbours"], len(stations))] = np.hstack(stations)
    if inputs.guidance:
        features[:, -len(catalogue.GUIDANCE_FEATURES) :] = guidance_features(inputs.guidance, time_s, site)


def _sample(history: History, rows: NDArray[np.intp], resolution: ObservationResolution) -> Floats32:
    """[lag, series, row], from the observation nearest to each lag, if one is near enough."""
    steps_min = [step * resolution.cadence_min for step in catalogue.STEPS]
    lags_s = 60 * np.array([*_FIXED_LAGS_MIN, *steps_min])[:, None]
    wanted_s = history.time_s[rows] - lags_s
    after = np.searchsorted(history.time_s, wanted_s)  # never past the row itself
    before = np.maximum(after - 1, 0)
    late_s, early_s = history.time_s[after] - wanted_s, np.abs(wanted_s - history.time_s[before])
    nearest = np.where(late_s < early_s, after, before)
    near_enough = np.minimum(late_s, early_s) <= np.minimum(lags_s // 4, 3600)

    first = nearest.min()
    used = np.zeros(nearest.max() + 1 - first, bool)
    used[nearest - first] = True
    series = series_table(history, used.nonzero()[0] + first, resolution)
    positions = np.full((len(lags_s) + 1, len(rows)), -1)
    positions[:-1] = np.where(near_enough, used.cumsum()[nearest - first] - 1, -1)
    return np.ascontiguousarray(series[positions].transpose(0, 2, 1))


def _observed(history: History, rows: NDArray[np.intp], resolution: ObservationResolution) -> Floats32:
    """[feature, row] for all but the clock's features."""
    samples = _sample(history, rows, resolution)
    qnh, barometer = samples[:, _SERIES["pressure_hpa"]], samples[:, _SERIES["barometer_hpa"]]
    np.copyto(barometer, qnh, where=qnh[0] == qnh[0])
    now = dict(zip(SERIES, samples[0], strict=True))
    unknown = np.full(len(rows), np.nan)

    def column(name: str) -> Floats:
        values = history.columns.get(name)
        return unknown if values is None else values[rows]

    hourly = _hourly_windows(samples)
    warmest_c, mean_c, lowest_dewpoint_c = hourly[-len(_DAY) :]
    visibility = column(resolution.basis)
    minimum = column("minimum_visibility_m")
    lowest = np.fmin.reduce((column("mor_1min_m"), column("camera_minimum_m"), minimum, visibility))
    from_minimum = np.radians(column("minimum_visibility_direction_deg") - column("wind_direction_deg"))
    lowest[np.isnan(visibility)] = np.nan
    highest = np.fmax.reduce(samples[_LAST_HOUR, _SERIES["log_far_visibility"]])
    latest = latest_visibility_m(visibility, column("mor_m"), column("mor_1min_m"))
    recent = samples[_TEN_MINUTELY, _SERIES["log_visibility"]]
    spread_before_c = samples[_FIXED_LAGS_MIN.index(120), _SERIES["spread_c"]]
    ceiling = known_ceiling_m(column("ceiling_m"), column("cloud_oktas"))
    lowness = samples[_LAST_HOUR, _SERIES["log_lowness"]]
    speed = np.maximum(now["wind_speed_ms"], 1)
    gust_excess_ms = column("wind_gust_ms") - now["wind_speed_ms"]
    stability = 4 * now["temperature_c"] - 2 * (column("temperature_850_c") + now["dewpoint_c"])

    derived = (
        visibility,
        runway_range_m(column("rvr_m"), visibility),
        ceiling,
        latest,
        lowest,
        highest - now["log_far_visibility"],
        np.abs(recent[1:] - recent[:-1]).sum(0, dtype=np.float64) / (len(recent) - 1),
        np.maximum(now["log_visibility"] - now["log_minimum_visibility"], 0),
        np.where(np.isnan(minimum), np.nan, minimum < 1000),
        np.cos(from_minimum),
        np.fmin.reduce(samples[_LAST_HOUR, _SERIES["log_minimum_visibility"]]),
        np.minimum(now["log_cloud_base"], np.log(_CEILING_STEPS_M[-1])),
        now["log_lowness"] - np.fmin.reduce(lowness),
        np.fmax.reduce(lowness) - now["log_lowness"],
        np.where(gust_excess_ms >= _REPORTED_GUST_MS, gust_excess_ms, np.nan),
        -now["wind_east_ms"] / speed,
        -now["wind_north_ms"] / speed,
        warmest_c - now["temperature_c"],
        now["temperature_c"] - lowest_dewpoint_c,
        now["temperature_c"] - mean_c,
        now["dewpoint_c"] - mean_c,
        np.arcsinh(2 * now["spread_c"] - spread_before_c),
        stability + column("wind_speed_850_ms") / KNOT_MS,
    )
    return np.concatenate(
        (
            samples[0],
            samples[0, _CHANGE_SERIES] - samples[_CHANGE_LAGS, _CHANGE_SERIES],
            samples[_LAG_LAGS, _LAG_SERIES],
            samples[_STEP_LAGS, _STEP_SERIES],
            hourly[: -len(_DAY)],
            _recent_windows(samples),
            np.where(np.isnan(visibility), np.nan, latest < _REPORTING_STEPS_M),
            np.where(np.isnan(ceiling), np.nan, ceiling < _CEILING_STEPS_M),
            derived,
        ),
        dtype=np.float32,
    )


def _clock(time_s: Times, latitude: float, longitude: float) -> Floats:
    """Solar time and the hemisphere's own season, so that one site's experience carries to another."""
    elevation = sun.elevation_deg(time_s + _SUN_LEADS_S, latitude, longitude)
    turns = np.array((time_s / 86_400 + longitude / 360, time_s / _YEAR_S + (0.5 if latitude < 0 else 0)))
    angles = 2 * np.pi * turns
    return np.concatenate((elevation, np.tanh(elevation / 10), np.sin(angles), np.cos(angles)))
