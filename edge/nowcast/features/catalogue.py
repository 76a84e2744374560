"""Every feature's name, and what it needs. Bundles refer to features by name, so a meaning never changes."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.errors import UserError
from edge.nowcast.features.resolution import SERIES
from edge.nowcast.inputs import MAX_NEIGHBOURS, InputGroup


class Feature(NamedTuple):
    name: str
    instrument: str  # as in SERIES, or "clock", "taf", "guidance" or "neighbour_1" and so on
    memory_min: int = 0  # how much history it needs
    fine: bool = False  # needs observations less than an hour apart
    lead_min: int | None = None  # for another's forecast: how far ahead it is valid


# The past is sampled at these lags whatever the cadence, so that hourly and minute rows agree.
MINUTE_LAGS = (0, 5, 10, 20, 30, 40, 50)
HOUR_LAGS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 21, 24)
SUN_LEADS_MIN = (0, 60, 180, 360, 720)
STEPS = (1, 2, 3, 4)

# (series, minutes): the value now less the value then.
CHANGES = [
    (series, lag_min)
    for series, lags_min in {
        "log_visibility": (10, 20, 30, 60, 120, 180, 360, 1440),
        "log_far_visibility": (10, 30, 60, 180),
        "log_rvr": (30, 60),
        "temperature_c": (10, 30, 60, 180, 360, 1440),
        "dewpoint_c": (30, 60, 180, 360, 1440),
        "log_spread": (10, 30, 60, 120, 180, 360),
        "log_wind_speed": (10, 30, 60, 180),
        "wind_east_ms": (60, 180),
        "wind_north_ms": (60, 180),
        "barometer_hpa": (60, 180, 360, 1440),
        "log_ceiling": (30, 60, 180),
        "log_cloud_base": (60, 180),
        "cloud_oktas": (60, 180),
        "log_lowness": (60, 120),
    }.items()
    for lag_min in lags_min
]

# (series, minutes): the value then.
LAGS = [
    (series, lag_min)
    for series in ("log_camera_minimum", "log_mor", "log_reported_visibility")
    for lag_min in (5, 10, 30)
] + [("weather_fog_nearby", 60), *(("log_lowness", 60 * hours) for hours in (12, 18, 21))]

# The series that are also given one to four steps of the archive's cadence ago.
STEPPED = (
    "log_visibility",
    "log_rvr",
    "temperature_c",
    "dewpoint_c",
    "humidity_pct",
    "wind_speed_ms",
    "wind_east_ms",
    "wind_north_ms",
    "pressure_hpa",
)

STATISTICS = ("min", "mean", "max")

# (series, statistic, hours), over the hourly samples.
WINDOWS = [
    (series, statistic, hours)
    for (series, statistic), windows_h in {
        ("log_visibility", "min"): (3, 6, 12, 24),
        ("log_visibility", "mean"): (3, 6, 24),
        ("log_visibility", "max"): (3,),
        ("log_far_visibility", "mean"): (12,),
        ("log_spread", "mean"): (3, 6, 24),
        ("log_spread", "max"): (12,),
        ("log_spread", "min"): (24,),
        ("log_wind_speed", "mean"): (3, 12),
        ("wind_east_ms", "mean"): (6,),
        ("wind_north_ms", "mean"): (6,),
        ("log_ceiling", "mean"): (3, 12),
        ("log_lowness", "min"): (3, 24),
        ("log_lowness", "mean"): (6, 24),
        ("log_cloud_base", "min"): (6,),
        ("cloud_oktas", "mean"): (6,),
        ("log_precipitation", "mean"): (3, 12, 24),
        ("weather_rain", "mean"): (3, 12),
        ("weather_fog_nearby", "mean"): (3,),
    }.items()
    for hours in windows_h
]

# (series, statistic), over the samples within the hour.
RECENT = [
    ("log_visibility", "min"),
    ("log_visibility", "mean"),
    ("log_visibility", "max"),
    ("log_spread", "mean"),
    ("log_wind_speed", "mean"),
]

# Whether the visibility is under each of these: fog persists differently on either side of a reporting step.
REPORTING_STEPS_M = (200, 301, 550, 1000, 2000, 5000, 10_000)
CEILING_STEPS_M = (60, 90, 150, 300)

DERIVED = [
    Feature("visibility_m", "visibility"),  # as observed, neither rounded nor capped
    Feature("rvr_m", "rvr"),
    Feature("ceiling_m", "cloud"),  # as observed, and 10,000 m for none
    Feature("latest_visibility_m", "visibility"),  # the same, but lower if the last minute was
    Feature("lowest_visibility_m", "visibility"),  # by any instrument, the last minute's value included
    Feature("visibility_fall", "visibility"),  # log of the last hour's highest over the latest
    Feature("visibility_unrest", "visibility", 50, fine=True),  # mean size of the 10-minute changes
    Feature("minimum_shortfall", "minimum"),  # log of the prevailing visibility over the reported minimum
    Feature("minimum_under_1000m", "minimum"),
    Feature("minimum_upwind", "minimum"),  # 1 if the wind blows from it, and -1 if towards it
    Feature("log_minimum_visibility_min_60min", "minimum", 60),
    Feature("log_low_cloud_base", "cloud"),  # up to 300 m: a few low clouds often become a low ceiling
    Feature("lowness_rise", "cloud", 60),  # since its lowest in the last hour, special reports included
    Feature("lowness_fall", "cloud", 60),
    Feature("gust_excess_ms", "wind"),
    Feature("wind_sine", "vane"),
    Feature("wind_cosine", "vane"),
    Feature("below_warmest_c", "humidity", 720),
    Feature("above_crossover_c", "humidity", 720),  # over the dew point at the day's driest hour
    Feature("temperature_anomaly_c", "humidity", 1440),
    Feature("dewpoint_anomaly_c", "humidity", 1440),  # moist air over ground that is colder makes fog
    Feature("log_spread_in_2h", "humidity", 120),  # if it goes on closing as it has
    Feature("fog_stability_index", "sounding"),
]
SUN_ELEVATIONS = [f"sun_elevation_in_{lead}min" if lead else "sun_elevation_deg" for lead in SUN_LEADS_MIN]
CLOCK = [
    *SUN_ELEVATIONS,
    *(f"daylight_in_{lead_min}min" if lead_min else "daylight" for lead_min in SUN_LEADS_MIN),
    "hour_sine",
    "season_sine",
    "hour_cosine",
    "season_cosine",
]


def _lagged(name: str, series: str, lag_min: int) -> Feature:
    return Feature(name, SERIES[series], lag_min, fine=0 < lag_min < 60)


SITE_FEATURES = (
    *(Feature(series, instrument) for series, instrument in SERIES.items()),
    *(_lagged(f"{series}_change_{lag}min", series, lag) for series, lag in CHANGES),
    *(_lagged(f"{series}_lag_{lag}min", series, lag) for series, lag in LAGS),
    *(_lagged(f"{series}_step_{step}", series, 60 * step) for series in STEPPED for step in STEPS),
    *(_lagged(f"{series}_{statistic}_{h}h", series, 60 * h) for series, statistic, h in WINDOWS),
    *(_lagged(f"{series}_{statistic}_50min", series, 50) for series, statistic in RECENT),
    *(Feature(f"visibility_under_{step_m}m", "visibility") for step_m in REPORTING_STEPS_M),
    *(Feature(f"ceiling_under_{step_m}m", "cloud") for step_m in CEILING_STEPS_M),
    *DERIVED,
    *(Feature(name, "clock") for name in CLOCK),
)

# Another's forecast is read at each of these leads.
FORECAST_LEADS_MIN = (0, 60, 120, 180, 360, 540, 720)
TAF_SERIES = (
    *("log_visibility", "log_ceiling", "worst_log_visibility", "worst_log_ceiling", "fog"),
    *("log_wind_speed", "wind_east_ms", "wind_north_ms"),
)
TAF_WINDOW_H = 3  # the worst conditions are also given over this long on either side
TAF_ERRORS = ("log_visibility", "log_ceiling")  # the observation less the forecast for now
GUIDANCE_SERIES = (
    *("log_spread", "humidity_pct", "log_wind_speed", "wind_east_ms", "wind_north_ms"),
    *("log_visibility", "log_ceiling", "cloud_oktas", "log_precipitation"),
)
GUIDANCE_CHANGES = ("temperature_c", "dewpoint_c", "barometer_hpa")  # from now, which removes a model's bias
GUIDANCE_ERRORS = ("log_spread", "temperature_c", "dewpoint_c", "log_wind_speed")


def _forecast(instrument: str, series: Iterable[str], errors: Iterable[str]) -> tuple[Feature, ...]:
    return (
        *(
            Feature(f"{instrument}_{name}_in_{lead_min}min", instrument, lead_min=lead_min)
            for lead_min, name in product(FORECAST_LEADS_MIN, series)
        ),
        *(Feature(f"{instrument}_{name}_error", instrument) for name in errors),
    )


TAF_FEATURES = _forecast("taf", (*TAF_SERIES, "log_lowness_min", "log_lowness_mean"), TAF_ERRORS)
GUIDANCE_FEATURES = _forecast(
    "guidance", (*GUIDANCE_SERIES, *(f"{name}_change" for name in GUIDANCE_CHANGES)), GUIDANCE_ERRORS
)

NEIGHBOUR_SERIES = (
    *("log_lowness", "log_visibility", "log_ceiling", "log_cloud_base", "cloud_oktas", "log_spread"),
    *("log_wind_speed", "wind_east_ms", "wind_north_ms", "weather_rain"),
)
NEIGHBOUR_CHANGES = (("log_lowness", 120), ("log_spread", 120), ("temperature_c", 120), ("pressure_hpa", 180))
NEIGHBOUR_DIFFERENCES = ("temperature_c", "dewpoint_c", "pressure_hpa")  # the neighbour's less the site's
NEIGHBOUR_FEATURES = (
    *NEIGHBOUR_SERIES,
    *(f"{series}_change_{lag_min}min" for series, lag_min in NEIGHBOUR_CHANGES),
    "log_lowness_min_6h",
    *(f"{series}_difference" for series in NEIGHBOUR_DIFFERENCES),
)

# A row of features ends after the last part that a model uses, so that a site alone needs little memory.
FEATURES = (
    *SITE_FEATURES,
    *TAF_FEATURES,
    *(
        Feature(f"neighbour_{number}_{name}", f"neighbour_{number}")
        for number, name in product(range(1, MAX_NEIGHBOURS + 1), NEIGHBOUR_FEATURES)
    ),
    *GUIDANCE_FEATURES,
)
FEATURE_INDEX = {feature.name: index for index, feature in enumerate(FEATURES)}


def input_group(feature: Feature) -> InputGroup:
    if feature.instrument.startswith("neighbour"):
        return "neighbours"
    return (
        "taf" if feature.instrument == "taf" else "guidance" if feature.instrument == "guidance" else "site"
    )


def feature_columns(names: Iterable[str]) -> NDArray[np.intp]:
    """Where the named features stand in a row of `compute_features`."""
    try:
        return np.array([FEATURE_INDEX[name] for name in names], np.intp)
    except KeyError as unknown:
        raise UserError(f"this release of Fogwatch has no feature {unknown}: upgrade it") from None
