"""From a message's bytes to something that can be shown."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from edge.core.payloads import TOPICS, AlertPayload, Status
from edge.display.panels.compass import compass_panel
from edge.display.panels.forecast import forecast_panel, trend_panel
from edge.display.panels.health import health_panel, scores_panel
from edge.display.panels.outlook import outlook_panel
from edge.display.panels.taf import taf_panel
from edge.display.panels.weather import weather_panel
from edge.display.words import CeilingUnit
from edge.errors import UserError
from edge.nowcast.events import event_parts

MAX_PAYLOAD_BYTES = 2**20
_YEARS = range(1970, 9000)
_SPEEDS = (1e-3, 1e6)

PANELS: dict[str, Callable[[Any, CeilingUnit], object]] = {
    "observation": weather_panel,
    "nowcast": forecast_panel,
    "trend": lambda trend, _: trend_panel(trend),
    "camera": lambda sweep, _: compass_panel(sweep),
    "outlook": outlook_panel,
    "taf": taf_panel,
    "health": lambda health, _: health_panel(health),
    "skill": scores_panel,
}


class Received(NamedTuple):
    payload: Any  # of the type that TOPICS gives
    panel: Any  # what PANELS makes of it
    time_s: float
    expires_s: float
    arrived_s: float
    size_bytes: int


def receive(kind: str, data: bytes | bytearray, arrived_s: float, unit: CeilingUnit = "ft") -> Received:
    """Everything that a payload could make fail is done here, where it fails alone with ValueError."""
    if len(data) > MAX_PAYLOAD_BYTES:
        raise UserError("it is larger than 1 MB")
    try:
        payload: Any = msgspec.json.decode(data, type=TOPICS[kind])
        panel = PANELS[kind](payload, unit) if kind in PANELS else None
    except (ArithmeticError, RecursionError) as error:
        raise UserError(str(error)) from error
    if isinstance(payload, Status):
        if payload.state == "offline":
            return Received(payload, None, 0, 0, arrived_s, len(data))
        if payload.clock_speed is not None and not _SPEEDS[0] <= payload.clock_speed <= _SPEEDS[1]:
            raise UserError("its clock_speed is out of range")
    if isinstance(payload, AlertPayload):
        _epoch_s(payload.since)
        event_parts(payload.event)
        _epoch_s(payload.raised_since or payload.since)
    return Received(payload, panel, _epoch_s(payload.time), _epoch_s(payload.expires), arrived_s, len(data))


def _epoch_s(moment: datetime | None) -> float:
    if moment is None or moment.tzinfo is None or moment.utcoffset() or moment.year not in _YEARS:
        raise UserError("a time is missing, out of range or not in UTC")
    return moment.timestamp()
