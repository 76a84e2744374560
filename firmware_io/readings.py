"""What a frame turns into."""

from collections.abc import Mapping

import msgspec

Values = Mapping[str, float | None]

QUANTITIES = (
    "mor_1min_m",
    "mor_10min_m",
    "luminance_cd_m2",
    "daylight",  # a day/night switch: 1 or 0
    "temperature_c",  # of the air, never of an instrument's housing
    "dewpoint_c",
    "humidity_pct",
    "wind_speed_ms",
    "wind_direction_deg",  # from the sensor's own north
    "wind_gust_ms",
    "station_pressure_hpa",
    "pressure_hpa",  # QNH
    "precipitation_mm_h",
    "cloud_base_m",
    "ceiling_m",  # infinite: there is no ceiling
    "cloud_oktas",
    "solar_w_m2",
    "light_setting_pct",
)


class Reading(msgspec.Struct, frozen=True):
    """One valid frame.

    `values` uses the names and units of edge/met/quantities.py, with wind from the sensor's own north.
    A quantity is in `values` if this kind of message carries it, and is None if the instrument does not
    know it. Status and housekeeping messages have no values. `weather` is METAR present weather: empty
    if there is none, None if it is not reported.
    """

    values: dict[str, float | None]
    weather: str | None = None
    warnings: tuple[str, ...] = ()
    fault: str | None = None


class Rejected(msgspec.Struct, frozen=True):
    """Bytes that gave no reading. `reason` is cut, garbled, checksum, noise, address or unsupported."""

    reason: str
    detail: str


def checked_reading(
    values: dict[str, float | None], weather: str | None, warnings: tuple[str, ...], fault: str | None
) -> Reading:
    """A reading whose values are all unknown if the instrument reports a fault, whatever numbers it sent."""
    if fault:
        return Reading(dict.fromkeys(values), None, warnings, fault)
    return Reading(values, weather, warnings)
