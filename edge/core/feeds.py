"""Turn another system's MQTT messages into readings."""

import math
from datetime import datetime, timedelta
from typing import Any

import msgspec

from edge.clock import epoch_s, utc
from edge.config.tables import Config, Feed
from edge.core.channel import LEAST_STALE_AFTER_S
from edge.errors import UserError
from edge.met.quantities import INPUT_RANGES
from firmware_io.readings import Reading, Rejected

MAX_PAYLOAD_BYTES = 65_536
_METAR_INTERVAL_S = 1800
_CLOCKS_MAY_DIFFER_S = 600  # reports are often filed a few minutes before their nominal time

_Values = dict[str, float | None]


class _OtherAirportError(UserError):
    pass


def feed_interval_s(feed: Feed) -> float | None:
    return feed.interval_s or (_METAR_INTERVAL_S if feed.format == "metar" else None)


def own_station(config: Config) -> str:
    return (config.site.icao or config.site.id).upper()


def decode_feed(
    feed: Feed, payload: str, retained: bool, now_s: float, station: str | None = None
) -> tuple[float, Reading] | Rejected:
    """The reading, and when it was measured. A report must come from `station`, the site's own."""
    try:
        if feed.format == "metar":
            measured_s, reading = _from_metar(feed, payload, now_s, station)
        else:
            measured_s, reading = (_from_json if feed.format == "json" else _from_number)(feed, payload)
    except _OtherAirportError as error:
        return Rejected("station", str(error))
    except (UserError, msgspec.DecodeError, UnicodeError, OverflowError, RecursionError) as error:
        return Rejected("garbled", str(error)[:200])
    if measured_s is None:
        # A light setting holds until it is changed. Anything else retained may be weeks old.
        if retained and set(reading.values) != {"light_setting_pct"}:
            return Rejected("old", "a retained message without a time")
        return now_s, reading
    age_s = now_s - measured_s
    if not -_CLOCKS_MAY_DIFFER_S < age_s < max(LEAST_STALE_AFTER_S, 3 * (feed_interval_s(feed) or 200)):
        return Rejected("old", f"its time is {age_s:.0f} s behind this box's clock")
    return min(measured_s, now_s), reading


def _number(value: object) -> float | None:
    number = msgspec.convert(value, float | None, strict=False)
    return number if number is not None and math.isfinite(number) else None


def _from_number(feed: Feed, payload: str) -> tuple[float | None, Reading]:
    return None, Reading({str(feed.quantity): _number(payload.strip())})


def _from_json(feed: Feed, payload: str) -> tuple[float | None, Reading]:
    message = msgspec.json.decode(payload, type=dict[str, Any])
    keys = feed.fields or {quantity: quantity for quantity in INPUT_RANGES}
    if "daylight" in keys and isinstance(switch := message.get(keys["daylight"]), bool):
        message[keys["daylight"]] = int(switch)
    values: _Values = {quantity: _number(message[key]) for quantity, key in keys.items() if key in message}
    if not values:
        raise UserError(f"none of the keys {', '.join(keys.values())}")
    measured = msgspec.convert(message.get("time"), datetime | None, strict=False)
    return None if measured is None else epoch_s(measured), Reading(values)


def _from_metar(feed: Feed, payload: str, now_s: float, station: str | None) -> tuple[float | None, Reading]:
    from edge.met.metar import decode_metar  # its patterns take a while to compile, and few sites need them

    report = decode_metar(payload)
    if feed.station and report.station != feed.station.upper():
        raise UserError(f"a report from {report.station}, not {feed.station}")
    if station and report.station != station:
        raise _OtherAirportError(
            f"its reports are from {report.station}, so they are not used. If that is this airport, set "
            f'icao = "{report.station}" in [site]. If it is not, name it in a [[neighbour]] table.'
        )
    days = (utc(now_s) + timedelta(days=offset) for offset in (0, -1, 1))
    day = next((day for day in days if day.day == report.day), None)
    if day is None or report.hour > 23:
        raise UserError("the report's time is impossible, or more than a day away")
    measured = day.replace(hour=report.hour, minute=report.minute, second=0, microsecond=0)
    reported = report.values()
    # A group that this report lacks is unknown now, whatever the last one said.
    values: _Values = {quantity: reported.get(quantity) for quantity in _METAR_QUANTITIES}
    return measured.timestamp(), Reading(values, None if "//" in payload.split() else report.weather)


_METAR_QUANTITIES = (
    *("temperature_c", "dewpoint_c", "pressure_hpa", "wind_speed_ms", "wind_direction_deg", "wind_gust_ms"),
    *("cloud_oktas", "cloud_base_m", "ceiling_m"),
)
