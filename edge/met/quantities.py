"""The one table of quantities.

The observation payload, the channels, the history buffer, the store's columns and the table format all follow
from it, so a quantity that a sensor or feed reports needs only a new row here.
"""

import math
from enum import Flag, auto
from typing import Literal, NamedTuple

# How ten minutes of values become one. `latest` is for values whose mean would describe nothing real.
Averaging = Literal["mean", "extinction", "direction", "peak", "latest", "setting"]

Check = Literal["stuck", "spike", "dry", "drift", "dark"]

QUALITY_FLAGS = "quality_flags"  # the sum of the bits of a row's verdicts; unknown if nothing is doubted


class Use(Flag):
    INPUT = auto()  # a sensor or a feed may report it
    PUBLISHED = auto()  # a field of the observation payload
    STORED = auto()  # a column of the history on disk
    TABLE = auto()  # a column of the table format
    BUFFERED = auto()  # in the history in memory, even if it is neither stored nor a table column


class Quantity(NamedTuple):
    name: str
    lowest: float
    highest: float
    use: Use
    averaging: Averaging = "mean"
    publish_average: bool = False  # the observation gives the 10-minute value, not the latest one


_RECORDED = Use.STORED | Use.TABLE
_DERIVED = Use.PUBLISHED | _RECORDED
_MEASURED = Use.INPUT | _DERIVED

# Another system's forecast of the wind, by the hours ahead. The outlook uses it.
WIND_HINTS = {
    lead_h: (f"hint_wind_speed_{lead_h}h_ms", f"hint_wind_direction_{lead_h}h_deg")
    for lead_h in (3, 6, 9, 12)
}

# The ranges are wide on purpose, with no limit on the rate of change: real fog arrives within one frame.
# Tables are written with their columns in this order. Never rename a stored quantity.
_ROWS = (
    Quantity("visibility_m", 0, 200_000, _DERIVED),
    Quantity("mor_m", 0, 200_000, _RECORDED, "extinction"),
    Quantity("rvr_m", 0, 200_000, _DERIVED),
    Quantity("camera_minimum_m", 0, 200_000, _DERIVED, "latest"),
    Quantity("temperature_c", -80, 60, _MEASURED),  # of the air, never of an instrument's housing
    Quantity("dewpoint_c", -90, 40, _MEASURED),
    Quantity("humidity_pct", 0, 105, _MEASURED),  # probes read a little over 100 in fog
    Quantity("wind_speed_ms", 0, 80, _MEASURED, publish_average=True),
    Quantity("wind_direction_deg", 0, 360, _MEASURED, "direction", publish_average=True),
    Quantity("wind_gust_ms", 0, 115, _MEASURED, "peak", publish_average=True),
    Quantity("pressure_hpa", 850, 1090, _MEASURED),  # QNH
    Quantity("cloud_oktas", 0, 8, _MEASURED, "latest"),
    Quantity("cloud_base_m", 0, 20_000, _MEASURED, "latest"),
    Quantity("ceiling_m", 0, math.inf, _MEASURED, "latest"),  # infinite: there is no ceiling
    Quantity("precipitation_mm_h", 0, 1000, _MEASURED),
    Quantity("solar_w_m2", -30, 2000, _MEASURED),  # pyranometers read a little under zero at night
    Quantity("mor_1min_m", 0, 200_000, _MEASURED, "extinction"),
    Quantity("mor_10min_m", 0, 200_000, Use.PUBLISHED, "extinction"),  # the box's own mean, not the sensor's
    Quantity("camera_minimum_direction_deg", 0, 360, _RECORDED, "latest"),
    # Only where an observer would report it beside the prevailing visibility (ICAO Annex 3).
    Quantity("minimum_visibility_m", 0, 200_000, _RECORDED, "latest"),
    Quantity("minimum_visibility_direction_deg", 0, 360, _RECORDED, "latest"),
    Quantity("station_pressure_hpa", 450, 1100, _MEASURED),
    Quantity("trend_visibility_m", 0, 200_000, Use.TABLE, "latest"),  # the lowest in a report's TREND
    Quantity("temperature_850_c", -70, 45, _MEASURED),
    Quantity("wind_speed_850_ms", 0, 120, _MEASURED, publish_average=True),
    *(
        Quantity(name, 0, highest, Use.INPUT | Use.BUFFERED, "latest")
        for names in WIND_HINTS.values()
        for name, highest in zip(names, (80, 360), strict=True)
    ),
    Quantity("luminance_cd_m2", 0, 200_000, Use.INPUT | Use.PUBLISHED),
    Quantity("daylight", 0, 1, Use.INPUT, "latest"),  # a day/night switch: 1 by day, 0 by night
    Quantity("light_setting_pct", 0, 100, Use.INPUT, "setting"),
    Quantity(QUALITY_FLAGS, 0, 2**52, Use.STORED, "latest"),
)
QUANTITIES = {quantity.name: quantity for quantity in _ROWS}


def _ranges(use: Use) -> dict[str, tuple[float, float]]:
    return {row.name: (row.lowest, row.highest) for row in _ROWS if row.use & use}


RANGES = _ranges(Use.TABLE)
INPUT_RANGES = _ranges(Use.INPUT)
WIND_HINT_RANGES = {name: INPUT_RANGES[name] for names in WIND_HINTS.values() for name in names}
PUBLISHED = tuple(_ranges(Use.PUBLISHED))
STORED = tuple(_ranges(Use.STORED))
BUFFERED = tuple(_ranges(Use.BUFFERED | _RECORDED))
# Many visibility sensors also send a 10-minute MOR. The box accepts it, but works out its own.
SENSOR_QUANTITIES = (*INPUT_RANGES, "mor_10min_m")


class Verdict(NamedTuple):
    """A check that a measured quantity can fail, and the columns of a row that rest on that quantity."""

    quantity: str
    check: Check
    columns: tuple[str, ...]


_VISIBILITIES = ("mor_1min_m", "mor_m", "visibility_m")
_MOISTURE = ("humidity_pct", "dewpoint_c")
_CLOUD = ("cloud_base_m", "ceiling_m", "cloud_oktas")
_PRESSURES = ("pressure_hpa", "station_pressure_hpa")

# A verdict's place is its bit in `quality_flags`, which is stored. Only ever append.
_VERDICTS = (
    Verdict("mor_1min_m", "stuck", _VISIBILITIES),
    Verdict("mor_1min_m", "spike", ("mor_1min_m",)),
    Verdict("mor_1min_m", "dry", _VISIBILITIES),
    Verdict("mor_1min_m", "drift", _VISIBILITIES),
    Verdict("rvr_m", "stuck", ("rvr_m",)),
    Verdict("rvr_m", "dry", ("rvr_m",)),
    Verdict("rvr_m", "drift", ("rvr_m",)),
    Verdict("temperature_c", "stuck", ("temperature_c", *_MOISTURE)),
    Verdict("humidity_pct", "stuck", _MOISTURE),
    Verdict("dewpoint_c", "stuck", _MOISTURE),
    Verdict("wind_speed_ms", "stuck", ("wind_speed_ms", "wind_direction_deg", "wind_gust_ms")),
    Verdict("wind_direction_deg", "stuck", ("wind_direction_deg",)),
    Verdict("pressure_hpa", "stuck", _PRESSURES),
    Verdict("station_pressure_hpa", "stuck", _PRESSURES),
    Verdict("cloud_base_m", "stuck", _CLOUD),
    Verdict("ceiling_m", "stuck", _CLOUD),
    Verdict("cloud_oktas", "stuck", _CLOUD),
)
VERDICTS = {1 << place: verdict for place, verdict in enumerate(_VERDICTS)}
