"""Campbell Scientific CS120A, CS125 and AtmosVUE, formats 0 to 11 and 14.

<STX>1 0 0 60 1250 M 0 0 cccc<ETX><CR><LF>
     format, id, system status, interval, visibility, M or F for its unit, two user alarms, CRC

Formats come in threes: basic, partial and full, first plain and then with each kind of weather code.
"""

from binascii import crc_hqx

from firmware_io.instruments import present_weather
from firmware_io.instruments.checksums import verify
from firmware_io.instruments.framing import Framing
from firmware_io.instruments.instrument import FrameError, Instrument, capped, checked_number
from firmware_io.instruments.units import FOOT_M
from firmware_io.readings import Reading, Values, checked_reading

_BASIC, _PARTIAL, _FULL = range(3)
_RVR_FORMAT = 14
_FORMATS = {b"%d" % number for number in (*range(12), _RVR_FORMAT)}
_LENGTH_UNITS = {b"M": 1.0, b"F": FOOT_M}
_MISSING = -99
_STATUS_WARNINGS = {b"1": "performance may be degraded", b"2": "performance is degraded"}
_SYSTEM_ALARMS = (
    "the emitter is failing",
    "the emitter lens is dirty or blocked: clean it",
    "the emitter is too hot or cold",
    "the detector lens is dirty or blocked: clean it",
    "the detector is too hot or cold",
    "the detector is saturated with light",
    "the hood is too hot or cold",
)


def _crc(text: bytes) -> bytes:
    return b"%04X" % crc_hqx(text, 0)


class Campbell(Instrument):
    framing = Framing(b"\x02", b"\x03", 512)

    def address_of(self, frame: bytes) -> bytes | None:
        fields = frame.split(b" ", 2)
        return fields[1] if len(fields) == 3 and len(fields[1]) == 1 and fields[1].isdigit() else None

    def decode(self, frame: bytes) -> Reading:
        text, _, sent = frame.rpartition(b" ")
        verify(sent, _crc(text))
        fields = text.split()
        if len(fields) < 5 or fields[0] not in _FORMATS:
            raise FrameError("this format cannot be read; set the sensor to format 2 or 5", "unsupported")
        try:
            return _reading(int(fields[0]), fields[2], fields[3:])
        except (IndexError, KeyError):
            raise FrameError("the fields do not fit the format") from None

    def polls(self) -> list[bytes]:
        command = b"POLL:" + (self.address or b"0") + b":0"
        return [b"\x02" + command + b":" + _crc(command) + b":\x03\r\n"]

    def encode(self, values: Values) -> bytes:
        message = 5 if self.settings.message is None else self.settings.message
        family, detail = (3, _FULL) if message == _RVR_FORMAT else divmod(message, 3)
        mor_m = capped(values.get("mor_1min_m"), 75_000)
        fields: list[object] = [message, (self.address or b"0").decode(), 3 if mor_m is None else 0]
        fields += [60] * (detail != _BASIC) + [round(mor_m or 0), "M"]
        if message == _RVR_FORMAT:
            fields += [0, f"{3000 / max(mor_m or 0, 5):.2f}", 1, *[0] * 12]
        else:
            fields += ([], [0, 0], [1, 0, 0, *[0] * 12])[detail]
        code = present_weather.simulated_wmo_code(values)
        metar = present_weather.simulated_metar_text(values) or "NSW"
        codes: list[object] = [code, code, metar][3 - family :] if family != 1 else [code]
        if family and detail != _BASIC:
            rate, temperature = values.get("precipitation_mm_h", 0), values.get("temperature_c")
            humidity = None if temperature is None else values.get("humidity_pct")
            codes = [0, _MISSING if rate is None else f"{rate:.2f}", *codes]
            codes += [f"{temperature or 0:.1f}", _MISSING if humidity is None else round(humidity)]
        if message == _RVR_FORMAT and (luminance := values.get("luminance_cd_m2")) is not None:
            codes += ["BLM", f"{luminance:.1f}", 0, 0, 1]
        text = " ".join(map(str, fields + codes)).encode()
        return b"\x02" + text + b" " + _crc(text) + b"\x03\r\n"


def _reading(message: int, status: bytes, fields: list[bytes]) -> Reading:
    detail = message % 3
    if detail != _BASIC:
        fields = fields[1:]  # the interval
    distance = checked_number(fields[0])
    mor_m = None if distance is None or distance < 0 else round(distance * _LENGTH_UNITS[fields[1]], 1)
    values = {"mor_1min_m": mor_m}
    warnings = [_STATUS_WARNINGS[status]] if status in _STATUS_WARNINGS else []
    weather = None
    rest = fields[2:]
    if message == _RVR_FORMAT:
        if fields[-5] == b"BLM":  # luminance, its status, day or night, its unit
            is_good = fields[-3] == b"0" and fields[-1] == b"1"
            values["luminance_cd_m2"] = checked_number(fields[-4]) if is_good else None
            rest = rest[:-5]
        rest = [rest[2], b"0", b"0", *rest[3:]]  # as a full format: no kind of MOR or extinction, two alarms
    if detail == _FULL:
        if rest[0] == b"10":
            values["mor_10min_m"] = mor_m
            warnings.append("the sensor averages over 10 minutes, so fog shows late: set it to 1 minute")
        warnings += [text for text, alarm in zip(_SYSTEM_ALARMS, rest[3:], strict=False) if alarm != b"0"]
    if message >= 3:
        weather = _weather(rest[(0, 2, 15)[detail] :], detail, values)
    is_sound = status == b"0" or status in _STATUS_WARNINGS
    return checked_reading(
        values, weather, tuple(warnings), None if is_sound else "the sensor needs maintenance"
    )


def _weather(fields: list[bytes], detail: int, values: dict[str, float | None]) -> str | None:
    """Adds the quantities that come with the weather codes to `values`."""
    if detail != _BASIC:
        rate, humidity = checked_number(fields[1]), checked_number(fields[-1])
        values["precipitation_mm_h"] = None if rate == _MISSING else rate
        if humidity != _MISSING:  # without a probe the temperature is that of the sensor's arm
            values["temperature_c"], values["humidity_pct"] = checked_number(fields[-2]), humidity
        fields = fields[2:-2]
    if groups := [field for field in fields if field[-1:].isalpha()]:
        return present_weather.from_metar_text(b" ".join(groups))
    return present_weather.from_wmo_code(fields[-1])
