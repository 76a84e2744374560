"""ONVIF Profile S: the PTZ service, and snapshots from the media service."""

from typing import NamedTuple
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from firmware_io.http.client import HttpClient, target_of
from firmware_io.http.login import Login
from firmware_io.rotators.head import Head, Position, number
from firmware_io.rotators.settings import RotatorSettings, holds_position
from firmware_io.rotators.soap import DEVICE, MEDIA, PTZ, Soap

_GENERIC_SPACE = "http://www.onvif.org/ver10/tptz/PanTiltSpaces/PositionGenericSpace"


class _Services(NamedTuple):
    targets: dict[str, str]
    profile_xml: str


class OnvifCamera:
    """Addresses that the camera names are used on the configured host only: it may sit behind NAT."""

    def __init__(self, url: str, login: Login, channel: int = 1) -> None:
        self._url = urlsplit(url)
        self._device_target = target_of(url) if self._url.path.strip("/") else "/onvif/device_service"
        self._http = HttpClient(url, login)
        self._soap = Soap(self._http)
        self._channel = channel
        self._services: _Services | None = None

    def call(self, service: str, operation: str, content: str = "") -> Element:
        known, self._services = self._services, None  # after a failure, find everything again
        services = known or self._discover()
        if service not in services.targets:
            raise OSError(f"{self._http.name} has no ONVIF PTZ service: it cannot be a rotator")
        try:
            answer = self._soap.call(
                services.targets[service], service, operation, services.profile_xml + content
            )
        except PermissionError:
            if known is None:
                raise
            return self.call(service, operation, content)  # one of the two clocks has moved
        self._services = services
        return answer

    def manufacturer(self) -> str:
        answer = self._soap.call(self._device_target, DEVICE, "GetDeviceInformation")
        return answer.findtext("{*}Manufacturer", "")

    def snapshot(self, timeout_s: float, max_bytes: int) -> bytes:
        url = self.call(MEDIA, "GetSnapshotUri").findtext(".//{*}Uri", "").strip()
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise OSError(f"{self._http.name} offers no snapshot: set source to its rtsp:// address")
        http = self._http
        if parts.hostname == self._url.hostname and self._url.scheme == "http":  # often on another port
            http = HttpClient(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", http.login)
        return http.get(target_of(url), timeout_s, max_bytes)

    def _discover(self) -> _Services:
        self._soap.read_clock(self._device_target)
        offered = self._soap.call(self._device_target, DEVICE, "GetCapabilities", "<Category>All</Category>")
        targets = {
            service: target_of(address.strip())
            for service, tag in ((MEDIA, "Media"), (PTZ, "PTZ"))
            if (address := offered.findtext(f"{{*}}Capabilities/{{*}}{tag}/{{*}}XAddr"))
        }
        if MEDIA not in targets:
            raise OSError(f"{self._http.name} has no ONVIF media service: turn on Profile S there")
        channels: dict[str | None, list[Element]] = {}
        for profile in self._soap.call(targets[MEDIA], MEDIA, "GetProfiles").findall("{*}Profiles"):
            channels.setdefault(profile.findtext("{*}VideoSourceConfiguration/{*}SourceToken"), []).append(
                profile
            )
        if self._channel > len(channels):
            raise OSError(f"{self._http.name} has no ONVIF profile for channel {self._channel}")
        profiles = list(channels.values())[self._channel - 1]
        profile = min(profiles, key=lambda profile: profile.find("{*}PTZConfiguration") is None)
        return _Services(targets, f"<ProfileToken>{escape(profile.get('token', ''))}</ProfileToken>")


class OnvifHead(Head):
    """Arrival is read from the position: some cameras report MOVING, or IDLE, for ever."""

    def __init__(self, camera: OnvifCamera, settings: RotatorSettings) -> None:
        self._camera = camera
        self._pan_range_deg = settings.pan_range_deg
        self._tilt_range_deg = settings.tilt_range_deg

    def go_to_preset(self, preset: int | str) -> None:
        stored = self._camera.call(PTZ, "GetPresets").findall("{*}Preset")
        tokens = {item.findtext("{*}Name", ""): item.get("token", "") for item in stored}
        token = (
            str(preset) if str(preset) in (item.get("token") for item in stored) else tokens.get(str(preset))
        )
        if token is None:
            known = ", ".join(f"{token} ({name})" for name, token in list(tokens.items())[:10]) or "none"
            raise OSError(f"the camera has no preset {preset}: it has {known}")
        # Hikvision lists its functions among the stored positions, under the numbers that ISAPI uses.
        may_be_function = token.isdecimal() and len(token) < 4 and not holds_position("isapi", int(token))
        # Its cameras are also sold under other names, which keep the list.
        if may_be_function and (
            tokens.get("Remote reboot") == "94" or "hikvision" in self._camera.manufacturer().lower()
        ):
            raise OSError(f"preset {preset} is a function of this camera: store the view as 1 to 32")
        self._camera.call(PTZ, "GotoPreset", f"<PresetToken>{escape(token)}</PresetToken>")

    def go_to(self, position: Position) -> None:
        pan_deg, tilt_deg, zoom = position
        if tilt_deg is None:  # pan and tilt are one vector
            tilt_deg = (self.position() or Position(0)).tilt_deg or 0
        start_deg = min(self._pan_range_deg)
        x = _generic(start_deg + (pan_deg - start_deg) % 360, self._pan_range_deg)
        y = _generic(tilt_deg, self._tilt_range_deg)
        vector = f'<tt:PanTilt x="{x:.6f}" y="{y:.6f}" space="{_GENERIC_SPACE}"/>'
        if zoom is not None:
            vector += f'<tt:Zoom x="{zoom:.6f}"/>'
        self._camera.call(PTZ, "AbsoluteMove", f"<Position>{vector}</Position>")

    def position(self) -> Position | None:
        status = self._camera.call(PTZ, "GetStatus")
        vector, lens = status.find(".//{*}Position/{*}PanTilt"), status.find(".//{*}Position/{*}Zoom")
        if vector is None or (x := number(vector.get("x"))) is None or (y := number(vector.get("y"))) is None:
            return None
        zoom = None if lens is None else number(lens.get("x"))
        if vector.get("space", "").endswith("Degrees"):
            return Position(x, y, zoom)
        return Position(_degrees(x, self._pan_range_deg), _degrees(y, self._tilt_range_deg), zoom)


def _generic(angle_deg: float, range_deg: tuple[float, float]) -> float:
    return 2 * (angle_deg - range_deg[0]) / (range_deg[1] - range_deg[0]) - 1


def _degrees(generic: float, range_deg: tuple[float, float]) -> float:
    return range_deg[0] + (generic + 1) / 2 * (range_deg[1] - range_deg[0])
