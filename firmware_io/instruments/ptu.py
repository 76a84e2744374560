"""Vaisala PTB330, PTU300, HMT330 and HMP155 lines whose values are labelled.

P= 1013.2 hPa T= 31.1 'C RH= 38.3 %RH<CR><LF>

To tell several apart on one line, begin each one's FORM with ADDR. Unlabelled forms need the text driver.
"""

import re

from firmware_io.instruments import units
from firmware_io.instruments.framing import LINE_ENDS, Framing
from firmware_io.instruments.instrument import FrameError, Instrument
from firmware_io.readings import Reading, Values

_FIELD = re.compile(
    rb"([A-Za-z][A-Za-z0-9]{0,7})= *+([-+]?\d{1,7}+(?:\.\d{1,4})?+|[*.]++) *+([%'A-Za-z/0-9]++(?!=)|)\s*+"
)
# A prompt, the address, date and time, and the state of the probe's heating.
_PREFIX = re.compile(rb">? *(?:(\d{1,3}) +)?(?:[-\d]{10} +)?(?:[:\d]{8} +)?(?:[NhHSX] +(?:[\d.]+ +)?)?")
_PRESSURE = {b"hPa": 1.0, b"mbar": 1.0, b"kPa": 10.0, b"Pa": 0.01, b"bar": 1000.0}
_PRESSURE |= {b"inHg": units.INCH_HG_HPA, b"mmHg": units.MM_HG_HPA}
_TEMPERATURE = {b"'C": 1.0, b"'F": 1.0}
_QUANTITIES = {
    b"P": ("station_pressure_hpa", _PRESSURE),
    b"QNH": ("pressure_hpa", _PRESSURE),
    b"T": ("temperature_c", _TEMPERATURE),
    b"RH": ("humidity_pct", {b"%RH": 1.0, b"%": 1.0}),
    b"Td": ("dewpoint_c", _TEMPERATURE),
}
_AIR_BESIDE_A_WARMED_PROBE = b"Ta"


class Ptu(Instrument):
    framing = Framing(None, LINE_ENDS, 512)

    def address_of(self, frame: bytes) -> bytes | None:
        prefix = _PREFIX.match(frame)
        return b"%d" % int(prefix[1]) if prefix and prefix[1] else None

    def decode(self, frame: bytes) -> Reading:
        if frame.strip(b"> ").upper().startswith(b"SEND") or not frame.strip(b"> "):
            return Reading({})  # the instrument's echo and prompt
        prefix = _PREFIX.match(frame)
        assert prefix  # every part of it is optional
        fields = {}
        position = prefix.end()
        while position < len(frame):
            field = _FIELD.match(frame, position)
            if not field:
                raise FrameError("a field is not a label, a number and a unit")
            fields[field[1]] = field[2], field[3]
            position = field.end()
        if _AIR_BESIDE_A_WARMED_PROBE in fields:
            fields[b"T"] = fields[_AIR_BESIDE_A_WARMED_PROBE]
        values = {
            quantity: _value(*fields[label], factors)
            for label, (quantity, factors) in _QUANTITIES.items()
            if label in fields
        }
        if not values:
            raise FrameError("no label is one of P, QNH, T, Ta, RH or Td")
        return Reading(values)

    def polls(self) -> list[bytes]:
        return [b"SEND" + (b" " + self.address if self.address else b"") + b"\r"]

    def encode(self, values: Values) -> bytes:
        fields = [self.address.decode()] if self.address else []
        for label, (quantity, factors) in _QUANTITIES.items():
            if quantity in values or label == b"P":
                value = "****.*" if values.get(quantity) is None else f"{values[quantity]:.1f}"
                fields.append(f"{label.decode()}= {value} {next(iter(factors)).decode()}")
        return " ".join(fields).encode() + b"\r\n"


def _value(number: bytes, unit: bytes, factors: dict[bytes, float]) -> float | None:
    if unit not in factors:
        raise FrameError("a field has the wrong unit")
    if number[:1] in b"*.":
        return None
    if b"." not in number and unit != b"Pa":
        raise FrameError("a number has lost its decimal point")
    return units.converted(float(number), unit, factors)
