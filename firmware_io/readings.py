"""What a frame turns into."""

from collections.abc import Mapping

import msgspec

Values = Mapping[str, float | None]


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
