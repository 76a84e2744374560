"""Vaisala CT25K ceilometer: the CL31's lines, with fewer flags and no checksum.

<SOH>CT02010<STX><CR><LF>10 00150 ///// ///// 00000100<CR><LF><ETX><CR><LF>
       id, software level in two digits, message, subclass
"""

import re
from typing import ClassVar

from firmware_io.instruments.cl31 import Cl31
from firmware_io.instruments.framing import Framing
from firmware_io.readings import Reading, Values

# With no checksum, only the shape shows a lost byte: -1, for no data, must not turn into one okta.
_LAYER = rb"(?:[1-8] +\d{3}|[09] +(?:\d{3}|///))"
_SKY = re.compile(rb" *(?:(?:-1|99) +///|%s)(?: +%s)+ *" % (_LAYER, _LAYER))


class Ct25k(Cl31):
    framing = Framing(b"\x01", b"\x03")
    prefix = b"CT"
    header = re.compile(rb"CT(?P<id>[0-9A-Za-z])\d\d(?P<message>[\dS])(?P<subclass>\d|(?<=S))\x02")
    flag_digits = 8
    metres_flag = 0x100
    sky_messages = (b"6", b"7")
    sky_line = -1
    flags: ClassVar[dict[int, str]] = {
        0xC000_0000: "the transmitter has failed",
        0x2000_0000: "the receiver or its cable has failed",
        0x1000_0000: "the electronics have failed",
        0x0080_0000: "the window is dirty: clean it",
        0x0040_0000: "the battery is low",
        0x0020_0000: "the transmitter is wearing out",
        0x0010_0000: "the heater or humidity sensor has failed",
        0x0001_0000: "the light path is blocked",
        0x0000_8000: "the blower has failed",
    }

    def decode(self, frame: bytes) -> Reading:
        return self._read(frame)

    def _is_sky_condition(self, line: bytes, header: re.Match[bytes]) -> bool:
        layers = 5 if header["message"] + header["subclass"] == b"61" else 4  # 61 is the CT25KAM's
        return bool(_SKY.fullmatch(line)) and len(line.split()) == 2 * layers

    def encode(self, values: Values) -> bytes:
        message = self.settings.message or 6
        return b"\x01" + self._text(f"20{message}0", values, 4 if message == 6 else 0) + b"\r\n"
