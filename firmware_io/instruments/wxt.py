"""Vaisala WXT520, WXT530 and WXT536 in their ASCII protocol.

0R0,Dm=213D,Sm=1.8M,Ta=-0.6C,Ua=69.2P,Pa=982.9H<CR><LF>
address, message, then fields by name, each ending in its unit or, if invalid, in #
"""

import re

from firmware_io.instruments import units
from firmware_io.instruments.framing import LINE_ENDS, Framing
from firmware_io.instruments.instrument import FrameError, Instrument
from firmware_io.readings import Reading, Values

SPEED_UNITS = {b"M": 1.0, b"K": units.KM_H_MS, b"S": units.MPH_MS, b"N": units.KNOT_MS}
PRESSURE_UNITS = {b"H": 1.0, b"P": 0.01, b"B": 1000.0, b"M": units.MM_HG_HPA, b"I": units.INCH_HG_HPA}

# The shapes of the numbers that are used are fixed, so a lost decimal point shows even without the CRC.
# Any other field, such as one of the WXT536's analogue inputs, need only be a name, a number and a unit.
_FIELD = re.compile(
    rb"D[nmx]=\d{1,3}[D#]|Pa=(?:0{0,2}\d{1,4}\.\d{1,4}[HPBMI#]|\d{5,6}(?:\.\d)?[P#])"
    rb"|(?:S[nmx]|T[aph]|Ua|Ri)=-?\d{1,3}\.\d{1,3}[A-Z#]"
    rb"|(?!D[nmx]|S[nmx]|T[aph]|Pa|Ua|Ri)[A-Z][a-z]=[-+]?\d{1,9}(?:\.\d{1,9})?[A-Za-z#]"
)
_QUANTITIES = {  # name: quantity, units, the message that carries it, how it is written
    b"Dm": ("wind_direction_deg", {b"D": 1.0}, 1, "03.0f"),
    b"Sm": ("wind_speed_ms", SPEED_UNITS, 1, ".1f"),
    b"Sx": ("wind_gust_ms", SPEED_UNITS, 1, ".1f"),
    b"Ta": ("temperature_c", {b"C": 1.0, b"F": 1.0}, 2, ".1f"),
    b"Ua": ("humidity_pct", {b"P": 1.0}, 2, ".1f"),
    b"Pa": ("station_pressure_hpa", PRESSURE_UNITS, 2, ".1f"),
    b"Ri": ("precipitation_mm_h", {b"M": 1.0, b"I": 25.4}, 3, ".1f"),
}


def crc(data: bytes) -> bytes:
    """CRC-16/ARC as three printable characters."""
    value = 0
    for byte in data:
        value ^= byte
        for _ in range(8):
            value = value >> 1 ^ (0xA001 if value & 1 else 0)
    return bytes((0x40 | value >> 12, 0x40 | value >> 6 & 0x3F, 0x40 | value & 0x3F))


class Wxt(Instrument):
    framing = Framing(rb"(?=[0-9A-Za-z](?:[Rr][0-5]|[Tt]X),)", LINE_ENDS, 512)

    def address_of(self, frame: bytes) -> bytes | None:
        return frame[:1]

    def decode(self, frame: bytes) -> Reading:
        if frame[1:2].islower():
            frame, sent = frame[:-3], frame[-3:]
            if sent != crc(frame):
                raise FrameError("the checksum is wrong", "checksum")
        elif self.settings.checksum:
            raise FrameError("the checksum is missing", "checksum")
        if frame[2:3] == b"X":
            text = frame[4:64].decode("ascii", "replace")
            return Reading({}, None, () if text == "Start-up" else (f"the sensor says {text!r}",))
        values: dict[str, float | None] = {}
        for field in frame[4:].split(b","):
            match = _FIELD.fullmatch(field)
            if not match:
                if field.startswith(b"Id="):
                    continue
                raise FrameError("a field is not a name, a number and a unit")
            if field[:2] in _QUANTITIES:
                quantity, factors, _, _ = _QUANTITIES[field[:2]]
                values[quantity] = _value(float(field[3:-1]), field[-1:], factors)
        invalid = [quantity for quantity, value in values.items() if value is None]
        return Reading(values, None, (f"cannot measure {', '.join(invalid)}",) if invalid else ())

    def _line(self, text: str) -> bytes:
        line = (self.address or b"0") + (b"r" if self.settings.checksum else b"R") + text.encode()
        return line + (crc(line) if self.settings.checksum else b"") + b"\r\n"

    def polls(self) -> list[bytes]:
        # The composite message leaves the factory without the mean wind, so ask for the separate ones.
        return [self._line("" if self.settings.message is None else str(self.settings.message))]

    def encode(self, values: Values) -> bytes:
        message = self.settings.message or 0
        fields = [
            f"{name.decode()}={values[quantity] or 0:{style}}"
            + ("#" if values[quantity] is None else next(iter(factors)).decode())
            for name, (quantity, factors, carrier, style) in _QUANTITIES.items()
            if quantity in values and message in (0, carrier)
        ]
        return self._line(f"{message},{','.join(fields or ['Vs=12.0V'])}")


def _value(value: float, unit: bytes, factors: dict[bytes, float]) -> float | None:
    if unit == b"#":  # the number beside it looks plausible, but is the last good one
        return None
    if unit not in factors:
        raise FrameError("a field has the wrong unit")
    return units.converted(value, unit, factors)
