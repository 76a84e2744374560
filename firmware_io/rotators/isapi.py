"""Hikvision ISAPI: PTZCtrl. Angles and zoom are in tenths, and elevation counts downwards."""

from firmware_io.http.client import HttpClient
from firmware_io.rotators.head import Head, Position, number, parse_xml, signed_deg

_STATUS_OK = ("0", "1")


class IsapiHead(Head):
    def __init__(self, http: HttpClient, channel: int) -> None:
        self._http = http
        self._channel = channel
        self._path = f"/ISAPI/PTZCtrl/channels/{channel}"

    def snapshot(self, timeout_s: float, max_bytes: int) -> bytes:
        return self._http.get(f"/ISAPI/Streaming/channels/{self._channel}01/picture", timeout_s, max_bytes)

    def go_to_preset(self, preset: int | str) -> None:
        self._put(f"presets/{preset}/goto", "")

    def go_to(self, position: Position) -> None:
        pan_deg, tilt_deg, zoom = position
        if tilt_deg is None or zoom is None:  # the command takes all three
            now = self.position() or Position(0)
            tilt_deg = now.tilt_deg or 0 if tilt_deg is None else tilt_deg
            zoom = zoom or now.zoom or 1
        self._put(
            "absolute",
            f"<PTZData><AbsoluteHigh><elevation>{round(-tilt_deg * 10)}</elevation>"
            f"<azimuth>{round(pan_deg * 10) % 3600}</azimuth>"
            f"<absoluteZoom>{round(zoom * 10)}</absoluteZoom></AbsoluteHigh></PTZData>",
        )

    def position(self) -> Position | None:
        return parse_position(self._http.get(f"{self._path}/status"))

    def _put(self, command: str, xml: str) -> None:
        reply = self._http.request("PUT", f"{self._path}/{command}", xml.encode())
        status = parse_xml(reply.body)
        if reply.status != 401 and status.findtext("{*}statusCode", "1").strip() not in _STATUS_OK:
            cause = status.findtext("{*}subStatusCode") or status.findtext("{*}statusString", "")
            raise OSError(f"{self._http.name} refused the command: {cause[:100]}")
        self._http.body_of(reply)


def parse_position(body: bytes) -> Position | None:
    status = parse_xml(body)
    pan, down, zoom = (
        number(status.findtext(f".//{{*}}{tag}")) for tag in ("azimuth", "elevation", "absoluteZoom")
    )
    if pan is None:
        return None
    return Position(pan / 10, None if down is None else signed_deg(-down / 10), zoom and zoom / 10)
