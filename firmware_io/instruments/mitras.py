"""The Vaisala MITRAS transmissometer's messages, which the FD12P, PWD, FS11 and LT31 can also send.

<STX>ID 1 V   1050 CV ////// B ///// S0101  <CR><LF><ETX>
       id, MOR, optional dirt-compensated MOR, luminance, status of the transmitter and each receiver
"""

import re

from firmware_io.instruments.framing import Framing
from firmware_io.instruments.instrument import FrameError, Instrument, capped, number, slashed
from firmware_io.readings import Reading, Values, checked_reading

_HEADER = re.compile(rb" *ID +([0-9A-Za-z]) ")
_MESSAGE = re.compile(
    _HEADER.pattern + rb" *V +(\d{1,5}|/+) +(?:CV +(?:\d{1,5}|/+) +)?B +(\d{1,5}|/+) +"
    rb"S([0-9A-F]{2})([0-9A-F]{2})([0-9A-F]{2})?\s*"
)
_MEASURING = 0x01
_RECEIVER_FAULTS = {0x02: "the receiver has an alarm", 0x40: "the receiver is in test mode"}
_WARNINGS = {0x04: "window is dirty: clean it", 0x08: "power supply is at fault", 0x10: "heating is at fault"}
_TRANSMITTER_WARNINGS = _WARNINGS | {0x20: "lamp is failing"}
_RECEIVER_WARNINGS = _WARNINGS | {0x20: "is saturated or needs calibration"}


class Mitras(Instrument):
    framing = Framing(b"\x02", b"\x03", 128)
    can_be_spliced = True
    farthest_m = 75_000

    def address_of(self, frame: bytes) -> bytes | None:
        header = _HEADER.match(frame)
        return header[1] if header else None

    def decode(self, frame: bytes) -> Reading:
        match = _MESSAGE.fullmatch(frame)
        if not match:
            raise FrameError("the fields fit no message")
        mor_m = number(match[2])  # the uncompensated value, which dirt can only lower in a transmissometer
        transmitter = int(match[4], 16)
        receivers = int(match[5], 16) | int(match[6] or b"0", 16)
        warnings = [
            f"the transmitter {text}" for bit, text in _TRANSMITTER_WARNINGS.items() if transmitter & bit
        ]
        warnings += [f"the receiver {text}" for bit, text in _RECEIVER_WARNINGS.items() if receivers & bit]
        faults = [text for bit, text in _RECEIVER_FAULTS.items() if receivers & bit]
        if not transmitter & receivers & _MEASURING:
            faults.append("the instrument is not measuring")
        values = {"mor_1min_m": mor_m, "luminance_cd_m2": number(match[3])}
        return checked_reading(values, None, tuple(warnings), ", ".join(faults) or None)

    def polls(self) -> list[bytes]:
        return [b"P " + (self.address or b"1") + b"\r\n"]

    def encode(self, values: Values) -> bytes:
        mor = slashed(capped(values.get("mor_1min_m"), self.farthest_m), 6)
        light = slashed(capped(values.get("luminance_cd_m2"), 99_999), 5)
        compensated = " CV //////" if self.settings.message == 5 else ""
        address = (self.address or b"1").decode()
        return f"\x02ID {address} V {mor}{compensated} B {light} S0101  \r\n\x03".encode()
