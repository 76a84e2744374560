"""What a site says about its rotator, and where the rotator is asked to point."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from firmware_io.errors import DeviceError
from firmware_io.serial.settings import check_port

Seconds = Annotated[float, Meta(ge=0, le=120)]

# The presets that hold positions. The others turn the head over, start tours, open menus or restart it.
# Pelco-D has 33 and 34 itself, and the makers of its heads put their own functions between 80 and 99.
_POSITION_PRESETS = {"pelco-d": ((1, 32), (35, 79), (100, 255)), "isapi": ((1, 32), (47, 89))}
_ZOOM_RANGES = {"pelco-d": (0, 65535), "onvif": (0, 1), "vapix": (1, 9999), "isapi": (1, 100)}


def holds_position(protocol: str, preset: int) -> bool:
    return any(first <= preset <= last for first, last in _POSITION_PRESETS[protocol])


class Aim(Struct, frozen=True, kw_only=True):
    """A stored preset, else the head's own `pan_deg`, else the true bearing. Tilt is upwards."""

    bearing_deg: float
    preset: int | str | None = None
    pan_deg: float | None = None
    tilt_deg: float | None = None
    zoom: float | None = None  # in the protocol's own unit


class RotatorSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    protocol: Literal["pelco-d", "onvif", "vapix", "isapi"]
    url: str | None = None
    channel: Annotated[int, Meta(ge=1, le=255)] = 1
    port: str | None = None
    baud: Annotated[int, Meta(ge=300, le=921_600)] = 2400
    address: Annotated[int, Meta(ge=0, le=255)] = 1
    north_pan_deg: Annotated[float, Meta(ge=-360, le=360)] | None = None  # the head's pan at true north
    invert_pan: bool = False
    invert_tilt: bool = False
    signed_tilt: bool = False  # Pelco-D: two's complement, not 0 to 35999
    pan_range_deg: tuple[float, float] = (-180, 180)  # ONVIF: the angles at -1 and 1
    tilt_range_deg: tuple[float, float] = (-90, 90)
    read_back: bool = True
    tolerance_deg: Annotated[float, Meta(gt=0, le=10)] = 1
    travel_s: Seconds = 15  # the wait for a head that cannot say where it is
    settle_s: Seconds = 2
    move_timeout_s: Annotated[float, Meta(gt=0, le=300)] = 40

    def __post_init__(self) -> None:
        needed, unused = ("port", "url") if self.protocol == "pelco-d" else ("url", "port")
        if getattr(self, needed) is None or getattr(self, unused) is not None:
            raise DeviceError(f"a rotator that speaks {self.protocol} needs {needed} and takes no {unused}")
        check_port(self.port or "")
        if any(low == high for low, high in (self.pan_range_deg, self.tilt_range_deg)):
            raise DeviceError("pan_range_deg and tilt_range_deg each need two different angles")

    def check(self, aim: Aim) -> None:
        """Raise DeviceError if this head cannot be sent there."""
        if aim.preset is not None:
            self._check_preset(aim)
        elif aim.pan_deg is None and self.north_pan_deg is None:
            raise DeviceError("give it a preset or pan_deg, or set north_pan_deg in [camera.rotator]")
        low, high = _ZOOM_RANGES[self.protocol]
        if aim.zoom is not None and not low <= aim.zoom <= high:
            raise DeviceError(f"zoom runs from {low} to {high} in {self.protocol}")

    def _check_preset(self, aim: Aim) -> None:
        if (aim.pan_deg, aim.tilt_deg, aim.zoom) != (None, None, None):
            raise DeviceError("a preset holds its own pan_deg, tilt_deg and zoom: give one or the other")
        if self.protocol not in _POSITION_PRESETS:
            return
        if not (isinstance(aim.preset, int) and aim.preset >= 1):
            raise DeviceError(f"presets are numbers from 1, without quotes, in {self.protocol}")
        if not holds_position(self.protocol, aim.preset):
            ranges = " or ".join(f"{first} to {last}" for first, last in _POSITION_PRESETS[self.protocol])
            raise DeviceError(
                f"preset {aim.preset} cannot be a view: in {self.protocol}, store the view as {ranges}, "
                "because other numbers are functions, such as a tour or a restart"
            )
