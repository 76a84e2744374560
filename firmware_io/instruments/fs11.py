"""Vaisala FS11 and FS11P, with an LM21 luminance meter, and the FD70 in its FS11 mode.

<SOH>FSA<STX>VIS 02000 AL 0 BL 01000 AL 0<ETX>4870<EOT><CR><LF>
      id     MOR in m, its status, luminance in cd/m², its status, CRC
"""

from firmware_io.instruments import present_weather
from firmware_io.instruments.checksums import vaisala_crc, without_vaisala_crc
from firmware_io.instruments.framing import Framing
from firmware_io.instruments.instrument import FrameError, Instrument, capped, checked_number, slashed
from firmware_io.instruments.units import mor_from_extinction
from firmware_io.readings import Reading, Values, checked_reading

_FOOT_LAMBERT_CD_M2 = 3.426
_BRACKETS = bytes.maketrans(b"()", b"  ")
_QUANTITIES = {
    b"VIS": "mor_1min_m",
    b"VIS1": "mor_1min_m",
    b"VIS10": "mor_10min_m",
    b"VIS10M": "mor_10min_m",
    b"BL": "luminance_cd_m2",
    b"BL1": "luminance_cd_m2",
    b"RN1M": "precipitation_mm_h",
}
_WARNINGS = {b"I": "reports something abnormal, such as dirty windows", b"W": "has a hardware warning"}
_FAULTS = {
    b"A": "has an alarm, such as blocked windows",
    b"E": "has a hardware error",
    b"C": "does not answer",
}

SensorStatus = tuple[tuple[str, ...], str | None]
STATUS_OK: SensorStatus = ((), None)


def letter_status(part: str, status: bytes) -> SensorStatus:
    """Warnings and fault from a one-letter status. A letter that is not known is a fault."""
    if status == b"0":
        return STATUS_OK
    if status in _WARNINGS:
        return (f"the {part} {_WARNINGS[status]}",), None
    return (), f"the {part} {_FAULTS.get(status, 'has an unknown status')}"


class Fs11(Instrument):
    framing = Framing(b"\x01", b"\x04")
    prefix = b"FS"
    top_m = 75_000

    def address_of(self, frame: bytes) -> bytes | None:
        return frame[2:3] if frame.startswith(self.prefix) and frame[3:4] == b"\x02" else None

    def decode(self, frame: bytes) -> Reading:
        text = without_vaisala_crc(frame)
        if self.address_of(frame) is None:
            raise FrameError(f"the header is not {self.prefix.decode()} and an id")
        words = text[4:].translate(_BRACKETS).split()
        if not words or words[0] not in (b"VIS", b"EXT", b"IAL"):
            return Reading({})  # a status message
        values: dict[str, float | None] = {}
        statuses: list[bytes] = []
        weather = None
        for label, field in zip(words[::2], words[1::2], strict=False):
            if label in _QUANTITIES:
                values[_QUANTITIES[label]] = checked_number(field)
            elif label in (b"AL", b"VAL", b"BAL"):
                statuses.append(field)
            elif label == b"WMO":
                weather = present_weather.from_wmo_code(field)
            elif label == b"EXT":
                values["mor_1min_m"] = mor_from_extinction(checked_number(field), self.top_m)
            elif label == b"ALS":
                foot_lamberts = checked_number(field)
                values["luminance_cd_m2"] = foot_lamberts and round(foot_lamberts * _FOOT_LAMBERT_CD_M2)
        if "mor_1min_m" not in values or not statuses:
            raise FrameError("the visibility or its status is missing")
        warnings, fault = self._visibility_status(statuses[0])
        if len(statuses) > 1 and statuses[1].strip(b"0"):
            warnings += self._luminance_warnings(statuses[1], values)
        return checked_reading(values, weather, warnings, fault)

    def _visibility_status(self, status: bytes) -> SensorStatus:
        # Message 12 has a longer word, whose letters have the same meanings.
        letters = [letter for letter in (b"E", b"A", b"C") if letter in status]
        if len(status) == 1 or letters:
            return letter_status("sensor", letters[0] if letters else status)
        return letter_status("sensor", b"W") if status.strip(b"0") else STATUS_OK

    def _luminance_warnings(self, status: bytes, values: dict[str, float | None]) -> tuple[str, ...]:
        """A failed luminance meter costs only its own value."""
        warnings, fault = letter_status("luminance meter", status if len(status) == 1 else b"W")
        if fault:
            values["luminance_cd_m2"] = None
        return () if status == b"X" else (fault,) if fault else warnings  # X: none is fitted

    def polls(self) -> list[bytes]:
        message = b"" if self.settings.message is None else b"%02d" % self.settings.message
        return [b"\x05" + self.prefix + (self.address or b" ") + message + b"\r"]

    def encode(self, values: Values) -> bytes:
        text = self.prefix + (self.address or b" ") + b"\x02" + self._body(values).encode() + b"\x03"
        return b"\x01" + text + vaisala_crc(text) + b"\x04\r\n"

    def _body(self, values: Values) -> str:
        return self._message(self.settings.message, values)

    def _message(self, message: int | None, values: Values) -> str:
        mor_m = capped(values.get("mor_1min_m"), self.top_m)
        luminance = capped(values.get("luminance_cd_m2"), 99_999)
        mor, light = slashed(mor_m, 5, fill="0"), slashed(luminance, 5, fill="0")
        mean = slashed(capped(values.get("mor_10min_m", mor_m), self.top_m), 5, fill="0")
        status = "E" if mor_m is None else "0"
        if message == 1:
            extinction = slashed(None if mor_m is None else 3000 / max(mor_m, 5), 6, 2)
            return f"EXT {extinction} AL {status} ALS {slashed(luminance and luminance / 3.426, 5)} AL 0"
        if message == 4:
            return f"VIS {mor} VUC {mor} VIS3M {mor} VIS10M {mean} AL {status} BL {light} BUC {light} AL 0"
        if message == 5:
            return f"VIS({mor}(AL({status})))BL({light}(AL(0)))"
        if message == 12:
            return (
                f"IAL 00000000 VIS1 {mor} VIS10 {mean} VAL {0:014} VCF 1.00 "
                f"BL1 {light} BL10 {light} BAL {0:09} BCF 1.00"
            )
        return f"VIS {mor} AL {status} BL {light} AL 0"
