"""Everything that the core is told. A recording holds these inputs, one JSON line each."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from camera.results import Sweep
from edge.errors import UserError

FORMAT_VERSION = 1


class SerialData(Struct, frozen=True):
    """Any part of a frame, or several. Sensors that share a port are filed under the first one's name."""

    time: datetime
    sensor: str
    data: str  # the bytes as Latin-1


class _Kind(Struct, frozen=True, tag_field="kind"):
    time: datetime


class Started(_Kind, frozen=True, tag="start"):
    """The service started, with what it found in its store."""

    format: int = FORMAT_VERSION
    clock_trusted: bool = True
    history: dict[str, bytes] = {}  # little-endian float64 by column, `time_s` among them
    weather: list[str] = []
    state: dict[str, bytes] = {}

    def __post_init__(self) -> None:
        size = len(self.history.get("time_s", b""))
        if any(len(column) != size for column in self.history.values()) or 8 * len(self.weather) not in (
            0,
            size,
        ):
            raise UserError("the history's columns differ in length")


class ClockChanged(_Kind, frozen=True, tag="clock"):
    """The clock jumped by `step_s` to `time`, or gained or lost its synchronisation."""

    step_s: Annotated[float, Meta(ge=-1e10, le=1e10)]  # three centuries
    trusted: bool


class LinkChanged(_Kind, frozen=True, tag="link"):
    sensor: str
    problem: str | None


class FeedMessage(_Kind, frozen=True, tag="mqtt"):
    sensor: str
    payload: str
    retained: bool = False


class ExternalMessage(_Kind, frozen=True, tag="external"):
    """A neighbour's report, a TAF or a weather model's run."""

    topic: str  # below fogwatch/<site id>/
    payload: str


class SweepCompleted(_Kind, frozen=True, tag="sweep"):
    sweep: Sweep
    fault: str | None = None


class Maintenance(_Kind, frozen=True, tag="maintenance"):
    sensor: str
    duration_s: float  # zero ends it
    by: str | None = None
    reason: str | None = None


class PartChanged(_Kind, frozen=True, tag="part"):
    """The broker, the storage or the configuration has a problem, or no longer has."""

    part: str
    problem: str | None


class DiskMeasured(_Kind, frozen=True, tag="disk"):
    free_mb: int


_Tagged = (
    Started
    | ClockChanged
    | LinkChanged
    | FeedMessage
    | ExternalMessage
    | SweepCompleted
    | Maintenance
    | PartChanged
    | DiskMeasured
)
Input = SerialData | _Tagged


class _Peek(Struct):
    kind: str | None = None


_peek = msgspec.json.Decoder(_Peek).decode
_decode_serial = msgspec.json.Decoder(SerialData).decode
_decode_tagged: Callable[[bytes], Input] = msgspec.json.Decoder(_Tagged).decode
_KINDS = {kind.__struct_config__.tag for kind in _Kind.__subclasses__()}


def encode_input(item: Input) -> bytes:
    return msgspec.json.encode(item) + b"\n"


def decode_input(line: bytes) -> Input | None:
    """None for a kind of line that means nothing to the box, such as another program's notes."""
    kind = _peek(line).kind
    if kind is None:
        serial = _decode_serial(line)
        serial.data.encode("latin-1")
        return serial
    item = _decode_tagged(line) if kind in _KINDS else None
    if isinstance(item, Started) and item.format > FORMAT_VERSION:
        raise UserError(f"format {item.format} needs a newer Fogwatch")
    return item
