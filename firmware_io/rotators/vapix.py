"""Axis VAPIX: ptz.cgi."""

from urllib.parse import quote, urlencode

from firmware_io.http.client import HttpClient
from firmware_io.rotators.head import Head, Position, number, signed_deg


class VapixHead(Head):
    def __init__(self, http: HttpClient, channel: int) -> None:
        self._http = http
        self._channel = channel

    def snapshot(self, timeout_s: float, max_bytes: int) -> bytes:
        return self._http.get(f"/axis-cgi/jpg/image.cgi?camera={self._channel}", timeout_s, max_bytes)

    def go_to_preset(self, preset: int | str) -> None:
        self._ptz({"gotoserverpresetno" if isinstance(preset, int) else "gotoserverpresetname": str(preset)})

    def go_to(self, position: Position) -> None:
        axes = {"pan": signed_deg(position.pan_deg), "tilt": position.tilt_deg}
        query = {name: f"{angle_deg:.2f}" for name, angle_deg in axes.items() if angle_deg is not None}
        self._ptz(query if position.zoom is None else query | {"zoom": str(round(position.zoom))})

    def position(self) -> Position | None:
        return parse_position(self._ptz({"query": "position"}))

    def _ptz(self, query: dict[str, str]) -> str:
        arguments = urlencode({"camera": self._channel} | query, quote_via=quote)
        text = self._http.get(f"/axis-cgi/com/ptz.cgi?{arguments}").decode(errors="replace").strip()
        if text.lower().startswith("error"):  # under status 200
            raise OSError(f"{self._http.name} refused the command: {' '.join(text.split())[:100]}")
        return text


def parse_position(text: str) -> Position | None:
    values = {
        name.strip(): number(value) for name, _, value in (line.partition("=") for line in text.split("\n"))
    }
    pan_deg = values.get("pan")
    return None if pan_deg is None else Position(pan_deg, values.get("tilt"), values.get("zoom"))
