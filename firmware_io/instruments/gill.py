"""Gill WindSonic and WindObserver in polar or averaging format, and MaxiMet.

<STX>Q,229,002.74,M,00,<ETX>16<CR><LF>
     node letter (the address), direction, speed, unit, status; then the checksum

A MaxiMet's fields are unlabelled and depend on its set-up, so the `fields` setting names them.
"""

from firmware_io.errors import DeviceError
from firmware_io.instruments import units
from firmware_io.instruments.checksums import verify, xor_sum
from firmware_io.instruments.framing import LINE_ENDS, Framing
from firmware_io.instruments.instrument import FrameError, Instrument, checked_number
from firmware_io.instruments.settings import SKIPPED_FIELD, ProtocolSettings
from firmware_io.readings import Reading, Values, checked_reading

_SPEED_UNITS = {
    b"M": 1.0,
    b"N": units.KNOT_MS,
    b"P": units.MPH_MS,
    b"K": units.KM_H_MS,
    b"F": units.FOOT_M / 60,
}
_FINE = (b"00", b"60", b"51")  # 60: and the heating works; 51: the average is still building
_HEATING_FAULTS = (b"62", b"63", b"65")
_BLOCKED = (b"01", b"02", b"04")


class Gill(Instrument):
    framing = Framing(b"\x02", LINE_ENDS, 512)

    def __init__(self, settings: ProtocolSettings) -> None:
        super().__init__(settings)
        named = settings.named_quantities
        if any(name.startswith("mor_") for name in named) or not set(settings.scale) <= set(named):
            raise DeviceError("fields cannot hold a visibility, and scale only what is in fields")

    def address_of(self, frame: bytes) -> bytes | None:
        return frame[:1] if frame[:1].isalpha() and frame[1:2] == b"," else None

    def decode(self, frame: bytes) -> Reading:
        if frame[-3:-2] != b"\x03":
            raise FrameError("the checksum is missing", "cut")
        verify(frame[-2:], xor_sum(frame[:-3]))
        fields = frame[:-3].replace(b" ", b"").split(b",")[1:-1]
        if len(fields) < 3:
            raise FrameError("there are too few fields")
        status = fields.pop()
        if self.settings.fields:
            return self._listed(fields, status)
        if len(status) == 4:
            raise FrameError("this is a MaxiMet; name its fields in the fields setting", "unsupported")
        is_averaged = fields[0] in (b"M14", b"M15")
        if is_averaged:
            del fields[0]
        if len(fields) < 3 or fields[2] not in _SPEED_UNITS:
            raise FrameError("the unit of speed is not known")
        if fields[0].startswith((b"+", b"-")):
            raise FrameError("the sensor sends UV components; set it to polar format, M2", "unsupported")
        factor = _SPEED_UNITS[fields[2]]
        values = {"wind_direction_deg": _value(fields[0]), "wind_speed_ms": _value(fields[1], factor)}
        if is_averaged:
            values["wind_gust_ms"] = _value(fields[-1], factor)
        if status in _FINE or status in _HEATING_FAULTS:
            return Reading(values, None, () if status in _FINE else ("the heating has failed",))
        return checked_reading(
            values, None, (), "the sound path is blocked" if status in _BLOCKED else "hardware error"
        )

    def _listed(self, fields: list[bytes], status: bytes) -> Reading:
        names = self.settings.fields
        if len(fields) != len(names):
            detail = f"{len(fields)} fields come between node and status, but the setting names {len(names)}"
            raise FrameError(detail, "unsupported")
        values = {
            name: _value(field, self.settings.scale.get(name, 1))
            for name, field in zip(names, fields, strict=True)
            if name != SKIPPED_FIELD
        }
        if status.strip(b"0") and status not in _FINE:
            return Reading(values, None, (f"status {status.decode('ascii', 'replace')}",))
        return Reading(values)

    def polls(self) -> list[bytes]:
        return [b"?" + (self.address or b"Q")]

    def encode(self, values: Values) -> bytes:
        def field(name: str, style: str) -> str:
            value = values.get(name)
            return "" if value is None else format(value / self.settings.scale.get(name, 1), style)

        if self.settings.fields:
            fields = [*(field(name, "06.2f") for name in self.settings.fields), "0000"]
        else:
            speed = field("wind_speed_ms", "06.2f")
            fields = [field("wind_direction_deg", "03.0f"), speed, "M", "00" if speed else "04"]
        text = (self.address or b"Q") + f",{','.join(fields)},".encode()
        return b"\x02" + text + b"\x03" + xor_sum(text) + b"\r\n"


def _value(field: bytes, factor: float = 1) -> float | None:
    """A failed reading is empty or padded with nines. So is the direction in a calm."""
    is_padding = field.lstrip(b"+-") in (b"999", b"999.99", b"9999.9") or field == b"999.9"
    return None if is_padding else checked_number(field, factor)
