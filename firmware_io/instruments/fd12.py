"""Vaisala FD12 and FD12P, and the sensors that emulate them.

    <SOH>FD  1<STX>00  6839  7505  R  61 61 61   0.33  12.16    0<ETX><CR><LF>
           id      status, MOR 1 min, 10 min, NWS letters, WMO codes, mm/h, water and snow sums

A frame has neither a checksum nor a message number, so every field must have its proper shape.
"""

import re

from firmware_io.instruments import present_weather
from firmware_io.instruments.framing import Framing
from firmware_io.instruments.instrument import FrameError, Instrument, capped, number, slashed
from firmware_io.readings import Reading, Values, checked_reading

_HEADER = re.compile(rb"(FD|PW) {0,3}([0-9A-Za-z]{0,2}) ?\x02")
_FIELDS = {
    "status": rb"[0-3](?P<hardware>[0-4])",
    "mor1": rb"(?P<mor1>\d{1,5}|/+)",
    "mor10": rb"(?P<mor10>\d{1,5}|/+)",
    "frequency": rb"(?:\d{3}\.\d{1,2}|\d\d\.\d\d|/+)",  # near 130 Hz, and so unlike a rate of rain
    "reserved": rb"/+",
    "letters": rb"(?:[A-Z]{1,3}[-+]?|/+)",
    "code": rb"(?P<code>\d{1,2}|/+)",
    "past": rb"(?:\d{1,2}|/+)",
    "rate": rb"(?P<rate>\d{1,3}\.\d{1,2}|/+)",
    "water": rb"(?:\d{1,3}\.\d{1,2}|/+)",
    "snow": rb"(?:\d{1,4}|/+)",
    "surface": rb"(?:[-+]?\d{1,2}\.\d|/+)",
    "light": rb"(?P<light>\d{1,5}|/+)",
}
_METAR_LINES = rb"(?:\r?\n(?P<metar>[-+A-Z/ ]*)(?:\r?\n[-+A-Z/ ]*)?)?"
_HARDWARE_READINGS = re.compile(rb" *(?:-?\d+\.\d+ +){3}(?:-?\d+(?:\.\d+)? +){8}\d+\s*")
_STATUS_TEXT = re.compile(rb"\s*(?:FD12P?|PWD\d*) STATUS[ -~\r\n]*?HARDWARE *:([ -~\r\n]*)")
_WARNINGS = {b"2": ("hardware warning",), b"4": ("the windows are getting dirty: clean them",)}
_FAULTS = {b"1": "hardware error", b"3": "the windows are dirty or blocked: clean them"}

Shapes = tuple[tuple[int, re.Pattern[bytes]], ...]


def shape(fields: str, tail: bytes = b"") -> re.Pattern[bytes]:
    spaced = rb"[ \t]+".join(_FIELDS[field] for field in fields.split())
    return re.compile(rb"[ \t]*" + spaced + rb"[ \t]*" + tail + rb"[ \r\n]*")


_MESSAGE_2 = "status mor1 mor10 letters code past past rate water snow"
WEATHER_SHAPES: Shapes = (
    (2, shape("status mor1 mor10 reserved reserved reserved")),
    (2, shape(_MESSAGE_2)),
    (7, shape(_MESSAGE_2 + " surface light", _METAR_LINES)),
    (1, shape("status mor1 code rate")),
)


class Fd12(Instrument):
    framing = Framing(b"\x01", b"\x03")
    can_be_spliced = True
    prefix = "FD"
    shapes: Shapes = (*WEATHER_SHAPES, (0, shape("status mor1 frequency")))
    top_m = 50_000
    farthest_m = 75_000  # the FS11, emulating
    _last_message: int | None = None

    def address_of(self, frame: bytes) -> bytes | None:
        header = _HEADER.match(frame)
        return header[2] or b"1" if header else None

    def decode(self, frame: bytes) -> Reading:
        header = _HEADER.match(frame)
        if not header:
            raise FrameError(f"the header is not {self.prefix} and an id")
        if header[1] == b"PW" and self.prefix != "PW":
            raise FrameError("this is a PWD; set driver to pwd", "unsupported")
        start = header.end()
        for message, pattern in self.shapes:
            if match := pattern.fullmatch(frame, start):
                self._check_message(message, frame)
                return _measurement(match.groupdict())
        if status := _STATUS_TEXT.fullmatch(frame, start):
            return _status(status[1].decode())
        if _HARDWARE_READINGS.fullmatch(frame, start):
            return Reading({})
        raise FrameError("the fields fit no message")

    def _check_message(self, message: int, frame: bytes) -> None:
        """A long message that has lost its middle can look like a short one without decimals."""
        last, self._last_message = self._last_message, message
        if message in (0, 1) and self.settings.message in (2, 7):
            raise FrameError(f"expected message {self.settings.message}, not {message}", "unsupported")
        if message in (0, 1) and last in (2, 7) and b"." not in frame:
            raise FrameError(f"message {last} has lost fields", "cut")
        if (last, message) == (1, 0):  # without one blank, the weather code lengthens the visibility
            raise FrameError("message 1 has lost a field", "cut")

    def polls(self) -> list[bytes]:
        address, message = self.settings.address, self.settings.message
        if message is not None:  # a sensor without an id answers to 1
            return [f"\x05{self.prefix} {1 if address is None else address} {message}\r".encode()]
        return [f"\x05{self.prefix}{'' if address is None else f' {address}'}\r".encode()]

    def encode(self, values: Values) -> bytes:
        mor_1min_m = capped(values.get("mor_1min_m"), self.top_m)
        mor_10min_m = capped(values.get("mor_10min_m", mor_1min_m), self.top_m)
        status = "01" if mor_1min_m is None else "00"
        body = self._body(self.settings.message, values, slashed(mor_1min_m, 5), slashed(mor_10min_m, 5))
        address = (self.address or b"1").decode()
        return f"\x01{self.prefix} {address:>2}\x02{status} {body}\x03\r\n".encode()

    def _body(self, message: int | None, values: Values, mor_1min: str, mor_10min: str) -> str:
        code = present_weather.simulated_wmo_code(values)
        rate = values.get("precipitation_mm_h", 0)
        if message is None:
            return f" {mor_1min}  {mor_10min} //// // /////"
        if message == 0:
            return f"{mor_1min} 126.87"
        if message == 1:
            return f" {mor_1min} {code:2} {slashed(rate, 5, 1)}"
        letters = "R-" if rate else "C"
        codes = f"{code:2} {code:2} {code:2}"
        body = f"{mor_1min} {mor_10min}  {letters:2} {codes} {slashed(rate, 6, 2)}   0.00    0"
        if message == 2:
            return body
        light = slashed(capped(values.get("luminance_cd_m2", values.get("daylight")), 99_999), 5)
        surface = slashed(values.get("temperature_c"), 5, 1)
        return f"{body} {surface} {light}\r\n{present_weather.simulated_metar_text(values)}\r\n\r\n"


def _measurement(fields: dict[str, bytes]) -> Reading:
    values = {"mor_1min_m": number(fields["mor1"])}
    if "mor10" in fields:
        values["mor_10min_m"] = number(fields["mor10"])
    weather = None
    if "code" in fields:
        values["precipitation_mm_h"] = number(fields["rate"])
        weather = present_weather.from_wmo_code(fields["code"])
    if "light" in fields:
        light = number(fields["light"])
        values["daylight" if light in (0, 1) else "luminance_cd_m2"] = light
        weather = present_weather.from_metar_text(fields["metar"] or b"") or weather
    hardware = fields["hardware"]
    return checked_reading(values, weather, _WARNINGS.get(hardware, ()), _FAULTS.get(hardware))


def _status(text: str) -> Reading:
    errors, warnings = (
        [line.strip().lower() for line in part.splitlines() if line.strip() not in ("", "OK")][:8]
        for part in (*re.split("WARNINGS *:", text, maxsplit=1), "")[:2]
    )
    return Reading({}, None, tuple(warnings), f"hardware error: {', '.join(errors)}" if errors else None)
