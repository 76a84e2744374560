"""NMEA 0183 weather sentences: MWV wind, XDR transducers and the MDA composite.

$WIMWV,282,R,0.1,M,A*37<CR><LF>
 talker (the address), sentence, direction, reference, speed, unit, A for valid, checksum
"""

from firmware_io.instruments import units
from firmware_io.instruments.checksums import verify, xor_sum
from firmware_io.instruments.framing import LINE_ENDS, Framing
from firmware_io.instruments.instrument import FrameError, Instrument, checked_number
from firmware_io.instruments.wxt import PRESSURE_UNITS, SPEED_UNITS
from firmware_io.readings import Reading, Values

_VALID_WIND = (b"A", b"00", b"60")  # a Gill sensor can be set to send its own status codes
_RAIN_UNITS = {b"M": 1.0, b"I": 25.4}
_AIR_NAMES = (b"", b"TEMP", b"AIRTEMP", b"TEMPAIR", b"AIR", b"ENV_OUTAIR_T", b"ENV_OUTSIDE_T")
# By type and by the place in a WXT's numbering: wind has minimum, mean and maximum; temperatures after
# the first are those of the housing and the heater.
_TRANSDUCERS = {
    (b"A", 1): ("wind_direction_deg", {b"D": 1.0}),
    (b"S", 1): ("wind_speed_ms", SPEED_UNITS),
    (b"S", 2): ("wind_gust_ms", SPEED_UNITS),
    (b"C", 0): ("temperature_c", {b"C": 1.0, b"F": 1.0}),
    (b"H", 0): ("humidity_pct", {b"P": 1.0}),
    (b"P", 0): ("station_pressure_hpa", PRESSURE_UNITS),
    (b"R", 0): ("precipitation_mm_h", _RAIN_UNITS),
}


class Nmea(Instrument):
    framing = Framing(rb"\$", LINE_ENDS, 512)
    _first_id = 0  # a WXT numbers its transducers from its own address

    def address_of(self, frame: bytes) -> bytes | None:
        return frame[:2] if frame[:2].isalpha() else None

    def decode(self, frame: bytes) -> Reading:
        if frame[-3:-2] != b"*":
            raise FrameError("the checksum is missing", "cut")
        verify(frame[-2:], xor_sum(frame[:-3]))
        name, *fields = frame[:-3].split(b",")
        if name[2:] == b"MWV":
            return _wind(fields)
        if name[2:] == b"MDA":
            return _composite(fields)
        if name[2:] == b"XDR":
            return self._transducers(fields)
        return Reading({})

    def _transducers(self, fields: list[bytes]) -> Reading:
        if len(fields) % 4 == 3:  # the last transducer has no name
            fields = [*fields, b""]
        whole = len(fields) // 4 * 4
        if any(fields[whole:]):  # some devices end with a further comma
            raise FrameError("XDR fields do not come in fours")
        groups = [fields[start : start + 4] for start in range(0, whole, 4)]
        for kind, _, _, name in groups:
            if kind in (b"H", b"P") and name.isdigit():
                self._first_id = int(name)
        values: dict[str, float | None] = {}
        for kind, field, unit, name in groups:
            if name.isdigit():
                place = int(name) - self._first_id
            else:
                place = 0 if kind != b"C" or name.upper() in _AIR_NAMES else -1
            if (kind, place) in _TRANSDUCERS:
                quantity, factors = _TRANSDUCERS[kind, place]
                value = checked_number(field) if unit in factors else None
                values[quantity] = None if value is None else units.converted(value, unit, factors)
        return Reading(values)

    def polls(self) -> list[bytes]:
        return [_sentence(f"--{self._talker}Q,{name}") for name in ("MWV", "XDR")]

    @property
    def _talker(self) -> str:
        return (self.address or b"WI").decode()

    def encode(self, values: Values) -> bytes:
        def field(quantity: str, decimals: int = 1) -> str:
            return "" if values.get(quantity) is None else f"{values[quantity]:.{decimals}f}"

        air = [
            f"{kind},{field(quantity)},{unit},0"
            for kind, quantity, unit in (
                ("C", "temperature_c", "C"),
                ("H", "humidity_pct", "P"),
                ("P", "station_pressure_hpa", "H"),
            )
            if quantity in values
        ]
        sentences = [f"XDR,{','.join(air)}"] if air else []
        if "wind_speed_ms" in values or not air:
            speed = field("wind_speed_ms")
            sentences.insert(0, f"MWV,{field('wind_direction_deg', 0)},R,{speed},M,{'A' if speed else 'V'}")
        return b"".join(_sentence(self._talker + sentence) for sentence in sentences)


def _sentence(text: str) -> bytes:
    return b"$" + text.encode() + b"*" + xor_sum(text.encode()) + b"\r\n"


def _wind(fields: list[bytes]) -> Reading:
    if len(fields) < 5 or any(fields[5:]):
        raise FrameError("MWV has five fields")
    direction, _, speed, unit, status = fields[:5]
    if status not in _VALID_WIND:
        return Reading(
            {"wind_direction_deg": None, "wind_speed_ms": None}, None, ("cannot measure the wind",)
        )
    if unit not in SPEED_UNITS:
        raise FrameError("the unit of speed is not known")
    return Reading(
        {
            "wind_direction_deg": checked_number(direction),
            "wind_speed_ms": checked_number(speed, SPEED_UNITS[unit]),
        }
    )


def _composite(fields: list[bytes]) -> Reading:
    """An empty field is a quantity that this device does not measure; another sentence may carry it."""
    if len(fields) < 19:
        raise FrameError("MDA has twenty fields")
    places = (  # where two give the same quantity, the later wins
        (0, "station_pressure_hpa", units.INCH_HG_HPA),
        (2, "station_pressure_hpa", 1000),
        (4, "temperature_c", 1),
        (8, "humidity_pct", 1),
        (10, "dewpoint_c", 1),
        (14, "wind_direction_deg", 1),
        (12, "wind_direction_deg", 1),
        (16, "wind_speed_ms", units.KNOT_MS),
        (18, "wind_speed_ms", 1),
    )
    return Reading(
        {name: checked_number(fields[place], factor) for place, name, factor in places if fields[place]}
    )
