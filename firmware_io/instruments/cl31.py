"""Vaisala CL31 and CL51 ceilometers, messages 1 and 2. The backscatter profile is not used.

<SOH>CL020225<STX>                     id, software level, message, subclass
10 00150 ///// ///// 000000000080      detection status, alarm, three heights, flags
  8 015  0 ///  0 ///  0 ///  0 ///    sky condition in message 2: oktas and height of each layer
<ETX>cccc<EOT>
"""

import math
import re
from typing import ClassVar

from firmware_io.instruments.checksums import vaisala_crc, without_vaisala_crc
from firmware_io.instruments.framing import Framing
from firmware_io.instruments.instrument import FrameError, Instrument, number, slashed
from firmware_io.instruments.units import FOOT_M
from firmware_io.readings import Reading, Values, checked_reading

_DETECTION = re.compile(rb"([0-5/])([0WA]) (\d{5}|/{5}) (?:(?:\d{5}|/{5}) ){2}([0-9A-F]+)")
_SKY = re.compile(rb" *(?:-1|99|\d) +(?:\d{3,4}|/{3,4})(?: +\d +(?:\d{3,4}|/{3,4})){3,4} *")


class Cl31(Instrument):
    framing = Framing(b"\x01", b"\x04", 12_000)
    prefix = b"CL"
    header = re.compile(rb"CL(?P<id>[0-9A-Za-z])\d{3}(?P<message>[\dS])(?P<subclass>\d?)\x02")
    flag_digits = 12
    metres_flag = 0x80
    sky_messages: tuple[bytes, ...] = (b"2",)
    sky_line = 2
    flags: ClassVar[dict[int, str]] = {
        0xC000_0000_0000: "the transmitter has failed",
        0x2002_0000_0000: "the receiver or its cable has failed",
        0x1401_0000_0000: "the electronics have failed",
        0x0200_0000_0000: "the light path is blocked",
        0x0100_0000_0000: "the receiver is saturated",
        0x0000_8000_0000: "the window is dirty: clean it",
        0x0000_4010_0000: "the battery is low or has failed",
        0x0000_2000_0000: "the transmitter is wearing out",
        0x0000_0400_0000: "the blower has failed",
        0x0000_0080_0000: "the heater has failed",
        0x0000_0002_0000: "the instrument is tilted",
    }

    def address_of(self, frame: bytes) -> bytes | None:
        header = self.header.match(frame)
        return header["id"] if header else None

    def decode(self, frame: bytes) -> Reading:
        return self._read(without_vaisala_crc(frame))

    def _read(self, text: bytes) -> Reading:
        header = self.header.match(text)
        if not header:
            raise FrameError(f"the header is not {self.prefix.decode()} and an id")
        if header["message"] == b"S":
            return Reading({})  # a status message
        lines = text.splitlines()
        detection = _DETECTION.fullmatch(lines[1]) if len(lines) > 1 else None
        if not detection or len(detection[4]) != self.flag_digits:
            raise FrameError("the line of cloud bases is malformed")
        status, alarm, bits = detection[1], detection[2], int(detection[4], 16)
        in_metres = bool(bits & self.metres_flag)
        height = number(detection[3]) if status in b"1234" else None
        base_m = height if height is None or in_metres else round(height * FOOT_M, 1)
        oktas = ceiling_m = None
        if header["message"] in self.sky_messages:
            if len(lines) < 3 or not self._is_sky_condition(lines[self.sky_line], header):
                raise FrameError("the line of sky condition is malformed")
            oktas, ceiling_m = _sky_condition(lines[self.sky_line].split(), 10 if in_metres else 100 * FOOT_M)
        if status == b"4":  # obscured now, which the 30-minute sky condition is slow to show
            oktas = 8
            ceiling_m = None if base_m is None else min(base_m, math.inf if ceiling_m is None else ceiling_m)
        elif status == b"/":
            oktas = ceiling_m = None
        elif status == b"0" and header["message"] not in self.sky_messages:  # no cloud is overhead
            ceiling_m = math.inf
        causes = tuple(text for mask, text in self.flags.items() if bits & mask)
        return checked_reading(
            {"cloud_base_m": base_m, "cloud_oktas": oktas, "ceiling_m": ceiling_m},
            None,
            causes or ("hardware warning",) if alarm == b"W" else (),
            ", ".join(causes) or "hardware alarm" if alarm == b"A" else None,
        )

    def _is_sky_condition(self, line: bytes, header: re.Match[bytes]) -> bool:
        return bool(_SKY.fullmatch(line))

    def polls(self) -> list[bytes]:
        message = b"" if self.settings.message is None else b"%d" % self.settings.message
        return [b"\x05" + self.prefix + (self.address or b"0") + message + b"\r\n"]

    def encode(self, values: Values) -> bytes:
        message = self.settings.message or 2
        text = self._text(f"202{message}5", values, 5 if message == 2 else 0)
        return b"\x01" + text + vaisala_crc(text).lower() + b"\x04\r\n"

    def _text(self, kind: str, values: Values, layers: int) -> bytes:
        base_m, oktas = values.get("cloud_base_m"), values.get("cloud_oktas")
        lines = [
            f"{self.prefix.decode()}{(self.address or b'0').decode()}{kind}\x02",
            f"{int(base_m is not None)}0 {slashed(base_m, 5, fill='0')} ///// ///// "
            f"{self.metres_flag:0{self.flag_digits}X}",
        ]
        if layers:
            lines.append(_sky_line(oktas, base_m, values.get("ceiling_m"), layers))
        return "\r\n".join([*lines, "\x03"]).encode()


def _sky_line(oktas: float | None, base_m: float | None, ceiling_m: float | None, layers: int) -> str:
    if oktas is None or (oktas and base_m is None):
        fields = [" -1 ///"]
    elif not oktas or base_m is None:
        fields = []
    elif oktas >= 5 and ceiling_m is not None and base_m < ceiling_m < math.inf:
        fields = [f"  1 {base_m / 10:03.0f}", f"{oktas:3.0f} {ceiling_m / 10:03.0f}"]
    else:
        fields = [f"{oktas:3.0f} {base_m / 10:03.0f}"]
    return "".join(fields) + "  0 ///" * (layers - len(fields))


def _sky_condition(fields: list[bytes], step_m: float) -> tuple[float | None, float | None]:
    """Total cover and ceiling. Each layer's amount includes the layers below it."""
    amounts = [int(field) for field in fields[::2]]
    if amounts[0] in (-1, 99):  # the option is off, or has too little data yet
        return None, None
    for amount, field in zip(amounts, fields[1::2], strict=True):
        if amount >= 5:
            height = number(field)
            return min(max(amounts), 8), height and round(height * step_m, 1)  # 9 is an obscured sky
    return max(amounts), math.inf
